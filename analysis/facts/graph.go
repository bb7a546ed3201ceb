package facts

// Graph is the heap after one statement. A large heap comes folded around the selected value.
type Graph struct {
	Statement Place           `json:"-"`
	Previous  *Place          `json:"-"` // the neighbouring statements of the same function
	Next      *Place          `json:"-"`
	Engine    string          `json:"engine"`
	Remark    string          `json:"remark,omitempty"` // such as "One of 3 paths."
	Nodes     []GraphNode     `json:"nodes"`
	Edges     []GraphEdge     `json:"edges"`
	Collector []CollectorStep `json:"collector"`        // what a run would do now, or did in this statement
	Series    []SizeAfter     `json:"series,omitempty"` // only for a holder that was measured
}

// SizeAfter is the size of a holder after some jobs.
type SizeAfter struct {
	Jobs  int    `json:"jobs"`
	Bytes int    `json:"bytes"`
	Size  string `json:"size"` // such as 1.2 MB
}

// NodeKind is what a GraphNode stands for.
type NodeKind string

// The kinds of node.
const (
	NodeVariable  NodeKind = "variable"
	NodeOutside   NodeKind = "outside" // a compiled literal, a class default, the caller
	NodeScalar    NodeKind = "scalar"
	NodeString    NodeKind = "string"
	NodeArray     NodeKind = "array"
	NodeObject    NodeKind = "object"
	NodeReference NodeKind = "reference"
	NodeUnknown   NodeKind = "unknown"
	NodeFolded    NodeKind = "folded" // stands for the values left out
)

// GraphNode is a holder or a value.
type GraphNode struct {
	ID        string   `json:"id"`
	Kind      NodeKind `json:"kind"`
	Label     string   `json:"label"`              // $a, Client, array(2), 'hello'
	Refcount  string   `json:"refcount,omitempty"` // 2, 2..3, n+1, interned, immutable
	IsRef     bool     `json:"isRef,omitempty"`
	InRing    bool     `json:"inRing,omitempty"`
	Garbage   bool     `json:"garbage,omitempty"`
	Changed   bool     `json:"changed,omitempty"`
	Uncertain bool     `json:"uncertain,omitempty"`
	Selected  bool     `json:"selected,omitempty"`
}

// GraphEdge says that From holds To.
type GraphEdge struct {
	From      string `json:"from"`
	To        string `json:"to"`
	Label     string `json:"label,omitempty"` // [0], ->owner, use $x
	Made      Place  `json:"-"`               // zero when not known
	InRing    bool   `json:"inRing,omitempty"`
	Changed   bool   `json:"changed,omitempty"`
	Uncertain bool   `json:"uncertain,omitempty"` // paths that held different values here were joined
}

// CollectorStep is the heap after one stage of a collector run. PHP 5.2 has none.
type CollectorStep struct {
	Stage string            `json:"stage"` // roots, trial, restore or free
	Text  string            `json:"text"`
	Marks map[string]string `json:"marks"`  // by node ID: root, grey, live, garbage or freed
	Count map[string]string `json:"counts"` // by node ID, where it stands in for Refcount
}
