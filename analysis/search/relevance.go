package search

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// role returns what the call under way may have to do with a ring of the root.
func (m *searcher) role() ir.Role {
	act := m.Act
	if act.Fn.Code[act.PC].Op != ir.Call || act.Native != nil || interp.IsModel(act.Fn) || m.thorough {
		return ir.OnCycle | ir.NearCycle // the engine or a built-in function is calling
	}
	role := act.Fn.Flow().Role(act.PC)
	if act != m.Root {
		role = ir.NearCycle | role/ir.OnCallerCycle*ir.OnCycle
		if act.Guarded && act.Depth < 2 && m.Root.Fn.GuardAt(m.Root.PC).Handler >= 0 { // it may throw what the root keeps
			role |= ir.OnCycle
		}
	}
	return role
}

// mattersToRings reports whether running a callee could show a link, a cut or a copy that skipping it would hide.
func (m *searcher) mattersToRings(c *interp.Invocation) bool {
	traits, depth := c.Fn.Traits, m.Act.Depth
	if traits&(ir.StoresValue|ir.ClearsValue|ir.MakesCalls|ir.MakesClosure|ir.ReturnsValue|ir.IsGenerator) == 0 && !c.Closure {
		return false
	}
	if m.thorough && depth < thoroughDepth && traits&(ir.StoresValue|ir.MakesCalls) != 0 {
		return true
	}
	if depth == 0 && mayCopyProperty(c.Fn) && m.rootIsInLoop() {
		return true
	}
	role := m.role()
	if depth > 0 && m.Work-m.callBegan > stepsPerCall {
		return false
	}
	if role&(ir.OnCycle|ir.NearCycle) == 0 && len(m.State.Closers) == 0 {
		return false
	}
	objects, linked, growing := 0, false, false
	for _, arg := range c.Args {
		growing = growing || c.Used && m.TypesHere(arg) == heap.TArray
		if cell := m.CellOf(arg); arg.Kind == heap.Ref || cell != nil && !cell.Has(heap.Immutable) {
			linked = linked || m.carriesLink(arg, 1) || arg.Kind == heap.Ref && depth < 2
			if cell != nil && cell.Probable()&heap.TObject != 0 && (cell.IsObject() || cell.Class != nil || cell.Meta != nil) {
				objects++
			}
		}
	}
	receiver := m.CellOf(c.Receiver)
	holds := receiver != nil && m.holdsLink(receiver, 0)
	switch {
	case role&ir.OnCycle == 0: // it can only cut
		return (linked || holds) && traits&(ir.ClearsValue|ir.MakesCalls) != 0 && (len(m.State.Closers) > 0 || depth == 0 && m.State.Linked > 0)
	case linked || receiver != nil && !receiver.Has(heap.Symbolic) && depth == 0:
		return true
	case holds && (depth == 0 || objects > 0 || traits&(ir.ClearsValue|ir.MakesClosure) != 0 || c.Used && c.Fn.Returns.MayHold()):
		return true
	case receiver != nil && objects > 0 || objects > 1:
		return depth == 0 || depth == 1 && len(c.Fn.Code) < maxSearchSize || traits&ir.StoresValue != 0 || receiver != nil && !receiver.Has(heap.Symbolic)
	case growing && depth < 3 && traits&(ir.WritesArray|ir.MakesCalls) != 0 && m.rootIsInLoop():
		return true
	case c.Used && traits&(ir.ReturnsValue|ir.IsGenerator) != 0 && c.Fn.Returns.MayHold():
		small := len(c.Fn.Code) < maxSearchSize
		return receiver != nil && (depth == 0 && small || depth < 3 && len(c.Fn.Code) < 24) || objects > 0 && depth < 2 && small || depth == 0 && c.Method && small
	}
	return false
}
