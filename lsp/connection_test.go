package lsp

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const (
	parseError       = -32700
	invalidRequest   = -32600
	methodNotFound   = -32601
	invalidParams    = -32602
	internalError    = -32603
	notInitialized   = -32002
	requestCancelled = -32800
	contentModified  = -32801
)

const scratch = "untitled:Untitled-1"

func TestLifecycle(t *testing.T) {
	e := connect(t, newServer(Options{Version: "1.2.3"}))
	e.wantError(e.ask("zvalens/engine", about(scratch)), notInitialized)
	e.open(scratch, "<?php")
	e.wantError(e.ask("initialize", "nonsense"), invalidParams)

	contains(t, string(e.initialize(nil)), `"version":"1.2.3"`, `"positionEncoding":"utf-16"`, `"change":2`,
		`"inlayHintProvider":true`, `"hoverProvider":true`, `"quickfix"`, `"changeNotifications":true`)
	e.awaitMethod("client/registerCapability", "workspace/didChangeWatchedFiles")
	equal(t, "none", e.known(scratch))
	e.wantError(e.ask("initialize", object{"capabilities": object{}}), invalidRequest)

	equal(t, "null", string(e.answer(e.ask("shutdown", nil)).Result))
	e.wantError(e.ask("zvalens/engine", about(scratch)), invalidRequest)
	e.notify("exit", nil)
	e.wantExit(0)
}

func TestExitWithoutShutdown(t *testing.T) {
	for name, leave := range map[string]func(*editor){
		"exit":               func(e *editor) { e.notify("exit", nil) },
		"end of input":       func(e *editor) { _ = e.input.Close() },
		"end within a frame": func(e *editor) { e.write("Content-Length: 99\r\n\r\n{"); _ = e.input.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t, nil)
			leave(e)
			e.wantExit(1)
		})
	}
}

func TestServeEndsWithItsContext(t *testing.T) {
	in, input := io.Pipe()
	defer func() { _ = input.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	equal(t, 1, Serve(ctx, in, io.Discard, Options{}))
}

func TestScriptedSessionIsAnsweredInFull(t *testing.T) {
	var script, out strings.Builder
	for _, body := range []string{
		`"id":1,"method":"initialize","params":{"capabilities":{}}`,
		`"method":"initialized","params":{}`,
		`"method":"textDocument/didOpen","params":{"textDocument":{"uri":"untitled:a","version":1,"text":"<?php $a = [1];"}}`,
		`"id":"two","method":"textDocument/hover","params":{"textDocument":{"uri":"untitled:a"},"position":{"line":0,"character":7}}`,
		`"id":3,"method":"shutdown"`,
		`"method":"exit"`,
	} {
		script.WriteString(frame(`{"jsonrpc":"2.0",` + body + `}`))
	}
	equal(t, 0, Serve(t.Context(), strings.NewReader(script.String()), &out, Options{}))
	contains(t, out.String(), `"id":1,"result"`, `"id":"two","result"`, `"id":3,"result":null`)
}

// TestMain lets the test binary stand in for an editor's process.
func TestMain(m *testing.M) {
	if os.Getenv("ZVALENS_TEST_IDLE") != "" {
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	m.Run()
}

func TestExitsWhenTheEditorsProcessEnds(t *testing.T) {
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), "ZVALENS_TEST_IDLE=1")
	stdin, err := parent.StdinPipe()
	check(t, err)
	check(t, parent.Start())
	e := start(t, object{"processId": parent.Process.Pid})
	e.sync()
	check(t, stdin.Close())
	check(t, parent.Wait())
	e.wantExit(1)
}

func TestBadMessagesAreAnsweredAndSurvived(t *testing.T) {
	e := start(t, nil)
	for _, c := range []struct {
		body, id string
		code     int
	}{
		{`{"jsonrpc":"2.0","id":1,`, "null", parseError},
		{``, "null", parseError},
		{`{"jsonrpc":"2.0","id":1,"method":"x","params":{]}`, "null", parseError},
		{strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6), "null", parseError},
		{`[]`, "null", invalidRequest},
		{`42`, "null", invalidRequest},
		{`{"id":70,"method":"shutdown"}`, "70", invalidRequest},
		{`{"jsonrpc":"2.0","id":"x","method":7}`, `"x"`, invalidRequest},
		{`{"jsonrpc":"2.0","id":71,"method":"textDocument/rename"}`, "71", methodNotFound},
		{`{"jsonrpc":"2.0","id":72,"method":"$/unknown"}`, "72", methodNotFound},
		{`{"jsonrpc":"2.0","id":73,"method":"textDocument/hover"}`, "73", invalidParams},
		{`{"jsonrpc":"2.0","id":74,"method":"textDocument/hover","params":{}}`, "74", invalidParams},
		{`{"jsonrpc":"2.0","id":75,"method":"textDocument/hover","params":{"textDocument":{"uri":"untitled:a"},"position":"x"}}`, "75", invalidParams},
	} {
		e.write(frame(c.body))
		e.wantError(c.id, c.code)
	}

	e.notify("$/unknown", object{})
	e.notify("unknown", nil)
	e.notify("$/cancelRequest", object{"id": true})
	e.notify("$/cancelRequest", object{"id": 12345})
	e.notify("textDocument/didOpen", 3)
	e.notify("textDocument/didClose", about("untitled:never"))
	e.change("untitled:never", object{"text": "<?php"})
	e.send(object{"id": 999, "result": "to no request"})
	e.write("content-type: application/vscode-jsonrpc; charset=utf-8\r\n" + strings.ToLower(frame(`{"jsonrpc":"2.0","method":"x"}`)))
	e.sync()
	for _, m := range e.forget() {
		if m.Method == "" {
			t.Errorf("a notification was answered: %+v", m)
		}
	}
}

