package syntax

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
)

var update = flag.Bool("update", false, "rewrite the trees in testdata/trees.txtar")

const treesPath = "testdata/trees.txtar"

// fixtures returns every PHP file in testdata.
func fixtures(t testing.TB) [][]byte {
	texts := [][]byte{read(t, "testdata/queue.php"), read(t, "testdata/ast.php")}
	for _, file := range txtar.Parse(read(t, treesPath)).Files {
		if strings.HasSuffix(file.Name, ".php") {
			texts = append(texts, file.Data)
		}
	}
	return texts
}

func TestTrees(t *testing.T) {
	archive := txtar.Parse(read(t, treesPath))
	for i := 0; i < len(archive.Files); i += 2 {
		text, want := archive.Files[i].Data, &archive.Files[i+1]
		file := Parse(text)
		got := show(file) + file.Refusal
		if file.StrictTypes {
			got += "strict types\n"
		}
		for _, problem := range file.Problems {
			got += fmt.Sprintf("%s: %q\n", problem.Message, source(text).of(problem.Span))
		}
		if *update {
			want.Data = []byte(got)
		}
		if diff := cmp.Diff(string(want.Data), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", want.Name, diff)
		}
	}
	if *update {
		if err := os.WriteFile(treesPath, txtar.Format(archive), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// checkSpans parses the text of statements and expressions alone, and expects the same tree at the same offsets.
func checkSpans(t *testing.T, name string, text source, sampled func(Kind) bool) {
	shape := func(n *Node) string {
		var out strings.Builder
		var write func(kid *Node)
		write = func(kid *Node) {
			fmt.Fprint(&out, "(", kid.Kind, kid.Start-n.Start, kid.End-n.Start)
			kid.EachChild(write)
			out.WriteByte(')')
		}
		write(n)
		return out.String()
	}
	var visit func(n *Node)
	visit = func(n *Node) {
		if n.Kind == Interp || n.Kind == Shell {
			n = &Node{Kind: Block, Kids: []*Node{}} // the parts of a string are no code on their own
		}
		n.EachChild(visit)
		code := string(text.of(n.Span))
		switch n.Kind {
		case Block, Case, Catch, Seq, Name, String, List, Item, Arm, Arg, Var, Const:
			return
		case If, Return, ExprStmt, ClassDecl, Assign, Prop: // some of these are not written as such
			if source(code).has(0, "elseif") || n.Kind == Return && !source(code).has(0, "return") || n.Kind == ExprStmt && !strings.HasSuffix(code, ";") ||
				n.Kind == ClassDecl && n.Decl.Class.Name == "" || code == "" || n.Kind == Assign && n.Kids[0].Start == n.Kids[0].End {
				return
			}
		}
		if !sampled(n.Kind) {
			return
		}
		prefix, suffix := "<?php ", ""
		if n.Kind >= Seq {
			suffix = ";"
		} else if strings.HasPrefix(code, "<?=") {
			prefix = ""
		}
		body := Parse([]byte(prefix + code + suffix)).Body
		if len(body) == 1 && n.Kind >= Seq && body[0].Kind == ExprStmt {
			body = body[0].Kids
		}
		if len(body) != 1 || shape(body[0]) != shape(n) || int(body[0].End-body[0].Start) != len(code) {
			t.Errorf("%s: the %s at %v has the text %.200q", name, kindNames[n.Kind], n.Span, code)
		}
	}
	if file := Parse(text); len(file.Problems) == 0 {
		for _, n := range file.Body {
			visit(n)
		}
	}
}

func TestSpans(t *testing.T) {
	for i, text := range fixtures(t) {
		checkSpans(t, fmt.Sprint("fixture ", i), text, func(kind Kind) bool { return kind != Bad })
		if fault := unsound(Parse(text), text); fault != "" {
			t.Errorf("fixture %d: %s", i, fault)
		}
	}
}

func TestCorpusSpans(t *testing.T) {
	var seen [256]int
	for _, path := range corpus(t) {
		checkSpans(t, path, read(t, path), func(kind Kind) bool {
			seen[kind]++
			return seen[kind] < 2000 || seen[kind]%50 == 0
		})
	}
}

func TestSavedFormsGiveTheSameTree(t *testing.T) {
	clean := string(read(t, "testdata/queue.php"))
	// Line breaks inside strings are kept as saved, as PHP keeps them.
	breaks := strings.NewReplacer(`\r\n`, `\n`, `\r`, `\n`)
	want := breaks.Replace(show(Parse([]byte(clean))))
	for name, text := range map[string]string{
		"CRLF":       strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":         strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":        "\xef\xbb\xbf" + clean,
		"shebang":    "#!/usr/bin/env php\n" + clean,
		"Latin-1":    strings.ReplaceAll(clean, "slow", "tr\xe8s lent"),
		"GBK":        strings.ReplaceAll(clean, "released", "\xca\xcd\xb7\xc5\x81\x5c"),
		"emoji":      strings.ReplaceAll(clean, "released", "释放 🐘"),
		"HTML":       "<p class='a'>{\n" + clean + "?>\n</p>'",
		"short tags": strings.ReplaceAll(clean, "<?php", "<?"),
		"upper case": strings.NewReplacer("<?php", "<?PHP", "function ", "FUNCTION ", "foreach", "ForEach", "public", "PUBLIC", "null", "NULL", "new ", "NEW ").Replace(clean),
		"payload":    clean + "__halt_compiler();\x00\xff'{",
	} {
		file := Parse([]byte(text))
		got := breaks.Replace(show(file))
		if diff := cmp.Diff(want, got); diff != "" || len(file.Problems) > 0 {
			t.Errorf("%s: %v\n%s", name, file.Problems, diff)
		}
		if last := declarations(file)[`App\Queue\last`]; last.Func == nil || text[last.NameSpan.Start:last.NameSpan.End] != "last" {
			t.Errorf("%s: the last function is not at its place", name)
		}
	}
}

func TestFilesWithoutCode(t *testing.T) {
	for _, text := range []string{"", "<?php", "<?", "<?php ?>", "<?php #", "<?php //", "plain text", "<?php\r"} {
		if file := Parse([]byte(text)); !reflect.DeepEqual(file, &File{}) {
			t.Errorf("%q gives %+v", text, file)
		}
	}
}

func TestTreeSharesNothingWithTheText(t *testing.T) {
	text := read(t, "testdata/queue.php")
	file := Parse(text)
	want := show(file)
	clear(text)
	Parse(read(t, "testdata/ast.php"))
	if show(file) != want {
		t.Error("the tree changed when the text was overwritten and another file was parsed")
	}
}

func TestRefusals(t *testing.T) {
	const million = 1_000_000
	repeat := strings.Repeat
	for _, test := range []struct{ name, text, want string }{
		{"UTF-16LE", "\xff\xfe<\x00?\x00", "UTF-16"},
		{"UTF-16BE without a mark", "\x00<\x00?\x00p", "UTF-16"},
		{"UTF-32", "\xff\xfe\x00\x00<\x00\x00\x00", "UTF-32"},
		{"an image", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR<?", "binary"},
		{"a large file", repeat(" ", MaxFileSize+1), "16 MB"},
		{"many tokens", "<?php " + repeat(";", MaxTokens+1), "tokens"},
		{"parentheses", "<?php " + repeat("(", million) + repeat(")", million-2), "10000 levels"},
		{"open braces", "<?php " + repeat("{", million), "10000 levels"},
		{"nested strings", "<?php " + repeat(`"{$a[`, million), "10000 levels"},
		{"nested attributes", "<?php " + repeat("#[", million), "10000 levels"},
		{"concatenation", "<?php " + repeat("$a.", MaxDepth) + "$a;", "10000 levels"},
		{"properties", "<?php $a" + repeat("->a", MaxDepth) + ";", "10000 levels"},
		{"a million links", "<?php $a" + repeat("->a", million) + ";", "tokens"},
		{"negation", "<?php " + repeat("!", MaxDepth) + "$a;", "10000 levels"},
		{"elseif", "<?php if (1) {}" + repeat("elseif (1) {}", MaxDepth/2), "10000 levels"},
		{"closures", "<?php " + repeat("fn() => ", MaxDepth/3+1) + "1;", "10000 levels"},
	} {
		if file := Parse([]byte(test.text)); !strings.Contains(file.Refusal, test.want) || len(file.Body) > 0 {
			t.Errorf("%s: the refusal is %q, want one with %q", test.name, file.Refusal, test.want)
		}
	}
}

func TestDeepestTreeIsRead(t *testing.T) {
	file := Parse([]byte("<?php " + strings.Repeat("$a.", MaxDepth-2) + "$a;"))
	if file.Refusal != "" || file.Body[0].height() != MaxDepth {
		t.Errorf("a tree of MaxDepth levels was not read: %s", file.Refusal)
	}
}

// BenchmarkExtremes reports the time and memory of the worst inputs known.
func BenchmarkExtremes(b *testing.B) {
	for _, unit := range []string{
		"$a.", "$a->", "if(1){}else", "!", "$", ";", "1,", "[1],", "f();", "$a=1;", "function f(){}", "class A{}", "a b ", "}", ")", "}{", "\\'\n", "\\'", "/*\n", "#[\n;",
		"#[a;", "<<<A\n", "\"{$a;", "'\n", "if(1):", "else ", "new ", "fn():a|", "clone(1);", "(?);", "?>\n<?php ", "/** @template A */function f(){}", "$a = ;\n", "a|", "{ )\n}\n", "static ",
	} {
		// The first size is just under the limit on tokens.
		s := scanner{text: []byte("<?php " + strings.Repeat(unit, 100))}
		s.scan()
		count := min((MaxTokens-100)/max((len(s.tokens)+90)/100, 1), (MaxFileSize-100)/len(unit))
		text := append([]byte("<?php "), bytes.Repeat([]byte(unit), count)...)
		text = append(text, "a;"...)
		b.Run(fmt.Sprintf("%q", unit), func(b *testing.B) {
			for b.Loop() {
				if fault := unsound(Parse(text), text); fault != "" {
					b.Fatal(fault)
				}
			}
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			b.ReportMetric(float64(stats.Sys>>20), "MB-peak-so-far")
		})
	}
}
