package holds

import (
	"slices"
	"sync"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

// graph is the values of one function, in no order of time, and how they flow into and are stored in each
// other. An array counts as all that is put in it.
type graph struct {
	index *index.Index
	fn    *ir.Func
	scope *index.Class

	nodes    []nodeInfo
	edges    []edge
	calls    []call
	operands []node // of the calls
	clears   []clearing
	extended []node
	inputs   [inputCount]node
	returned node // all that it returns
	passed   node // all that it gives to a callback
	traced   node // all that an exception made here holds
	invokes  Inputs
	does     Deeds
	rest     Input
	lastCopy int32 // the end of the last loop that may copy an array on every pass, or -1

	escaped    int // how many nodes do
	summarized int // its size when its links were last summed up

	pc     int32 // of the instruction that new edges belong to
	cause  int32 // likewise
	causes []Link

	*scratch
}

// scratch is what a graph needs only while it is worked on. The thousands that wait in one recursion have none.
type scratch struct {
	scan
	ports   []Port
	is      []uint64 // by node: the ports that it may be
	reach   []Reach  // by node
	cleared clears
	under   []uint64 // by node: the ports that it may lie under
	held    []uint64 // by vertex: the ports that the objects made here lead to from it
	summary Summary
	components
}

type node int32

const noNode node = 0

type nodeInfo struct {
	class     *index.Class // of what this function has stored in it, if it is a property
	elem      *index.Class // likewise, of a built-in object in its elements, whose methods no name would lead to
	kind      nodeKind
	escapes   bool
	isClone   bool
	isElement bool
	isUnder   bool // it lies at some depth under what it was read from
	isRead    bool
	isCaught  bool // it may be an exception that this function has caught
	input     Input
	supplier  int32 // one past the call on $this that returned it, or the array that it is in, and declares no class for it
	static    Name  // of the static or global that it is
	closure   int32 // one past the call that stands for it, if it is a closure made here
	contents  node  // what this function puts in it, if it is an array
	lastLoad  int32 // one past the last edge that reads a property of it
}

type nodeKind uint8

const (
	variable nodeKind = iota // only what flows into it
	found                    // an object that was there before: a property's, or from unseen code
	made
	input
)

type edgeKind uint8

const (
	flows     edgeKind = iota // a may be b
	loads                     // a is a property of b
	stores                    // a holds b
	marks                     // the instruction makes a, or gives it a name
	needs                     // what the instruction does to a depends on the class of b, so a search must keep the path that knows it
	retracted                 // it no longer counts
)

type edge struct {
	a, b     node
	pc       int32
	property Name
	previous int32 // one past the last edge before it that reads a property of b
	cause    int32 // one past the callee's link that it stands for, in the graph's causes
	kind     edgeKind
	fills    bool // it is a store in an object that is being made, which nothing can hold yet

	isTentative bool // it stands for a link of a callee whose summary is not final
}

// clearing is a write that may take something out of a property.
type clearing struct {
	holder   node
	property Name
	pc       int32
	empties  bool // it puts in nothing, or what holds nothing
}

var graphs = sync.Pool{New: func() any { return &graph{scratch: new(scratch)} }}

func newGraph(files *index.Index, fn *ir.Func) *graph {
	g := graphs.Get().(*graph)
	g.index, g.fn, g.scope = files, fn, nil
	g.nodes, g.edges, g.calls, g.operands, g.clears = append(g.nodes[:0], nodeInfo{}), g.edges[:0], g.calls[:0], g.operands[:0], g.clears[:0]
	g.inputs, g.returned, g.passed, g.traced = [inputCount]node{}, noNode, noNode, noNode
	g.escaped, g.summarized = 0, 0
	g.invokes, g.does, g.rest, g.lastCopy, g.causes, g.extended = 0, 0, 0, -1, g.causes[:0], g.extended[:0]
	return g
}

func (g *graph) release() {
	clear(g.calls)
	clear(g.nodes)
	clear(g.slots)
	clear(g.pending)
	g.index, g.fn, g.scope = nil, nil, nil
	graphs.Put(g)
}

// parked returns a copy that takes little memory and has no scratch, and releases the graph.
func (g *graph) parked() *graph {
	small := *g
	small.nodes, small.edges, small.calls, small.operands = slices.Clone(g.nodes), slices.Clone(g.edges), slices.Clone(g.calls), slices.Clone(g.operands)
	small.clears, small.extended, small.causes, small.scratch = slices.Clone(g.clears), slices.Clone(g.extended), slices.Clone(g.causes), nil
	g.release()
	return &small
}

func (g *graph) newNode(kind nodeKind) node {
	g.nodes = append(g.nodes, nodeInfo{kind: kind})
	return node(len(g.nodes) - 1)
}

// shared returns a node that is made when it is first needed.
func (g *graph) shared(n *node) node {
	if *n == noNode {
		*n = g.newNode(variable)
	}
	return *n
}

func (g *graph) input(i Input) node {
	if g.inputs[i] == noNode {
		g.inputs[i] = g.newNode(input)
		g.nodes[g.inputs[i]].input = i
	}
	return g.inputs[i]
}

func (g *graph) isParam(n node) bool { return g.nodes[n].kind == input && g.nodes[n].input.IsParam() }

func (g *graph) add(kind edgeKind, a, b node, property Name) {
	if a != noNode && b != noNode && (a != b || kind != flows) {
		g.edges = append(g.edges, edge{a: a, b: b, pc: g.pc, property: property, cause: g.cause, kind: kind})
	}
}

func (g *graph) flow(to, from node) {
	if own := &g.nodes[to]; to != noNode && own.kind == variable {
		own.isCaught, own.supplier = own.isCaught || g.nodes[from].isCaught, max(own.supplier, g.nodes[from].supplier)
	}
	if g.add(flows, to, from, itself); to != noNode && g.nodes[from].contents != noNode {
		g.add(flows, g.contents(to), g.nodes[from].contents, itself)
	}
}

func (g *graph) contents(array node) node {
	if g.nodes[array].contents == noNode {
		contents := g.newNode(variable)
		g.nodes[array].contents = contents
	}
	return g.nodes[array].contents
}

// insert puts a value in an array.
func (g *graph) insert(array, v node) {
	if array != noNode && v != noNode {
		g.flow(array, v)
		g.add(flows, g.contents(array), v, itself)
	}
}

// element returns an element of an array: one that was there, or one that this function puts there. Two
// with different keys are two nodes, or everything that comes out of one registry would seem to be one object.
func (g *graph) element(array node, key Name) node {
	n := g.load(array, key)
	if n == noNode || g.nodes[n].isElement {
		return n
	}
	g.nodes[n].supplier = g.nodes[array].supplier
	if g.nodes[n].isElement = true; g.nodes[array].kind == variable || g.nodes[array].contents != noNode {
		g.add(flows, n, g.contents(array), itself)
		g.nodes[n].contents = g.nodes[array].contents
	}
	return n
}

// keyName stands for the key in an operand: the same for the same variable or constant.
func (g *graph) keyName(key ir.Operand) Name {
	if key == ir.None || key >= g.fn.FirstTemp() {
		return Name(1<<30 + g.pc)
	}
	return Name(1<<31 + 1<<29 + int64(key))
}

func (g *graph) mark(n node) node {
	g.add(marks, n, n, itself)
	return n
}

// either returns a node for what may be one of two.
func (g *graph) either(a, b node) node {
	if a == noNode || a == b {
		return b
	} else if b == noNode {
		return a
	}
	both := g.newNode(variable)
	g.flow(both, a)
	g.flow(both, b)
	return both
}

// property returns the one node for a property of a node.
func (g *graph) property(holder node, name Name) node {
	if holder == noNode || name == itself {
		return holder
	}
	for at := g.nodes[holder].lastLoad; at != 0; at = g.edges[at-1].previous {
		if g.edges[at-1].property == name {
			return g.edges[at-1].a
		}
	}
	n := g.newNode(found)
	if holder == g.inputs[world] {
		g.nodes[n].static = name
	}
	g.edges = append(g.edges, edge{a: n, b: holder, pc: -1, property: name, previous: g.nodes[holder].lastLoad, kind: loads})
	g.nodes[holder].lastLoad = int32(len(g.edges))
	return n
}

func (g *graph) load(holder node, name Name) node {
	n := g.property(holder, name)
	g.nodes[n].isRead = true
	return n
}

func (g *graph) store(holder node, name Name, v node) {
	if g.add(stores, holder, v, name); v != noNode && name > elements {
		g.flow(g.property(holder, name), v)
	}
}

// fill is a store that cannot close a ring. Without that, $x = new Wrapper($x) in a loop would seem to.
func (g *graph) fill(holder node, name Name, v node) {
	at := len(g.edges)
	if g.store(holder, name, v); at < len(g.edges) {
		g.edges[at].fills = true
	}
}

func (g *graph) clear(holder node, name Name, empties bool) {
	if holder != noNode {
		g.clears = append(g.clears, clearing{holder, name, g.pc, empties})
	}
}

func (g *graph) extend(holder node) { g.extended = append(g.extended, holder) }

func (g *graph) escape(n node) {
	if !g.nodes[n].escapes {
		g.nodes[n].escapes = true
		g.escaped++
	}
}

func filled[T any](list []T, n int) []T {
	list = slices.Grow(list[:0], n)[:n]
	clear(list)
	return list
}
