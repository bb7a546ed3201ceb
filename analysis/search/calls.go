package search

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// This file decides which calls to follow: those that may add or cut an edge that matters, and no others.

// needs is what a ring may need of the call that is under way.
type needs struct {
	links     []holds.Link
	anyLink   bool          // the engine or a built-in is calling, for an instruction that matters
	cuttable  []holds.Stake // the properties that are at stake, among what the callee is given
	callbacks bool          // it is given a closure that is wanted
	undoes    bool          // or one that may cut a link of this path
	onward    bool          // it may lead down the query's Through
	copies    bool          // it is in a loop of the root that may copy an array
}

func (m *searcher) needsOf(c *interp.Invocation) (n needs) {
	act := m.user()
	if plan := m.planOf(act); plan.Matters(act.PC) && m.trial == nil {
		n.links = plan.Wanted(act.PC)
		n.anyLink = act != m.Running() || act.Native != nil || act.Fn.Code[act.PC].Op != ir.Call
	}
	n.onward = m.trial == nil && m.leadsOnward(act.Fn, act.PC, act.PC+1)
	n.copies = m.trial == nil && m.Running().Depth < maxCopyDepth && m.Outermost().PC < m.own.LastCopy && m.rootIsInLoop()
	m.eachGiven(c, func(id heap.ID, cell *heap.Cell, reach holds.Reach) {
		if interp.IsClosure(cell) {
			n.callbacks = n.callbacks || m.isWanted(interp.FuncOf(cell))
			n.undoes = n.undoes || reach == holds.AtArgument && m.mayUndo(interp.FuncOf(cell))
			return
		}
		for at := 0; at < len(cell.Slots) && (cell.Sort == heap.Wrapper || cell.IsObject()); at++ {
			if m.isAtStake(heap.Loc{Cell: id, At: int32(at)}, cell, reach == holds.AtReceiver) {
				if stake := (holds.Stake{Reach: reach, Property: nameAt(cell, at)}); !slices.Contains(n.cuttable, stake) {
					n.cuttable = append(n.cuttable, stake)
				}
			}
		}
	})
	return n
}

// mayUndo reports whether a closure, which may be nil, may empty a property of a ring that this path has closed.
func (m *searcher) mayUndo(closure *ir.Func) bool {
	return closure != nil && closure.Code != nil && len(m.Current().Closers) > 0 && slices.ContainsFunc(m.atStake, func(stake holds.Stake) bool {
		return m.facts.Summary(closure).Empties(holds.Stake{Reach: holds.Anywhere, Property: stake.Property})
	})
}

// isAtStake reports whether a slot has a link of this path, or is on a ring. So is an object that the
// receiver already held, once the search has read it through a property that a ring may go through.
func (m *searcher) isAtStake(loc heap.Loc, cell *heap.Cell, ofReceiver bool) bool {
	slot := &cell.Slots[loc.At]
	held := m.Get(slot.ID)
	switch {
	case held == nil || held.Has(heap.Immutable):
		return false
	case m.hasLink(slot, 0) || len(m.Current().Closers) > 0 && m.onRings[loc]:
		return true
	}
	return ofReceiver && slot.Found && held.IsObject() && held.RC > 1 && m.watched[nameAt(cell, int(loc.At))]
}

// hasLink reports whether a slot, or an element of the array in it, was written by a store that matters.
func (m *searcher) hasLink(slot *heap.Slot, depth int) bool {
	held := m.Get(slot.ID)
	if held == nil || int(slot.Made) < len(m.isLink) && slot.Made > 0 && m.isLink[slot.Made] {
		return held != nil
	}
	for i := 0; i < len(held.Slots) && !held.IsObject() && depth < maxArrayNest; i++ {
		if m.hasLink(&held.Slots[i], depth+1) {
			return true
		}
	}
	return false
}

// nameAt returns the name under which a summary clears a slot.
func nameAt(c *heap.Cell, at int) holds.Name {
	if c.Sort != heap.Plain || c.Keys[at].Kind != heap.String || strings.HasPrefix(c.Keys[at].S, "(") {
		return holds.Hidden
	}
	name := heap.PropertyName(c.Keys[at].S)
	return holds.NameOf(name)
}

