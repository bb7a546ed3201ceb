package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
	"zvalens/present"
	"zvalens/workspace"
)

// hardest is how many scripts and functions of a project are timed in the server.
const hardest = 10

// tour is what came of asking for hints, a hover and a graph in every function and script of a project.
type tour struct {
	Visited, Faults, Incomplete int
	Hints, Informative          int // of those shown by default
	LastFault                   string
	Background                  time.Duration // of CPU, for the words that requests left out
	Slowest, Deafest            spot
	Scripts, Functions          []spot // the slowest scripts, and the longest functions
}

// spot is a function or a script.
type spot struct {
	Path       string
	Line       int
	Statements []int // where others can be added
	Variable   int   // one to hover on
	Lines      int
	Parse      time.Duration // of its file
	Time       time.Duration // of CPU: for its slowest request, or its longest stretch without a look at the context
}

// views makes each project's tour in a process of its own.
func (b *bench) views(ctx context.Context) error {
	table("Hints, a hover and a graph for every function and script, in CPU time:",
		"Project", "Functions and scripts", "Internal errors", "Incomplete", "Slowest request", "Left to the background", "Longest wait to cancel", "Hints", "Informative")
	for i := range b.projects {
		p := &b.projects[i]
		if err := b.makeTour(ctx, p); err != nil {
			return err
		}
		t := p.tour
		where := func(s spot) string { return fmt.Sprintf("%s, %s:%d", duration(s.Time), filepath.Base(s.Path), s.Line) }
		row(filepath.Base(p.Dir), t.Visited, t.Faults, t.Incomplete, where(t.Slowest), duration(t.Background), where(t.Deafest), t.Hints, share(t.Informative, t.Hints))
		fmt.Fprint(os.Stderr, t.LastFault)
	}
	return nil
}

func (b *bench) makeTour(ctx context.Context, p *project) error {
	self, err := os.Executable()
	if err != nil || p.tour != nil {
		return err
	}
	result, err := measure(exec.CommandContext(ctx, self, "-tour", p.Dir), 0)
	if err != nil {
		return err
	}
	return json.Unmarshal(result.stdout, &p.tour)
}

func printTour(ctx context.Context, dir string) error {
	paths, _, err := workspace.Discover(ctx, dir)
	if err != nil {
		return err
	}
	files, _, err := workspace.Load(ctx, paths, nil)
	if err != nil {
		return err
	}
	engine, err := zend.NewEngine(zend.DefaultVersion, false)
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	t := &tourist{snapshot: new(analysis.Snapshot).With(files...), engine: engine}
	t.snapshot.Index() // as the server does before it says that indexing has ended
	defer analysis.WatchFaults(func(report string) { t.Faults, t.LastFault = t.Faults+1, report })()
	for _, file := range files {
		t.visitFile(ctx, file)
		file.Close()
	}
	slices.SortStableFunc(t.Scripts, func(a, b spot) int { return cmp.Compare(b.Time, a.Time) })
	slices.SortStableFunc(t.Functions, func(a, b spot) int { return cmp.Compare(b.Lines, a.Lines) })
	t.Scripts, t.Functions = t.Scripts[:min(len(t.Scripts), hardest)], t.Functions[:min(len(t.Functions), hardest)]
	for _, spots := range [][]spot{t.Scripts, t.Functions} {
		for i := range spots {
			spots[i].Parse = medianParseTime(t.snapshot.File(spots[i].Path).Text())
		}
	}
	return json.NewEncoder(os.Stdout).Encode(t.tour)
}

type tourist struct {
	tour
	snapshot *analysis.Snapshot
	engine   zend.Engine
}

