package view

import (
	"fmt"
	"strings"

	"zvalens/analysis/dump"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
)

const foldedVariables = "more"

// draw makes the nodes and edges for the variables and the chosen cells.
func (d *drawing) draw() {
	m, frame := d.m, d.m.Frame()
	for at, slot := range m.Get(frame).Slots {
		name := d.fn.VarName(int32(at))
		v := d.skipDoubtful(slot.Value)
		switch {
		case v.Kind == heap.Undef || at == ir.TableSlot || at == ir.ClosureSlot || name == "" && !d.drawn[v.ID]:
			continue
		case name != "":
			name = "$" + name
		case at == ir.ArgsSlot:
			name = "the arguments"
		default:
			name = d.temporaryName(d.fn, int32(at))
		}
		written := writes(m, m.Trace(), int32(at))
		if v.ID != 0 && !d.drawn[v.ID] || v.ID == 0 && d.lone > maxLone && !written || len(d.graph.Nodes) > 2*maxNodes {
			d.folded++
			continue
		}
		id := fmt.Sprint("v", at)
		d.graph.Nodes = append(d.graph.Nodes, facts.GraphNode{ID: id, Kind: facts.NodeVariable, Label: name, Changed: written})
		target := nodeID(v.ID)
		if v.ID == 0 {
			target = id + "="
			d.graph.Nodes = append(d.graph.Nodes, d.uncounted(target, v, written))
		}
		edge := facts.GraphEdge{From: id, To: target, Changed: written || d.isNew(v.ID)}
		if !slot.Found {
			edge.Made = d.placeOf(slot.Made)
		}
		if slot.Lent && m.Get(slot.ID).Has(heap.Outside) { // the caller's hold stands for it
			edge.Label = "the caller's hold"
		} else if slot.Lent {
			edge.Label = "not counted"
		}
		d.addHold(heap.Loc{Cell: frame, At: int32(at)}, edge)
	}
	for _, id := range d.order {
		d.drawCell(id)
	}
	m.Each(func(id heap.ID, c *heap.Cell) {
		if held := c.Slots; c.Sort == heap.Holder && d.drawn[held[0].ID] && !m.Get(held[0].ID).Has(heap.Immutable) {
			d.graph.Nodes = append(d.graph.Nodes, facts.GraphNode{ID: nodeID(id), Kind: facts.NodeOutside, Label: fmt.Sprint(c.Meta)})
			d.addHold(heap.Loc{Cell: id}, facts.GraphEdge{From: nodeID(id), To: nodeID(held[0].ID), Made: d.placeOf(held[0].Made)})
		} else if c.Sort == heap.Holder && held[0].ID != 0 && !d.drawn[held[0].ID] {
			d.drawHiddenHolder(id, c)
		}
	})
	if d.folded > 0 {
		d.graph.Nodes = append(d.graph.Nodes, facts.GraphNode{ID: foldedVariables, Kind: facts.NodeFolded, Label: plural(d.folded, "more variable")})
	}
	for _, node := range d.graph.Nodes {
		if id, counted := d.counted[node.ID]; counted {
			d.drawOtherHolders(id)
		}
	}
}

// isNew reports whether the statement made a cell, and did not just discover it.
func (d *drawing) isNew(id heap.ID) bool {
	c := d.m.Get(id)
	return c != nil && d.m.Before(c) == 0 && !c.Has(heap.Symbolic|heap.Immutable)
}

// drawHiddenHolder shows a literal or static that is not drawn itself, where it explains the count of something that is.
func (d *drawing) drawHiddenHolder(id heap.ID, holder *heap.Cell) {
	body, _ := d.body(holder.Slots[0].ID)
	shownYet := false
	for _, at := range d.entries(body) {
		if held := body.Slots[at].ID; d.drawn[held] && !d.m.Get(held).Has(heap.Immutable) {
			if !shownYet {
				d.graph.Nodes = append(d.graph.Nodes, facts.GraphNode{ID: nodeID(id), Kind: facts.NodeOutside, Label: fmt.Sprint(holder.Meta)})
			}
			shownYet = true
			d.addHold(heap.Loc{Cell: d.bodyID(holder.Slots[0].ID), At: at}, facts.GraphEdge{From: nodeID(id), To: nodeID(held), Label: d.slotLabel(body, at)})
		}
	}
}

func (d *drawing) uncounted(id string, v heap.Value, written bool) facts.GraphNode {
	node := facts.GraphNode{ID: id, Kind: facts.NodeScalar, Label: d.valueLabel(v), Changed: written, Uncertain: !v.Known()}
	if v.Kind == heap.String {
		node.Kind, node.Refcount = facts.NodeString, dump.Interned
	}
	return node
}

