package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/textproto"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"go.lsp.dev/uri"
)

// patience only bounds a test that is going to fail.
const patience = 30 * time.Second

type object = map[string]any

// message is any JSON-RPC message. The tests read the wire with the standard library alone.
type message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct {
		Code    int
		Message string
	}
}

type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type textRange struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   string
	Range textRange
}

type diagnostic struct {
	Range              textRange
	Severity           int
	Code, Message      string
	RelatedInformation []struct {
		Location location
		Message  string
	}
}

// editor is a client at the other end of two pipes.
type editor struct {
	t      testing.TB
	server *server
	input  *io.PipeWriter
	exited chan int
	lastID int
	texts  map[string]string
	number map[string]int // the version of each open document

	mu            sync.Mutex
	unread        []message
	arrived       signal
	configuration any
}

// connect starts a server and sends it nothing.
func connect(t testing.TB, s *server) *editor {
	serverIn, input := io.Pipe()
	output, serverOut := io.Pipe()
	e := &editor{
		t: t, server: s, input: input, exited: make(chan int, 1), arrived: newSignal(),
		texts: map[string]string{}, number: map[string]int{},
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		e.exited <- s.serve(context.Background(), serverIn, serverOut)
		_, _ = serverOut.Close(), serverIn.Close()
	}()
	go e.listen(output)
	t.Cleanup(func() {
		_ = input.Close()
		<-stopped
		e.mu.Lock()
		defer e.mu.Unlock()
		for _, m := range e.unread {
			if strings.Contains(string(m.Params), "internal error") {
				t.Errorf("the server panicked: %s", m.Params)
			}
		}
	})
	return e
}

// start initializes a server. The client can do what VS Code can, unless params say otherwise.
func start(t testing.TB, params object, folders ...string) *editor {
	e := connect(t, newServer(Options{Version: "1.2.3"}))
	e.initialize(params, folders...)
	return e
}

func (e *editor) initialize(params object, folders ...string) json.RawMessage {
	all := object{
		"processId": nil, "rootUri": nil, "workspaceFolders": folderList(folders...),
		"capabilities": object{
			"window":       object{"workDoneProgress": true},
			"textDocument": object{"hover": object{"contentFormat": []string{"markdown", "plaintext"}}, "codeAction": actionLiterals},
			"workspace": object{
				"inlayHint":             object{"refreshSupport": true},
				"didChangeWatchedFiles": object{"dynamicRegistration": true},
			},
		},
	}
	maps.Copy(all, params)
	var result json.RawMessage
	e.call("initialize", all, &result)
	e.notify("initialized", object{})
	return result
}

var actionLiterals = object{"codeActionLiteralSupport": object{"codeActionKind": object{"valueSet": []string{"quickfix"}}}}

func folderList(folders ...string) []object {
	list := []object{}
	for _, folder := range folders {
		list = append(list, object{"uri": fileURI(folder), "name": filepath.Base(folder)})
	}
	return list
}

func (e *editor) listen(output io.Reader) {
	reader := textproto.NewReader(bufio.NewReader(output))
	for {
		header, err := reader.ReadMIMEHeader()
		if err != nil {
			return
		}
		size, _ := strconv.Atoi(header.Get("Content-Length"))
		body := make([]byte, size)
		var m message
		if _, err := io.ReadFull(reader.R, body); err != nil {
			return
		} else if err := json.Unmarshal(body, &m); err != nil {
			e.t.Errorf("the server sent %q: %v", body, err)
		}
		e.mu.Lock()
		var result any
		if m.Method == "workspace/configuration" {
			result = []any{e.configuration}
		}
		e.unread = append(e.unread, m)
		e.mu.Unlock()
		if m.Method != "" && m.ID != nil {
			go e.send(object{"id": m.ID, "result": result})
		}
		e.arrived.raise()
	}
}

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

// write ignores a failure, which shows as an answer that never comes.
func (e *editor) write(text string) { _, _ = io.WriteString(e.input, text) }

