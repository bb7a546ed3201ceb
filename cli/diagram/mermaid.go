package diagram

import (
	"fmt"
	"strings"
	"unicode"
)

// Mermaid returns the diagram as a Mermaid flowchart.
func (d *Diagram) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	fmt.Fprintf(&out, "  caption[\"%s\"]\n  style caption fill:none,stroke:none\n", mermaidText(d.caption))
	for i, n := range d.nodes {
		lines := make([]string, len(n.lines))
		for row, line := range n.lines {
			lines[row] = mermaidText(line)
		}
		label := `["` + strings.Join(lines, "<br>") + ` "]` // an empty label is a syntax error
		if n.holder {
			label = "(" + label + ")"
		}
		fmt.Fprintf(&out, "  n%d%s\n  style n%d fill:%s,color:%s,%s\n", i, label, i, n.fill, ink, n.mermaid())
	}
	for i, e := range d.edges {
		label := ""
		if e.label != "" {
			label = `|"` + mermaidText(e.label) + `"|`
		}
		fmt.Fprintf(&out, "  n%d -->%s n%d\n  linkStyle %d %s\n", e.from, label, e.to, i, e.mermaid())
	}
	return out.String()
}

func (s stroke) mermaid() string {
	style := fmt.Sprintf("stroke:%s,stroke-width:%gpx", s.color, s.width)
	if s.dashed {
		style += ",stroke-dasharray:5 4"
	}
	return style
}

// mermaidText spells punctuation as entities: in a label Mermaid reads HTML, Markdown, $$ math and fa: icons.
// ﬂ and ¶ are what it puts in place of entities while it parses.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		plain := r > unicode.MaxASCII && r != 'ﬂ' && r != '¶' ||
			r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,='?()", r))
		if plain {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	// It finds \n, $$ and fa:fa even when they are entities, so a zero-width space parts them.
	return strings.NewReplacer("#92;n", "#92;#8203;n", "#58;fa", "#58;#8203;fa", "#36;#36;", "#36;#8203;#36;#8203;").Replace(out.String())
}
