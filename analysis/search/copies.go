package search

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// Copy is a write that separates, on every pass of a loop, the array that the pass before had grown.
type Copy struct {
	Write  []interp.Spot
	Holder string        // the other holder that forces the copy
	Held   []interp.Spot // where that took hold
}

// copies is the part of a search that looks for copies in loops.
type copies struct {
	loops       []flow.Loop // of the root
	separating  []*separation
	unbounded   bool    // a loop of the root goes through an unknown array
	copiedAt    []int32 // the root's instructions that have lately separated an array
	copiesAgain bool    // one did on two passes, so more passes may show it copying its own copies
	lastWrite   heap.Site
	nthWrite    int // of the arrays that the write at lastWrite has gone through
}

func (m *searcher) rootIsInLoop() bool {
	return slices.ContainsFunc(m.loops, func(l flow.Loop) bool { return l.Top <= m.Outermost().PC && m.Outermost().PC < l.End })
}

// separation is what a search has seen of one write.
type separation struct {
	Copy
	nth      int  // of the arrays that the write goes through
	repeated bool // it has copied its own earlier copy
	spared   bool // it has once written to its own earlier copy in place
}

func (m *searcher) separationHere() *separation {
	chain := m.Chain(m.Now())
	for _, s := range m.separating {
		if slices.Equal(s.Write, chain) && s.nth == m.nthWrite {
			return s
		}
	}
	s := &separation{Copy: Copy{Write: chain}, nth: m.nthWrite}
	m.separating = append(m.separating, s)
	return s
}

// cameFromHere reports whether an array is a copy that the current write made on an earlier pass.
func (m *searcher) cameFromHere(c *heap.Cell) bool {
	if c.Copied == 0 || len(m.Outermost().Loops) == 0 || interp.IsModel(m.Running().Fn) {
		return false
	}
	return m.SpotOf(c.Copied) == interp.Spot{Func: m.Running().Fn, PC: m.Running().PC} && m.RootSite(c.Copied) != m.RootSite(m.Now()) && slices.Equal(m.Chain(c.Copied), m.Chain(m.Now()))
}

// WroteArray is told of each write to an array, which was source before any separation.
func (m *searcher) WroteArray(from, to heap.ID, source *heap.Cell) {
	if m.trial != nil {
		m.trial.usesKey = m.trial.usesKey || m.mayUseKey()
		m.noteCut()
	}
	if m.trial != nil || !m.rootIsInLoop() {
		return
	}
	if m.nthWrite++; m.lastWrite != m.Now() {
		m.lastWrite, m.nthWrite = m.Now(), 0
	}
	shared := from != to && source.RC > 1
	switch {
	case !m.cameFromHere(source):
		if from != to && m.Outermost().Loops != nil && !source.Has(heap.Symbolic) && slices.Contains(m.copiedAt, m.Outermost().PC) {
			m.copiesAgain = true
		}
	case !shared || !m.grows(source):
		m.separationHere().spared = true
	case m.loopIsUnbounded() && !m.isInTrace(from):
		s := m.separationHere()
		if !s.repeated {
			m.Grant(baseSteps) // for the passes that confirm it
		}
		s.repeated, m.copiesAgain = true, true
		s.Holder, s.Held = m.otherHolder(from)
	}
	if from != to {
		if m.copiedAt = m.copiedAt[max(len(m.copiedAt)-maxElements, 0):]; !slices.Contains(m.copiedAt, m.Outermost().PC) {
			m.copiedAt = append(m.copiedAt, m.Outermost().PC)
		}
	}
	if shared || source.Copied == 0 {
		m.Edit(to).Copied = m.Now()
	} else {
		m.Edit(to).Copied = source.Copied
	}
}

// grows reports whether the array that is being copied gets a new entry on each pass.
func (m *searcher) grows(source *heap.Cell) bool {
	if m.Running().Fn.Code[m.Running().PC].Op == ir.Call {
		return len(m.Running().Native) > 1 // array_push and array_unshift
	}
	nth := m.nthWrite
	for _, step := range m.Running().Fn.Steps(m.Running().PC) {
		if step.Op != ir.StepDim || m.Running().Fn.Code[m.Running().PC].Op == ir.Unset {
			continue
		}
		if nth--; nth < 0 {
			return step.B == ir.None || !m.isInvariant(step.B) && source.Find(m.KeyOf(m.Raw(step.B))) < 0
		}
	}
	return false
}

// isInvariant reports whether a key is the same on every pass of the innermost loop around the write.
func (m *searcher) isInvariant(key ir.Operand) bool {
	if key < 0 || m.Running() != m.Outermost() || m.IsTemp(key) {
		return key < 0
	}
	for _, l := range m.loops { // inner loops end first
		if l.Top <= m.Running().PC && m.Running().PC < l.End {
			return !slices.ContainsFunc(m.Running().Fn.Code[l.Top:l.End], func(in ir.Instr) bool {
				return in.C == key && (in.Op == ir.Assign || in.Op == ir.Modify || in.Op == ir.Bind)
			})
		}
	}
	return false
}

func (m *searcher) loopIsUnbounded() bool {
	return m.unbounded || slices.ContainsFunc(m.Outermost().Loops, func(l *interp.Loop) bool {
		return l.Top <= m.Outermost().PC && m.Outermost().PC < l.End && (l.Undecided || l.Passes >= knownPasses-1)
	})
}

// isInTrace reports whether an exception's trace holds an array. That lasts for the passes that throw, not for each.
func (m *searcher) isInTrace(id heap.ID) bool {
	return slices.ContainsFunc(m.Holders(id), func(holder heap.Loc) bool {
		return slices.ContainsFunc(m.Holders(holder.Cell), func(args heap.Loc) bool {
			entry := m.Get(args.Cell)
			return entry.Doubt.Reason == heap.Builtin && entry.Sort == heap.Plain && entry.Keys[args.At].S == "args"
		})
	})
}

func (m *searcher) otherHolder(id heap.ID) (name string, held []interp.Spot) {
	for _, loc := range m.Holders(id) {
		holder := m.Get(loc.Cell)
		if slot := holder.Slots[loc.At]; !slot.Found {
			held = m.Chain(slot.Made)
		}
		for act := m.Running(); act != nil; act = act.Parent {
			if act.Frame == loc.Cell && act.Fn.VarName(loc.At) != "" {
				return "$" + act.Fn.VarName(loc.At), held
			}
		}
		switch edge := m.edgeIfNamed(loc); {
		case holder.Sort == heap.Frame:
			name = "a foreach or call that is still under way"
		case edge.From == FromReference && edge.Name != "":
			return edge.Name, held
		case edge.From == FromClosure:
			return "a closure's $" + edge.Key, held
		case edge.From == FromObject && loc.Cell == m.this:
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

func (m *searcher) edgeIfNamed(loc heap.Loc) Edge {
	if sort := m.Get(loc.Cell).Sort; sort == heap.Frame || sort == heap.Holder {
		return Edge{From: FromFrame}
	}
	return m.edgeAt(loc)
}
