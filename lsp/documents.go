package lsp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// document is one revision of an open buffer. Only parsed changes, under the server's lock.
type document struct {
	*mapper
	path    string
	uri     uri.URI // as the client spelled it: not every client would recognise the canonical form
	version int32
	serial  int // higher for a later revision of any document
	// wasOnDisk is noted on opening: the file may be renamed before the loader first looks.
	wasOnDisk bool
	// lost says why the text is not known, after an edit that could not be read.
	lost error

	revision  context.Context // ends with the next edit
	supersede context.CancelFunc

	parsed bool // it is parsed only when something asks, so a burst of edits costs one parse

	lastFindings *atomic.Pointer[foundIn]
}

// documentParams are the parameters of any message about a document. The protocol's own types
// would change the spelling of its URI.
type documentParams struct {
	TextDocument struct {
		URI     string `json:"uri"`
		Version int32  `json:"version"`
		Text    string `json:"text"`
	} `json:"textDocument"`
}

func (p *documentParams) path() (string, error) {
	parsed, err := uri.ParseStrict(p.TextDocument.URI)
	if err != nil {
		return "", jsonrpc2.Errorf(jsonrpc2.InvalidParams, "invalid parameters: textDocument.uri: %v", err)
	}
	return pathOf(parsed), nil
}

// change is an edit. The protocol's own type takes a null range for the start of the text, and a
// negative one for all of it.
type change struct {
	Range *struct {
		Start signedPosition `json:"start"`
		End   signedPosition `json:"end"`
	} `json:"range"`
	Text *string `json:"text"`
}

type signedPosition struct {
	Line      int64 `json:"line"`
	Character int64 `json:"character"`
}

func (p signedPosition) clamped() protocol.Position {
	clamp := func(n int64) uint32 { return uint32(min(max(n, 0), math.MaxUint32)) }
	return protocol.Position{Line: clamp(p.Line), Character: clamp(p.Character)}
}

func (s *server) didOpen(params *documentParams) error {
	path, err := params.path()
	if err != nil {
		return err
	}
	s.store(document{
		mapper:    newMapper([]byte(params.TextDocument.Text), s.client.encoding),
		path:      path,
		uri:       uri.URI(params.TextDocument.URI),
		version:   params.TextDocument.Version,
		wasOnDisk: existsOnDisk(path),
	})
	s.recheckUnwatched(path)
	s.loader.wake.raise()
	s.publisher.afterOpen()
	return nil
}

func (s *server) didChange(raw []byte) error {
	var subject documentParams
	if err := decode(raw, &subject); err != nil {
		return err
	}
	path, err := subject.path()
	if err != nil {
		return err
	}
	next, isOpen := s.document(path)
	if !isOpen {
		return fmt.Errorf("%s is not open", subject.TextDocument.URI)
	}
	next.version = subject.TextDocument.Version
	var params struct {
		Changes []change `json:"contentChanges"`
	}
	if err = decode(raw, &params); err == nil {
		err = next.apply(params.Changes)
	}
	if err != nil {
		next.lose(err)
	}
	s.store(next)
	s.publisher.afterEdit()
	return err
}

func (d *document) apply(changes []change) error {
	for _, c := range changes {
		switch {
		case c.Text == nil:
			return errors.New("an edit has no text")
		case c.Range == nil:
			d.mapper, d.lost = newMapper([]byte(*c.Text), d.encoding), nil
		case d.lost == nil:
			span := d.span(protocol.Range{Start: c.Range.Start.clamped(), End: c.Range.End.clamped()})
			d.mapper = newMapper(slices.Concat(d.text[:span.Start], []byte(*c.Text), d.text[span.End:]), d.encoding)
		}
	}
	return nil
}

// lose forgets the text, since facts about a text that the user no longer has would be wrong.
func (d *document) lose(reason error) {
	d.mapper, d.lost = newMapper(nil, d.encoding), reason
}

func (s *server) refuseOversized(documentURI string, reason error) {
	s.show(protocol.MessageTypeWarning, "%v, and was skipped", reason)
	parsed, err := uri.ParseStrict(documentURI)
	if err != nil {
		return
	}
	if next, isOpen := s.document(pathOf(parsed)); isOpen {
		next.lose(reason)
		s.store(next)
		s.publisher.afterEdit()
	}
}

func (s *server) didClose(params *documentParams) error {
	path, err := params.path()
	if err != nil {
		return err
	}
	s.mu.Lock()
	closed := s.documents[path]
	delete(s.documents, path)
	s.mu.Unlock()
	if closed != nil {
		closed.supersede()
		s.loader.reload(path)
		s.publisher.now()
	}
	return nil
}

// document returns a copy of the current revision.
func (s *server) document(path string) (_ document, isOpen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current, isOpen := s.documents[path]
	return orZero(current), isOpen
}

// store makes a document the current revision, and cancels the work on the one before.
func (s *server) store(next document) {
	next.revision, next.supersede = context.WithCancel(s.ctx)
	next.lastFindings = new(atomic.Pointer[foundIn])
	s.mu.Lock()
	defer s.mu.Unlock()
	if previous := s.documents[next.path]; previous != nil {
		previous.supersede()
	}
	s.edits++
	next.serial, next.parsed = s.edits, false
	s.documents[next.path] = &next
}
