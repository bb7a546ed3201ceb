package diagram

import (
	"fmt"
	"html"
	"strings"

	"github.com/d2lang/dagro"

	"zvalens/cli/term"
)

// Sizes in pixels. A monospace font lets text be measured without the font.
const (
	fontSize      = 13
	columnWidth   = 0.62 * fontSize
	lineHeight    = 18
	padding       = 10
	margin        = 16
	captionHeight = 28
)

// SVG returns the diagram as a picture with no script, link or outside resource.
func (d *Diagram) SVG() (string, error) {
	layout, err := d.layOut()
	if err != nil {
		return "", err
	}
	width := max(layout.Width, textWidth(d.caption)) + 2*margin
	height := layout.Height + captionHeight + 2*margin

	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%.0f" height="%.0f" viewBox="0 0 %.0f %.0f"`+
		` font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="%d">`+"\n", width, height, width, height, fontSize)
	fmt.Fprintf(&out, "<title>%s</title>\n<defs>\n", html.EscapeString(d.caption))
	for _, color := range []string{mutedInk, ringInk, changedInk} {
		fmt.Fprintf(&out, `<marker id="arrow-%s" markerUnits="userSpaceOnUse" markerWidth="12" markerHeight="12" refX="10" refY="6" orient="auto">`+
			`<path d="M0 1L12 6L0 11z" fill="%s"/></marker>`+"\n", color[1:], color)
	}
	fmt.Fprintf(&out, `<pattern id="garbage" width="8" height="8" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">`+
		`<rect width="8" height="8" fill="%s"/><rect width="3" height="8" fill="%s"/></pattern>`+"\n</defs>\n", valueFill, garbageFill)
	fmt.Fprintf(&out, `<rect width="100%%" height="100%%" fill="%s"/>`+"\n", paper)
	fmt.Fprintf(&out, `<text x="%d" y="%d" fill="%s">%s</text>`+"\n", margin, margin+fontSize, mutedInk, html.EscapeString(d.caption))
	fmt.Fprintf(&out, `<g transform="translate(%d %d)" text-anchor="middle" fill="%s">`+"\n", margin, margin+captionHeight, ink)
	for i, n := range d.nodes {
		n.svg(&out, layout.Nodes[i])
	}
	for i, e := range d.edges {
		e.svgLine(&out, layout.Edges[i].Points)
	}
	for i, e := range d.edges {
		e.svgLabel(&out, layout.Edges[i])
	}
	out.WriteString("</g>\n</svg>\n")
	return out.String(), nil
}

func (n node) svg(out *strings.Builder, box dagro.NodeLayout) {
	radius, fill := 3, n.fill
	if n.holder {
		radius = (lineHeight + padding) / 2
	}
	if n.garbage {
		fill = "url(#garbage)"
	}
	top := box.Y - box.Height/2
	fmt.Fprintf(out, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%d" fill="%s" %s/>`+"\n",
		box.X-box.Width/2, top, box.Width, box.Height, radius, fill, n.svgStroke())
	for row, line := range n.lines {
		weight := ""
		if row == 0 {
			weight = ` font-weight="bold"`
		}
		fmt.Fprintf(out, `<text x="%.1f" y="%.1f"%s>%s</text>`+"\n", box.X, top+float64((row+1)*lineHeight), weight, html.EscapeString(line))
	}
}

// svgLine rounds the corners of a route: each inner point is the control point of a curve.
func (e edge) svgLine(out *strings.Builder, route []dagro.Point) {
	fmt.Fprintf(out, `<path d="M%.1f %.1f`, route[0].X, route[0].Y)
	last := len(route) - 1
	for i := 1; i < last; i++ {
		at, next := route[i], route[i+1]
		fmt.Fprintf(out, "Q%.1f %.1f %.1f %.1f", at.X, at.Y, (at.X+next.X)/2, (at.Y+next.Y)/2)
	}
	fmt.Fprintf(out, `L%.1f %.1f" fill="none" %s marker-end="url(#arrow-%s)"/>`+"\n", route[last].X, route[last].Y, e.svgStroke(), e.color[1:])
}

func (e edge) svgLabel(out *strings.Builder, at dagro.EdgeLayout) {
	if e.label == "" {
		return
	}
	width := textWidth(e.label)
	fmt.Fprintf(out, `<rect x="%.1f" y="%.1f" width="%.1f" height="%d" fill="%s"/>`+"\n", at.X-width/2, at.Y-lineHeight/2, width, lineHeight, paper)
	fmt.Fprintf(out, `<text x="%.1f" y="%.1f" fill="%s">%s</text>`+"\n", at.X, at.Y+fontSize/3, e.color, html.EscapeString(e.label))
}

func (s stroke) svgStroke() string {
	attributes := fmt.Sprintf(`stroke="%s" stroke-width="%g"`, s.color, s.width)
	if s.dashed {
		attributes += ` stroke-dasharray="5 4"`
	}
	return attributes
}

func textWidth(text string) float64 { return float64(term.Width(text)) * columnWidth }