func (e *editor) send(m object) {
	m["jsonrpc"] = "2.0"
	body, _ := json.Marshal(m)
	e.write(frame(string(body)))
}

func (e *editor) notify(method string, params any) {
	e.send(object{"method": method, "params": params})
}

func (e *editor) ask(method string, params any) (id int) {
	e.lastID++
	e.send(object{"id": e.lastID, "method": method, "params": params})
	return e.lastID
}

// await takes the first unread message that matches.
func (e *editor) await(what string, matches func(message) bool) message {
	e.t.Helper()
	deadline := time.NewTimer(patience)
	defer deadline.Stop()
	for {
		e.mu.Lock()
		unread := slices.Clone(e.unread)
		e.mu.Unlock()
		if i := slices.IndexFunc(unread, matches); i >= 0 {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.unread = slices.Delete(e.unread, i, i+1)
			return unread[i]
		}
		select {
		case <-e.arrived:
		case <-deadline.C:
			for _, m := range unread {
				e.t.Logf("unread: %s %s %s%s", m.ID, m.Method, m.Params, m.Result)
			}
			e.t.Fatalf("no %s came", what)
		}
	}
}

// forget drops the unread messages, and returns them.
func (e *editor) forget() []message {
	e.mu.Lock()
	defer e.mu.Unlock()
	unread := e.unread
	e.unread = nil
	return unread
}

func (e *editor) awaitMethod(method string, containing ...string) message {
	e.t.Helper()
	return e.await(fmt.Sprint(method, containing), func(m message) bool {
		lacks := func(part string) bool { return !strings.Contains(string(m.Params), part) }
		return m.Method == method && !slices.ContainsFunc(containing, lacks)
	})
}

func (e *editor) awaitIndex() { e.t.Helper(); e.awaitMethod("$/progress", `"end"`) }

func (e *editor) answer(id any) message {
	e.t.Helper()
	return e.await(fmt.Sprint("answer to ", id), func(m message) bool { return m.Method == "" && string(m.ID) == fmt.Sprint(id) })
}

func (e *editor) call(method string, params, result any) {
	e.t.Helper()
	m := e.answer(e.ask(method, params))
	if m.Error != nil {
		e.t.Fatalf("%s failed: %+v", method, *m.Error)
	}
	if err := json.Unmarshal(m.Result, result); err != nil {
		e.t.Fatalf("%s gave %s: %v", method, m.Result, err)
	}
}

func (e *editor) wantError(id any, code int) {
	e.t.Helper()
	if m := e.answer(id); m.Error == nil || m.Error.Code != code {
		e.t.Errorf("request %v: got result %s and error %+v, want error %d", id, m.Result, m.Error, code)
	}
}

// sync returns once the server has handled all that was sent.
func (e *editor) sync() { e.t.Helper(); e.engine("untitled:sync") }

func (e *editor) engine(document string) (result engineResult) {
	e.t.Helper()
	e.call("zvalens/engine", about(document), &result)
	return result
}

func (e *editor) wantExit(code int) {
	e.t.Helper()
	select {
	case got := <-e.exited:
		equal(e.t, code, got)
	case <-time.After(patience):
		e.t.Fatal("the server did not exit")
	}
}

func about(document string) object { return object{"textDocument": object{"uri": document}} }

func (e *editor) open(document, text string) {
	e.texts[document], e.number[document] = text, 1
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": document, "languageId": "php", "version": 1, "text": text}})
}

// openFile opens a file as it is on disk, and returns its URI.
func (e *editor) openFile(dir, name string) string {
	text, err := os.ReadFile(filepath.Join(dir, name))
	check(e.t, err)
	e.open(fileURI(dir, name), string(text))
	return fileURI(dir, name)
}

func (e *editor) change(document string, changes ...object) {
	e.number[document]++
	e.notify("textDocument/didChange", object{
		"textDocument": object{"uri": document, "version": e.number[document]}, "contentChanges": changes,
	})
}

