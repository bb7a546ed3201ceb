package jobs

import (
	"math"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

func (m *runner) Call(in *ir.Instr, c *interp.Invocation) {
	act, pc, job := m.Act, m.Act.PC, m.jobFrame()
	if act == m.Root {
		m.callBegan = m.Work
	}
	if m.program.Reports(act.Fn.File) || act == m.Root {
		m.leftOwnCode = m.Work
	}
	registers := job == nil && m.register(pc, c.Args)
	if registers {
		c.Fn, c.Signature, c.Method, c.Overridden = nil, nil, true, false
	}
	if strings.HasPrefix(c.Name, intrinsicSpace) && interp.IsModel(act.Fn) && m.callIntrinsic(in, c) {
		return
	}
	if name := m.nameResolved(c); name != "" {
		m.answer(in, c, m.provide(name), 0)
		return
	}
	if !registers {
		m.chooseCallee(c)
		m.noteHandedOver(c)
	}
	isIntoLibrary := job != nil && m.entersLibrary(c)
	c.Overridden = c.Overridden || isIntoLibrary && !m.isNominated(c)
	m.assumeDefaults(c.Receiver, c.Scope)
	if job != nil && (m.filtersNothing(c) || m.renumbersNothing(c)) { // the entries keep their dates
		for _, arg := range c.Args[1:] {
			m.Drop(arg)
		}
		m.results[heap.Loc{Cell: act.Frame, At: pc}] = 0
		m.Drop(m.Swap(m.Slot(in.A), c.Args[0]))
		return
	}
	given := m.beforeCall(c, pc)
	isSource := act.Fn == m.loop.fn && slices.Contains(m.loop.sources, pc)
	if isSource && c.Fn != nil && c.Fn.Traits&ir.IsGenerator != 0 {
		c.Overridden = true
	}
	if job != nil && !isSource {
		m.notePop(pc)
		m.mayFail(c)
		m.useTables(c)
		m.noteUnmodelled(c)
	}
	name, isBuiltin, entered, sideDepth := c.Name, c.Signature != nil, m.entered, m.sideDepth
	result := m.resultTaint(c, given, isSource, job)
	answer := m.answerOf(c, given)
	gains, spot := m.lastingGains, interp.Spot{Func: act.Fn, PC: pc}
	asked := m.questionOf(c)
	var needle heap.Value
	if name == "in_array" || name == "array_key_exists" {
		needle = m.KeyOf(c.Raw(0))
	}
	gates, object := len(m.gates), heap.ID(0)
	if isBuiltin && isAmong(name, objectNumbers) {
		object = m.Arg(c, 0).ID
	}
	if job != nil && len(c.Args) > 0 && isAmong(c.Name, requestServers) {
		m.Drop(m.CallValue(c.Args[0]))
	}
	if job != nil && !isSource {
		m.runCallbacks(c, result)
		entered = m.entered
	}
	m.CallOne(in, c, false)
	m.extendGates(gates, act, pc)
	if m.lastingGains > gains {
		m.fruitless[spot] = math.MinInt
	} else if m.entered > entered && job != nil {
		m.fruitless[spot]++
	}
	if m.sideDepth = sideDepth; m.entered > entered && !isBuiltin && !isSource && act.Depth+1 < len(m.frames) {
		if !isIntoLibrary {
			result = 0
		}
		result |= m.frames[act.Depth+1].returned
	}
	m.results[heap.Loc{Cell: act.Frame, At: pc}] = result
	if m.State == nil || m.State.Flow != interp.Running || in.A == ir.None {
		return
	}
	if m.TypesOf(m.At(m.Slot(in.A))).Only(heap.TBool | heap.TNull) {
		m.results[heap.Loc{Cell: act.Frame, At: pc}] &= limit
	}
	switch v := m.At(m.Slot(in.A)); {
	case answer.Kind != heap.Undef:
		m.Drop(m.Swap(m.Slot(in.A), answer))
	case isBuiltin && isAmong(name, trimmers):
		m.trimmed[identityOf(v)] = true
	case asked != question{} && m.entered == entered && v.Kind == heap.Symbol && !isSource:
		if before, ok := m.answers[asked]; ok {
			m.Swap(m.Slot(in.A), before)
		} else {
			m.answers[asked] = v
		}
	}
	v := m.At(m.Slot(in.A))
	if isBuiltin && isAmong(name, typeNames) && m.KeyOf(v).Kind == heap.Symbol {
		m.listed[m.KeyOf(v).N] = true
	}
	if object != 0 && v.Kind == heap.Symbol {
		m.identified[v.N] = object
	}
	if needle.Kind == heap.Symbol && given[min(1, len(given)-1)]&input == 0 {
		m.lookUps[needle.N] = append(m.lookUps[needle.N], v)
	}
}

// chooseCallee puts the wiring's object and a stub's code in place of what the interpreter has found for a call.
func (m *runner) chooseCallee(c *interp.Invocation) {
	declared := ""
	if receiver := m.CellOf(c.Receiver); c.Method && c.Signature == nil && (receiver == nil || interp.ClassOf(receiver) == nil) {
		if declared, _ = m.program.receiverOf(m.Act.Fn, m.Act.PC); m.Index.ClassIn(m.Act.Fn, declared) != nil {
			declared = m.Index.ClassIn(m.Act.Fn, declared).Key
		}
		m.openFacade(c, declared)
	}
	m.share(c, declared)
	if m.useStub(c, declared); c.Method && (c.Overridden || c.IsUnknown()) {
		m.resolve(c)
		m.share(c, declared)
	}
}

// mayFail adds the path on which a call throws after the job has added something, if the worker survives that.
func (m *runner) mayFail(c *interp.Invocation) {
	mayThrow := isUnseen(c) && !interp.IsModel(m.Act.Fn) && (c.Method && c.Name != "__construct" || c.Name == "")
	if mayThrow && m.Act.Guarded && m.State.Linked > m.State.Cuts && m.State.Flow == interp.Running && m.Act.Fn.GuardAt(m.Act.PC).Handler < 0 {
		m.ForkThrowFrom(c)
	}
}

// spent reports whether this pass has used one part in so many of the steps that a pass may have.
func (m *runner) spent(part int) bool { return m.Work-m.passBegan > m.budget/passes/part }

func (m *runner) Follows(c *interp.Invocation) bool {
	if m.finished || m.Act.Runs(c.Fn) && c.Fn != m.Root.Fn || m.Act.Depth >= maxDepth {
		return false
	}
	if m.jobFrame() != nil && m.entersLibrary(c) && !m.isNominated(c) { // a magic method, which comes by no Call
		return false
	}
	summary := m.facts.Summary(c.Fn)
	mayAdd := m.sideDepth == 0 && m.fruitless[interp.Spot{Func: m.Act.Fn, PC: m.Act.PC}] < maxFruitless && m.mayAdd(c, summary)
	mayRemove := m.mayRemove(c.Fn) || m.mayRemoveByWiring(c.Fn)
	isEntry := m.Act.Fn == m.handling
	switch {
	case slices.Contains(m.leading, c.Fn), m.trying, isEntry:
	case m.jobFrame() == nil:
		if m.Work-m.callBegan > setUpSteps || !m.thorough && !m.hasEffect(c, summary) {
			return false
		}
	case mayRemove && m.spent(1):
		m.unfollowed = append(m.unfollowed, summary)
		return false
	case mayRemove, m.thorough && !m.spent(sideShare):
	case m.thorough && m.onlyWays: // there are too many of these to go on without a hope of seeing all
		m.undecided, m.finished = true, true
		return false
	case m.isLibrary(c.Fn) && (m.spent(sideShare) && m.sideDepth == 0 && mayAdd || m.Work-m.leftOwnCode > librarySteps):
		m.leftLibrary = m.leftLibrary || mayAdd
		return false // the steps that are left are for the user's own code
	case mayAdd && m.spent(2):
		m.partial = true
		return false
	case mayAdd:
	case m.sideDepth < maxSideDepth && !m.spent(sideShare) && m.hasEffect(c, summary) && (!m.onlyWays || c.Fn.Traits&ir.MakesCalls == 0 || m.sideDepth == 0 && len(summary.Links) > 0):
		m.sideDepth++
	default:
		return false
	}
	m.enter(c)
	return true
}

// hasEffect reports whether a call may set a flag, run a callback, link objects, or give an answer that this run could know.
func (m *runner) hasEffect(c *interp.Invocation, summary *holds.Summary) bool {
	return summary.Does&(holds.Writes|holds.RunsCallbacks) != 0 || len(summary.Links) > 0 || c.Used && (c.Fn.Traits&ir.MakesCalls == 0 || c.Receiver.ID != 0 || !m.onlyWays && slices.ContainsFunc(m.pending, isInput))
}

func (m *runner) mayAdd(c *interp.Invocation, summary *holds.Summary) bool {
	if m.onlyWays {
		return false
	}
	runsCallbacks := summary.Does&holds.RunsCallbacks != 0 && m.isGivenClosure(c)
	if m.job.worker != nil && !m.isLibrary(c.Fn) {
		isHelper := func(v heap.Value) bool { return m.isFromBefore(v) && !m.isProvided(m.Deref(v).ID) }
		return runsCallbacks || m.nominees.adders[c.Fn] || summary.Extends&^holds.InStatics != 0 && (c.Closure || isHelper(c.Receiver) || slices.ContainsFunc(c.Args, isHelper))
	}
	return runsCallbacks || m.nominees.wired[c.Fn] || summary.Extends&holds.InStatics != 0 || summary.Extends != 0 && (c.Receiver.ID != 0 || len(c.Args) > 0)
}

func (m *runner) isGivenClosure(c *interp.Invocation) bool {
	holdsClosure := func(v heap.Value) bool { return interp.IsClosure(m.CellOf(v)) }
	if receiver := m.CellOf(c.Receiver); receiver != nil && slices.ContainsFunc(receiver.Slots, func(slot heap.Slot) bool { return holdsClosure(slot.Value) }) {
		return true
	}
	return slices.ContainsFunc(c.Args, holdsClosure)
}

func (m *runner) Skip(c *interp.Invocation) {
	var summary *holds.Summary
	if c.Fn != nil && c.Fn.Code != nil {
		summary = m.facts.Summary(c.Fn)
	}
	if receiver := m.CellOf(c.Receiver); receiver != nil && !receiver.Has(heap.Symbolic) && (summary == nil || summary.Does&holds.Writes != 0) {
		m.forgetDefaults(m.Deref(c.Receiver).ID, c.Name == "__construct")
	}
	for _, arg := range c.Args {
		if arg.Kind == heap.Ref && m.Get(arg.ID) != nil && (summary == nil || summary.Does&holds.Writes != 0) {
			m.Forget(heap.Loc{Cell: arg.ID}, heap.UnknownCall)
		}
	}
}

// forgetDefaults forgets the properties of a new object that a method which is not followed may have set.
func (m *runner) forgetDefaults(id heap.ID, isConstructor bool) {
	c := m.Get(id)
	if class := interp.ClassOf(c); !c.IsObject() || c.Has(heap.Sealed) || class == nil || class.Native || class.Flags&syntax.Enum != 0 {
		return
	}
	m.Edit(id).Flags |= heap.Open
	for at, slot := range c.Slots {
		if slot.Kind == heap.Null || isConstructor && slot.Kind != heap.Undef && slot.Kind > heap.True {
			m.Forget(heap.Loc{Cell: id, At: int32(at)}, heap.UnknownCall)
		}
	}
}
