package lsp

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
	"zvalens/workspace"
)

const (
	// sweepPause is how long after an edit the other files wait: longer than the gaps in someone's typing.
	sweepPause = 600 * time.Millisecond
	// sweepRest is how many times the length of a sweep passes before an unsaved edit starts the next.
	sweepRest = 4
	// requestPoll is how often a sweep looks whether the requests that it waits for are answered.
	requestPoll = 5 * time.Millisecond
)

// sweep publishes the findings of the files that are not open, as `zvalens check` would report them.
// It belongs to the publisher's goroutine. An edit stops it, and it goes on where it was.
type sweep struct {
	files   map[string]*sweptFile // by path: every file that is reported
	listing listing               // what those were listed from
	checks  int                   // how many files have been checked
	worked  time.Duration         // since the last sweep ended
	rested  time.Time

	unusedRules map[*project][]facts.Finding // as of the last sweep that ended
	told        map[string]coverageParams    // by folder
}

type listing struct {
	commits, readings int
	openOnly          bool
}

type sweptFile struct {
	root      string
	project   *project
	checkedIn basis
	turn      int             // the value of checks then
	findings  []facts.Finding // before any filter
}

// basis is what the findings of a file depend on.
type basis struct {
	revision int
	engine   zend.Engine
	project  *project
}

// list finds the files to report on: those of the workspace folders' projects.
func (w *sweep) list(s *server) {
	s.mu.Lock()
	contents, now := s.contents, listing{s.commits, s.projects.timesForgotten(), s.settings.openFilesOnly}
	s.mu.Unlock()
	if now == w.listing {
		return
	}
	before, hasSameSettings := w.files, now.readings == w.listing.readings
	if now.readings != w.listing.readings || now.openOnly || w.unusedRules == nil {
		w.unusedRules = map[*project][]facts.Finding{}
	}
	w.files, w.listing = map[string]*sweptFile{}, now
	for _, folder := range s.projects.currentFolders() {
		outer := s.projects.around(folder)
		for path := range contents.byRoot[outer.Root] {
			if now.openOnly || !workspace.IsPHP(path) || !workspace.Within(outer.Root, path) || contents.vanished[path] || s.file(path) == nil {
				continue
			}
			if file := before[path]; file != nil && hasSameSettings { // matching each path against .gitignore is slow
				file.root, w.files[path] = contents.rootOf(path), file
			} else if outer.Reports(path) && s.projects.of(path).Reports(path) {
				file = cmp.Or(file, &sweptFile{})
				file.root, file.project, w.files[path] = contents.rootOf(path), s.projects.of(path), file
			}
		}
	}
}

// sweepProjects checks first the files that have findings or measured results, which an edit may have put right,
// and then those that have waited longest.
func (p *publisher) sweepProjects(ctx context.Context, open []string, measured map[string]bool) {
	w := &p.sweep
	var marked, rest []string
	for _, path := range slices.Sorted(maps.Keys(w.files)) {
		if len(p.published[path].diagnostics) > 0 || measured[path] {
			marked = append(marked, path)
		} else {
			rest = append(rest, path)
		}
	}
	slices.SortStableFunc(rest, func(a, b string) int { return w.files[a].turn - w.files[b].turn })
	if !p.sweepFiles(ctx, marked, open) || !p.isEager() && !sleep(ctx, time.Until(w.rested)) || !p.sweepFiles(ctx, rest, open) {
		return
	}
	w.rested, w.worked = time.Now().Add(sweepRest*w.worked), 0
	p.sweepEnded()
	for _, folder := range p.server.projects.currentFolders() {
		w.reviewRules(p.server, p.server.projects.around(folder))
	}
	p.publishSettingFaults(open)
	for _, folder := range p.server.projects.currentFolders() {
		if !w.listing.openOnly {
			w.tellCoverage(ctx, p.server, folder)
		}
	}
}

// sweepFiles reports whether it got through them all.
func (p *publisher) sweepFiles(ctx context.Context, paths, open []string) bool {
	for _, path := range paths {
		if !p.server.awaitQuiet(ctx) {
			return false
		}
		_ = p.server.guard("checking "+path, func() { p.sweepFile(ctx, path, slices.Contains(open, path)) })
	}
	return ctx.Err() == nil
}

// awaitQuiet waits until no request is being answered, and reports false if the context ends first.
func (s *server) awaitQuiet(ctx context.Context) bool {
	for s.answering.Load() > 0 {
		if !sleep(ctx, requestPoll) {
			return false
		}
	}
	return ctx.Err() == nil
}

func (p *publisher) sweepFile(ctx context.Context, path string, isOpen bool) {
	w, file := &p.sweep, p.sweep.files[path]
	v := p.server.viewOfRoot(file.root, file.project)
	now := basis{v.revision, v.engine, file.project}
	if v.snapshot.File(path) == nil {
		return
	}
	if file.checkedIn != now {
		start := time.Now()
		findings, err := v.snapshot.Findings(ctx, path, v.engine)
		if w.worked += time.Since(start); err != nil {
			return
		}
		w.checks++
		file.checkedIn, file.turn, file.findings = now, w.checks, findings
	}
	if isOpen {
		return
	}
	shown, err := v.shown(ctx, path, v.withStanding(p.standing, path, file.findings))
	if err != nil {
		return
	}
	diagnostics := v.diagnosticsOf(shown)
	if _, was := p.published[path]; was || len(diagnostics) > 0 {
		p.publish(path, 0, &protocol.PublishDiagnosticsParams{URI: uriOf(path), Diagnostics: diagnostics})
	}
}

// reviewRules finds the rules of zvalens.toml that hide nothing, which takes the findings of every file.
func (w *sweep) reviewRules(s *server, p *project) {
	review := p.Review()
	for path, file := range w.files {
		if len(file.findings) > 0 && workspace.Within(p.Root, path) {
			review.Filter(s.file(path), file.findings)
		}
	}
	w.unusedRules[p] = review.Shown(review.UnusedRules(p.Project, true), nil)
}
