package jobs

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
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
	if job == nil && m.register(pc, c.Args) {
		c.Fn, c.Signature, c.Method, c.Overridden = nil, nil, true, false
	}
	m.share(c)
	if c.Method && (c.Overridden || c.IsUnknown()) {
		m.resolve(c)
	}
	m.assumeDefaults(c.Receiver)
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
		m.mayFail(c)
		m.useTables(c, given)
	}
	name, isBuiltin, entered, sideDepth := c.Name, c.Signature != nil, m.entered, m.sideDepth
	result := m.resultTaint(c, given, isSource, job)
	answer, resolved := m.answerOf(c, given), m.classResolved(c, pc)
	gains, spot := m.lastingGains, interp.Spot{Func: act.Fn, PC: pc}
	question := m.questionOf(c)
	m.CallOne(in, c, false)
	if m.lastingGains > gains {
		m.fruitless[spot] = math.MinInt
	} else if m.entered > entered && job != nil {
		m.fruitless[spot]++
	}
	if m.sideDepth = sideDepth; m.entered > entered && !isBuiltin && !isSource && act.Depth+1 < len(m.frames) {
		result = m.frames[act.Depth+1].returned
	}
	m.results[heap.Loc{Cell: act.Frame, At: pc}] = result
	if m.State == nil || m.State.Flow != interp.Running || in.A == ir.None {
		return
	}
	switch v := m.At(m.Slot(in.A)); {
	case answer.Kind != heap.Undef:
		m.Drop(m.Swap(m.Slot(in.A), answer))
	case resolved != nil && m.entered == entered:
		m.NarrowClass(v, resolved)
	case isBuiltin && isAmong(name, trimmers):
		m.trimmed[identityOf(v)] = true
	case question != "" && m.entered == entered && v.Kind == heap.Symbol && !isSource:
		if before, ok := m.answers[question]; ok {
			m.Swap(m.Slot(in.A), before)
		} else {
			m.answers[question] = v
		}
	}
}

// questionOf returns a key for a call that gives the same answer when it is made again in a pass, or "".
// Without that, a path could add under one condition and fail to remove under the same.
func (m *runner) questionOf(c *interp.Invocation) string {
	receiver := m.Deref(c.Receiver).ID
	if c.Name == "" || !c.Used || m.pass == 0 || isAmong(c.Name, varyingResults) || len(c.Args) == 0 && (receiver == 0 || receiver <= m.setUp || m.isOld(receiver)) {
		return ""
	}
	key := fmt.Appendf(nil, "%d %d %s", m.pass, receiver, c.Name)
	for _, arg := range c.Args {
		if cell := m.CellOf(arg); arg.Kind == heap.Ref || cell != nil && !cell.IsObject() && !cell.Has(heap.Immutable|heap.Symbolic) {
			return ""
		}
		key = fmt.Appendf(key, " %d %d %d %q", arg.Kind, arg.ID, arg.N, arg.S)
	}
	return string(key)
}

// filtersNothing reports whether a call of array_filter() certainly keeps all that jobs have added.
func (m *runner) filtersNothing(c *interp.Invocation) bool {
	if c.Signature == nil || c.Name != "array_filter" || len(c.Args) != 2 || !c.Used || m.CellOf(c.Args[0]) == nil || !interp.IsClosure(m.CellOf(c.Args[1])) {
		return false
	}
	test, entries := interp.FuncOf(m.CellOf(c.Args[1])), m.CellOf(c.Args[0]).Slots
	// Only a plain comparison is run twice, and only closures and objects are told apart by it for certain.
	if test == nil || test.Traits&ir.MakesCalls != 0 || len(entries) == 0 || m.facts.Summary(test).Does&holds.Writes != 0 {
		return false
	}
	m.trying = true
	defer func() { m.trying = false }()
	return !slices.ContainsFunc(entries, func(entry heap.Slot) bool {
		if entry.Kind == heap.Undef {
			return false
		}
		keeps := m.CallValue(c.Args[1], entry.Value)
		m.Drop(keeps)
		return keeps.Kind != heap.True
	})
}

