package difftest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/workspace"
)

// summary joins the values of a dump with bars. An uncertain one is a tilde.
func summary(lines []facts.DumpLine) string {
	var parts []string
	for _, line := range lines {
		_, text, _ := strings.Cut(line.Text, ": ")
		if !line.Certain {
			text = "~"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " | ")
}

// These engines have no Xdebug here. A count is what debug_zval_dump() shows, less the one that it adds; 8.6 is inferred.
func TestOtherVersions(t *testing.T) {
	const once, twice = "(refcount=1, is_ref=0)=class stdClass {  }", "(refcount=2, is_ref=0)=class stdClass {  }"
	for _, c := range []struct{ name, engine, code, want string }{
		{"the running closure", "8.5", `$v = new stdClass; $f = function () use ($v) { return Closure::getCurrent(); }; $g = $f(); unset($f);`, twice},
		{"private(set)", "8.5", `class A { public private(set) ?object $p = null; } $v = new stdClass; $a = new A;
			try { $a->p = $v; } catch (Error) {}`, once},
		{"a lazy object", "8.5", `class L { public $p; }
			$l = (new ReflectionClass(L::class))->newLazyGhost(function ($l) { $GLOBALS['n'] = 1; }); $n = 0; $l->p; $v = $n;`, "~"},
		{"a ring that is never collected", "7.4", `$v = new stdClass; $o = new stdClass; $o->v = $v;
			$o->it = new CallbackFilterIterator(new ArrayIterator, function () use ($o) {}); unset($o); gc_collect_cycles();`, "~"},
		{"a buffer that destructors fill again", "7.4", `class D { public $d; function __destruct() { $GLOBALS['v']++; } }
			for ($v = $i = 0; $i < 20005; $i++) { $d = new D; $d->d = $d; }`, "(refcount=0, is_ref=0)=20001"},
		{"a method of a trait under another name", "8.2", `trait T { function own() {} } class A { use T { own as other; } } $v = (new A)->other(...);`, "~"},
		{"a word in arithmetic", "7.4", `$word = 'pear'; $v = $word * 2;`, "(refcount=0, is_ref=0)=0"},
		{"a new closure", "8.5", `function f() { return static fn () => 1; } $v = f() === f();`, "(refcount=0, is_ref=0)=FALSE"},
		{"a cached closure", "8.6", `function f() { return static fn () => 1; } $v = f() === f();`, "(refcount=0, is_ref=0)=TRUE"},
		{"a closure with state", "8.6", `function f($n) { return static fn () => $n; } $v = f(1) === f(1);`, "(refcount=0, is_ref=0)=FALSE"},
		{"a null key", "8.5", `$v = [null => 1];`, "(refcount=1, is_ref=0)=array ('' => (refcount=0, is_ref=0)=1)"},
		{"a fractional key", "7.4", `$v = [1.5 => 1];`, "(refcount=2, is_ref=0)=array (1 => (refcount=0, is_ref=0)=1)"},
		{"a form feed", "8.6", `$v = strlen(trim("a\f"));`, "(refcount=0, is_ref=0)=1"},
		{"a variable that was never set", "8.5", `$v = $never ?? 1;`, "(refcount=0, is_ref=0)=1"},
		{"one that unknown code may have set", "8.5", `elsewhere(); $v = $never ?? 1;`, "~"},
		{"the end of a line", "8.2", `$v = 'a' . PHP_EOL;`, "~"},
	} {
		lines, err := predict(t.Context(), Sources{Entry: "<?php " + c.code + " xdebug_debug_zval('v');"}, c.engine)
		if got := summary(lines); err != nil || got != c.want {
			t.Errorf("%s on %s: got %s, %v; want %s", c.name, c.engine, got, err, c.want)
		}
	}
}

func TestIncludedFiles(t *testing.T) {
	engine, err := engineNamed("8.2")
	if err != nil {
		t.Fatal(err)
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root = workspace.Abs(root)
	const dump = " xdebug_debug_zval('v');"
	if err := (Sources{
		"app/both.php": "<?php $v = 1;", "app/lib/both.php": "<?php $v = 2;", "app/lib/beside.php": "<?php $v = 3;", "app/only.php": "<?php $v = 4;",
		"app/lib/ambiguous.php": "<?php require 'both.php';", "app/lib/sibling.php": "<?php require 'beside.php';",
		"app/lib/above.php": "<?php require 'only.php';", "app/lib/dotted.php": "<?php @include './beside.php';",
		"app/1.php": "<?php require 'lib/ambiguous.php';" + dump, "app/2.php": "<?php require 'lib/sibling.php';" + dump,
		"app/3.php": "<?php require 'lib/above.php';" + dump, "app/4.php": "<?php $v = 0; require 'lib/dotted.php';" + dump,
		"app/5.php":      "<?php chdir('lib'); require 'both.php';" + dump,
		"app/lib/at.php": "<?php require __DIR__ . '/both.php';" + dump, "app/lib/name.php": "<?php $v = __DIR__;" + dump,
	}).write(root); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"app/linked.php": "lib/at.php", "folder": "app/lib"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	const number = "(refcount=0, is_ref=0)="
	for entry, want := range map[string]string{
		"app/1.php": "~", "app/2.php": number + "3", "app/3.php": number + "4", "app/4.php": "~", "app/5.php": "~",
		"app/linked.php": number + "2", "folder/at.php": number + "2", "folder/name.php": "(interned, is_ref=0)='" + root + "/app/lib'",
	} {
		file, err := workspace.ReadFile(root + "/" + entry)
		if err != nil {
			t.Fatal(err)
		}
		snapshot, err := workspace.WithIncludes(t.Context(), new(analysis.Snapshot).With(file), file.Path())
		if err != nil {
			t.Fatal(err)
		}
		if lines, err := snapshot.Dump(t.Context(), file.Path(), engine); err != nil || summary(lines) != want {
			t.Errorf("%s: got %s, %v; want %s", entry, summary(lines), err, want)
		}
	}
}