func (d *drawing) drawCell(id heap.ID) {
	m, c := d.m, d.m.Get(id)
	body, inline := d.body(id)
	v := heap.To(id)
	if c.Sort == heap.Wrapper {
		v.Kind = heap.Ref
	}
	count := dump.Count{Least: c.Count(), Most: c.Count(), Outside: c.Has(heap.Outside), Unbounded: c.Has(heap.Disturbed | heap.MaybeRef)}
	node := facts.GraphNode{
		ID: nodeID(id), Kind: kindOf(m.TypesOf(v), body), Label: d.valueLabel(d.contentOf(v)), Refcount: count.Number(), IsRef: c.Has(heap.IsRef),
		InRing: d.ringOf[id] != 0, Garbage: !d.live[id], Selected: id == d.focus, Uncertain: count.Unbounded,
		Changed: isKnownChange(m, heap.Slot{Value: heap.To(id), Found: c.Has(heap.Symbolic)}) || d.isNew(id) || c.Sort == heap.Wrapper && changed(m, id) && !c.Has(heap.Symbolic),
	}
	if class := d.declaredClass(id); class != "" {
		node.Label = class
	}
	switch {
	case c.Sort == heap.Plain && c.Probable().Only(heap.TScalar) && !m.Boxed():
		node.Refcount, node.Uncertain = "", false
	case count.Unbounded && count.Least == 0:
		node.Refcount = ""
	case c.Has(heap.Immutable):
		node.Refcount, node.Changed, node.Uncertain = dump.Immutable, false, false
	case c.Sort == heap.Frame:
		node.Refcount = ""
	case c.Sort == heap.Wrapper && !m.Boxed():
		node.Kind = facts.NodeReference
		if !inline {
			node.Label = "reference"
		}
	case c.Sort == heap.Wrapper && !inline:
		node.Kind, node.Label = facts.NodeReference, "zval"
	}
	if m.Lost() {
		node.Refcount, node.Uncertain = "?", true
	}
	d.graph.Nodes = append(d.graph.Nodes, node)
	d.owners[d.bodyID(id)] = node.ID
	if node.Refcount != "" && !c.Has(heap.Immutable) && !m.Lost() {
		d.counted[node.ID] = id
	}
	entries, hidden := d.entries(body), 0
	body.Holds(func(heap.ID) { hidden++ })
	for _, at := range entries {
		slot := body.Slots[at]
		to := d.skipDoubtful(slot.Value).ID
		if !d.drawn[to] {
			continue
		}
		hidden--
		edge := facts.GraphEdge{From: node.ID, To: nodeID(to), Label: d.slotLabel(body, at), InRing: d.ringOf[id] != 0 && d.ringOf[id] == d.ringOf[to]}
		if c.Has(heap.IsRef) && !m.Boxed() {
			bound := d.boundAt(id, slot.Made)
			slot.Made, slot.Found = bound, slot.Found && bound == slot.Made
		}
		if chain := m.Chain(slot.Made); !slot.Found && len(chain) > 0 {
			edge.Made, edge.Changed = d.placeOf(slot.Made), chain[0].Func == d.fn && d.fn.StatementAt(chain[0].PC) == d.statement
		}
		edge.Changed = edge.Changed || c.Sort == heap.Wrapper && !m.Boxed() && d.isNew(id)
		d.addHold(heap.Loc{Cell: d.bodyID(id), At: at}, edge)
	}
	for _, key := range body.Keys {
		hidden -= min(int(key.ID), 1)
	}
	if hidden > 0 {
		d.graph.Nodes = append(d.graph.Nodes, facts.GraphNode{ID: node.ID + "+", Kind: facts.NodeFolded, Label: fmt.Sprintf("%d more", hidden)})
		d.graph.Edges = append(d.graph.Edges, facts.GraphEdge{From: node.ID, To: node.ID + "+"})
	}
}

// declaredClass returns the type that a parameter or property gives to an object whose class is not in the workspace.
func (d *drawing) declaredClass(id heap.ID) string {
	if c := d.m.Get(content(d.m, id)); c == nil || c.Class != nil || !c.Has(heap.Symbolic) || c.Probable()&^heap.TNull != heap.TObject {
		return ""
	}
	for _, loc := range d.m.Holders(id) {
		var declared *ir.Type
		holder := d.m.Get(loc.Cell)
		if i := int(loc.At - ir.FirstVar); loc.Cell == d.m.Frame() && i >= 0 && i < len(d.fn.Params) && d.m.Get(id).Doubt.Reason == heap.FromCaller {
			declared = d.fn.Params[i].Type
		} else if class, ok := holder.Class.(*index.Class); ok && holder.IsObject() && class.Prop(holder.Keys[loc.At].S, class) != nil {
			declared = class.Prop(holder.Keys[loc.At].S, class).Type
		}
		if declared != nil && declared.Text != "" && !strings.ContainsAny(declared.Text, "|&") {
			return declared.Text[strings.LastIndexAny(declared.Text, `?\`)+1:]
		}
	}
	return ""
}

// contentOf returns the bare value of a node. A string's text is kept by its holders.
func (d *drawing) contentOf(v heap.Value) heap.Value {
	if v = d.m.Deref(v); v.Kind == heap.Pointer && d.m.TypesOf(v) == heap.TString {
		for _, loc := range d.m.Holders(v.ID) {
			if held := d.m.At(loc); held.ID == v.ID {
				return held
			}
		}
	}
	return v
}

func kindOf(types heap.Types, body *heap.Cell) facts.NodeKind {
	if body.Sort == heap.Plain && body.Types != 0 {
		types = body.Probable()
	}
	switch types &^= heap.TNull; {
	case types == heap.TArray:
		return facts.NodeArray
	case types == heap.TObject || types == heap.TResource || body.Sort == heap.Frame:
		return facts.NodeObject
	case types == heap.TString:
		return facts.NodeString
	case types.Only(heap.TScalar):
		return facts.NodeScalar
	default:
		return facts.NodeUnknown
	}
}
