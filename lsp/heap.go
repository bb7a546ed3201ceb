package lsp

import (
	"context"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

type heapParams struct {
	Position protocol.Position `json:"position"`
	PHP      string            `json:"php"`
}

// heapResult is a graph with its places as locations. Its Edges hide those of the graph.
type heapResult struct {
	facts.Graph
	StatementAt *protocol.Location `json:"statement"`
	PreviousAt  *protocol.Location `json:"previous,omitzero"`
	NextAt      *protocol.Location `json:"next,omitzero"`
	Edges       []heapEdge         `json:"edges"`
}

type heapEdge struct {
	facts.GraphEdge
	MadeAt *protocol.Location `json:"made,omitzero"`
}

func (v *view) heap(ctx context.Context, params *heapParams) (any, error) {
	engine := v.engine
	if params.PHP != "" {
		var err error
		if engine, err = zend.NewEngine(params.PHP, engine.OPcache()); err != nil {
			return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
		}
	}
	graph, err := v.snapshot.Graph(ctx, v.document.path, v.document.offset(params.Position), engine)
	if graph == nil {
		return nil, err
	}
	return v.renderHeap(graph), nil
}

func (v *view) renderHeap(graph *facts.Graph) heapResult {
	result := heapResult{
		Graph:       *graph,
		StatementAt: v.location(graph.Statement),
		PreviousAt:  v.location(orZero(graph.Previous)),
		NextAt:      v.location(orZero(graph.Next)),
	}
	result.Nodes = nil
	for _, node := range graph.Nodes {
		node.Label = printable(node.Label)
		result.Nodes = append(result.Nodes, node)
	}
	for _, edge := range graph.Edges {
		edge.Label = printable(edge.Label)
		result.Edges = append(result.Edges, heapEdge{edge, v.location(edge.Made)})
	}
	return result
}