func (m *runner) renumbersNothing(c *interp.Invocation) bool {
	if c.Signature == nil || c.Name != "array_values" || len(c.Args) != 1 || !c.Used || !m.hasGained(c.Args[0]) {
		return false
	}
	array := m.CellOf(c.Args[0])
	return !array.Has(heap.Open) && int(array.Len) == len(array.Slots) && !slices.ContainsFunc(array.Keys, func(key heap.Value) bool { return key.Kind != heap.Int })
}

// trimmers are the built-in functions that give back a part of an array or string.
const trimmers = "array_slice array_filter array_unique array_diff array_diff_key array_intersect array_intersect_key substr mb_substr"

// answerOf returns what a question about a holder is to be answered with, or Undef. Its size stands for
// that after any number of jobs, and a value from a fixed set is in it once it has been put there.
func (m *runner) answerOf(c *interp.Invocation, given []taint) heap.Value {
	switch {
	case c.Signature == nil || m.pass < 2 || len(c.Args) == 0:
	case m.isSizeOfHolder(c):
		return m.AtLeast(1)
	case (c.Name == "in_array" || c.Name == "array_key_exists") && len(c.Args) > 1 && given[0]&(input|counter) == 0 && m.hasGained(c.Args[1]):
		return heap.BoolValue(true)
	}
	return heap.Value{}
}

func (m *runner) isSizeOfHolder(c *interp.Invocation) bool {
	isOwnCount := !interp.IsModel(m.Act.Fn) || m.Act.Fn.Name == "count"
	return c.Signature != nil && (c.Name == "count" || c.Name == "sizeof") && len(c.Args) > 0 && isOwnCount && m.hasGained(c.Args[0])
}

// classResolved returns the class that a container is asked for by name, or nil.
func (m *runner) classResolved(c *interp.Invocation, pc int32) *index.Class {
	if len(c.Args) == 0 || !isAmong(c.Name[strings.LastIndexByte(c.Name, '\\')+1:], resolvingCallees) {
		return nil
	}
	class := m.Index.Class(classNameIn(m.Act.Fn, argument(m.Act.Fn, pc, 0), pc), m.Act.Fn.File)
	if class == nil || !m.program.sharedLifetime(class).Shared {
		return nil
	}
	c.Overridden = c.Fn != nil
	return class
}

// share gives a call the one object of a class that is shared, in place of an unknown one.
func (m *runner) share(c *interp.Invocation) {
	receiver := m.CellOf(c.Receiver)
	if receiver == nil || !receiver.Has(heap.Symbolic) || c.Closure || interp.ClassOf(receiver) == nil || m.pass == 0 {
		return
	}
	class := interp.ClassOf(receiver)
	if m.shared != nil && (m.shared.Is(class.Key) || class.Is(m.shared.Key)) && m.Act.Fn == m.loop.fn || class == m.shared {
		class = m.shared
	} else if !m.program.sharedLifetime(class).Shared || m.Deref(c.Receiver).ID <= m.setUp {
		return
	}
	if m.isSingleton(m.Deref(c.Receiver).ID) {
		return
	}
	if m.singletons[class.Key] == 0 {
		before := m.Last()
		object := m.NewUnknown(heap.TObject, heap.FromOutside)
		m.Edit(object.ID).Class = class
		m.Publish(before)
		m.singletons[class.Key] = object.ID
	}
	m.Drop(c.Receiver)
	c.Receiver = m.Retain(heap.To(m.singletons[class.Key]))
}

func (m *runner) isSingleton(id heap.ID) bool {
	class := interp.ClassOf(m.Get(id))
	return class != nil && m.singletons[class.Key] == id
}

