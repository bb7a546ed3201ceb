package lsp

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"go.lsp.dev/protocol"

	"zvalens/analysis/facts"
	"zvalens/present"
)

// outline parses Markdown as GitHub does, and lists all in it that is neither text nor code.
func outline(source string) (nodes []string) {
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader([]byte(source)))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if link, isLink := node.(*ast.Link); isLink && entering {
			nodes = append(nodes, string(link.Destination))
		} else if kind := node.Kind(); entering && kind != ast.KindText && kind != ast.KindCodeSpan {
			nodes = append(nodes, kind.String())
		}
		return ast.WalkContinue, nil
	})
	return nodes
}

func viewOf(source string, c client) *view {
	return &view{client: c, document: &document{mapper: newMapper([]byte(source), c.encoding), path: "/a b.php", uri: "file:///a%20b.php"}}
}

func TestUserTextNeverChangesTheShapeOfAHover(t *testing.T) {
	v := viewOf("", client{readsMarkdown: true, showsHeap: true, showsDump: true})
	render := func(userText string) string {
		notes := []facts.Note{{Place: facts.Place{Path: "/" + strings.ReplaceAll(userText, "/", ""), Line: 3}, Text: userText}}
		hover := &facts.Hover{Subject: userText, Dump: userText, Why: userText, Holders: notes, Doubts: notes, Calls: notes, Engine: "PHP 8.2"}
		hover.Measured = notes
		return v.renderHover(present.Markdown{}, hover, protocol.Position{})
	}
	fileLink := regexp.MustCompile(`file:///[\w%.~-]*#L3`)
	shape := func(source string) string {
		return fileLink.ReplaceAllString(strings.Join(outline(source), " "), "FILE")
	}
	want := shape(render("plain"))

	pieces := []string{
		"`", "``", "```", "\n", "\r", "\n\n", " ", "    ", "\t", "*", "**", "_", "~~", "#", "-", "+", "1.", "1)", ">", "|", "---", "===", "\\", "!",
		"[", "]", "(", ")", ".", ":", "a", "é", "\xff", "\u00a0", "&amp;", "</script>", "<img src=x>", "<!--", "[x](command:evil)", "![x](y)",
		"[x]: y", "<command:evil>", "https://example.com", "www.example.com", "a@example.com",
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		var userText string
		for range 1 + random.IntN(5) {
			userText += pieces[random.IntN(len(pieces))]
		}
		if strings.Trim(userText, " \r\n") == "" {
			continue
		}
		if got := shape(render(userText)); got != want {
			t.Fatalf("%q made\n%s\nwhich is %s, not %s", userText, render(userText), got, want)
		}
	}
}

func TestAHoverSaysThatANumberWouldHaveNoCount(t *testing.T) {
	hover := &facts.Hover{Subject: "$code", Count: "rc n+1", MayBeScalar: true, Engine: "PHP 8.2"}
	equal(t, "$code · rc n+1 · or not counted, if it is a number\n\nPHP 8.2", viewOf("", client{}).renderHover(present.PlainText{}, hover, protocol.Position{}))
}

func TestHoverLayout(t *testing.T) {
	hover := &facts.Hover{
		Subject: "$a", Dump: "~ a: " + strings.Repeat("x", 400), Type: "IS_ARRAY", Count: "rc 2..3", Why: "It is shared.", Engine: "PHP 8.2", InRing: true,
		Holders: []facts.Note{{Place: facts.Place{Path: "/a b.php", Line: 2}, Text: "$a"}, {Text: "the caller"}},
		Doubts:  []facts.Note{{Place: facts.Place{Path: "/lib/my_lib.php", Line: 9}, Text: "f() is unknown"}},
		Calls:   []facts.Note{{Place: facts.Place{Path: scratch, Line: 4}, Text: "rc 3"}},
	}
	const argument = "?%5B%7B%22textDocument%22%3A%7B%22uri%22%3A%22file%3A%2F%2F%2Fa%5Cu002520b.php%22%7D%2C" +
		"%22position%22%3A%7B%22line%22%3A1%2C%22character%22%3A0%7D%7D%5D"
	v := viewOf("", client{readsMarkdown: true, showsHeap: true, showsDump: true})
	equal(t, "`$a` · `IS_ARRAY` · rc 2..3 · in a ring\n\n"+
		"```text\n"+hover.Dump[:320]+" …\n```\n\n"+
		"It is shared.\n\n"+
		"**Held by**\n- `$a` ([line 2](file:///a%20b.php#L2))\n- the caller\n\n"+
		"**Uncertain because**\n- `f()` is unknown ([my\\_lib.php:9](file:///lib/my_lib.php#L9))\n\n"+
		"**When this file calls it**\n- rc 3 (`untitled:Untitled-1:4`)\n\n"+
		"PHP 8.2 · [Show the whole dump](command:zvalens.showDump"+argument+") · [Show the heap](command:zvalens.showHeap"+argument+")",
		v.renderHover(present.Markdown{}, hover, protocol.Position{Line: 1}))

	equal(t, "$a · IS_ARRAY · rc 2..3 · in a ring\n\n"+hover.Dump+"\n\nIt is shared.\n\n"+
		"Held by:\n- $a (line 2)\n- the caller\n\n"+
		"Uncertain because:\n- f() is unknown (my_lib.php:9)\n\n"+
		"When this file calls it:\n- rc 3 (untitled:Untitled-1:4)\n\nPHP 8.2",
		viewOf("", client{}).renderHover(present.PlainText{}, hover, protocol.Position{}))
}