// eachGiven visits the cells with entries that a callee can reach through its receiver, and then through its arguments.
func (m *searcher) eachGiven(c *interp.Invocation, visit func(heap.ID, *heap.Cell, holds.Reach)) {
	receiver, args := []heap.Value{c.Receiver}, c.Args
	if closure := m.CellOf(c.Receiver); c.Closure && closure != nil { // its captures are as arguments
		receiver, args = nil, slices.Clone(args)
		closure.Entries(func(key heap.Value, slot heap.Slot) {
			if key.S == "this" {
				receiver = append(receiver, slot.Value)
			} else {
				args = append(args, slot.Value)
			}
		})
	}
	m.walk.byDepth(m.Heap, receiver, holds.AtReceiver, visit)
	m.walk.byDepth(m.Heap, args, holds.AtArgument, visit)
}

// reason is why a callee is followed.
type reason uint8

const (
	none reason = iota
	mayCut
	mayLink
)

func (m *searcher) reasonFor(c *interp.Invocation, n *needs) reason {
	if (n.onward || c.Fn.Outer != nil) && slices.Contains(m.query.Through, c.Fn) || m.isWanted(c.Fn) && m.trial == nil {
		return mayLink
	}
	summary := m.facts.Summary(c.Fn)
	switch {
	case summary.Provides(n.links), n.anyLink && len(summary.Links) > 0, n.callbacks && summary.Invokes != 0:
		return mayLink
	case n.copies && m.movesArray(c, summary):
		return mayLink
	case slices.ContainsFunc(n.cuttable, summary.Empties), n.undoes && summary.Invokes != 0:
		return mayCut
	case slices.ContainsFunc(n.cuttable, summary.Clears) && (m.trial == nil || slices.ContainsFunc(c.Args, func(arg heap.Value) bool { return m.CellOf(arg) == nil })):
		return mayCut
	}
	return none
}

// testsClass reports whether a call asks what class an object is of, which the path may know. Unless it is
// followed, the path would take a branch that is only for objects of another class.
func (m *searcher) testsClass(c *interp.Invocation) bool {
	if returns := c.Fn.Returns; !c.Used || m.trial != nil || returns != nil && !cmp.Or(returns.Likely, returns.Mask).Only(heap.TBool) {
		return false
	}
	summary := m.facts.Summary(c.Fn)
	return summary.Does&holds.TestsArgument != 0 && len(summary.Links) == 0 && slices.ContainsFunc(c.Args, func(arg heap.Value) bool {
		return m.CellOf(arg) != nil && m.CellOf(arg).IsObject() && (m.CellOf(arg).Class != nil || len(m.CellOf(arg).Slots) > 0)
	})
}

// movesArray reports whether a call may grow an array that has another holder, or give one such a holder.
func (m *searcher) movesArray(c *interp.Invocation, summary *holds.Summary) bool {
	for i, arg := range c.Args {
		if m.Probably(arg, heap.TArray) && (summary.Does&holds.GrowsArgument != 0 && c.Used || summary.Stores(i)) {
			return true
		}
	}
	returnsArray := c.Used && (c.Fn.Returns == nil || c.Fn.Returns.Mask&heap.TArray != 0) && c.Receiver.ID != 0
	return summary.Does&holds.GrowsProperty != 0 || returnsArray && m.onlyHandsOn(c.Fn) &&
		slices.ContainsFunc(summary.Links, func(l holds.Link) bool { return l.Is && l.To.Input == holds.This && l.To.Property != 0 })
}

// onlyHandsOn reports whether a function makes no call, or only one.
func (m *searcher) onlyHandsOn(fn *ir.Func) bool {
	return fn.Traits&ir.MakesCalls == 0 || len(m.facts.Calls(fn)) == 1
}

func (m *searcher) Follows(c *interp.Invocation) bool {
	n := m.needsOf(c)
	why := m.reasonFor(c, &n)
	if why == none && (m.trial == nil || m.Running() != m.Outermost()) && !m.testsClass(c) {
		return false
	}
	if m.trial != nil && !m.leadsToCut(c.Fn) {
		return false
	}
	if m.Running().Depth >= maxDepth {
		m.undecided = true
		return false
	}
	// A recursion is followed only to cut, and only while it goes from object to object.
	if levels, isSame := m.recursion(c); levels > 0 {
		if levels >= maxRecursion || isSame || !slices.ContainsFunc(n.cuttable, m.facts.Summary(c.Fn).Clears) {
			return false
		}
		why = mayCut
	}
	if why == mayCut && m.Running() != m.Outermost() && (m.fruitless[m.attemptOf(c)] || m.anotherPathKeeps(n.cuttable)) {
		return false
	}
	if n.anyLink {
		n.links = m.facts.Summary(c.Fn).Links
	}
	m.want(c.Fn, n.links)
	m.Grant(m.enter(c.Fn))
	m.entries++
	m.Current().MayLose, m.subjects = true, append(m.subjects[:min(m.Running().Depth, len(m.subjects))], m.attemptOf(c))
	return true
}

