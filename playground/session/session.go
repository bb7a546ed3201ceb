// Package session answers the playground's questions about its one file. playground/src/protocol.ts
// has the same shapes for the page.
package session

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
	"zvalens/present"
)

const path = "/playground.php"

// Session keeps the last text, so that an edit costs only what it changed. The zero Session is ready.
type Session struct {
	snapshot *analysis.Snapshot
	standing *analysis.Standing
}

// question carries all that its answer depends on, so a new Session can take over at any time.
type question struct {
	Kind     string                  `json:"kind"`
	Code     string                  `json:"code"`
	PHP      string                  `json:"php"`
	OPcache  bool                    `json:"opcache"`
	Hints    map[facts.HintKind]bool `json:"hints"` // the kinds that the user has switched
	At       int                     `json:"at"`
	Versions []string                `json:"versions"` // to draw the heap on
}

type reply struct {
	Answer any    `json:"answer"`
	Error  string `json:"error,omitempty"`
}

// Answer takes a question and returns a reply, both as JSON.
func (s *Session) Answer(message []byte) []byte {
	// JavaScript's strings may hold half a surrogate pair, and PHP's any byte.
	lenient := jsontext.AllowInvalidUTF8(true)
	var q question
	var r reply
	err := json.Unmarshal(message, &q, lenient)
	if err == nil {
		r.Answer, err = s.answer(context.Background(), q)
	}
	if err != nil {
		r = reply{Error: err.Error()}
	}
	text, err := json.Marshal(r, lenient)
	if err != nil {
		panic(err) // every answer is plain data
	}
	return text
}

type choices struct {
	Versions []string                `json:"versions"`
	PHP      string                  `json:"php"`
	Hints    map[facts.HintKind]bool `json:"hints"`
}

func (s *Session) answer(ctx context.Context, q question) (any, error) {
	if q.Kind == "choices" {
		return choices{zend.Versions, zend.DefaultVersion, present.DefaultHintKinds()}, nil
	}
	engine, err := zend.NewEngine(q.PHP, q.OPcache)
	if err != nil {
		return nil, err
	}
	s.update(q.Code)
	file := s.snapshot.File(path)
	v := view{snapshot: s.snapshot, file: file, engine: engine, offsets: newOffsets(file.Text())}
	switch q.Kind {
	case "hints":
		return v.hints(ctx, q.Hints)
	case "findings":
		return v.findings(ctx, s.standing)
	case "output":
		return v.output(ctx)
	case "hover":
		return v.hover(ctx, q.At)
	case "heaps":
		return v.heaps(ctx, q.At, q.Versions)
	}
	return nil, fmt.Errorf("unknown question %q", q.Kind)
}

// No other code uses what is on the page, so it gets the fixes of an application.
var wholeProgram = facts.Project{PackageOf: func(string) facts.Package { return facts.Package{IsApplication: true} }}

func (s *Session) update(code string) {
	if s.snapshot == nil {
		s.standing = analysis.NewStanding()
		s.snapshot = new(analysis.Snapshot).In(wholeProgram).With(analysis.Parse(path, []byte(code)))
	} else if last := s.snapshot.File(path); string(last.Text()) != code {
		s.snapshot = s.snapshot.With(last.Edited([]byte(code)))
	}
}
