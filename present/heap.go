package present

import "zvalens/analysis/facts"

// Heap is what the heap panel draws: a graph with its places as the editor's locations.
// Its Edges hide those of the graph.
type Heap[Location any] struct {
	facts.Graph
	StatementAt *Location            `json:"statement"`
	PreviousAt  *Location            `json:"previous,omitzero"`
	NextAt      *Location            `json:"next,omitzero"`
	Edges       []HeapEdge[Location] `json:"edges"`
}

// HeapEdge is an edge with the location of the statement that made it.
type HeapEdge[Location any] struct {
	facts.GraphEdge
	MadeAt *Location `json:"made,omitzero"`
}

// NewHeap takes a function that returns nil for a place that is zero, or that it cannot find.
func NewHeap[Location any](graph *facts.Graph, locate func(facts.Place) *Location) Heap[Location] {
	heap := Heap[Location]{Graph: *graph, StatementAt: locate(graph.Statement)}
	if graph.Previous != nil {
		heap.PreviousAt = locate(*graph.Previous)
	}
	if graph.Next != nil {
		heap.NextAt = locate(*graph.Next)
	}
	heap.Nodes = nil
	for _, node := range graph.Nodes {
		node.Label = Printable(node.Label)
		heap.Nodes = append(heap.Nodes, node)
	}
	for _, edge := range graph.Edges {
		edge.Label = Printable(edge.Label)
		heap.Edges = append(heap.Edges, HeapEdge[Location]{edge, locate(edge.Made)})
	}
	return heap
}
