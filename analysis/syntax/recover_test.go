package syntax

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// declared is a function or method that is not inside another.
type declared struct {
	*Func
	class *Class
}

func declarations(file *File) map[string]declared {
	found := map[string]declared{}
	var visit func(n *Node)
	visit = func(n *Node) {
		switch n.Kind {
		case FuncDecl:
			found[n.Decl.Func.Name] = declared{Func: n.Decl.Func}
		case ClassDecl:
			for _, method := range n.Decl.Class.Methods {
				found[n.Decl.Class.Name+"::"+method.Name] = declared{method, n.Decl.Class}
			}
		case Block, If:
			n.EachChild(visit)
		}
	}
	for _, n := range file.Body {
		visit(n)
	}
	return found
}

func (d declared) String() string {
	p := printer{spans: true, base: d.Start}
	p.function(d.Func)
	return p.String()
}

// original is a valid file that is about to be edited.
type original struct {
	text      source
	functions map[string]declared
	printed   map[string]string
}

func newOriginal(text []byte) original {
	o := original{text, declarations(Parse(text)), map[string]string{}}
	for name, f := range o.functions {
		o.printed[name] = f.String()
	}
	return o
}

// harm replaces [start, end) and describes what that did to a function that it did not touch.
func (o original) harm(start, end int, with []byte) string {
	text := slices.Concat(o.text[:start], with, o.text[end:])
	file := Parse(text)
	if fault := unsound(file, text); fault != "" {
		return fault
	}
	if len(file.Problems) == 0 {
		return "" // still valid, so it means what PHP says it means
	}
	now := declarations(file)
	for name, f := range o.functions {
		if f.Body != nil && start > int(f.Body.Start) && start < int(f.End) && end <= int(f.End) {
			if got, ok := now[name]; !ok || got.Flags&Damaged == 0 {
				return name + " was broken, and is lost or not marked as damaged"
			}
		}
		// A function depends on its doc comment and attributes, and a method on its class's head.
		head := bytes.LastIndexAny(o.text[:f.Start], ";{}")
		if doc := bytes.LastIndex(o.text[:f.Start], []byte("/**")); doc >= 0 && head < doc+bytes.Index(o.text[doc:], []byte("*/")) {
			head = min(head, doc)
		}
		if start < int(f.End) && end > head+1 || f.class != nil && start <= int(f.class.NameSpan.End) && end >= int(f.class.Start) {
			continue
		}
		want := f.Start
		if start <= int(f.Start) {
			want += int32(len(with) - (end - start))
		}
		switch got, ok := now[name]; {
		case !ok:
			return name + " is lost"
		case got.Start != want || got.String() != o.printed[name]:
			return name + " has changed"
		}
	}
	return ""
}

// unsound describes what is wrong with any tree, whatever the text.
func unsound(file *File, text []byte) string {
	if strings.HasPrefix(file.Refusal, "internal") {
		return file.Refusal
	}
	for _, problem := range file.Problems {
		if problem.Start < 0 || problem.Start > problem.End || int(problem.End) > len(text) {
			return fmt.Sprint("a problem is at ", problem.Span)
		}
	}
	return cmp.Or(misplaced(file.Body, spanOf(0, len(text))), misshapen(file))
}

// shapes gives the children that tree.go promises: n is a node, b a Block, ? may be nil, and * is any number of the last.
var shapes = map[Kind]string{
	Bad: "n*", Block: "n*", ExprStmt: "n", Echo: "nn*", If: "nb?", While: "nb", DoWhile: "nb", For: "nnnb", Foreach: "n?nb",
	Switch: "nn*", Case: "?b", Return: "?", Try: "b?n*", Catch: "?bnn*", Global: "nn*", StaticVar: "nn*", Unset: "nn*", ConstDecl: "nn*",
	Seq: "n*", Interp: "nn*", Shell: "n*", VarVar: "n", Dim: "n?", Prop: "nn", StaticProp: "nn", ClassConst: "nn", Array: "n*", List: "?*",
	Item: "??", Assign: "nn", AssignRef: "nn", AssignOp: "nn", IncDec: "n", Binary: "nn", Unary: "n", Ternary: "n?n", Match: "nn*",
	Arm: "nn*", Isset: "nn*", Empty: "n", InstanceOf: "nn", Call: "nn*", MethodCall: "nnn*", StaticCall: "nnn*", New: "nn*", Arg: "?",
	Pipe: "nn", Clone: "n?", Yield: "??", YieldFrom: "n", Throw: "n", Exit: "?", Print: "n", Include: "n", Eval: "n",
}

func misshapen(file *File) (fault string) {
	var check func(n *Node)
	check = func(n *Node) {
		shape, repeats := strings.CutSuffix(shapes[n.Kind], "*")
		ok := len(n.Kids) == len(shape) || repeats && len(n.Kids) >= len(shape)-1
		for i := 0; ok && i < len(n.Kids); i++ {
			want := shape[min(i, len(shape)-1)]
			ok = want == '?' || n.Kids[i] != nil && (want != 'b' || n.Kids[i].Kind == Block)
		}
		if !ok {
			fault = fmt.Sprintf("the %s at %v has the wrong children", kindNames[n.Kind], n.Span)
		}
		n.EachChild(check)
	}
	for _, n := range file.Body {
		check(n)
	}
	return fault
}

