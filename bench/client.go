package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"
)

type object = map[string]any

// client plays an editor with one open document. It counts columns in bytes.
type client struct {
	conn    jsonrpc2.Conn
	indexed chan struct{} // closed when the server's first progress bar ends

	pid int // of the server, if it is another process

	document string
	text     []byte
	version  int
}

type pipes struct {
	io.Reader
	io.WriteCloser
}

// connect initializes a server. folder is empty for no workspace.
func connect(ctx context.Context, server pipes, folder string) (*client, error) {
	c := &client{conn: jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(server)), indexed: make(chan struct{})}
	indexed := sync.OnceFunc(func() { close(c.indexed) })
	c.conn.Go(ctx, func(_ context.Context, request *jsonrpc2.Request) (any, error) {
		if request.Method() == "$/progress" && bytes.Contains(request.Params(), []byte(`"end"`)) {
			indexed()
		}
		return nil, nil
	})
	folders := []object{}
	if folder != "" {
		folders = append(folders, object{"uri": uri.File(folder), "name": "bench"})
	}
	_, err := c.conn.Call(ctx, "initialize", object{
		"processId": os.Getpid(), "rootUri": nil, "workspaceFolders": folders,
		"capabilities": object{
			"general":   object{"positionEncodings": []string{"utf-8"}},
			"window":    object{"workDoneProgress": true},
			"workspace": object{"didChangeWatchedFiles": object{"dynamicRegistration": true}, "inlayHint": object{"refreshSupport": true}},
		},
	}, nil)
	if err != nil {
		return nil, err
	}
	return c, c.conn.Notify(ctx, "initialized", object{})
}

// session runs the built server for as long as use takes, and returns its peak memory.
func (b *bench) session(ctx context.Context, folder string, use func(*client) error) (int64, error) {
	cmd := exec.CommandContext(ctx, b.zvalens, "lsp")
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return 0, err
	}
	c, err := connect(ctx, pipes{out, in}, folder)
	if err == nil {
		c.pid = cmd.Process.Pid
		err = errors.Join(use(c), c.quit(ctx))
	}
	if err := errors.Join(err, in.Close(), cmd.Wait()); err != nil {
		return 0, err
	}
	return peakMemory(cmd.ProcessState), nil
}

func (c *client) quit(ctx context.Context) error {
	if _, err := c.conn.Call(ctx, "shutdown", nil, nil); err != nil {
		return err
	}
	return c.conn.Notify(ctx, "exit", nil)
}

func (c *client) isIndexed() bool {
	select {
	case <-c.indexed:
		return true
	default:
		return false
	}
}

func (c *client) awaitIndex() error {
	select {
	case <-c.indexed:
		return nil
	case <-c.conn.Done():
		return errors.New("the server ended while indexing")
	case <-time.After(10 * time.Minute):
		return errors.New("the server never finished indexing")
	}
}

func (c *client) open(ctx context.Context, path string, text []byte) error {
	c.document, c.text, c.version = string(uri.File(path)), slices.Clone(text), 1
	return c.conn.Notify(ctx, "textDocument/didOpen", object{
		"textDocument": object{"uri": c.document, "languageId": "php", "version": c.version, "text": string(text)},
	})
}

func (c *client) replace(ctx context.Context, start, end int, text string) error {
	change := object{"range": object{"start": c.position(start), "end": c.position(end)}, "text": text}
	c.text, c.version = slices.Replace(c.text, start, end, []byte(text)...), c.version+1
	return c.conn.Notify(ctx, "textDocument/didChange", object{
		"textDocument": object{"uri": c.document, "version": c.version}, "contentChanges": []object{change},
	})
}

// hints returns the answer as JSON, for so many lines on each side of an offset.
func (c *client) hints(ctx context.Context, offset, reach int) (json.RawMessage, error) {
	return c.hintsAround(ctx, c.position(offset).Line, reach)
}

func (c *client) hintsAround(ctx context.Context, line, reach int) (json.RawMessage, error) {
	var hints json.RawMessage
	_, err := c.conn.Call(ctx, "textDocument/inlayHint", object{
		"textDocument": object{"uri": c.document},
		"range":        object{"start": position{Line: max(line-reach, 0)}, "end": position{Line: line + reach}},
	}, &hints)
	return hints, err
}

func (c *client) hover(ctx context.Context, offset int) error {
	_, err := c.conn.Call(ctx, "textDocument/hover", object{"textDocument": object{"uri": c.document}, "position": c.position(offset)}, nil)
	return err
}

func (c *client) close(ctx context.Context) error {
	return c.conn.Notify(ctx, "textDocument/didClose", object{"textDocument": object{"uri": c.document}})
}

// checkProject turns the pass over closed files on or off. Either way the server starts its findings again.
func (c *client) checkProject(ctx context.Context, on bool) error {
	return c.conn.Notify(ctx, "workspace/didChangeConfiguration", object{"settings": object{"zvalens": object{"findings": object{"openFilesOnly": !on}}}})
}

// hinted returns a statement whose hint names its variable, so that a stale or empty answer shows.
func hinted(variable string) string { return " " + variable + ` = new \stdClass();` }

// spent is what a request took on the wall, and what the server used of all cores meanwhile.
type spent struct{ wall, cpu time.Duration }

// stopwatch returns a function that reads it.
func (c *client) stopwatch() func() spent {
	start, cpu := time.Now(), processTime(c.pid)
	return func() spent { return spent{time.Since(start), processTime(c.pid) - cpu} }
}

var errNoHint = errors.New("no hint for a statement added")

// edit adds a statement to a function and waits for hints, which must show it. Then it takes the statement out.
func (c *client) edit(ctx context.Context, body, reach int, pause time.Duration) (spent, error) {
	name := fmt.Sprintf("$edit%d", c.version)
	statement := hinted(name)
	elapsed := c.stopwatch()
	if err := c.replace(ctx, body, body, statement); err != nil {
		return spent{}, err
	}
	hints, err := c.hints(ctx, body, reach)
	took := elapsed()
	if err != nil {
		return took, err
	}
	time.Sleep(pause)
	if err := c.replace(ctx, body, body+len(statement), ""); err != nil || bytes.Contains(hints, []byte(name)) {
		return took, err
	}
	return took, fmt.Errorf("%w to line %d of %s", errNoHint, c.position(body).Line+1, c.document)
}

type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

func (c *client) position(offset int) position {
	before := c.text[:offset]
	return position{bytes.Count(before, []byte("\n")), offset - bytes.LastIndexByte(before, '\n') - 1}
}
