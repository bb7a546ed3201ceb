package syntax

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// These tests compare the tree with the engine's own, which testdata/ast.php prints.
// They leave out names, which the engine resolves later, and blocks that only group statements.

var engineKinds = map[Kind]string{
	While: "WHILE", DoWhile: "DO_WHILE", For: "FOR", Switch: "SWITCH", Case: "SWITCH_CASE", Return: "RETURN", Try: "TRY", Catch: "CATCH",
	Interp: "ENCAPS_LIST", Shell: "SHELL_EXEC", Dim: "DIM", Prop: "PROP", StaticProp: "STATIC_PROP", ClassConst: "CLASS_CONST",
	Array: "ARRAY", List: "ARRAY", Assign: "ASSIGN", AssignRef: "ASSIGN_REF", Ternary: "CONDITIONAL", Match: "MATCH", Arm: "MATCH_ARM",
	Empty: "EMPTY", InstanceOf: "INSTANCEOF", Call: "CALL", MethodCall: "METHOD_CALL", StaticCall: "STATIC_CALL", New: "NEW",
	Yield: "YIELD", YieldFrom: "YIELD_FROM", Throw: "THROW", Exit: "EXIT", Print: "PRINT", Include: "INCLUDE", Eval: "EVAL",
	If: "If", Seq: "Seq", VarVar: "VarVar", Echo: "ECHO", Global: "GLOBAL", Unset: "UNSET",
}

func form(head string, parts ...string) string {
	return "(" + strings.Join(append([]string{head}, parts...), " ") + ")"
}

func hexString(s string) string { return fmt.Sprintf("x%x", s) }

func when(flags, flag Flags, text string) string {
	if flags&flag != 0 {
		return text
	}
	return ""
}

func allAsEngine(nodes []*Node) []string {
	var parts []string
	for _, n := range nodes {
		parts = append(parts, asEngine(n))
	}
	return parts
}

func asEngine(n *Node) string {
	if n == nil {
		return "_"
	}
	kids := allAsEngine(n.Kids)
	switch n.Kind {
	case Block:
		return "{" + strings.Join(kids, "") + "}"
	case ExprStmt:
		return kids[0]
	case Null, True, False, Magic, Name, Const:
		return "name"
	case Var:
		return when(n.Flags, ByRef, "&") + "$" + n.Text
	case String:
		return hexString(n.Text)
	case Int:
		return fmt.Sprint(n.Decl.Int)
	case Float:
		return fmt.Sprintf("f%016x", math.Float64bits(n.Decl.Float))
	case Binary, Unary:
		if left, ok := foldedLiteral(kids[0]); ok && n.Op == Concat { // the engine joins literals as it parses
			if right, ok := foldedLiteral(kids[1]); ok {
				return left + right[1:]
			}
		}
		return form(opNames[n.Op], kids...)
	case AssignOp:
		return form(opNames[n.Op]+"=", kids...)
	case IncDec:
		return form(map[bool]string{false: "PRE_", true: "POST_"}[n.Flags&Postfix != 0]+map[Op]string{Add: "INC", Sub: "DEC"}[n.Op], kids...)
	case Item, Arg:
		switch {
		case n.Flags&Spread != 0:
			return form("UNPACK", kids[len(kids)-1])
		case n.Kind == Item:
			return form("ITEM"+when(n.Flags, ByRef, "&"), kids...)
		case n.Text != "":
			return form("NAMED_ARG", hexString(n.Text), kids[0])
		}
		return kids[0]
	case Echo, Global, Unset:
		for i, kid := range kids {
			kids[i] = form(engineKinds[n.Kind], kid)
		}
		return strings.Join(kids, "")
	case StaticVar:
		for i, item := range n.Kids {
			kids[i] = form("STATIC", allAsEngine(item.Kids)...)
		}
		return strings.Join(kids, "")
	case ConstDecl:
		for i, item := range n.Kids {
			kids[i] = asEngine(item.Kids[1])
		}
		return form("CONST_DECL", kids...)
	case Isset:
		all := form("ISSET", kids[0])
		for _, kid := range kids[1:] {
			all = form("&&", all, form("ISSET", kid))
		}
		return all
	case Foreach:
		if n.Flags&ByRef != 0 {
			kids[2] = form("REF", kids[2])
		}
		return form("FOREACH", kids...)
	case Break, Continue:
		return form(strings.ToUpper(kindNames[n.Kind]), fmt.Sprint(n.Decl.Int))
	case Goto, Label:
		return form(strings.ToUpper(kindNames[n.Kind]), hexString(n.Text))
	case Clone:
		return form("CLONE", kids[0])
	case FuncDecl, Closure:
		return funcAsEngine(n.Decl.Func)
	case ClassDecl:
		return classAsEngine(n.Decl.Class)
	}
	if n.Flags&Once != 0 {
		return form("ONCE", kids...)
	}
	return form(when(n.Flags, Nullsafe, "NULLSAFE_")+engineKinds[n.Kind]+when(n.Flags, FirstClass, "..."), kids...)
}