// anotherPathKeeps reports whether a path with the same links has got round this call, and has nothing
// ahead that could cut them. They then outlast the activation, whatever the call does.
func (m *searcher) anotherPathKeeps(cuttable []holds.Stake) bool {
	if m.trial != nil || interp.IsModel(m.Running().Fn) {
		return false
	}
	waiting, left := m.Running().Others()
	if slices.ContainsFunc(left, func(st *interp.State) bool { return st.Shape == m.Current().Shape && st.Flow == interp.Returning }) {
		return true
	}
	return slices.ContainsFunc(waiting, func(st *interp.State) bool {
		return st.Shape == m.Current().Shape && st.PC > m.Running().PC && m.Running().Fn.Code[st.PC].Op != ir.Loop && !slices.ContainsFunc(m.facts.Cuts(m.Running().Fn), func(cut holds.Cut) bool {
			return cut.PC >= st.PC && slices.ContainsFunc(cuttable, cut.Clears)
		})
	})
}

// attempt is a call, with what it is given and the links that there were.
type attempt struct {
	fn                 *ir.Func
	receiver, argument heap.ID
	shape              uint64
}

func (m *searcher) attemptOf(c *interp.Invocation) attempt {
	a := attempt{fn: c.Fn, receiver: m.Deref(c.Receiver).ID, shape: m.Current().Shape}
	for _, arg := range c.Args {
		if cell := m.CellOf(arg); cell != nil && len(cell.Slots) > 0 && a.argument == 0 {
			a.argument = m.Deref(arg).ID
		}
	}
	return a
}

// recursion counts the calls of a callee that are under way, and says whether one has the same objects.
func (m *searcher) recursion(c *interp.Invocation) (levels int, isSame bool) {
	a := m.attemptOf(c)
	for act := m.Running(); act != nil; act = act.Parent {
		if act.Fn == c.Fn && (act != m.Outermost() || m.trial == nil) {
			levels++
			isSame = isSame || act == m.Outermost() && a.receiver == m.this && a.argument == 0
		}
	}
	return levels, levels > 0 && (isSame || slices.ContainsFunc(m.subjects[:min(m.Running().Depth, len(m.subjects))], func(outer attempt) bool {
		return outer.fn == a.fn && outer.receiver == a.receiver && outer.argument == a.argument
	}))
}

// passesOnArgument reports whether a recursion goes through unknown objects with one argument. The levels that are followed show all that it does to that.
func (m *searcher) passesOnArgument(c *interp.Invocation) bool {
	a, receiver := m.attemptOf(c), m.CellOf(c.Receiver)
	return a.argument != 0 && receiver != nil && receiver.Has(heap.Symbolic) && slices.ContainsFunc(m.subjects[:min(m.Running().Depth, len(m.subjects))], func(outer attempt) bool {
		return outer.fn == a.fn && outer.argument == a.argument
	})
}

// callOne remembers a call that cut nothing, so that a web of methods which all may cut is gone through once.
func (m *searcher) callOne(in *ir.Instr, c *interp.Invocation, handOver bool) {
	if c.Fn == nil {
		m.CallOne(in, c, handOver)
		return
	}
	a, cuts, entered := m.attemptOf(c), m.cutsMade, m.entries
	if m.CallOne(in, c, handOver); m.cutsMade == cuts && m.entries > entered {
		m.fruitless[a] = true
	}
}

func (m *searcher) Call(in *ir.Instr, c *interp.Invocation) {
	if m.Running() == m.Outermost() {
		m.noteCall(c)
	}
	if act := m.Running(); m.trial == nil && holds.WantsThrow(m.planOf(act).Wanted(act.PC)) && m.Current().Flow == interp.Running {
		links := m.Current().Links
		m.distinguish(0, true)
		m.ForkThrowFrom(c)
		m.Current().Links, m.Current().Made = links, slices.Clip(links.Made)
	}
	if c.Method && (c.Overridden || c.IsUnknown()) {
		m.dispatch(in, c)
	} else {
		m.callOne(in, c, false)
	}
}