// resolve chooses the method for a virtual call: the declared class's own, or one of its implementations if they all agree.
func (m *runner) resolve(c *interp.Invocation) {
	receiver := m.CellOf(c.Receiver)
	if c.Fn != nil && c.Fn.Code != nil && !onlyThrows(c.Fn) {
		c.Overridden = false
		return
	}
	if receiver == nil || c.Name == "" || receiver.Has(heap.Unlisted|heap.ExactClass) {
		return
	}
	var found []index.Implementation
	if class := interp.ClassOf(receiver); class != nil {
		found = m.Index.AllImplementations(class, c.Name)
	} else if namesakes := m.Index.MethodsNamed(c.Name); len(namesakes) == 1 && !builtins.IsMethodName(c.Name) && holds.Takes(namesakes[0], len(c.Args)) {
		class := m.Index.Link(namesakes[0].Class)
		found = []index.Implementation{{Class: class, Method: class.Method(c.Name)}}
	}
	found = slices.DeleteFunc(slices.Clone(found), func(i index.Implementation) bool {
		return i.Method == nil || i.Method.Func == nil || onlyThrows(i.Method.Func) || len(found) > 1 && m.wraps(i.Class, interp.ClassOf(receiver))
	})
	adds := func(i index.Implementation) bool { return m.facts.Summary(i.Method.Func).Extends != 0 }
	if len(found) == 0 || len(found) > 1 && slices.ContainsFunc(found, adds) && slices.ContainsFunc(found, func(i index.Implementation) bool { return !adds(i) }) {
		return
	}
	lendsThis := c.LendsThis
	m.NarrowClass(m.Deref(c.Receiver), found[0].Class)
	c.Target = interp.MethodTarget(found[0].Method, c.Name)
	c.LendsThis = lendsThis
}

func onlyThrows(fn *ir.Func) bool {
	at := slices.IndexFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Throw || in.Op == ir.Return || in.Op == ir.JumpIf })
	return at >= 0 && fn.Code[at].Op == ir.Throw
}

// wraps reports whether a class is made with another object of its own interface, which does its work.
func (m *runner) wraps(class, face *index.Class) bool {
	constructor := class.Constructor()
	return constructor != nil && constructor.Func != nil && slices.ContainsFunc(constructor.Func.Params, func(p ir.Param) bool {
		return p.Type != nil && p.Type.Class != "" && class.Is(p.Type.Class) && face != nil && !p.Optional
	})
}

// assumeDefaults takes the switches of an unknown object to be as its class declares them: a log that is off by default is off.
func (m *runner) assumeDefaults(object heap.Value) {
	c, id := m.CellOf(object), m.Deref(object).ID
	if c == nil || !c.Has(heap.Symbolic) || !c.IsObject() || interp.ClassOf(c) == nil {
		return
	}
	class := interp.ClassOf(c)
	for _, prop := range m.program.switchesOf(class) {
		if m.Get(id).Find(prop.Key) < 0 {
			m.Swap(m.Add(id, prop.Key), prop.Default.Value)
		}
	}
}

// switchesOf returns the properties that are declared true or false, and that no constructor sets.
func (p *Program) switchesOf(class *index.Class) []*index.Prop {
	return class.Cached("switches", func() any {
		var written []holds.Access
		for k := class; k != nil; k = k.Parent {
			if constructor := k.Constructor(); constructor != nil && constructor.Func != nil {
				written = append(written, p.holds.Accesses(constructor.Func)...)
			}
		}
		return slices.DeleteFunc(slices.Clone(class.Layout), func(prop *index.Prop) bool {
			kind := prop.Default.Value.Kind
			return kind != heap.True && kind != heap.False || slices.ContainsFunc(written, func(a holds.Access) bool { return a.Property == prop.Name })
		})
	}).([]*index.Prop)
}

// mayFail adds the path on which a call throws after the job has added something, if the worker survives that.
func (m *runner) mayFail(c *interp.Invocation) {
	isUnseen := c.Signature == nil && (c.Fn == nil || c.Fn.Code == nil) && !interp.IsModel(m.Act.Fn) && (c.Method && c.Name != "__construct" || c.Name == "")
	if isUnseen && m.Act.Guarded && m.State.Linked > m.State.Cuts && m.State.Flow == interp.Running && m.Act.Fn.GuardAt(m.Act.PC).Handler < 0 {
		m.ForkThrowFrom(c)
	}
}

// spent reports whether this pass has used one part in so many of the steps that a pass may have.
func (m *runner) spent(part int) bool { return m.Work-m.passBegan > m.budget/passes/part }

