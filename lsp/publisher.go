package lsp

import (
	"context"
	"reflect"
	"sync"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// typingPause is how long after an edit the diagnostics wait, which lets hints go first.
const typingPause = 120 * time.Millisecond

// publisher keeps the client's diagnostics current. It replaces a file's diagnostics only once it
// has the new ones, so they do not flicker.
type publisher struct {
	server *server
	wake   signal

	mu          sync.Mutex
	notBefore   time.Time
	textChanged bool
	cancelRound context.CancelFunc

	// The rest belongs to the publisher's goroutine.
	published map[uri.URI]publication
	faults    map[string]bool // in settings, which the user has been told of
}

type publication struct {
	serial      int // of the revision; 0 for a file that is not an open document
	diagnostics []protocol.Diagnostic
}

func newPublisher(s *server) *publisher {
	return &publisher{server: s, wake: newSignal(), cancelRound: func() {}, published: map[uri.URI]publication{}}
}

func (p *publisher) now()       { p.restart(false, 0) }
func (p *publisher) afterOpen() { p.restart(true, 0) }
func (p *publisher) afterEdit() { p.restart(true, typingPause) }

func (p *publisher) restart(textChanged bool, delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancelRound()
	p.textChanged = p.textChanged || textChanged
	if delay > 0 {
		p.notBefore = time.Now().Add(delay)
	}
	p.wake.raise()
}

// work is one round. A round that is cancelled is followed by another.
func (p *publisher) work() {
	ctx, cancel := context.WithCancel(p.server.ctx)
	defer cancel()
	p.mu.Lock()
	p.cancelRound = cancel
	wait := time.Until(p.notBefore)
	p.mu.Unlock()
	if !sleep(ctx, wait) || p.server.phase.Load() == phaseShutDown {
		return
	}

	paths := p.server.openPaths()
	if p.takeTextChanged() {
		p.server.loader.wake.raise() // the includes may have changed
		if len(paths) > 1 {
			p.server.hintsStale.raise() // a client asks again only for the document it edited
		}
	}
	current := p.publishSettingFaults(paths)
	for _, path := range paths {
		if v := p.server.view(path); v != nil && ctx.Err() == nil {
			current[v.document.uri] = true
			_ = p.server.guard("checking "+path, func() { p.publishDocument(ctx, v) })
		}
	}
	for target := range p.published {
		if !current[target] && ctx.Err() == nil {
			delete(p.published, target)
			p.server.notify(protocol.MethodTextDocumentPublishDiagnostics,
				&protocol.PublishDiagnosticsParams{URI: target, Diagnostics: []protocol.Diagnostic{}})
		}
	}
}

func (p *publisher) takeTextChanged() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	changed := p.textChanged
	p.textChanged = false
	return changed
}

func (p *publisher) publishDocument(ctx context.Context, v *view) {
	if diagnostics, err := v.diagnostics(ctx); err == nil && ctx.Err() == nil {
		p.publish(v.document.serial, &protocol.PublishDiagnosticsParams{
			URI: v.document.uri, Version: protocol.NewOptional(v.document.version), Diagnostics: diagnostics,
		})
	}
}

// publish repeats itself for a new revision, because an editor moves its marks with the text.
func (p *publisher) publish(serial int, params *protocol.PublishDiagnosticsParams) {
	next := publication{serial, params.Diagnostics}
	if !reflect.DeepEqual(p.published[params.URI], next) {
		p.published[params.URI] = next
		p.server.notify(protocol.MethodTextDocumentPublishDiagnostics, params)
	}
}

// publishSettingFaults covers the projects of the folders and of the open documents, and returns
// the files that it marked. A new fault is also shown, since its file is seldom on screen.
func (p *publisher) publishSettingFaults(openPaths []string) map[uri.URI]bool {
	inUse := map[*project]bool{}
	for _, folder := range p.server.projects.currentFolders() {
		inUse[p.server.projects.around(folder)] = true
	}
	for _, path := range openPaths {
		inUse[p.server.projects.of(path)] = true
	}
	chosen := p.server.currentSettings()
	marked, faults := map[uri.URI]bool{}, map[string]bool{}
	for project := range inUse {
		if len(project.idleRules) > 0 {
			config := uriOf(project.idleRules[0].Path)
			marked[config] = true
			p.publish(0, &protocol.PublishDiagnosticsParams{URI: config, Diagnostics: ruleDiagnostics(project.idleRules)})
		}
		for _, fault := range project.faults(chosen) {
			if fault == nil || faults[fault.Error()] {
				continue
			}
			if faults[fault.Error()] = true; !p.faults[fault.Error()] {
				p.server.show(protocol.MessageTypeWarning, "%v", fault)
			}
			if path, diagnostic := settingDiagnostic(fault); path != "" {
				marked[uriOf(path)] = true
				p.publish(0, &protocol.PublishDiagnosticsParams{URI: uriOf(path), Diagnostics: []protocol.Diagnostic{diagnostic}})
			}
		}
	}
	p.faults = faults
	return marked
}
