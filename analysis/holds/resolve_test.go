package holds

import (
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

func indexOf(texts map[string]string) *index.Index {
	files := map[string]*ir.File{}
	for path, text := range texts {
		files[path] = ir.Compile(path, syntax.Parse([]byte("<?php "+text)))
	}
	return (*index.Index)(nil).With(files)
}

func TestWhatAMethodCallReaches(t *testing.T) {
	files := indexOf(map[string]string{"/a.php": `
		interface Shape { function draw(); }
		abstract class Base implements Shape { final function id() {} private function own() {} }
		class Square extends Base { function draw() {} function own() {} function corner() {} }
		class Circle extends Base { function draw() {} }
		trait Logs { private function log() {} }
		class Quiet { use Logs; function log() {} }
		class Page extends Unseen { function draw() {} }
		interface Unused { function run(); }`})
	class := func(name string) *index.Class { return files.Class(name, files.File("/a.php")) }
	for _, c := range []struct {
		call      MethodCall
		want      string
		certainty Certainty
		mayLack   bool
	}{
		{MethodCall{Name: "draw", Class: class("shape")}, "Square Circle", Certain, false},
		{MethodCall{Name: "draw", Class: class("shape"), IsOpen: true}, "Square Circle", Partial, false},
		{MethodCall{Name: "draw", Class: class("square"), IsOpen: true}, "Square", Partial, false},
		{MethodCall{Name: "draw", Class: class("square"), IsOpen: true, IsExact: true}, "Square", Certain, false},
		{MethodCall{Name: "id", Class: class("base"), IsOpen: true}, "Base", Certain, false},
		{MethodCall{Name: "own", Class: class("square"), Scope: class("base"), IsOpen: true}, "Base", Certain, false},
		{MethodCall{Name: "own", Class: class("base")}, "Base Square", Certain, false},
		{MethodCall{Name: "corner", Class: class("base")}, "Square", Certain, true},
		{MethodCall{Name: "log", Class: class("logs"), Scope: class("logs"), IsExact: true}, "Logs Quiet", Certain, false},
		{MethodCall{Name: "draw", Class: class("page")}, "Page", Certain, false},
		{MethodCall{Name: "save", Class: class("page")}, "", Partial, false},
		{MethodCall{Name: "run", Class: class("unused")}, "", Partial, false},
		{MethodCall{Name: "draw"}, "Shape Square Circle Page", Guessed, false},
	} {
		targets := c.call.Resolve(files)
		var owners []string
		for _, fn := range targets.Funcs() {
			owners = append(owners, fn.Class.Name)
		}
		if got := strings.Join(owners, " "); got != c.want || targets.Certainty != c.certainty || targets.MayLack != c.mayLack {
			t.Errorf("%+v reaches %q, with certainty %d and MayLack %v", c.call, got, targets.Certainty, targets.MayLack)
		}
	}
}

func TestWhatAFunctionCallReaches(t *testing.T) {
	files := indexOf(map[string]string{
		"/app/main.php":  `namespace App; function trim() {} trim(); strlen($a); once(); twice(); loaded(); missing(); require __DIR__ . '/../lib/real.php';`,
		"/app/stubs.php": `function strlen() {} function twice() {} function loaded() {}`,
		"/lib/real.php":  `function once() {} function loaded() {}`,
		"/lib/other.php": `function twice() {}`,
	})
	var got []string
	main := files.File("/app/main.php").Main
	for _, in := range main.Code {
		if in.Op == ir.InitCall {
			callee := ResolveFunction(files, main, &in)
			where := callee.Builtin
			if callee.Func != nil {
				where = callee.Func.File.Path
			}
			got = append(got, where+map[Certainty]string{Guessed: "?"}[callee.Certainty])
		}
	}
	if want := []string{"/app/main.php", "strlen", "/lib/real.php", "/app/stubs.php?", "/lib/real.php", "?"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
