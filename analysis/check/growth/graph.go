package growth

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// Draw adds to the heap at a statement the way from the job to the holder that grows there, if one does.
func Draw(pass check.Pass, file *ir.File, graph *facts.Graph) {
	all := reports(pass, file)
	at := slices.IndexFunc(all, func(r check.Report) bool { return r.Growth != nil && r.Span == graph.Statement.Span })
	if at < 0 {
		return
	}
	g, last, edge := all[at].Growth, "", facts.GraphEdge{}
	add := func(kind facts.NodeKind, label string, next facts.GraphEdge) {
		node := facts.GraphNode{ID: fmt.Sprintf("growth%d", len(graph.Nodes)), Kind: kind, Label: label, Changed: next.Changed || edge.Changed}
		if graph.Nodes = append(graph.Nodes, node); last != "" {
			edge.From, edge.To = last, node.ID
			graph.Edges = append(graph.Edges, edge)
		}
		last, edge = node.ID, next
	}
	made := func(chain []interp.Spot) (place facts.Place) {
		if len(chain) > 0 && chain[len(chain)-1].Func.File.Path != "" {
			place = pass.StatementOf(chain[len(chain)-1])
		}
		return place
	}
	each, unit := "each call of "+g.Chain[0].Func.ShortName()+"()", "call"
	if g.Job != nil {
		each, unit = "each "+g.Job.Unit+" of "+g.Job.Where, g.Job.Unit
	}
	add(facts.NodeOutside, each, facts.GraphEdge{Label: "reaches"})
	for _, step := range g.Way {
		if step.IsObject {
			add(facts.NodeObject, step.Value, facts.GraphEdge{Label: step.Edge, Made: made(step.Made)})
		} else {
			edge.Label = step.Edge
		}
	}
	add(facts.NodeArray, g.Holder, facts.GraphEdge{Label: "+1 each " + unit, Made: all[at].Place, Changed: true})
	add(facts.NodeFolded, g.Entry, facts.GraphEdge{})
	graph.Remark = strings.TrimSpace(fmt.Sprintf("%s %s gains %s for each %s.", graph.Remark, g.Holder, g.Entry, unit))
}
