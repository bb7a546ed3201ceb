package search

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// trial is the run of a method that may be a ring's clean-up.
type trial struct {
	object  heap.ID
	args    []heap.Value
	usesKey bool // it has written to an array, where an argument may have chosen the element
	relinks bool // it has closed a ring itself
}

type cleanUp struct {
	object heap.ID
	fn     *ir.Func
	others int // the properties off the ring that it writes
}

// mayUseKey reports whether a trial's argument may choose an element that is being removed. Another object's method must be given it as it is.
func (m *searcher) mayUseKey() bool {
	if in := &m.Running().Fn.Code[m.Running().PC]; in.Op == ir.Assign && !ir.IsConst(in.B) {
		return false
	}
	frame := m.Get(m.user().Frame)
	return frame.Slots[ir.ThisSlot].ID == m.trial.object || slices.ContainsFunc(frame.Slots, func(slot heap.Slot) bool { return slices.Contains(m.trial.args, slot.Value) })
}

// cleanUpOf runs the methods that may have been made to cut a ring, the likeliest first, and returns one that does.
func (m *searcher) cleanUpOf(ring *Ring, path []heap.Loc) *ir.Func {
	var names []holds.Name
	for _, loc := range path {
		if c := m.Get(loc.Cell); c.IsObject() && !interp.IsClosure(c) || c.Sort == heap.Wrapper {
			names, m.onRings[loc] = append(names, nameAt(c, int(loc.At))), true
		}
	}
	var candidates []cleanUp
	for i, loc := range path {
		class := ring.Edges[i].Class
		if ring.Edges[i].From != FromObject || class == nil || !m.isOwn(ring, path, i) {
			continue
		}
		stakes := m.stakesFrom(path, i)
		for _, fn := range class.Methods() {
			builds := slices.ContainsFunc(ring.Edges, func(e Edge) bool {
				return slices.ContainsFunc(e.Made, func(s interp.Spot) bool { return s.Func == fn })
			})
			if !builds && fn != m.Outermost().Fn && m.mayCleanUp(class, fn, stakes) {
				candidates = append(candidates, cleanUp{loc.Cell, fn, m.writesBesides(fn, names)})
			}
		}
	}
	m.guards = m.waysToCut(candidates, ring, names)
	candidates = slices.DeleteFunc(candidates, func(c cleanUp) bool { return !m.leadsToCut(c.fn) })
	slices.SortStableFunc(candidates, func(a, b cleanUp) int {
		return cmp.Or(m.guards[a.fn]-m.guards[b.fn], required(a.fn)-required(b.fn), a.others-b.others, len(a.fn.Code)-len(b.fn.Code))
	})
	for _, candidate := range candidates {
		if m.cuts(candidate, path) {
			return candidate.fn
		}
	}
	return nil
}

// stakesFrom lists the properties of a ring, as a method of one of its objects reaches them.
func (m *searcher) stakesFrom(path []heap.Loc, start int) (stakes []holds.Stake) {
	reach := holds.AtReceiver
	for i := range path {
		loc := path[(start+i)%len(path)]
		c := m.Get(loc.Cell)
		if c.IsObject() && !interp.IsClosure(c) || c.Sort == heap.Wrapper {
			stakes = append(stakes, holds.Stake{Reach: reach, Property: nameAt(c, int(loc.At))})
		}
		if c.IsObject() {
			reach = reach.Deeper()
		}
	}
	return stakes
}

// isOwn is false for a container that the ring merely passes through, and that the function's caller is not given.
// Emptying it is no clean-up of its owner.
func (m *searcher) isOwn(ring *Ring, path []heap.Loc, i int) bool {
	c, next := m.Get(path[i].Cell), ring.Edges[(i+1)%len(path)]
	isGiven := m.named[path[i].Cell] && (ring.Lost || c.Meta != nil) || path[i].Cell == m.this || path[i].Cell == m.returned
	return isGiven || next.From != FromArray && (next.Class == nil || next.Class.Builtin == nil || next.From == FromClosure)
}

// mayCleanUp reports whether a method may clear one of some properties, and is neither a setter nor a way to get something.
func (m *searcher) mayCleanUp(class *index.Class, fn *ir.Func, stakes []holds.Stake) bool {
	method := class.Method(strings.ToLower(fn.Name))
	if method == nil || method.Func != fn || fn.Code == nil || interp.IsModel(fn) || strings.HasPrefix(fn.Name, "__") ||
		method.Flags&(syntax.Private|syntax.Protected|syntax.Static) != 0 || fn.Traits&ir.IsGenerator != 0 {
		return false
	}
	if t := fn.Returns; t != nil && cmp.Or(t.Likely, t.Mask).Only(heap.TString|heap.TArray|heap.TNull) && cmp.Or(t.Likely, t.Mask) != heap.TNull && m.computes(fn, nil) {
		return false
	}
	summary := m.facts.Summary(fn)
	resets := required(fn) == 0 && fn.Traits&ir.HasLoop == 0 && summary.Clears(stakes[0]) // it may put in a new object
	return (resets || slices.ContainsFunc(stakes, summary.Empties)) && !slices.ContainsFunc(summary.Links, func(l holds.Link) bool {
		if l.From.Input == holds.Result {
			return l.To != holds.Port{Input: holds.This}
		}
		return l.From.Input == holds.This && l.To.Input.IsParam() && l.To.Property == 0 && l.To.Input.Position() < required(fn)
	})
}

