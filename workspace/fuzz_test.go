package workspace_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
	"zvalens/workspace"
)

var (
	seeds     = flag.Uint64("seeds", 200, "how many projects to spoil")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first")
)

func sampleProjects(t *testing.T) (samples []map[string]string) {
	for _, folder := range []string{"growth", "frameworks", "leaks", "rings"} {
		paths, _ := filepath.Glob("../testdata/" + folder + "/*.txtar")
		for _, path := range paths {
			archive, err := txtar.ParseFile(path)
			must(t, err)
			if sample := projectIn(archive); len(sample) > 0 {
				samples = append(samples, sample)
			}
		}
	}
	return samples
}

// TestSpoiledProjects asks of each file what an editor and check would. No answer may meet an internal error.
func TestSpoiledProjects(t *testing.T) {
	samples := sampleProjects(t)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := spoiler{rand.New(rand.NewPCG(seed, 0))}
			files := s.project(pick(s, samples))
			defer analysis.WatchFaults(func(report string) { t.Error(report) })()
			// Many a spoiled loop never ends, and the budget for a script takes seconds to spend.
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
			defer cancel()
			s.ask(ctx, t, tree(t, files...))
			for file := range slices.Chunk(files, 2) {
				if t.Failed() {
					t.Logf("-- %s --\n%s", file[0], file[1])
				}
			}
		})
	}
}

// projectIn returns the files of a case, without its fixed twin, which declares the same classes.
func projectIn(archive *txtar.Archive) map[string]string {
	files := map[string]string{}
	for _, file := range archive.Files {
		if name := strings.TrimPrefix(file.Name, "leaky/"); !strings.HasPrefix(name, "fixed/") && name != "case.json" {
			files[name] = string(file.Data)
		}
	}
	return files
}

type spoiler struct{ *rand.Rand }

func pick[T any](s spoiler, choices []T) T { return choices[s.IntN(len(choices))] }

// In these, $V stands for a variable, EXPR for an expression and BODY for up to two statements.
var (
	statements = []string{
		"while (EXPR) { BODY }", "while (EXPR);", "for (;;) { BODY }", "for (;;);", "for (EXPR; EXPR; EXPR) { BODY }",
		"for ($V = 0; $V < EXPR; $V++) { BODY }", "do { BODY } while (EXPR);", "while ($V = EXPR): BODY endwhile;",
		"foreach (EXPR as $V) { BODY }", "foreach (EXPR as $V => &$V) { BODY }", "foreach (EXPR as [$V, $V]);", "again: BODY goto again;",
		"break;", "continue;", "break 2;", "return;", "return EXPR;", "throw EXPR;", "exit;", ";", "EXPR;", "EXPR;",
		"if (EXPR) { BODY }", "if (EXPR) { BODY } else { BODY }", "switch (EXPR) {}", "switch (EXPR) { case EXPR: BODY default: BODY }",
		"try { BODY } finally { BODY }", "try { BODY } catch (\\Throwable $V) { BODY }", "static $V = [];", "global $V;", "unset($V[EXPR]);",
		"$V = EXPR;", "$V[] = EXPR;", "$V[EXPR] = &$V;", "$this->items[EXPR] = EXPR;", "self::$all[] = EXPR;", "$GLOBALS['all'][] = EXPR;",
		"$V .= EXPR;", "$V = array_merge($V, EXPR);", "$V = [...$V, EXPR];", "$V = function () use (&$V) { BODY };", "[, $V] = EXPR;",
	}
	expressions = []string{
		"true", "true", "false", "null", "1", "''", "[]", "$V", "$V", "$this", "!$V", "$V[EXPR]", "$V->next()", "$V?->pop(EXPR)", "$V(EXPR)",
		"$V->{EXPR}", "$$V", "$V::run()", "static::make()", "new self", "new Part($this)", "new $V(EXPR)",
		"new class { function f() { BODY } }", "clone $V",
		"(yield)", "(yield EXPR)", "(yield from EXPR)", "(fn () => EXPR)", "(function ($V) { BODY })", "$V->next(...)",
		"f(...$V)", "f(a: EXPR)",
		"(EXPR && EXPR)", "(EXPR ?: EXPR)", "(EXPR ?? EXPR)", "($V ??= EXPR)", "match (EXPR) {}", "(throw EXPR)", "--$V", "count($V) > 9",
		"sleep()", "fgets()", "fgets(STDIN)", "array_shift()", "array_pop($V)", "array_push()", "array_splice($V)", "in_array()", "date()",
		"substr()", "array_reduce()", "array_merge()", "register_shutdown_function()", "set_error_handler(EXPR)", "spl_object_id()",
		"frankenphp_handle_request()", "frankenphp_handle_request(EXPR)", "$V->on()", "$V->on('message', EXPR)", "$V->singleton()",
		"$V->singleton(EXPR, EXPR)", "$V->forgetInstance()", "\\React\\EventLoop\\Loop::addPeriodicTimer()", "new \\Workerman\\Worker",
		"\\Illuminate\\Support\\Facades\\Event::listen()", "\\Illuminate\\Support\\Facades\\Queue::after()", "\\WeakReference::create()",
	}
	declarations = []string{
		"BODY", "function work($V) { BODY }", "function &rows(...$V): \\Generator { BODY }",
		"class Own extends Own { function run() { BODY } }",
		"class Job implements \\Illuminate\\Contracts\\Queue\\ShouldQueue { static $all; private $items; function handle($V) { BODY } }",
		"#[AsMessageHandler] class Handler { public $items = []; function __invoke() { BODY } function __destruct() { BODY } }",
		"trait Runs { static $all = []; abstract function next(); static function run() { BODY } }",
		"enum Kind { case A; function run() { BODY } }",
		"function __construct($V) { $this->part = new Part($this); BODY } function __destruct() { BODY } function __invoke($V) { BODY }",
		"class Part { function __construct(public $V) { $this->run = fn () => EXPR; } } function make() { return new Part(EXPR); }",
		"interface Source { function run(); }", "class Hooked { public $items { get { BODY } } function __construct(private $V) { BODY } }",
	}
	composerFiles = []string{
		"{}", "[]", `{"type": "library"}`, `{"type": "project", "require": {"php": "^5.3"}}`,
		`{"type": "project", "require": {"laravel/octane": "*", "runtime/frankenphp-symfony": "*", "symfony/messenger": "*"}}`,
	}
	configs = []string{"", "jobs = ['*::*', '*']", "long-lived = ['*']", "jobs = ['*::run', '*::handle']\nlong-lived = ['*']"}

	placeholder = regexp.MustCompile(`\$V|EXPR|BODY`)
	token       = regexp.MustCompile(`\$?\w+|->|::|\S`)
	variable    = regexp.MustCompile(`\$\w+`)
	indented    = regexp.MustCompile(`(?m)^ {4,}\S.*;$`)
)

