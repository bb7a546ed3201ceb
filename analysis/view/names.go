package view

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// names spells slots and cells by a shortest way to them: from the running function's variables if there
// is one, and otherwise from another call's, a static or a literal.
type names struct {
	wording
	via map[heap.ID]heap.Loc
}

func (w wording) names() names {
	n := names{w, map[heap.ID]heap.Loc{}}
	spread := func(queue ...heap.ID) {
		for ; len(queue) > 0; queue = queue[1:] {
			for at, slot := range w.m.Get(queue[0]).Slots {
				if _, seen := n.via[slot.ID]; !seen && w.m.Get(slot.ID) != nil {
					n.via[slot.ID], queue = heap.Loc{Cell: queue[0], At: int32(at)}, append(queue, slot.ID)
				}
			}
		}
	}
	n.via[w.m.Frame()] = heap.Loc{}
	spread(w.m.Frame())
	w.m.Each(func(id heap.ID, c *heap.Cell) {
		if _, seen := n.via[id]; !seen && (c.Sort == heap.Holder || c.Sort == heap.Frame) {
			n.via[id] = heap.Loc{}
			spread(id)
		}
	})
	return n
}

// maxSteps is how many steps of a long way are spelled out.
const maxSteps = 8

func (n names) ofCell(id heap.ID) string { return n.cell(id, 0) }

// ofHolder names a slot in a list of holders.
func (n names) ofHolder(loc heap.Loc) string {
	c := n.m.Get(loc.Cell)
	if c.Sort == heap.Wrapper && c.Has(heap.IsRef) && !n.m.Boxed() {
		return "the reference behind " + n.ofCell(loc.Cell)
	}
	return n.slot(loc, 0)
}

func (n names) cell(id heap.ID, steps int) string {
	loc, reached := n.via[id]
	switch {
	case !reached:
		return "(a lost " + n.valueLabel(heap.To(content(n.m, id))) + ")"
	case steps > maxSteps:
		return "…"
	default:
		return n.slot(loc, steps+1)
	}
}

func (n names) slot(loc heap.Loc, steps int) string {
	c := n.m.Get(loc.Cell)
	label := n.slotLabel(c, loc.At)
	switch fn := interp.FuncOf(c); {
	case c.Sort == heap.Holder:
		return fmt.Sprint(c.Meta)
	case c.Sort == heap.Frame && label == "":
		return n.temporaryName(fn, loc.At)
	case c.Sort == heap.Frame && loc.Cell != n.m.Frame() && fn != nil && fn.FullName() != "":
		return label + " in " + fn.FullName() + "()"
	case c.Sort == heap.Frame:
		return label
	}
	owner := n.cell(loc.Cell, steps)
	switch {
	case label == "":
		return owner
	case !strings.HasPrefix(label, "[") && !strings.HasPrefix(label, "->"):
		return owner + " (" + strings.Trim(label, "()") + ")"
	case strings.HasPrefix(owner, "the ") || strings.HasPrefix(owner, "a "):
		return "(" + owner + ")" + label
	default:
		return owner + label
	}
}

// isInForeach reports whether an instruction is in the loop that an IterInit starts. Outside it, its temporaries have other uses.
func isInForeach(fn *ir.Func, start, pc int32) bool {
	next := slices.IndexFunc(fn.Code[start:], func(in ir.Instr) bool { return in.Op == ir.IterNext })
	return start <= pc && (next < 0 || pc <= fn.Code[int(start)+next].C)
}

// temporaryName names a slot of a frame that is no variable.
func (w wording) temporaryName(fn *ir.Func, at int32) string {
	if at == ir.ClosureSlot {
		return "the running call"
	}
	if fn != nil {
		for pc, in := range fn.Code {
			if in.Op == ir.IterInit && (in.A == at || in.A+1 == at) && (fn != w.m.Act.Fn || isInForeach(fn, int32(pc), w.m.Act.PC)) {
				return "the foreach"
			}
		}
	}
	return "a temporary"
}