// computes reports whether a function returns more than a constant, itself or through those that it hands on to.
func (m *searcher) computes(fn *ir.Func, callers []*ir.Func) bool {
	for pc, in := range fn.Code {
		if in.Op != ir.Return || in.B < 0 {
			continue
		}
		_, made := flow.Maker(fn, in.B, int32(pc))
		if !slices.ContainsFunc(m.facts.Calls(fn), func(call holds.Call) bool {
			return call.PC == made && len(call.Targets) == 1 && !slices.Contains(callers, fn) && !m.computes(call.Targets[0], append(callers, fn))
		}) {
			return true
		}
	}
	return false
}

func (m *searcher) writesBesides(fn *ir.Func, names []holds.Name) (n int) {
	for _, access := range m.facts.Accesses(fn) {
		if !slices.Contains(names, holds.NameOf(access.Property)) {
			n++
		}
	}
	return n
}

func required(fn *ir.Func) (n int) {
	for i, p := range fn.Params {
		if !p.Optional && !p.Variadic {
			n = i + 1
		}
	}
	return n
}

// cuts tries a method with each member of the ring as its argument, and with unknown keys.
func (m *searcher) cuts(candidate cleanUp, path []heap.Loc) bool {
	if m.cutsWith(candidate, path, 0) {
		return true
	}
	return required(candidate.fn) > 0 && slices.ContainsFunc(path, func(loc heap.Loc) bool {
		return loc.Cell != candidate.object && m.Get(loc.Cell).IsObject() && m.cutsWith(candidate, path, loc.Cell)
	})
}

func (m *searcher) cutsWith(candidate cleanUp, path []heap.Loc, member heap.ID) bool {
	args, takesMember := make([]heap.Value, required(candidate.fn)), false
	for i := len(args) - 1; i >= 0; i-- {
		switch t := candidate.fn.Params[i].Type; {
		case member != 0 && !takesMember && m.accepts(t, member):
			args[i], takesMember = heap.To(member), true
		case t == nil || t.Mask&(heap.TInt|heap.TString) != 0 && (t.Likely == 0 || t.Likely&(heap.TInt|heap.TString) != 0):
			args[i] = m.NewSymbol(heap.TInt | heap.TString)
		default:
			return false
		}
	}
	if member != 0 && !takesMember {
		return false
	}
	st, work, budget, undecided := m.Current(), m.Work, m.Budget(), m.undecided
	m.Use(m.ForkPath())
	m.Current().Flow, m.Current().Cuts, m.trial = interp.Running, 0, &trial{object: candidate.object, args: args}
	m.Grant(work + cleanUpSteps - budget)
	m.CallMethod(heap.To(candidate.object), strings.ToLower(candidate.fn.Name), args...)
	isCut := m.Current().Flow == interp.Running && m.Current().Cuts > 0 && !m.Spent() && !m.trial.relinks && (len(args) == 0 || takesMember || m.trial.usesKey) && m.isBroken(st.Heap, path)
	m.Grant(budget - m.Budget())
	m.Use(st)
	m.Work, m.trial, m.undecided = work, nil, undecided
	return isCut
}

func (m *searcher) accepts(t *ir.Type, object heap.ID) bool {
	class := interp.ClassOf(m.Get(object))
	return t == nil || t.Mask&heap.TObject != 0 && (t.Class == "" || class == nil || t.Class == "self" || t.Class == "static" || class.Is(t.Class))
}

// isBroken reports whether some object of a ring no longer holds the next one, be it through arrays that are new.
func (m *searcher) isBroken(before *heap.Heap, path []heap.Loc) bool {
	isArray := func(c *heap.Cell) bool { return c.Sort == heap.Plain && !c.IsObject() }
	for i, loc := range path {
		if isArray(before.Get(loc.Cell)) {
			continue
		}
		next := (i + 1) % len(path)
		for isArray(before.Get(path[next].Cell)) {
			next = (next + 1) % len(path)
		}
		c := m.Get(loc.Cell)
		if c == nil || int(loc.At) >= len(c.Slots) || m.Get(c.Slots[loc.At].ID) == nil || m.Get(path[next].Cell) == nil ||
			m.Path(c.Slots[loc.At].ID, path[next].Cell, func(id heap.ID) bool { return id == path[next].Cell || m.Get(id) != nil && isArray(m.Get(id)) }) == nil {
			return true
		}
	}
	return false
}
