// Package lsp is the language server. It is the only package that knows LSP, JSON-RPC or UTF-16.
//
// Notifications are handled one at a time, in order, and do little. A request takes a view, which
// never changes, and is then answered beside the messages that follow. Two goroutines work in the
// background: the loader reads the disk, and the publisher sends diagnostics.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"zvalens/analysis"
	"zvalens/analysis/zend"
	"zvalens/present"
)

// Options are what the command line tells the server.
type Options struct {
	Version string // of zvalens
	PHP     string // the --php flag; empty when not given
	OPcache *bool  // the --opcache flag; nil when not given
}

// partingPatience is how long unfinished work may hold up the server's exit.
const partingPatience = time.Second

type server struct {
	options       Options
	requests      map[string]requestHandler
	notifications map[string]notificationHandler

	conn       jsonrpc2.Conn
	ctx        context.Context // ends when Serve does
	exit       context.CancelFunc
	background sync.WaitGroup
	phase      atomic.Int32
	client     client // set once, by initialize

	progressTokens atomic.Int64
	answering      atomic.Int32 // requests about documents that are under way

	projects  projects
	loader    *loader
	publisher *publisher
	// configurationStale and hintsStale each wake a goroutine that calls the client.
	configurationStale signal
	hintsStale         signal

	// mu guards the rest. It is never held while interpreting or writing to the client.
	mu         sync.Mutex
	files      map[string]*analysis.File // by path, as it is open or else on disk
	contents   *contents
	programs   map[string]*program  // by root
	commits    int                  // how often the loader has changed files or contents
	revisions  int                  // how often a program has changed
	indexed    []string             // the folders whose files have all been read
	documents  map[string]*document // by path
	edits      int                  // how many revisions of any document there have been
	measured   []measured           // the results of the report that is open
	initial    settings             // from the flags and initializationOptions
	settings   settings
	ownEngines map[string]zend.Engine // by path
	// configurations counts the times that the client sent settings unasked.
	configurations int
}

// Serve speaks LSP until the client says exit or goes away, or ctx ends. It returns the exit code,
// which is 0 only after an orderly shutdown. A read from in may still be pending when it returns.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) int {
	return newServer(options).serve(ctx, in, out)
}

func newServer(options Options) *server {
	s := &server{
		options:            options,
		configurationStale: newSignal(),
		hintsStale:         newSignal(),
		files:              map[string]*analysis.File{},
		contents:           &contents{},
		programs:           map[string]*program{},
		ownEngines:         map[string]zend.Engine{},
		documents:          map[string]*document{},
	}
	s.loader = newLoader(s)
	s.publisher = newPublisher(s)
	s.requests, s.notifications = s.routes()
	return s
}

func (s *server) serve(ctx context.Context, in io.Reader, out io.Writer) int {
	// Work outlives the wish to exit, so that requests already taken get their answers.
	var stopWork context.CancelFunc
	s.ctx, stopWork = context.WithCancel(context.WithoutCancel(ctx))
	ctx, s.exit = context.WithCancel(ctx)
	defer s.exit()

	stream := newStream(in, out, s.refuseOversized)
	s.conn = jsonrpc2.NewConn(stream, jsonrpc2.WithCodec(codec{}))
	defer analysis.WatchFaults(func(report string) { go s.log(protocol.MessageTypeError, "%s", report) })()
	s.conn.Go(s.ctx, s.handler())
	select {
	case <-ctx.Done():
	case err := <-stream.broken:
		if errors.Is(err, errFraming) {
			s.show(protocol.MessageTypeError, "stopped, because %v", err)
		}
	}
	stream.drain(partingPatience)
	s.mu.Lock()
	stopWork()
	s.mu.Unlock()
	_ = stream.Close()
	waitAtMost(&s.background, partingPatience)
	if s.phase.Load() == phaseShutDown {
		return 0
	}
	return 1
}

// spawn runs work in the background, unless the server has stopped.
func (s *server) spawn(what string, work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.background.Go(func() { _ = s.guard(what, work) })
	}
}

// whenever runs work in the background each time a signal is raised.
func (s *server) whenever(raised signal, what string, work func()) {
	s.spawn(what, func() {
		for {
			select {
			case <-s.ctx.Done():
				return
			case <-raised:
				_ = s.guard(what, work)
			}
		}
	})
}

// guard keeps a panic from costing more than the work it happened in.
func (s *server) guard(what string, work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = jsonrpc2.Errorf(jsonrpc2.InternalError, "internal error in %s: %v", what, cause)
			s.log(protocol.MessageTypeError, "%v\n%s", err, debug.Stack())
		}
	}()
	work()
	return nil
}

// notify has no error to give: a failed write ends the server through the stream.
func (s *server) notify(method string, params any) { _ = s.conn.Notify(s.ctx, method, params) }

// callPatience bounds the wait for a client that never answers.
const callPatience = 10 * time.Second

// call must not be used from a notification's handler, which would keep the answer from being read.
func (s *server) call(method string, params, result any) error {
	ctx, cancel := context.WithTimeout(s.ctx, callPatience)
	defer cancel()
	_, err := s.conn.Call(ctx, method, params, result)
	if err != nil && s.ctx.Err() == nil {
		s.log(protocol.MessageTypeWarning, "the client failed %s: %v", method, err)
	}
	return err
}

func (s *server) log(kind protocol.MessageType, format string, args ...any) {
	s.notify(protocol.MethodWindowLogMessage, &protocol.LogMessageParams{Type: kind, Message: present.PrintableLines(fmt.Sprintf(format, args...))})
}

func (s *server) show(kind protocol.MessageType, format string, args ...any) {
	message := "zvalens: " + withoutLinks(fmt.Sprintf(format, args...))
	s.notify(protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: kind, Message: message})
}

// signal wakes one goroutine. Raising it again before that has woken does nothing more.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// withoutLinks is for a pop-up message, where VS Code makes a link of [label](target).
func withoutLinks(text string) string {
	return strings.ReplaceAll(present.Printable(text), "](", "] (")
}