func (m *runner) Follows(c *interp.Invocation) bool {
	if m.finished || m.Act.Runs(c.Fn) && c.Fn != m.Root.Fn || m.Act.Depth >= maxDepth {
		return false
	}
	summary := m.facts.Summary(c.Fn)
	// No summary tells what the user's code does to a library that is absent.
	callsLibrary := !m.onlyWays && m.program.Reports(c.Fn.File) && m.program.reachesKeeper()[c.Fn]
	mayAdd := callsLibrary || m.sideDepth == 0 && m.fruitless[interp.Spot{Func: m.Act.Fn, PC: m.Act.PC}] < maxFruitless && m.mayAdd(c, summary)
	mayRemove := m.mayRemove(c.Fn) || callsLibrary && m.gainedInTable
	switch {
	case slices.Contains(m.leading, c.Fn), m.trying:
	case m.jobFrame() == nil:
		if m.Work-m.callBegan > setUpSteps || !m.hasEffect(c, summary) {
			return false
		}
	case mayRemove && m.spent(1):
		m.unfollowed = append(m.unfollowed, summary)
		return false
	case mayRemove:
	case m.isLibrary(c.Fn) && (m.spent(sideShare) && m.sideDepth == 0 && mayAdd || m.Work-m.leftOwnCode > librarySteps):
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
	return summary.Does&(holds.Writes|holds.RunsCallbacks) != 0 || len(summary.Links) > 0 || c.Used && (c.Fn.Traits&ir.MakesCalls == 0 || c.Receiver.ID != 0)
}

func (m *runner) mayAdd(c *interp.Invocation, summary *holds.Summary) bool {
	if m.onlyWays {
		return false
	}
	runsCallbacks := summary.Does&holds.RunsCallbacks != 0 && m.isGivenClosure(c)
	return runsCallbacks || summary.Extends&holds.InStatics != 0 || summary.Extends != 0 && (c.Receiver.ID != 0 || len(c.Args) > 0)
}

func (m *runner) isGivenClosure(c *interp.Invocation) bool {
	holdsClosure := func(v heap.Value) bool { return interp.IsClosure(m.CellOf(v)) }
	if receiver := m.CellOf(c.Receiver); receiver != nil && slices.ContainsFunc(receiver.Slots, func(slot heap.Slot) bool { return holdsClosure(slot.Value) }) {
		return true
	}
	return slices.ContainsFunc(c.Args, holdsClosure)
}

func (m *runner) mayRemove(fn *ir.Func) bool {
	summary := m.facts.Summary(fn)
	return slices.ContainsFunc(m.gainedIn, summary.Clears) ||
		summary.Does&holds.ClearsStatic != 0 && slices.ContainsFunc(m.gainedStatics, func(name string) bool { return slices.Contains(m.program.staticsBelow(m.facts, fn, 0), name) })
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
		// Unseen code may run a callback later, and so clean up.
		if closure := m.CellOf(arg); summary == nil && interp.IsClosure(closure) && interp.FuncOf(closure) != nil && m.jobFrame() != nil {
			m.runLater(arg)
		}
	}
}

func (m *runner) runLater(callback heap.Value) {
	fn := interp.FuncOf(m.CellOf(callback))
	if !m.mayRemove(fn) {
		return
	}
	args := make([]heap.Value, len(fn.Params))
	for i := range args {
		args[i] = m.Hold(m.NewUnknown(heap.TAny, heap.UnknownCall))
	}
	m.Drop(m.CallValue(callback, args...))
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

// register keeps the callback that an instruction of the root gives a server. After the last, it serves.
func (m *runner) register(pc int32, values []heap.Value) bool {
	if m.job == nil || m.Act != m.Root {
		return false
	}
	i := slices.IndexFunc(m.job.triggers, func(t trigger) bool { return t.pc == pc })
	if i < 0 || m.job.triggers[i].callback >= len(values) {
		return false
	}
	if m.callbacks = append(m.callbacks, m.Load(values[m.job.triggers[i].callback])); i == len(m.job.triggers)-1 {
		all := m.NewArray()
		for _, callback := range m.callbacks {
			if callback.ID == 0 || m.Get(callback.ID) != nil {
				m.Append(all, m.Retain(callback))
			}
		}
		server := m.EmptyClosure(interp.Target{Fn: m.loop.fn}, heap.Value{})
		m.CallValue(server, heap.To(all), m.NewUnknown(heap.TAny, heap.FromOutside))
	}
	return true
}