func foldedLiteral(part string) (string, bool) {
	if isDigit(part[0]) {
		return hexString(part), true
	}
	if bits, err := strconv.ParseUint(part[1:], 16, 64); part[0] == 'f' && err == nil {
		return hexString(strings.Replace(fmt.Sprintf("%.14G", math.Float64frombits(bits)), "E+0", "E+", 1)), true
	}
	return part, part[0] == 'x'
}

func funcAsEngine(f *Func) string {
	var parts []string
	for _, p := range f.Params {
		parts = append(parts, form("Param"+when(p.Flags, ByRef, "&")+when(p.Flags, Variadic, "..."), hexString(p.Name), asEngine(p.Default)))
	}
	parts = append(append(parts, allAsEngine(f.Uses)...), asEngine(f.Body))
	return form("Func"+when(f.Flags, Static, ":static")+when(f.Flags, ByRef, "&"), parts...)
}

func classAsEngine(c *Class) string {
	var parts []string
	for _, constant := range c.Consts {
		parts = append(parts, hexString(constant.Name), asEngine(constant.Value))
	}
	for _, property := range c.Props {
		if !property.Promoted {
			parts = append(parts, hexString(property.Name), asEngine(property.Default))
		}
	}
	for _, method := range c.Methods {
		parts = append(parts, hexString(method.Name), funcAsEngine(method))
	}
	return form("CLASS", parts...)
}

// The engine echoes HTML and keeps __NAMESPACE__, so constant echoes and those files are not compared.
var (
	constantEcho = regexp.MustCompile(`\(ECHO x[0-9a-f]*\)|\(HALT_COMPILER \d+\)`)
	ungroup      = strings.NewReplacer("{", "", "}", "")
)

func compareWithEngine(t *testing.T, paths []string) (compared int) {
	extension := "extension=" + cmp.Or(os.Getenv("ZVALENS_PHP_AST"), "ast")
	if exec.Command("php", "-n", "-d", extension, "--ri", "ast").Run() != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal("PHP with the ast extension is not installed")
		}
		t.Skip("PHP with the ast extension is not installed")
	}
	command := exec.Command("php", "-n", "-d", "memory_limit=-1", "-d", extension, "testdata/ast.php")
	command.Stdin = strings.NewReader(strings.Join(paths, "\n") + "\n")
	out, err := command.Output()
	lines := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if err != nil || len(lines) != len(paths) {
		t.Fatalf("PHP printed %d lines for %d files: %v: %.500s", len(lines), len(paths), err, lines[len(lines)-1])
	}
	for i, path := range paths {
		text := read(t, path)
		if lines[i] == "invalid" || strings.Contains(string(text), "__NAMESPACE__") {
			continue
		}
		compared++
		want := ungroup.Replace(constantEcho.ReplaceAllString(lines[i], ""))
		got := ungroup.Replace(constantEcho.ReplaceAllString(asEngine(&Node{Kind: Block, Kids: Parse(text).Body}), ""))
		if got != want {
			at := 0
			for at < min(len(got), len(want)) && got[at] == want[at] {
				at++
			}
			at = max(at-40, 0)
			t.Errorf("%s: %.150q\n got %.120s\nwant %.120s", path, text, got[at:], want[at:])
		}
	}
	t.Logf("compared %d of %d files", compared, len(paths))
	return compared
}

