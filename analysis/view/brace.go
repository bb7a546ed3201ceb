package view

import (
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// maxBraceNames is how many variables a closing brace names.
const maxBraceNames = 4

// brace gathers what becomes of a function's variables, over every path that returns.
type brace struct {
	locals        []local
	freed, leaked event
	lost          bool
}

// local is a variable that holds, on some path, a value whose holders are all known.
type local struct {
	slot       int32
	fate       heap.Fate
	destructor string // the class whose destructor that runs
}

// BraceOf returns where a function ends. It is false if that is not at a brace.
func BraceOf(fn *ir.Func) (syntax.Span, bool) {
	return syntax.Span{Start: fn.End - 1, End: fn.End}, fn.Traits&(ir.IsScript|ir.IsGenerator) == 0 && fn.Flags&syntax.Arrow == 0
}

// Returning implements interp.ReturnObserver.
func (c *collector) Returning(m *interp.Machine) {
	b, frame := &c.brace, m.Get(m.Frame())
	b.lost = b.lost || m.Lost()
	var weight zend.Weight
	for slot := int32(ir.FirstVar); slot < c.fn.FirstTemp(); slot++ {
		id := m.Deref(frame.Slots[slot].Value).ID
		cell := m.Get(id)
		if cell == nil || cell.Has(heap.Immutable) || cell.Probable()&heap.TContainer == 0 && m.OwnSize(cell).Bytes <= zend.Notable {
			continue
		}
		now := local{slot: slot, fate: heap.MayBeKept}
		if !cell.IsHeldOutside() && cell.Probable()&heap.TString == cell.Types&heap.TString {
			if weight.Fates == nil {
				weight = m.WeighUpTo(heap.To(m.Frame()), 1, maxWeighed)
			}
			now.fate, now.destructor = weight.Fates[id], interp.DestructorOf(cell)
		}
		if i := slices.IndexFunc(b.locals, func(l local) bool { return l.slot == slot }); i < 0 {
			b.locals = append(b.locals, now)
		} else if b.locals[i] != now {
			b.locals[i].fate = heap.MayBeKept
		}
	}
	b.freed.add(weight.Fates != nil, weight.Freed)
	b.leaked.add(weight.Fates != nil, weight.Garbage)
}

// leaves reports whether a variable's value may live on after the function.
func (b *brace) leaves(slot int32) bool {
	return slices.ContainsFunc(b.locals, func(l local) bool { return l.slot == slot && l.fate < heap.Freed })
}

func (b *brace) parts(fn *ir.Func, engine zend.Engine) (parts []facts.HintPart) {
	names := map[heap.Fate][]string{}
	for _, l := range b.locals {
		switch part := destructorPart(l.destructor); {
		case b.lost || fn.VarName(l.slot) == "":
		case l.fate != heap.Freed || l.destructor == "": // a destructor may keep its object
			names[l.fate] = append(names[l.fate], "$"+fn.VarName(l.slot))
		case !slices.Contains(parts, part):
			parts = append(parts, part)
		}
	}
	add := func(kind facts.HintKind, word string, names []string, size zend.Size) {
		if len(names) > maxBraceNames {
			names = append(names[:maxBraceNames], "…")
		}
		if len(names) > 0 {
			parts = append(parts, sized(engine, kind, word+" "+strings.Join(names, " "), size))
		}
	}
	freed := facts.HintFree
	if fn.Class != nil && b.freed.size.Bytes <= zend.Notable { // as every method does with its small locals
		freed = facts.HintBare
	}
	add(freed, "freed", names[heap.Freed], b.freed.size)
	add(facts.HintCycle, leaked, names[heap.Garbage], b.leaked.size)
	return parts
}
