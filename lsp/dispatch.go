package lsp

import (
	"context"
	"errors"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// The methods that docs/protocol.md adds to LSP.
const (
	methodEngine        = "zvalens/engine"
	methodEngineChanged = "zvalens/engineChanged"
	methodSetEngine     = "zvalens/setEngine"
	methodDump          = "zvalens/dump"
	methodHeap          = "zvalens/heap"
	methodOpenReport    = "zvalens/openReport"
	methodClearReport   = "zvalens/clearReport"
	methodMeasured      = "zvalens/measured"
	methodExplain       = "zvalens/explain"
	methodCoverage      = "zvalens/coverage"
)

type (
	requestHandler      func(ctx context.Context, params []byte) (any, error)
	notificationHandler func(params []byte) error
)

func (s *server) routes() (map[string]requestHandler, map[string]notificationHandler) {
	return map[string]requestHandler{
			protocol.MethodInitialize:              request(s.initialize),
			protocol.MethodShutdown:                s.shutdown,
			protocol.MethodTextDocumentInlayHint:   query(s, s.inlayHints),
			protocol.MethodTextDocumentHover:       query(s, (*view).hover),
			protocol.MethodTextDocumentCodeAction:  query(s, (*view).offeredActions),
			protocol.MethodWorkspaceExecuteCommand: request(s.executeCommand),
			methodDump:                             query(s, (*view).dump),
			methodHeap:                             query(s, (*view).heap),
			methodOpenReport:                       request(s.openReport),
			methodClearReport:                      s.clearReport,
			methodMeasured:                         query(s, (*view).measuredHeaps),
			methodEngine:                           request(s.engine),
			methodSetEngine:                        request(s.setEngine),
			methodExplain:                          request(s.explain),
		}, map[string]notificationHandler{
			protocol.MethodInitialized:                        s.initialized,
			protocol.MethodTextDocumentDidOpen:                notification(s.didOpen),
			protocol.MethodTextDocumentDidChange:              s.didChange,
			protocol.MethodTextDocumentDidClose:               notification(s.didClose),
			protocol.MethodTextDocumentDidSave:                notification(s.didSave),
			protocol.MethodWorkspaceDidChangeConfiguration:    notification(s.didChangeConfiguration),
			protocol.MethodWorkspaceDidChangeWorkspaceFolders: notification(s.didChangeWorkspaceFolders),
			protocol.MethodWorkspaceDidChangeWatchedFiles:     notification(s.didChangeWatchedFiles),
		}
}

func (s *server) handler() jsonrpc2.Handler {
	cancellable := protocol.CancelHandler(s.dispatch)
	return func(ctx context.Context, message *jsonrpc2.Request) (result any, err error) {
		// The library recycles ctx on return, which crashes the goroutine of any context that still follows it.
		ctx = context.WithoutCancel(ctx)
		if panicked := s.guard(message.Method(), func() { result, err = cancellable(ctx, message) }); panicked != nil {
			result, err = nil, panicked
		}
		if err != nil && !message.IsCall() {
			// The connection would close on a notification's error.
			s.log(protocol.MessageTypeError, "%s: %v", message.Method(), err)
			return nil, nil
		}
		return result, err
	}
}

func (s *server) dispatch(ctx context.Context, message *jsonrpc2.Request) (any, error) {
	method := message.Method()
	refusal := s.checkPhase(method)
	if !message.IsCall() {
		if method == protocol.MethodExit {
			s.exit()
		} else if handle, known := s.notifications[method]; known && refusal == nil {
			return nil, handle(message.Params())
		}
		return nil, nil
	}
	if refusal != nil {
		return nil, refusal
	}
	handle, known := s.requests[method]
	if !known {
		return nil, jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "unknown method %.100q", method)
	}
	result, err := handle(ctx, message.Params())
	if errors.Is(err, context.Canceled) {
		return nil, protocol.ErrRequestCancelled
	}
	return result, err
}

func decode(params []byte, into any) error {
	if err := protocol.Unmarshal(params, into); err != nil {
		return jsonrpc2.Errorf(jsonrpc2.InvalidParams, "invalid parameters: %v", err)
	}
	return nil
}

func request[P any](handle func(context.Context, *P) (any, error)) requestHandler {
	return func(ctx context.Context, raw []byte) (any, error) {
		var params P
		if err := decode(raw, &params); err != nil {
			return nil, err
		}
		return handle(ctx, &params)
	}
}

func notification[P any](handle func(*P) error) notificationHandler {
	return func(raw []byte) error {
		var params P
		if err := decode(raw, &params); err != nil {
			return err
		}
		return handle(&params)
	}
}

// query makes the handler of a request about an open document. The answer is about the text as it
// was when the request arrived, and the next edit cancels it.
func query[P any](s *server, answer func(*view, context.Context, *P) (any, error)) requestHandler {
	return func(ctx context.Context, raw []byte) (any, error) {
		var params P
		var subject documentParams
		if err := errors.Join(decode(raw, &params), decode(raw, &subject)); err != nil {
			return nil, err
		}
		path, err := subject.path()
		if err != nil {
			return nil, err
		}
		s.answering.Add(1)
		defer s.answering.Add(-1)
		v := s.view(path)
		if v == nil {
			return nil, nil
		}
		jsonrpc2.Async(ctx)

		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(v.document.revision, cancel)()
		result, err := answer(v, ctx, &params)
		if err != nil && v.document.revision.Err() != nil {
			return nil, protocol.ErrContentModified
		}
		return result, err
	}
}

// codec encodes with the protocol's own functions, which know its union types.
type codec struct{}

func (codec) Marshal(value any) ([]byte, error)     { return protocol.Marshal(value) }
func (codec) Unmarshal(data []byte, into any) error { return protocol.Unmarshal(data, into) }

// mustMarshal encodes a value of one of the protocol's own types, which cannot fail.
func mustMarshal(value any) protocol.LSPAny {
	encoded, err := protocol.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
