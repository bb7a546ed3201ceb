package lsp

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"zvalens/analysis"
	"zvalens/analysis/facts"
)

// typingPause is how long after an edit the diagnostics wait, which lets hints go first.
const typingPause = 120 * time.Millisecond

// publisher keeps the client's diagnostics current. It replaces a file's diagnostics only once it
// has the new ones, so they do not flicker.
type publisher struct {
	server *server
	wake   signal

	mu          sync.Mutex
	lastEdit    time.Time
	textChanged bool
	owed        map[string]bool // documents whose last hints lacked some words
	eager       bool            // more than unsaved text has changed since the last sweep
	cancelRound context.CancelFunc

	// The rest belongs to the publisher's goroutine.
	lastCheck time.Duration          // how long the open documents took; a check that the next key would cancel waits for a longer pause
	published map[string]publication // by path
	sweep     sweep
	standing  *analysis.Standing
	faults    map[string]bool // in settings, which the user has been told of
}

type publication struct {
	uri         uri.URI
	serial      int // of the revision; 0 for a file that is not an open document
	diagnostics []protocol.Diagnostic
}

func newPublisher(s *server) *publisher {
	return &publisher{
		server: s, wake: newSignal(), cancelRound: func() {}, owed: map[string]bool{}, published: map[string]publication{},
		standing: analysis.NewStanding(),
	}
}

func (p *publisher) now()       { p.restart(func() { p.eager = true }) }
func (p *publisher) afterOpen() { p.restart(func() { p.textChanged = true }) }
func (p *publisher) afterEdit() { p.restart(func() { p.textChanged, p.lastEdit = true, time.Now() }) }

func (p *publisher) oweHints(path string) { p.restart(func() { p.owed[path] = true }) }

func (p *publisher) restart(note func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancelRound()
	note()
	p.wake.raise()
}

func (p *publisher) isEager() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.eager
}

// sweepEnded keeps the eagerness of a change that came too late for the sweep.
func (p *publisher) sweepEnded() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.eager = p.eager && len(p.wake) > 0
}

// work is one round. A round that is cancelled is followed by another.
func (p *publisher) work() {
	ctx, cancel := context.WithCancel(p.server.ctx)
	defer cancel()
	p.mu.Lock()
	p.cancelRound = cancel
	lastEdit := p.lastEdit
	p.mu.Unlock()
	if !sleep(ctx, time.Until(lastEdit.Add(min(max(typingPause, 2*p.lastCheck), sweepPause)))) || !p.server.awaitQuiet(ctx) || p.server.phase.Load() == phaseShutDown {
		return
	}

	paths := p.server.openPaths()
	isEdited := p.takeTextChanged()
	if isEdited {
		p.server.loader.wake.raise() // the includes may have changed
		if len(paths) > 1 {
			p.server.hintsStale.raise() // a client asks again only for the document it edited
		}
	}
	p.sweep.list(p.server)
	settings, measured := p.publishSettingFaults(paths), p.server.measuredPaths()
	for path := range p.published {
		if !settings[path] && !measured[path] && !slices.Contains(paths, path) && p.sweep.files[path] == nil {
			p.withdraw(path)
		}
	}
	began := time.Now()
	for _, path := range paths {
		if v := p.server.view(path); v != nil && ctx.Err() == nil {
			_ = p.server.guard("checking "+path, func() { p.publishDocument(ctx, v) })
		}
	}
	_ = p.server.guard("preparing hints", func() { p.prepareHints(ctx, paths) })
	if took := time.Since(began); ctx.Err() == nil && isEdited || took > p.lastCheck {
		p.lastCheck = took
	}
	for path := range measured {
		if !slices.Contains(paths, path) && p.sweep.files[path] == nil {
			p.publishMeasured(path)
		}
	}
	if len(p.sweep.files) > 0 && sleep(ctx, time.Until(lastEdit.Add(sweepPause))) {
		p.sweepProjects(ctx, paths, measured)
	}
}