// visitFile takes the functions first, so that only the top-level code is left for the hints of the whole file.
func (t *tourist) visitFile(ctx context.Context, file *analysis.File) {
	text := file.Text()
	tree := syntax.Parse(text)
	eachFunction(tree, func(body *syntax.Node) {
		at := spot{Statements: statementsIn(body.Kids), Variable: lastVariable(body), Lines: bytes.Count(text[body.Start:body.End], []byte("\n"))}
		if t.visit(ctx, file, &at, facts.Span{Start: int(body.Start), End: int(body.End)}); len(at.Statements) > 0 {
			t.Functions = append(t.Functions, at)
		}
	})
	script := spot{Statements: statementsIn(tree.Body)}
	for _, statement := range tree.Body {
		script.Variable = max(script.Variable, lastVariable(statement))
	}
	for _, hint := range t.visit(ctx, file, &script, facts.Span{End: len(text)}) {
		t.tally(present.HintLabel(hint, present.DefaultHintKinds()))
	}
	if len(script.Statements) > 0 {
		t.Scripts = append(t.Scripts, script)
	}
}

// statementsIn returns where the expression statements of a block begin, and those of the blocks in it.
func statementsIn(block []*syntax.Node) (offsets []int) {
	for _, n := range block {
		switch {
		case n == nil || n.Decl != nil && (n.Decl.Func != nil || n.Decl.Class != nil):
		case n.Kind == syntax.ExprStmt:
			offsets = append(offsets, int(n.Start))
		default:
			offsets = append(offsets, statementsIn(n.Kids)...)
		}
	}
	return offsets
}

// lastVariable leaves out those of nested functions.
func lastVariable(n *syntax.Node) (offset int) {
	if n.Kind == syntax.Var {
		return int(n.Start)
	}
	if n.Decl == nil || n.Decl.Func == nil && n.Decl.Class == nil {
		n.EachChild(func(child *syntax.Node) { offset = max(offset, lastVariable(child)) })
	}
	return offset
}

func (t *tourist) visit(ctx context.Context, file *analysis.File, at *spot, span facts.Span) (hints []facts.Hint) {
	t.Visited++
	var complete bool
	at.Path, at.Line = file.Path(), file.Line(span.Start)
	for _, ask := range []func(context.Context){
		func(ctx context.Context) {
			hints, complete, _ = t.snapshot.PromptHints(ctx, at.Path, span, t.engine, analysis.Long)
		},
		func(ctx context.Context) { _, _ = t.snapshot.Hover(ctx, at.Path, at.Variable, t.engine) },
		func(ctx context.Context) { _, _ = t.snapshot.PromptGraph(ctx, at.Path, at.Variable, t.engine) },
	} {
		start := threadTime()
		watch := &listening{Context: ctx, last: start}
		ask(watch)
		t.hear(watch, at)
		if at.Time = max(at.Time, watch.last-start); at.Time > t.Slowest.Time {
			t.Slowest = *at
		}
	}
	if !complete { // the server goes on in the background, where an edit must stop it too
		start := threadTime()
		watch := &listening{Context: ctx, last: start}
		hints, _ = t.snapshot.Hints(watch, at.Path, span, t.engine)
		t.Background += threadTime() - start
		t.hear(watch, at)
	}
	return hints
}

func (t *tourist) hear(watch *listening, at *spot) {
	if _ = watch.Err(); watch.longest > t.Deafest.Time {
		t.Deafest, t.Deafest.Time = *at, watch.longest
	}
}

// listening times the stretches in which a request would not notice that it is cancelled.
type listening struct {
	context.Context
	last, longest time.Duration
}

func (l *listening) Err() error {
	now := threadTime()
	l.last, l.longest = now, max(l.longest, now-l.last)
	return l.Context.Err()
}

// weakCount is a part of a hint that has no exact count, no range and no more than n+1.
var weakCount = regexp.MustCompile(`rc (n|n\+1|≥\d+)( or .*)?$`)

func (t *tourist) tally(label string) {
	switch {
	case strings.HasPrefix(label, facts.CodeIncomplete):
		t.Incomplete++
	case label != "":
		t.Hints++
		if slices.ContainsFunc(strings.Split(label, " · "), func(part string) bool { return !weakCount.MatchString(part) }) {
			t.Informative++
		}
	}
}
