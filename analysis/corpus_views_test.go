package analysis

import (
	"bytes"
	"fmt"
	"testing"

	"zvalens/analysis/facts"
	"zvalens/analysis/view"
)

// TestCorpusViews asks for the hover and the graph at a sample of the variables of each project. None may
// panic, and each graph must be whole: small enough to read, with both ends of every edge.
func TestCorpusViews(t *testing.T) {
	const stride, mostNodes = 997, 100
	seen, hovers, graphs := 0, 0, 0
	for _, project := range corpusProjects(t) {
		snapshot, files := loadFolder(t, project)
		for _, file := range files {
			s := sample{t, snapshot, file, engineOf(t, []string{"8.5", "5.6"}[seen%2])}
			for at := bytes.IndexByte(file.Text(), '$'); at >= 0 && at < len(file.Text()); at++ {
				if file.Text()[at] != '$' {
					continue
				}
				if seen++; seen%stride != 0 || s.hover(at) == nil {
					continue
				}
				hovers++
				if _, isDeclaration := view.DeclarationAt(file.code, file.Text(), at); isDeclaration { // it is no statement, and has no heap
					continue
				}
				where, graph := fmt.Sprintf("%s:%d on %s", file.path, file.Line(at), s.engine), s.graph(at)
				if failOnFaults(t, where); graph == nil || len(graph.Nodes) > mostNodes {
					t.Errorf("%s: the graph is missing or too large", where)
					continue
				}
				graphs++
				checkArrows(t, graph)
				nodes := map[string]facts.NodeKind{}
				for _, node := range graph.Nodes {
					nodes[node.ID] = node.Kind
				}
				for _, edge := range graph.Edges {
					if nodes[edge.From] == "" || nodes[edge.To] == "" || len(nodes) != len(graph.Nodes) {
						t.Errorf("%s: a loose edge or a repeated node: %+v", where, edge)
					}
				}
			}
			failOnFaults(t, file.path)
		}
	}
	t.Logf("%d hovers and %d graphs at %d places", hovers, graphs, seen/stride)
}
