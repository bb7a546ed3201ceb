package growth

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// isGathered reports whether the function of a loop goes on to use a holder, which is then what the loop is for.
func (m *runner) isGathered(way []heap.Loc) bool {
	l, frame, holder := m.loop, m.Running().Frame, way[len(way)-1]
	if interp.IsModel(l.Func) || l.EndsOnlyByFailing() {
		return false
	}
	if holder.Cell == frame {
		return !m.handsOn(holder.At) && slices.ContainsFunc(l.Func.Code[l.End:], func(in ir.Instr) bool { return flow.Mentions(in, holder.At) })
	}
	name := propertyAt(m.Get(holder.Cell), holder.At)
	for pc := l.End; int(pc) < len(l.Func.Code) && name != ""; pc++ {
		in := &l.Func.Code[pc]
		if in.Op != ir.Read && in.Op != ir.Send || in.C < 0 {
			continue
		}
		if steps := l.Func.Steps(pc); l.Func.Code[int(pc)+len(steps)+1].Op != ir.InitMethod && m.leadsTo(m.At(m.Slot(in.C)), steps, holder) {
			return true
		}
	}
	return false
}

// leadsTo reports whether some properties lead from a value through a slot.
func (m *runner) leadsTo(v heap.Value, steps []ir.Instr, slot heap.Loc) bool {
	c := m.CellOf(v)
	if c == nil || len(steps) == 0 || steps[0].Op != ir.StepProp || !ir.IsConst(steps[0].B) {
		return false
	}
	for at := range int32(len(c.Keys)) {
		if propertyAt(c, at) == m.loop.Func.Const(steps[0].B).S {
			return slot == heap.Loc{Cell: m.Deref(v).ID, At: at} || m.leadsTo(c.Slots[at].Value, steps[1:], slot)
		}
	}
	return false
}

// handsOn reports whether the loop gives a variable that it fills to a method, as one does a batch that is meant to be emptied then.
func (m *runner) handsOn(variable ir.Operand) bool {
	l := m.loop
	for pc := l.Top; pc < l.End && l.Writes(variable); pc++ {
		if call := &l.Func.Code[pc]; call.Op == ir.Call && flow.UseOf(l.Func, pc) == nil {
			init, _ := flow.CalleeOf(l.Func, pc)
			for i := range int(call.C) {
				if init.Op == ir.InitMethod && flow.VariableIn(l.Func, flow.Argument(l.Func, pc, i), pc) == variable {
					return true
				}
			}
		}
	}
	return false
}

// mayBeDrainedAtYield reports whether other code empties a public property, and can run between two passes of a generator's loop.
func (m *runner) mayBeDrainedAtYield(g *Growth) bool {
	return m.loop.Func.Traits&ir.IsGenerator != 0 && g.Prop != nil && g.Prop.Flags&(syntax.Private|syntax.Protected) == 0 && len(m.program.rewritesOf(g.Prop)) > 0
}
