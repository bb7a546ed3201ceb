package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// This file puts in doubt what OPcache's optimiser may have folded or removed. The program's values
// stay as they are: only who holds them is not known.

// rewriting is what the optimiser may have done to the instruction that is about to run.
type rewriting struct {
	ir.Fate
	variable ir.Operand // that it writes, or None
}

// maxPinning is how many elements of an array are searched for an object, so that a write takes no longer than that.
const maxPinning = 16

// kept marks a write that replaces all of a variable, and is sure to be made.
const kept ir.Fate = 1 << 7

func (m *Machine) mayRewrite(in *ir.Instr) rewriting {
	fn := m.Act.Fn
	if IsModel(fn) || m.Act.constant {
		return rewriting{}
	}
	r := rewriting{fn.Fates()[m.Act.PC] & (ir.Folded | ir.Removed | ir.OwnObject), ir.None}
	switch {
	case in.Op == ir.Static:
		r.variable = in.B
		return r
	case in.Op == ir.Send && in.C >= 0 && fn.Traits&ir.IsGenerator != 0 && onlyReturns(m.targetIn(in.B).Fn):
		m.doubtHolders(m.Raw(in.C)) // the call is removed, and with it the hold on an argument while the generator is suspended
		return rewriting{r.Fate & ir.Folded, ir.None}
	case in.Op != ir.Assign && in.Op != ir.Modify && in.Op != ir.Unset || in.C < ir.FirstVar || m.IsTemp(in.C):
		return rewriting{r.Fate & ir.Folded, ir.None}
	}
	r.variable = in.C
	old, whole := m.At(m.Slot(in.C)), !fn.Code[m.Act.PC+1].Op.IsStep()
	if old.Kind == heap.Ref || whole && m.pins(old, 0) || in.Op == ir.Assign && m.pins(m.Raw(in.B), r.Fate) || !whole && m.pins(old, ir.OwnObject) {
		r.Fate &^= ir.Removed
	}
	if r.Fate&ir.Removed != 0 {
		m.doubtHolders(old)
	} else if whole && len(m.State.optimised) > 0 {
		r.Fate |= kept
	}
	return r
}

// onlyReturns reports whether a function, which may be nil, does nothing but return a constant.
func onlyReturns(fn *ir.Func) bool {
	return fn != nil && !slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op != ir.Stmt && (in.Op != ir.Return || in.B >= 0) })
}

// pins reports whether a value is sure to keep a write from being removed, as that could move a destructor.
func (m *Machine) pins(v heap.Value, fate ir.Fate) bool {
	if m.TypesOf(v)&(heap.TObject|heap.TResource) == 0 {
		c := m.CellOf(v)
		return c != nil && fate&ir.OwnObject == 0 && slices.ContainsFunc(c.Slots[:min(len(c.Slots), maxPinning)], func(slot heap.Slot) bool {
			return m.TypesOf(slot.Value).Only(heap.TObject | heap.TResource)
		})
	}
	class := m.ExactClass(v)
	return fate&ir.OwnObject == 0 || class != nil &&
		(class.Native || class.Parent != nil || class.Constructor() != nil || class.Destructor != nil || class.Getter != nil || class.Setter != nil)
}

func (m *Machine) doubtRewritten(in *ir.Instr, r rewriting) {
	if m.State.Flow != Running {
		return
	}
	if r.variable == ir.None {
		if in.A >= 0 {
			m.doubtFolded(m.At(m.Slot(in.A)))
		}
		return
	}
	loc := m.Slot(r.variable)
	if r.Fate&ir.Removed != 0 {
		m.doubtHolders(m.Deref(m.At(loc)))
	} else if r.Fate&ir.Folded != 0 && m.At(loc).Kind != heap.Ref {
		m.doubtFolded(m.At(loc))
	}
	if r.Fate&(ir.Removed|kept) != 0 {
		others := slices.DeleteFunc(slices.Clone(m.State.optimised), func(other heap.Loc) bool { return other == loc || m.Get(other.Cell) == nil })
		if m.State.optimised = others; r.Fate&ir.Removed != 0 {
			m.State.optimised = append(others, loc)
		}
	}
}

// doubtFolded follows an instruction whose result the optimiser may have made a constant, which is interned or immutable.
func (m *Machine) doubtFolded(v heap.Value) {
	if c := m.liveCell(v); c != nil && c.Has(heap.Fresh) {
		m.Edit(v.ID).Flags &^= heap.Counted
	} else if m.isConstant(v, 0) {
		m.doubtHolders(v)
	}
}

// MayBeRemoved reports whether the optimiser may have removed the last write to a variable.
func (m *Machine) MayBeRemoved(loc heap.Loc) bool { return slices.Contains(m.State.optimised, loc) }

// isConstant reports whether a value could be a constant of the code.
func (m *Machine) isConstant(v heap.Value, depth int) bool {
	c := m.CellOf(v)
	if c == nil || c.Has(heap.Immutable|heap.Fresh) || depth > maxConstantDepth {
		return v.Kind != heap.Ref
	}
	m.Work += len(c.Slots) / 8
	return c.Types == heap.TArray && !c.Has(heap.Symbolic) && !slices.ContainsFunc(c.Slots, func(slot heap.Slot) bool { return !m.isConstant(slot.Value, depth+1) })
}

// spreadDoubt follows a write to a slot. If the optimiser may have removed what holds its cell, that may be gone.
func (m *Machine) spreadDoubt(loc heap.Loc) {
	if !m.Engine.Optimises() {
		return
	}
	if c := m.Get(loc.Cell); c != nil && c.Has(heap.Outside) && c.Doubt.Reason == heap.Compiler {
		m.doubtHolders(m.At(loc))
	}
}

func (m *Machine) doubtHolders(v heap.Value) {
	if c := m.Get(v.ID); v.ID != 0 && c != nil && !c.Has(heap.Immutable) {
		m.Inherit(v, heap.Compiler)
		m.Edit(v.ID).Doubt = heap.Doubt{Reason: heap.Compiler, Site: m.Now()}
	}
}