// find gives, in UTF-16, the range of the first occurrence of part in a text with LF line ends.
func find(t testing.TB, text, part string) textRange {
	t.Helper()
	before, _, found := strings.Cut(text, part)
	if !found {
		t.Fatalf("%q is not in the text", part)
	}
	return textRange{endOf(before), endOf(before + part)}
}

func endOf(text string) position {
	lastLine := text[strings.LastIndex(text, "\n")+1:]
	return position{strings.Count(text, "\n"), len(utf16.Encode([]rune(lastLine)))}
}

func (e *editor) replace(document, old, text string) {
	e.t.Helper()
	e.change(document, object{"range": find(e.t, e.texts[document], old), "text": text})
	e.texts[document] = strings.Replace(e.texts[document], old, text, 1)
}

func (e *editor) at(document, part string) object {
	e.t.Helper()
	return object{"textDocument": object{"uri": document}, "position": find(e.t, e.texts[document], part).Start}
}

func (e *editor) configure(settings object) {
	e.notify("workspace/didChangeConfiguration", object{"settings": object{"zvalens": settings}})
}

func (e *editor) changedOnDisk(kind int, parts ...string) {
	e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": fileURI(parts...), "type": kind}}})
}

const created, changed, deleted = 1, 2, 3

type hint struct {
	Position position
	Label    string
}

func (e *editor) hints(document string) (hints []hint) {
	e.t.Helper()
	everything := textRange{End: position{Line: 1 << 20}}
	e.call("textDocument/inlayHint", object{"textDocument": object{"uri": document}, "range": everything}, &hints)
	return hints
}

// labels gives a document's hints by 0-based line.
func (e *editor) labels(document string) map[int]string {
	e.t.Helper()
	labels := map[int]string{}
	for _, h := range e.hints(document) {
		labels[h.Position.Line] = h.Label
	}
	return labels
}

// awaitLabel asks for hints again at each refresh, like an editor, until that of a line contains some text.
func (e *editor) awaitLabel(document string, line int, part string) {
	e.t.Helper()
	for label := e.labels(document)[line]; !strings.Contains(label, part); label = e.labels(document)[line] {
		e.t.Logf("passed over: %q", label)
		e.awaitMethod("workspace/inlayHint/refresh")
	}
}

// awaitDiagnostics waits until the document's current version has diagnostics with these codes.
// Like an editor, it lets each publication replace the one before.
func (e *editor) awaitDiagnostics(document string, codes ...string) []diagnostic {
	e.t.Helper()
	for {
		var params struct {
			URI         string
			Version     *int
			Diagnostics []diagnostic
		}
		e.await(fmt.Sprint("diagnostics ", codes, " for ", document), func(m message) bool {
			params.Version, params.Diagnostics = nil, nil
			return m.Method == "textDocument/publishDiagnostics" && json.Unmarshal(m.Params, &params) == nil && params.URI == document
		})
		hasCode := func(d diagnostic, code string) bool { return d.Code == code }
		if (params.Version == nil || *params.Version == e.number[document]) && slices.EqualFunc(params.Diagnostics, codes, hasCode) {
			return params.Diagnostics
		}
		e.t.Logf("passed over: %+v", params.Diagnostics)
	}
}

// known returns the text that the analysis has for a document or a file, or "none".
func (e *editor) known(document string) string {
	if file := e.server.file(pathOf(uri.MustParse(document))); file != nil {
		return string(file.Text())
	}
	return "none"
}

func (e *editor) awaitKnown(document, text string) {
	e.t.Helper()
	for deadline := time.Now().Add(patience); e.known(document) != text; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			e.t.Fatalf("%s is %q, want %q", document, e.known(document), text)
		}
	}
}

func fileURI(parts ...string) string { return string(uri.File(filepath.Join(parts...))) }

// folder writes files into a new folder whose name has to be escaped in a URI.
func folder(t testing.TB, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "mon projet (é)")
	check(t, os.Mkdir(dir, 0o750))
	for name, text := range files {
		save(t, dir, name, text)
	}
	return dir
}

func save(t testing.TB, dir, name, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o750))
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