// publishMeasured is for a file that no sweep covers, such as one in vendor/.
func (p *publisher) publishMeasured(path string) {
	v := p.server.viewOfRoot("", noProject)
	p.publish(path, 0, &protocol.PublishDiagnosticsParams{URI: uriOf(path), Diagnostics: v.diagnosticsOf(v.withMeasuredFindings(path, nil))})
}

// prepareHints works out all those of the document last edited, so that a scroll finds them ready, and those that are owed.
func (p *publisher) prepareHints(ctx context.Context, open []string) {
	p.mu.Lock()
	owed := maps.Clone(p.owed)
	p.mu.Unlock()
	for i, path := range open {
		if v := p.server.view(path); (i == 0 || owed[path]) && v != nil && v.settings.hintsEnabled && !v.vanished && p.server.awaitQuiet(ctx) {
			_, _ = v.snapshot.Hints(ctx, path, facts.Span{End: len(v.document.text)}, v.engine) // it can only be cancelled
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(owed) > 0 && ctx.Err() == nil {
		clear(p.owed)
		p.server.hintsStale.raise()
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
	if diagnostics, err := v.diagnostics(ctx, p.standing); err == nil && ctx.Err() == nil {
		p.publish(v.document.path, v.document.serial, &protocol.PublishDiagnosticsParams{
			URI: v.document.uri, Version: protocol.NewOptional(v.document.version), Diagnostics: diagnostics,
		})
	}
}

// publish repeats itself for a new revision, because an editor moves its marks with the text.
func (p *publisher) publish(path string, serial int, params *protocol.PublishDiagnosticsParams) {
	if before, was := p.published[path]; was && before.uri != params.URI {
		p.withdraw(path) // first, since the client may take both spellings for one file
	}
	next := publication{params.URI, serial, params.Diagnostics}
	if !reflect.DeepEqual(p.published[path], next) {
		p.published[path] = next
		p.server.notify(protocol.MethodTextDocumentPublishDiagnostics, params)
	}
}

func (p *publisher) withdraw(path string) {
	p.server.notify(protocol.MethodTextDocumentPublishDiagnostics,
		&protocol.PublishDiagnosticsParams{URI: p.published[path].uri, Diagnostics: []protocol.Diagnostic{}})
	delete(p.published, path)
}

// publishSettingFaults covers the projects of the folders and of the open documents, and returns
// the files that it marked. A new fault is also shown, since its file is seldom on screen.
func (p *publisher) publishSettingFaults(openPaths []string) map[string]bool {
	inUse := map[*project]bool{}
	for _, folder := range p.server.projects.currentFolders() {
		inUse[p.server.projects.around(folder)] = true
	}
	for _, path := range openPaths {
		inUse[p.server.projects.of(path)] = true
	}
	chosen := p.server.currentSettings()
	marked, faults := map[string]bool{}, map[string]bool{}
	for project := range inUse {
		unused, reviewed := p.sweep.unusedRules[project]
		if !reviewed {
			unused = project.idleRules
		}
		if config := project.ConfigPath(); len(unused) > 0 || reviewed && project.fault == nil && len(p.published[config].diagnostics) > 0 {
			marked[config] = true
			p.publish(config, 0, &protocol.PublishDiagnosticsParams{URI: uriOf(config), Diagnostics: ruleDiagnostics(unused)})
		}
		for _, fault := range project.faults(chosen) {
			if fault == nil || faults[fault.Error()] {
				continue
			}
			if faults[fault.Error()] = true; !p.faults[fault.Error()] {
				p.server.show(protocol.MessageTypeWarning, "%v", fault)
			}
			if path, diagnostic := settingDiagnostic(fault); path != "" {
				marked[path] = true
				p.publish(path, 0, &protocol.PublishDiagnosticsParams{URI: uriOf(path), Diagnostics: []protocol.Diagnostic{diagnostic}})
			}
		}
	}
	p.faults = faults
	return marked
}
