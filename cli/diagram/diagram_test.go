package diagram_test

import (
	"encoding/xml"
	"errors"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/facts"
	"zvalens/cli/diagram"
)

const (
	hostile = "</script>`\"]\\N&lt;[x](command:y)$$\x1b\xff\n"
	escaped = "</script>`\"]\\N&lt;[x](command:y)$$\\x1B\\xFF\\n"
)

var marks = []string{"↻ ring", "✕ garbage", "★ changed", "? uncertain", "refcount=n+1, is_ref=1", "[0], [1]"}

// picture has the hostile text as a node, an edge and the caption.
func picture() *diagram.Diagram {
	return diagram.New(&facts.Graph{
		Engine: "PHP 8.2",
		Nodes: []facts.GraphNode{
			{ID: hostile, Kind: facts.NodeVariable, Label: hostile, Changed: true},
			{ID: "end", Kind: facts.NodeObject, Label: "Node", Refcount: "n+1", IsRef: true, Uncertain: true},
			{ID: "ring", Kind: facts.NodeArray, Label: "array(2)", Refcount: "2", InRing: true, Garbage: true},
		},
		Edges: []facts.GraphEdge{
			{From: hostile, To: "end", Label: hostile}, {From: hostile, To: "end", Uncertain: true},
			{From: "end", To: "ring"}, {From: "ring", To: "ring", Label: "[0]", InRing: true}, {From: "ring", To: "ring", Label: "[1]", InRing: true},
		},
	}, hostile)
}

func checkTexts(t *testing.T, texts []string) {
	t.Helper()
	all := strings.Join(texts, "\n")
	if n := strings.Count(all, escaped); n != 3 {
		t.Errorf("the hostile text came through %d times, not 3:\n%s", n, all)
	}
	for _, mark := range marks {
		if !strings.Contains(all, mark) {
			t.Errorf("%q is missing", mark)
		}
	}
}

func TestSVG(t *testing.T) {
	svg, err := picture().SVG()
	if err != nil || strings.Contains(svg, "NaN") || strings.Contains(svg, "%!") {
		t.Fatal(err, svg)
	}
	drawing := []string{"svg", "title", "defs", "marker", "pattern", "g", "rect", "path", "text"}
	var texts []string
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		element, ok := token.(xml.StartElement)
		if ok && !slices.Contains(drawing, element.Name.Local) {
			t.Errorf("unexpected <%s>", element.Name.Local)
		}
		if ok && element.Name.Local == "text" {
			var text string
			if err := decoder.DecodeElement(&text, &element); err != nil {
				t.Fatal(err)
			}
			texts = append(texts, text)
		}
	}
	checkTexts(t, texts)
}

func TestEmptyHeap(t *testing.T) {
	if svg, err := diagram.New(&facts.Graph{Engine: "PHP 8.2"}, "a.php:1").SVG(); err != nil || !strings.Contains(svg, "After a.php:1") {
		t.Error(err, svg)
	}
}

func TestDOT(t *testing.T) {
	var texts []string
	for _, label := range regexp.MustCompile(`label="((?:[^"\\]|\\[\\"n])*)"[,\]]`).FindAllStringSubmatch(picture().DOT(), -1) {
		texts = append(texts, html.UnescapeString(strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n").Replace(label[1])))
	}
	checkTexts(t, texts)
}

func TestMermaid(t *testing.T) {
	var texts []string
	for _, label := range regexp.MustCompile(`"([^"]*)"`).FindAllStringSubmatch(picture().Mermaid(), -1) {
		text := strings.NewReplacer("<br>", "\n", "#8203;", "").Replace(label[1])
		if strings.ContainsAny(text, "<>`[]&$:*_\\") {
			t.Errorf("markup in %q", text)
		}
		texts = append(texts, html.UnescapeString(strings.ReplaceAll(text, "#", "&#")))
	}
	checkTexts(t, texts)
}
