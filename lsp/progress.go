package lsp

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"
)

const progressInterval = 200 * time.Millisecond

// progress shows how far the reading of files has got. The work never waits for the client.
// A nil progress shows nothing.
type progress struct {
	server      *server
	title       string
	done, total atomic.Int64
	begun       sync.Once
	ended       chan struct{}
}

func (s *server) newProgress(title string) *progress {
	return &progress{server: s, title: title, ended: make(chan struct{})}
}

func (p *progress) begin() {
	if p.server.client.showsProgress {
		p.begun.Do(func() { p.server.spawn("showing progress", p.report) })
	}
}

func (p *progress) expect(total int) {
	if p == nil {
		return
	}
	p.total.Store(int64(total))
	if total >= manyFiles {
		p.begin()
	}
}

func (p *progress) advance() {
	if p != nil {
		p.done.Add(1)
	}
}

func (p *progress) end() { close(p.ended) }

func (p *progress) report() {
	token := protocol.String(fmt.Sprintf("zvalens/%d", p.server.progressTokens.Add(1)))
	if p.server.call(protocol.MethodWindowWorkDoneProgressCreate, &protocol.WorkDoneProgressCreateParams{Token: token}, nil) != nil {
		return
	}
	send := func(value any) {
		p.server.notify(protocol.MethodProgress, &protocol.ProgressParams{Token: token, Value: mustMarshal(value)})
	}
	send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: p.title, Percentage: new(uint32(0))})
	for {
		select {
		case <-p.ended:
			send(&protocol.WorkDoneProgressEnd{Kind: "end"})
			return
		case <-time.After(progressInterval):
			if done, total := p.done.Load(), p.total.Load(); total > 0 {
				send(&protocol.WorkDoneProgressReport{
					Kind: "report", Message: new(fmt.Sprintf("%d of %d", done, total)), Percentage: new(uint32(100 * done / total)),
				})
			}
		}
	}
}