// project returns names and texts in turn.
func (s spoiler) project(sample map[string]string) (files []string) {
	extra := "<?php\n"
	for range 1 + s.IntN(4) {
		extra += s.fill(pick(s, declarations), []string{"$a", "$b"}, 4) + "\n"
	}
	all := map[string]string{"composer.json": pick(s, composerFiles), "zvalens.toml": pick(s, configs), "extra.php": extra}
	maps.Copy(all, sample)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		text := all[name]
		for workspace.IsPHP(name) && s.IntN(2) == 0 {
			text = s.spoil(text)
		}
		files = append(files, name, text)
	}
	return files
}

func (s spoiler) fill(template string, variables []string, depth int) string {
	return placeholder.ReplaceAllStringFunc(template, func(kind string) (code string) {
		switch {
		case kind == "$V", kind == "EXPR" && depth == 0:
			return pick(s, variables)
		case kind == "EXPR":
			return s.fill(pick(s, expressions), variables, depth-1)
		}
		for range min(depth, s.IntN(3)) {
			code += s.fill(pick(s, statements), variables, depth-1)
		}
		return code
	})
}

// spoil makes one edit: it changes a statement, or leaves one half typed.
func (s spoiler) spoil(text string) string {
	variables := append(variable.FindAllString(text, -1), "$a")
	places, kind := indented.FindAllStringIndex(text, -1), s.IntN(8)
	if kind >= 5 || places == nil {
		places = append(token.FindAllStringIndex(text, -1), []int{0, 0})
	}
	at := pick(s, places)
	before, old, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
	code := s.fill(pick(s, statements), variables, 2)
	return before + []string{
		after, code + after, code + old + after,
		fmt.Sprintf("while (%s) { %s }", s.fill("EXPR", variables, 2), old) + after,
		old + code[:s.IntN(len(code))] + after,
		after, s.fill("EXPR", variables, 1) + after, "",
	}[kind]
}

func (s spoiler) ask(ctx context.Context, t *testing.T, root string) {
	project := open(t, root)
	engine, err := project.Engine(pick(s, zend.Versions), new(s.IntN(4) == 0))
	must(t, err)
	paths, _, _ := workspace.Discover(t.Context(), root)
	files, _, _ := workspace.Load(t.Context(), paths, nil)
	snapshot := new(analysis.Snapshot).In(project.Facts()).With(files...)
	// The only error of a query is that time is up.
	askOf := func(file *analysis.File) {
		findings, _ := snapshot.Findings(ctx, file.Path(), engine)
		for _, finding := range shownIn(project, file, findings) {
			if snapshot.Fixes(finding, engine); finding.Fault != nil {
				t.Errorf("%s: %s", finding.Path, finding.Message)
			}
		}
		_, _ = snapshot.Hints(ctx, file.Path(), facts.Span{End: len(file.Text())}, engine)
		places := append(variable.FindAllIndex(file.Text(), -1), []int{0})
		for range 3 {
			_, _ = snapshot.Hover(ctx, file.Path(), pick(s, places)[0], engine)
		}
		_, _ = snapshot.Graph(ctx, file.Path(), pick(s, places)[0], engine)
	}
	for _, file := range files {
		askOf(file)
	}
	file := pick(s, files)
	text := s.spoil(string(file.Text()))
	t.Logf("on %s, and then %s becomes:\n%s", engine, file.Path(), text)
	file = file.Edited([]byte(text))
	snapshot = snapshot.With(file)
	askOf(file)
}
