package lsp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/jsonrpc2"
)

const (
	maxMessageSize = 64 << 20
	// keptOfOversized is how much of each end of a refused message is read to learn what it was.
	keptOfOversized = 8 << 10
)

var errFraming = errors.New("the client's messages are not framed as LSP requires")

// stream frames messages. The library's own stream ends the connection on malformed JSON and
// allocates whatever a header claims; this one answers such a message and reads the next.
type stream struct {
	in *bufio.Reader
	// onOversized is called in the order of messages, with the document that the refused one named, if any.
	onOversized func(documentURI string, reason error)

	broken    chan error // receives why nothing more can be read or written
	closed    chan struct{}
	closeOnce sync.Once

	writing sync.Mutex
	out     io.Writer

	unanswered sync.WaitGroup
	admitting  sync.Mutex // orders unanswered.Add before its Wait
	draining   bool
}

func newStream(in io.Reader, out io.Writer, onOversized func(string, error)) *stream {
	return &stream{
		in: bufio.NewReader(in), out: out, onOversized: onOversized,
		broken: make(chan error, 1), closed: make(chan struct{}),
	}
}

// Read returns the next well-formed message. At the end of input it waits for Close, because the
// connection refuses to write once Read has failed, and some requests may still need an answer.
func (s *stream) Read(context.Context) (jsonrpc2.Message, int64, error) {
	for {
		message, err := s.readMessage()
		if err == nil && message == nil {
			continue
		}
		if err == nil && !s.admit(message) {
			err = io.EOF
		}
		if err != nil {
			s.fail(err)
			<-s.closed
			return nil, 0, err
		}
		return message, 0, nil
	}
}

func (s *stream) admit(message jsonrpc2.Message) bool {
	s.admitting.Lock()
	defer s.admitting.Unlock()
	if _, isCall := message.(*jsonrpc2.Call); isCall && !s.draining {
		s.unanswered.Add(1)
	}
	return !s.draining
}

// readMessage returns a nil message for one that it refused.
func (s *stream) readMessage() (jsonrpc2.Message, error) {
	size, err := s.readHeader()
	if err != nil {
		return nil, err
	}
	if size > maxMessageSize {
		return nil, s.skipOversized(size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(s.in, body); err != nil {
		return nil, err
	}
	// This also bounds nesting, which the decoders after it do not.
	if !jsontext.Value(body).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return nil, s.refuse(jsonrpc2.ID{}, jsonrpc2.ParseError, "the message is not valid JSON")
	}
	message, err := jsonrpc2.DecodeMessage(body)
	if err != nil {
		return nil, s.refuse(requestID(body), jsonrpc2.InvalidRequest, "the message is not a JSON-RPC 2.0 request or response")
	}
	return message, nil
}

func (s *stream) readHeader() (size int64, err error) {
	size = -1
	for started := false; ; {
		line, err := s.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return 0, fmt.Errorf("%w: a header line is too long", errFraming)
		}
		if err != nil {
			return 0, err
		}
		line = bytes.TrimSpace(line)
		name, value, isField := bytes.Cut(line, []byte(":"))
		switch {
		case len(line) == 0 && !started:
			continue
		case len(line) == 0 && size < 0:
			return 0, fmt.Errorf("%w: a header has no Content-Length", errFraming)
		case len(line) == 0:
			return size, nil
		case !isField:
			return 0, fmt.Errorf("%w: %.40q is not a header", errFraming, line)
		case bytes.EqualFold(name, []byte("Content-Length")):
			if size, err = strconv.ParseInt(string(bytes.TrimSpace(value)), 10, 64); err != nil || size < 0 {
				return 0, fmt.Errorf("%w: %.40q is not a length", errFraming, line)
			}
		}
		started = true
	}
}

// Quotes inside a JSON string are escaped, so these match only real members.
var (
	methodMember = regexp.MustCompile(`"method"\s*:`)
	idMember     = regexp.MustCompile(`"id"\s*:\s*(?:(-?\d+)\s*[,}]|"([^"\\]*)")`)
	uriMember    = regexp.MustCompile(`"uri"\s*:\s*("(?:[^"\\]|\\.)*")`)
)

// requestID finds the id in a request that cannot be decoded, so that the client is not left waiting.
func requestID(text []byte) jsonrpc2.ID {
	match := idMember.FindSubmatch(text)
	if match == nil || !methodMember.Match(text) {
		return jsonrpc2.ID{}
	}
	if number, err := strconv.ParseInt(string(match[1]), 10, 64); err == nil {
		return jsonrpc2.NewNumberID(number)
	}
	return jsonrpc2.NewStringID(string(match[2]))
}

func (s *stream) skipOversized(size int64) error {
	ends := make([]byte, 2*keptOfOversized)
	if _, err := io.ReadFull(s.in, ends[:keptOfOversized]); err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, s.in, size-int64(len(ends))); err != nil {
		return err
	}
	if _, err := io.ReadFull(s.in, ends[keptOfOversized:]); err != nil {
		return err
	}
	reason := fmt.Errorf("a message of %d bytes is over the limit of %d MB", size, maxMessageSize>>20)
	if id := requestID(ends); id.IsValid() {
		return s.refuse(id, jsonrpc2.InvalidRequest, reason.Error())
	}
	var documentURI []byte
	if match := uriMember.FindSubmatch(ends); match != nil {
		documentURI, _ = jsontext.AppendUnquote(nil, match[1])
	}
	s.onOversized(string(documentURI), reason)
	return nil
}

func (s *stream) refuse(id jsonrpc2.ID, code jsonrpc2.Code, reason string) error {
	return s.writeFrame(jsonrpc2.AppendResponse(nil, id, nil, jsonrpc2.NewError(code, reason)))
}

// responseStart begins every response that the library encodes; its type for them is not exported.
var responseStart = []byte(`{"jsonrpc":"2.0","id":`)

// Write sends a message whatever the context says: a cancelled request needs its answer too.
func (s *stream) Write(_ context.Context, message jsonrpc2.Message) (int64, error) {
	body := jsonrpc2.AppendMessage(nil, message)
	if bytes.HasPrefix(body, responseStart) {
		defer s.unanswered.Done()
	}
	return int64(len(body)), s.writeFrame(body)
}

func (s *stream) writeFrame(body []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	select {
	case <-s.closed:
		return io.ErrClosedPipe
	default:
	}
	_, err := fmt.Fprintf(s.out, "Content-Length: %d\r\n\r\n%s", len(body), body)
	if err != nil {
		s.fail(err)
	}
	return err
}

func (s *stream) fail(err error) {
	select {
	case s.broken <- err:
	default:
	}
}

// drain stops taking messages and waits a while for the answers to those already taken.
func (s *stream) drain(patience time.Duration) {
	s.admitting.Lock()
	s.draining = true
	s.admitting.Unlock()
	waitAtMost(&s.unanswered, patience)
}

// Close leaves the reader and the writer open: they belong to the caller of Serve.
func (s *stream) Close() error {
	s.closeOnce.Do(func() { close(s.closed) })
	return nil
}

func waitAtMost(group *sync.WaitGroup, patience time.Duration) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(patience):
	}
}