func TestCorpusAgreesWithEngine(t *testing.T) { compareWithEngine(t, corpus(t)) }

// TestRandomCodeAgreesWithEngine mixes operators without parentheses, and the pieces of strings.
func TestRandomCodeAgreesWithEngine(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices string) string {
		list := strings.Split(choices, "¦")
		return list[random.IntN(len(list))]
	}
	var expr func(depth int) string
	expr = func(depth int) string {
		switch n := random.IntN(10); {
		case depth == 0:
			return pick(`$a¦$b[1]¦$$c¦A::$b¦A::B¦f(1)¦$a->b¦$a?->b(...)¦1¦0x1F¦017¦0o17¦1_0.5e3¦.5¦9223372036854775808¦0xFFFFFFFFFFFFFFFFF¦new A¦new $a->b(1)¦new ($a)¦` +
				`$i++¦--$i¦[&$a, ...$b]¦$a = &$b¦$a =& f()->x¦${$a . 1}¦$a::{'b'}()¦$a->{$b}[1]¦A::$$b¦A::$b()¦'s'[0]¦yield¦exit¦exit(1)¦static::class¦f(array: 1)`)
		case n < 5:
			return expr(depth-1) + " " + pick("+¦-¦*¦/¦%¦**¦.¦&¦|¦^¦<<¦>>¦==¦!=¦<>¦===¦<¦>=¦<=>¦&&¦||¦??¦and¦or¦xor¦?:") + " " + expr(depth-1)
		case n < 8:
			return pick("!¦- ¦+ ¦~¦@¦(int)¦( String )¦clone ¦print ¦throw ¦yield ¦yield from ¦yield $k => ¦include ¦require_once ¦$x = ¦$x .= ¦$x ??= ¦[$x, , [$y]] = ¦fn() => ¦static fn&($x) => ") + expr(depth-1)
		case n < 9:
			return expr(depth-1) + pick(" instanceof A¦ instanceof $a->b¦ ? 1 : "+expr(0))
		}
		return "(" + expr(depth-1) + ")"
	}
	literal := func() string {
		var body string
		for range random.IntN(6) {
			body += pick("a¦ ¦\n  ¦\r\n   ¦\n\n  ¦" + `\¦\\¦\"¦\'¦\n¦\$¦\{¦\x4¦\X41¦\101¦\400¦\u{1F600}¦\u{D800}¦\u¦\e¦$¦{¦}¦$a¦$a[0]¦$a[-1]¦$a[-0]¦$a[01]¦$a[k]¦$a[$i]¦$a->b¦$a?->b¦$a->¦{$a["k"]}¦${a}¦${a[1]}¦${$a}¦?>¦EOTX¦é`)
		}
		return strings.Replace(pick("\"%\"¦'%'¦b\"%\"¦b'%'¦`%`¦<<<EOT\n  %\n  EOT¦<<<'EOT'\r\n  %\r\n EOT¦<<<\"EOT\"\n%\nEOT"), "%", body, 1)
	}
	const count = 6000
	var paths []string
	for dir := t.TempDir(); len(paths) < count; {
		code := literal()
		if len(paths)%2 == 0 {
			code = expr(3)
		}
		path := filepath.Join(dir, fmt.Sprint(len(paths)))
		if err := os.WriteFile(path, []byte("<?php return "+code+";"), 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	if compared := compareWithEngine(t, paths); compared < count/2 {
		t.Errorf("only %d programs were valid", compared)
	}
}
