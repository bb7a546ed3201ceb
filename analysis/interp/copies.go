package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// Copy is a write that separates, on every pass of a loop, the array that the pass before had grown.
type Copy struct {
	Write  []Spot
	Holder string // the other holder that forces the copy
	Held   []Spot // where that took hold
}

// separation is what a search has seen of one write.
type separation struct {
	Copy
	nth      int  // of the arrays that the write goes through
	repeated bool // it has copied its own earlier copy
	spared   bool // it has once written to its own earlier copy in place
}

func (m *Machine) separationHere() *separation {
	chain := m.Chain(m.Now())
	for _, s := range m.search.separating {
		if slices.Equal(s.Write, chain) && s.nth == m.search.nthWrite {
			return s
		}
	}
	s := &separation{Copy: Copy{Write: chain}, nth: m.search.nthWrite}
	m.search.separating = append(m.search.separating, s)
	return s
}

// cameFromHere reports whether an array is a copy that the current write made on an earlier pass.
func (m *Machine) cameFromHere(c *heap.Cell) bool {
	if c.Copied == 0 || len(m.root.loops) == 0 || isModel(m.act.fn) {
		return false
	}
	made := m.sites[c.Copied]
	return made.fn == m.act.fn && made.pc == m.act.pc && m.rootSite(c.Copied) != m.rootSite(m.Now()) && slices.Equal(m.Chain(c.Copied), m.Chain(m.Now()))
}

// rootSite returns the moment in the root that led to a site.
func (m *Machine) rootSite(s heap.Site) heap.Site {
	for m.sites[s].caller != 0 {
		s = m.sites[s].caller
	}
	return s
}

// noteArrayWrite is told of each write to an array, which was source before any separation.
func (m *Machine) noteArrayWrite(from, to heap.ID, source *heap.Cell) {
	if m.search == nil || !m.rootIsInLoop() {
		return
	}
	if m.search.nthWrite++; m.search.lastWrite != m.Now() {
		m.search.lastWrite, m.search.nthWrite = m.Now(), 0
	}
	shared := from != to && source.RC > 1
	switch {
	case !m.cameFromHere(source):
		if from != to && m.root.loops != nil && !source.Has(heap.Symbolic) && slices.Contains(m.search.copiedAt, m.root.pc) {
			m.search.copiesAgain = true
		}
	case !shared || !m.grows(source):
		m.separationHere().spared = true
	case m.loopIsUnbounded() && !m.isInTrace(from):
		s := m.separationHere()
		s.repeated = true
		s.Holder, s.Held = m.otherHolder(from)
	}
	if from != to {
		m.search.copiedAt = union(m.search.copiedAt[max(len(m.search.copiedAt)-maxSearchElements, 0):], []int32{m.root.pc})
	}
	if shared || source.Copied == 0 {
		m.Edit(to).Copied = m.Now()
	} else {
		m.Edit(to).Copied = source.Copied
	}
}

// grows reports whether the array that is being copied gets a new entry on each pass.
func (m *Machine) grows(source *heap.Cell) bool {
	if m.act.fn.Code[m.act.pc].Op == ir.Call {
		return len(m.act.native) > 1 // array_push and array_unshift
	}
	nth := m.search.nthWrite
	for _, step := range m.act.fn.Steps(m.act.pc) {
		if step.Op != ir.StepDim || m.act.fn.Code[m.act.pc].Op == ir.Unset {
			continue
		}
		if nth--; nth < 0 {
			return step.B == ir.None || !m.isInvariant(step.B) && source.Find(m.keyOf(m.raw(step.B))) < 0
		}
	}
	return false
}

// isInvariant reports whether a key is the same on every pass of the innermost loop around the write.
func (m *Machine) isInvariant(key ir.Operand) bool {
	if key < 0 || m.act != m.root || m.isTemp(key) {
		return key < 0
	}
	for _, l := range m.search.loops { // inner loops end first
		if l[0] <= m.act.pc && m.act.pc < l[1] {
			return !slices.ContainsFunc(m.act.fn.Code[l[0]:l[1]], func(in ir.Instr) bool {
				return in.C == key && (in.Op == ir.Assign || in.Op == ir.Modify || in.Op == ir.Bind)
			})
		}
	}
	return false
}

func (m *Machine) loopIsUnbounded() bool {
	return m.search.unbounded || slices.ContainsFunc(m.root.loops, func(l *loop) bool {
		return l.top <= m.root.pc && m.root.pc < l.end && (l.undecided || l.passes >= searchKnownPasses-1)
	})
}

// isInTrace reports whether an exception's trace holds an array. That lasts for the passes that throw, not for each.
func (m *Machine) isInTrace(id heap.ID) bool {
	return slices.ContainsFunc(m.Holders(id), func(holder heap.Loc) bool {
		return slices.ContainsFunc(m.Holders(holder.Cell), func(args heap.Loc) bool {
			entry := m.Get(args.Cell)
			return entry.Doubt.Reason == heap.Builtin && entry.Sort == heap.Plain && entry.Keys[args.At].S == "args"
		})
	})
}

func (m *Machine) otherHolder(id heap.ID) (name string, held []Spot) {
	for _, loc := range m.Holders(id) {
		holder := m.Get(loc.Cell)
		if slot := holder.Slots[loc.At]; !slot.Found {
			held = m.Chain(slot.Made)
		}
		for act := m.act; act != nil; act = act.parent {
			if act.frame == loc.Cell && act.fn.VarName(loc.At) != "" {
				return "$" + act.fn.VarName(loc.At), held
			}
		}
		switch edge := m.edgeIfNamed(loc); {
		case holder.Sort == heap.Frame:
			name = "a foreach or call that is still under way"
		case edge.From == FromReference && edge.Name != "":
			return edge.Name, held
		case edge.From == FromClosure:
			return "a closure's $" + edge.Key, held
		case edge.From == FromObject && loc.Cell == m.search.this:
			return "$this->" + edge.Key, held
		case edge.From == FromObject:
			return "the property $" + edge.Key, held
		case holder.Sort == heap.Holder:
			return "a static variable or property", held
		default:
			name = "an element of another array"
		}
	}
	return name, held
}

func (m *Machine) edgeIfNamed(loc heap.Loc) Edge {
	if sort := m.Get(loc.Cell).Sort; sort == heap.Frame || sort == heap.Holder {
		return Edge{From: FromFrame}
	}
	return m.edgeAt(loc)
}
