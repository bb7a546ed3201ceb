package packaging_test

import (
	"bufio"
	"io"
	"net/textproto"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// editor talks LSP to a process.
type editor struct {
	t      *testing.T
	server *exec.Cmd
	input  io.Writer
	output *bufio.Reader
}

func startEditor(t *testing.T, server *exec.Cmd, rootURI string) *editor {
	t.Helper()
	input, err := server.StdinPipe()
	must(t, err)
	output, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	watchdog := time.AfterFunc(2*time.Minute, func() { output.Close() })
	t.Cleanup(func() { watchdog.Stop() })
	e := &editor{t, server, input, bufio.NewReader(output)}
	e.send(`"id":1,"method":"initialize","params":{"capabilities":{},"rootUri":"` + rootURI + `"}`)
	e.await(`"capabilities"`)
	e.send(`"method":"initialized","params":{}`)
	return e
}

func (e *editor) send(fields string) {
	e.t.Helper()
	_, err := io.WriteString(e.input, frame(`{"jsonrpc":"2.0",`+fields+`}`))
	must(e.t, err)
}

func (e *editor) open(uri, text string) {
	e.t.Helper()
	e.send(`"method":"textDocument/didOpen","params":{"textDocument":{"languageId":"php","version":1,"uri":"` + uri + `","text":` + strconv.Quote(text) + `}}`)
}

// await returns the next message that contains part.
func (e *editor) await(part string) string {
	e.t.Helper()
	for {
		header, err := textproto.NewReader(e.output).ReadMIMEHeader()
		if err != nil {
			e.t.Fatalf("waiting for %s: %v", part, err)
		}
		length, err := strconv.Atoi(header.Get("Content-Length"))
		must(e.t, err)
		message := make([]byte, length)
		_, err = io.ReadFull(e.output, message)
		must(e.t, err)
		if strings.Contains(string(message), part) {
			return string(message)
		}
		e.t.Logf("passed over: %s", message)
	}
}

func (e *editor) quit() {
	e.t.Helper()
	e.send(`"id":"last","method":"shutdown"`)
	e.await(`"last"`)
	e.send(`"method":"exit"`)
	must(e.t, e.server.Wait())
}
