package diagram

import (
	"fmt"
	"strings"
)

// dotText escapes & too, because Graphviz decodes entities in labels.
var dotText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "<", "&lt;", "\n", `\n`)

// DOT returns the diagram for Graphviz.
func (d *Diagram) DOT() string {
	var out strings.Builder
	out.WriteString("digraph heap {\n")
	fmt.Fprintf(&out, "  graph [rankdir=LR, labelloc=t, labeljust=l, fontname=monospace, label=\"%s\"];\n", dotText.Replace(d.caption))
	out.WriteString("  node [shape=box, fontname=monospace];\n  edge [fontname=monospace];\n")
	for i, n := range d.nodes {
		style := "filled"
		if n.holder {
			style += ",rounded"
		}
		if n.garbage {
			style += ",diagonals"
		}
		fmt.Fprintf(&out, "  n%d [label=\"%s\", fillcolor=%q, %s];\n", i, dotText.Replace(strings.Join(n.lines, "\n")), n.fill, n.dot(style))
	}
	for _, e := range d.edges {
		fmt.Fprintf(&out, "  n%d -> n%d [label=\"%s\", %s];\n", e.from, e.to, dotText.Replace(e.label), e.dot("solid"))
	}
	out.WriteString("}\n")
	return out.String()
}

func (s stroke) dot(style string) string {
	if s.dashed {
		style += ",dashed"
	}
	return fmt.Sprintf("color=%q, penwidth=%g, style=%q", s.color, s.width, style)
}