// lines returns each line without its indentation and line break. It leaves out those that decide
// how names resolve, since every function depends on them.
func (o original) lines() (lines []Span) {
	for p := 0; p < len(o.text); p = o.text.nextLine(o.text.lineEnd(p)) {
		line := spanOf(o.text.skipBlanks(p), o.text.lineEnd(p))
		text := o.text.of(line)
		if len(text) > 0 && !o.text.has(p, "use ") && !o.text.has(p, "namespace ") && !bytes.Contains(text, []byte("template")) && !bytes.Contains(text, []byte("-type ")) && p > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestTypingLeavesOtherFunctionsAlone(t *testing.T) {
	o := newOriginal(read(t, "testdata/queue.php"))
	for _, line := range o.lines() {
		for p := line.Start; p < line.End; p++ { // the first step deletes the line
			if harm := o.harm(int(line.Start), int(line.End), o.text[line.Start:p]); harm != "" {
				t.Errorf("with %q for %q: %s", o.text[line.Start:p], o.text.of(line), harm)
				break
			}
		}
	}
}

var slips = []string{
	"{", "}", "(", ")", "[", "]", "'", `"`, "`", "/*", "/**", "<<<TEXT", "<<<X", "?>", "#[", "$", "$x->", "$x::", "$x = ", "\"{$",
	"if (", "if ($x) {", "if ($x):", "else", "foreach ($a as", "function", "function f(", "$f = function () {", "fn(", "new", "new class {",
	"public", "public function", "private $x =", "const X =", "class", "class X", "class X {", "match ($x) {", "try {", "do {", "switch ($x) {", "case",
}

func TestSlipsLeaveOtherFunctionsAlone(t *testing.T) {
	o := newOriginal(read(t, "testdata/queue.php"))
	lines := o.lines()
	for s, slip := range slips {
		for n, line := range lines[:len(lines)-1] {
			if (s+n)%3 != 0 { // a third of the pairs keeps the test quick
				continue
			}
			if harm := o.slip(line, lines[n+1], slip); harm != "" {
				t.Errorf("with %q after %q: %s", slip, o.text.of(line), harm)
			}
		}
	}
}

// slip types text on a new line between two others, indented as an editor would.
func (o original) slip(above, below Span, text string) string {
	indentOf := func(line Span) []byte {
		return o.text[bytes.LastIndexAny(o.text[:line.Start], "\r\n")+1 : line.Start]
	}
	indent := indentOf(above)
	if last := o.text[above.End-1]; last == '{' && len(indentOf(below)) > len(indent) {
		indent = indentOf(below)
	}
	for _, f := range o.functions { // between a class's name and its brace is still its head
		if f.class != nil && above.End > f.class.Start && !bytes.Contains(o.text[f.class.Start:above.End], []byte("{")) {
			return ""
		}
	}
	return o.harm(int(above.End), int(above.End), slices.Concat([]byte("\n"), indent, []byte(text)))
}

func TestTypingFromTheTopKeepsFinishedFunctions(t *testing.T) {
	o := newOriginal(read(t, "testdata/queue.php"))
	for p := range o.text {
		file := Parse(o.text[:p])
		if fault := unsound(file, o.text[:p]); fault != "" {
			t.Fatalf("after %d bytes: %s", p, fault)
		}
		now := declarations(file)
		for name, f := range o.functions {
			got, ok := now[name]
			if int(f.End) <= p && (!ok || got.String() != o.printed[name]) {
				t.Fatalf("after %q: %s is lost or has changed", o.text[max(p-40, 0):p], name)
			}
			if int(f.End) > p && ok && got.Flags&Damaged == 0 {
				t.Fatalf("after %q: the unfinished %s is not marked as damaged", o.text[max(p-40, 0):p], name)
			}
		}
	}
}

// TestCorpusEdits allows one edit in a thousand to fail, since recovery leans on indentation and real files have odd layouts.
func TestCorpusEdits(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	paths := corpus(t)
	edits, harmed := map[string]int{}, map[string]int{}
	for range 600 {
		path := paths[random.IntN(len(paths))]
		o := newOriginal(read(t, path))
		lines := o.lines()
		if len(o.functions) < 3 || len(lines) < 10 || len(o.text) > 60_000 {
			continue
		}
		for range 40 {
			n := random.IntN(len(lines) - 1)
			line, slip := lines[n], slips[random.IntN(len(slips))]
			typed := o.text[line.Start : line.Start+random.Int32N(line.End-line.Start)]
			for _, edit := range [][3]string{
				{"deleting", "", o.harm(int(line.Start), int(line.End), nil)},
				{"typing", string(typed), o.harm(int(line.Start), int(line.End), typed)},
				{"slipping", slip, o.slip(line, lines[n+1], slip)},
			} {
				if edits[edit[0]]++; edit[2] != "" {
					harmed[edit[0]]++
					t.Logf("%s:%d: %s %q at %q: %s", path, 1+bytes.Count(o.text[:line.Start], []byte("\n")), edit[0], edit[1], o.text.of(line), edit[2])
				}
			}
		}
	}
	for kind, count := range edits {
		t.Logf("%s: %d of %d edits harmed another function", kind, harmed[kind], count)
		if harmed[kind]*1000 > count {
			t.Fail()
		}
	}
}

func TestRecoveryGivesUpOnTheRestOfAHopelessFile(t *testing.T) {
	text := []byte("<?php function f() {}\n" + strings.Repeat("$a = ;\n", 20_000) + "$last = 1;")
	file := Parse(text)
	rest := file.Body[len(file.Body)-1]
	if file.Body[0].Kind != FuncDecl || rest.Kind != Bad || rest.Flags&Unbounded == 0 || int(rest.End) != len(text) {
		t.Errorf("the file starts with a %s and ends with a %s at %v", kindNames[file.Body[0].Kind], kindNames[rest.Kind], rest.Span)
	}
}