func TestRequestsAboutAClosedDocumentGiveNull(t *testing.T) {
	e := start(t, nil)
	e.open(scratch, "<?php $a = [1];")
	e.notify("textDocument/didClose", about(scratch))
	for _, method := range []string{"textDocument/hover", "textDocument/inlayHint", "textDocument/codeAction", "zvalens/heap", "zvalens/dump"} {
		equal(t, "null", string(e.answer(e.ask(method, e.at(scratch, "$a"))).Result))
	}
}

func TestLostFramingEndsTheServerWithAReason(t *testing.T) {
	for _, text := range []string{"hello\r\n", "Content-Length: -1\r\n\r\n", "Content-Type: x\r\n\r\n", strings.Repeat("x", 5000)} {
		e := start(t, nil)
		go e.write(text)
		e.awaitMethod("window/showMessage", "not framed")
		e.wantExit(1)
	}
}

func (e *editor) sendOversized(head, tail string) {
	e.write(frame(head + strings.Repeat("x", maxMessageSize) + tail))
}

func TestOversizedMessages(t *testing.T) {
	e := start(t, nil)
	e.sendOversized(`{"jsonrpc":"2.0","method":"textDocument/hover","params":{"x":"`, `"},"id":50}`)
	e.wantError(50, invalidRequest)

	e.open(scratch, "<?php $a = [1];")
	e.sendOversized(`{"jsonrpc":"2.0","method":"textDocument/didChange","params":{"contentChanges":[{"text":"`,
		`"}],"textDocument":{"uri":"`+scratch+`","version":2}}}`)
	e.awaitMethod("window/showMessage", "over the limit of 64 MB")
	contains(t, e.awaitDiagnostics(scratch, "incomplete")[0].Message, "over the limit")
	equal(t, "", e.known(scratch))

	e.change(scratch, object{"text": "<?php"})
	e.awaitDiagnostics(scratch)
	equal(t, "<?php", e.known(scratch))
}

func TestCancellation(t *testing.T) {
	s := newServer(Options{})
	s.requests["test/endless"] = query(s, func(_ *view, ctx context.Context, _ *documentParams) (any, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	e := connect(t, s)
	e.initialize(nil)
	e.open(scratch, "<?php")
	e.open("untitled:other", "<?php")

	first, second := e.ask("test/endless", about(scratch)), e.ask("test/endless", about(scratch))
	other := e.ask("test/endless", about("untitled:other"))
	e.notify("$/cancelRequest", object{"id": first})
	e.wantError(first, requestCancelled)
	e.replace(scratch, "php", "php ")
	e.wantError(second, contentModified)
	e.notify("$/cancelRequest", object{"id": other})
	e.wantError(other, requestCancelled)

	e.ask("test/endless", about(scratch))
	check(t, e.input.Close())
	e.wantExit(1)
}

func TestPanicsCostOneMessage(t *testing.T) {
	s := newServer(Options{})
	s.requests["test/panic"] = query(s, func(*view, context.Context, *documentParams) (any, error) { panic("in a request") })
	s.notifications["test/panic"] = func([]byte) error { panic("in a notification") }
	e := connect(t, s)
	e.initialize(nil)
	e.open(scratch, "<?php")
	e.notify("test/panic", nil)
	e.wantError(e.ask("test/panic", about(scratch)), internalError)
	e.awaitMethod("window/logMessage", "in a request")
	e.awaitMethod("window/logMessage", "in a notification")

	wake := newSignal()
	s.whenever(wake, "the background", func() { panic("again") })
	for range 2 {
		wake.raise()
		e.awaitMethod("window/logMessage", "the background")
	}
	e.sync()
	e.forget()
}

func TestRequestSeesExactlyTheEditsBeforeIt(t *testing.T) {
	s := newServer(Options{})
	s.requests["test/text"] = query(s, func(v *view, _ context.Context, _ *documentParams) (any, error) {
		return string(v.snapshot.File(v.document.path).Text()), nil
	})
	e := connect(t, s)
	e.initialize(nil)
	e.open(scratch, "<?php // |")
	want := map[int]string{}
	for i := range 300 {
		e.replace(scratch, "|", string(rune('a'+i%26))+"|")
		want[e.ask("test/text", about(scratch))] = e.texts[scratch]
	}
	for id, text := range want {
		var got string
		check(t, json.Unmarshal(e.answer(id).Result, &got))
		equal(t, text, got)
	}
}
