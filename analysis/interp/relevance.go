package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// thoroughDepth is how deep a thorough search follows every call that may store.
const thoroughDepth = 2

// stepsPerCall is how much one call of the root may spend before its callees go unfollowed.
const stepsPerCall = 450

// role returns what the call under way may have to do with a ring of the root.
func (m *Machine) role() ir.Role {
	act := m.act
	if act.fn.Code[act.pc].Op != ir.Call || act.native != nil || isModel(act.fn) || m.search.thorough {
		return ir.OnCycle | ir.NearCycle // the engine or a built-in function is calling
	}
	role := act.fn.Flow().Role(act.pc)
	if act != m.root {
		role = ir.NearCycle | role/ir.OnCallerCycle*ir.OnCycle
		if act.guarded && act.depth < 2 && m.root.fn.GuardAt(m.root.pc).Handler >= 0 { // it may throw what the root keeps
			role |= ir.OnCycle
		}
	}
	return role
}

// mattersToRings reports whether running a callee could show a link, a cut or a copy that skipping it would hide.
func (m *Machine) mattersToRings(c *invocation) bool {
	traits, depth := c.fn.Traits, m.act.depth
	if traits&(ir.StoresValue|ir.ClearsValue|ir.MakesCalls|ir.MakesClosure|ir.ReturnsValue|ir.IsGenerator) == 0 && !c.closure {
		return false
	}
	if m.search.thorough && depth < thoroughDepth && traits&(ir.StoresValue|ir.MakesCalls) != 0 {
		return true
	}
	if depth == 0 && mayCopyProperty(c.fn) && m.rootIsInLoop() {
		return true
	}
	role := m.role()
	if depth > 0 && m.Work-m.search.callBegan > stepsPerCall {
		return false
	}
	if role&(ir.OnCycle|ir.NearCycle) == 0 && len(m.st.closers) == 0 {
		return false
	}
	objects, linked, growing := 0, false, false
	for _, arg := range c.args {
		growing = growing || c.used && m.types(arg) == heap.TArray
		if cell := m.cell(arg); arg.Kind == heap.Ref || cell != nil && !cell.Has(heap.Immutable) {
			linked = linked || m.carriesLink(arg, 1) || arg.Kind == heap.Ref && depth < 2
			if cell != nil && cell.Probable()&heap.TObject != 0 && (cell.IsObject() || cell.Class != nil || cell.Meta != nil) {
				objects++
			}
		}
	}
	receiver := m.cell(c.receiver)
	holds := receiver != nil && m.holdsLink(receiver, 0)
	switch {
	case role&ir.OnCycle == 0: // it can only cut
		return (linked || holds) && traits&(ir.ClearsValue|ir.MakesCalls) != 0 && (len(m.st.closers) > 0 || depth == 0 && m.st.links > 0)
	case linked || receiver != nil && !receiver.Has(heap.Symbolic) && depth == 0:
		return true
	case holds && (depth == 0 || objects > 0 || traits&(ir.ClearsValue|ir.MakesClosure) != 0 || c.used && c.fn.Returns.MayHold()):
		return true
	case receiver != nil && objects > 0 || objects > 1:
		return depth == 0 || depth == 1 && len(c.fn.Code) < maxFollowedSize || traits&ir.StoresValue != 0 || receiver != nil && !receiver.Has(heap.Symbolic)
	case growing && depth < 3 && traits&(ir.WritesArray|ir.MakesCalls) != 0 && m.rootIsInLoop():
		return true
	case c.used && traits&(ir.ReturnsValue|ir.IsGenerator) != 0 && c.fn.Returns.MayHold():
		small := len(c.fn.Code) < maxFollowedSize
		return receiver != nil && (depth == 0 && small || depth < 3 && len(c.fn.Code) < 24) || objects > 0 && depth < 2 && small || depth == 0 && c.method && small
	}
	return false
}
