package analysis

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
)

// web is classes whose methods link, cut and call each other at random, with recursions of every size.
type web [][]string // the bodies, by class and method

const webMethods = 4

func webBody(r *rand.Rand, classes int) string {
	statements := []string{
		"$this->p# = $a;", "$a->p# = $this;", "$this->list[] = $b;", "$this->p# = null;", "$b = $a->p#;", "$this->p# = fn () => $b;", "$n = #;",
		"$this->m#($b, $a);", "$a->m#($this, $b);", "$b = (new C@)->m#($a, $b);", "$this->next->m#($a, $this);", "if ($b) { return $this->p#; }",
	}
	var body strings.Builder
	for range r.IntN(4) {
		body.WriteString(strings.NewReplacer("#", fmt.Sprint(r.IntN(webMethods)), "@", fmt.Sprint(r.IntN(classes))).Replace(statements[r.IntN(len(statements))]))
	}
	return body.String()
}

func newWeb(r *rand.Rand) web {
	w := make(web, 2+r.IntN(8))
	for class := range w {
		for range webMethods {
			w[class] = append(w[class], webBody(r, len(w)))
		}
	}
	return w
}

func (w web) file(class int) *File {
	text := fmt.Sprintf("<?php class C%d { public $p0, $p1, $p2, $p3, $list = []; public C%d $next;\n", class, (class+1)%len(w))
	for method, body := range w[class] {
		text += fmt.Sprintf("function m%d($a, $b) { %s }\n", method, body)
	}
	return Parse(fmt.Sprintf("/C%d.php", class), []byte(text+"}"))
}

func (w web) snapshot() *Snapshot {
	var files []*File
	for class := range w {
		files = append(files, w.file(class))
	}
	return new(Snapshot).With(files...)
}

func (w web) funcsIn(s *Snapshot) (funcs []*ir.Func) {
	for class := range w {
		funcs = append(funcs, s.File(fmt.Sprintf("/C%d.php", class)).code.Funcs...)
	}
	return funcs
}

func (w web) findingsIn(t *testing.T, s *Snapshot) (all []facts.Finding) {
	t.Helper()
	for class := range w {
		findings, err := s.Findings(t.Context(), fmt.Sprintf("/C%d.php", class), engineOf(t, "8.2"))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, findings...)
	}
	return all
}

type summarized struct {
	*holds.Summary
	nominated bool
}

// summariesIn asks for the functions in a random order, and lists them in their own.
func (w web) summariesIn(t *testing.T, r *rand.Rand, s *Snapshot) []summarized {
	t.Helper()
	funcs, known := w.funcsIn(s), s.program.Facts(t.Context())
	all := make([]summarized, len(funcs))
	for _, i := range r.Perm(len(funcs)) {
		all[i] = summarized{known.Summary(funcs[i]), known.IsNominated(funcs[i])}
	}
	return all
}

func TestSummariesAreTheSameInAnyOrder(t *testing.T) {
	links := 0
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		w := newWeb(r)
		first, second := w.summariesIn(t, r, w.snapshot()), w.summariesIn(t, r, w.snapshot())
		for i := range first {
			if links += len(first[i].Links); !reflect.DeepEqual(first[i], second[i]) {
				t.Fatalf("seed %d, function %d: %+v, then %+v", seed, i, *first[i].Summary, *second[i].Summary)
			}
		}
	}
	if links == 0 {
		t.Error("no function links anything")
	}
}

func TestKeptSummariesEqualFreshOnes(t *testing.T) {
	kept := 0
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 1))
		w := newWeb(r)
		s := w.snapshot()
		before := w.summariesIn(t, r, s)
		for edit := range 6 {
			class, method := r.IntN(len(w)), r.IntN(webMethods)
			if w[class][method] += "$n = 1;"; r.IntN(2) == 0 {
				w[class][method] = webBody(r, len(w))
			}
			if s = s.With(s.File(w.file(class).path).Edited(w.file(class).Text())); r.IntN(3) == 0 { // two edits with no query between
				continue
			}
			after, fresh := w.summariesIn(t, r, s), w.snapshot()
			if !reflect.DeepEqual(after, w.summariesIn(t, r, fresh)) || !reflect.DeepEqual(w.findingsIn(t, s), w.findingsIn(t, fresh)) {
				t.Fatalf("seed %d, edit %d: what was kept differs from a fresh analysis", seed, edit)
			}
			if slices.ContainsFunc(after, func(a summarized) bool {
				return len(a.Links) > 0 && slices.ContainsFunc(before, func(b summarized) bool { return a.Summary == b.Summary })
			}) {
				kept++
			}
			before = after
		}
	}
	if kept == 0 {
		t.Error("no edit kept a summary")
	}
}

// Libraries keep such traces everywhere. If one counted as holding its callers, every caller would be searched.
func TestABacktraceWithoutArgumentsHoldsNothing(t *testing.T) {
	for options, want := range map[string]bool{"": true, "DEBUG_BACKTRACE_IGNORE_ARGS": false, `\DEBUG_BACKTRACE_IGNORE_ARGS, 3`: false} {
		s := open(t, "<?php namespace App; class Query { public $origin; function run() { $this->origin = debug_backtrace("+options+"); } }", "8.2").snapshot
		funcs := s.File(samplePath).code.Funcs
		if got := slices.ContainsFunc(funcs, s.program.Facts(t.Context()).IsNominated); got != want {
			t.Errorf("with options %q, searched: %v", options, got)
		}
	}
}

// Each of these would send a search through all that the callee calls, for every caller.
func TestCallersOfAFunctionAreNotSearchedForWhatItCannotDo(t *testing.T) {
	for name, code := range map[string]string{
		"a ring that a recursion closes by itself": `
			interface Scope { function visit(Node $node); }
			class Walker implements Scope {
				public $seen; public Scope $next;
				function enter(Node $node) { $this->next->visit($node); $this->seen = $node; }
				function visit(Node $node) { $node->scope = $this; if ($node->more) { $this->enter($node); } }
			}
			class Node { public $scope, $more; }
			function caller(Scope $scope, Node $node) { $scope->visit($node); }`,
		"a new object around the last one": `
			class Box { public $inner, $value; }
			function wrap($value) { $box = new Box; $box->inner->value = $value; return $box; }
			function caller($value, $n) { while ($n--) { $value = wrap($value); } }`,
		"a new object that its maker keeps": `
			class Link { public $parent; function parent(): Link { return $this->parent = new Link; } }
			function caller(Link $link, $n) { while ($n--) { $link = $link->parent(); } }`,
		"a part of a library's object": `
			class Types { public $all; function set($type) { $this->all = $type; } }
			function caller(\Library\Request $request) { $request->attributes->set($request); }`,
	} {
		s := open(t, "<?php "+code, "8.2").snapshot
		if caller := s.index.FuncsNamed("caller")[0]; s.program.Facts(t.Context()).IsNominated(caller) {
			t.Errorf("%s: its caller is searched", name)
		}
	}
}
