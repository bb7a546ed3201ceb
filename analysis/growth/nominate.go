package growth

import (
	"maps"
	"slices"
	"sync"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/jobs"
	"zvalens/analysis/memo"
	"zvalens/analysis/syntax"
	"zvalens/analysis/wiring"
)

// In an application nearly every summary says that its function may add to something, since nearly every function ends in
// a library that does. This file finds the user's functions that lead to a write which can outlast a worker's job.

// nominees is what a run needs to follow, besides what summaries show.
type nominees struct {
	adders       map[*ir.Func]bool // they lead to a write to a static, to a service or to what one holds, or to a stub that keeps something
	untilReset   map[*ir.Func]bool // they lead to a stub that keeps something only if no kernel resets it
	wired        map[*ir.Func]bool // they lead to a stub, a facade, a container or a callback that adds, none of which a summary sees through
	removers     map[*ir.Func]bool // those of them that lead to a facade or a container
	stubRemovers map[*ir.Func]bool // or to a stub that takes something out
	keepers      map[*ir.Func]bool // they call a stub that keeps something themselves
	ways         map[*jobs.Job]*ways
	takers       map[*ir.Func][]*jobs.Job // the only loops that look for what it adds; nil if all do

	hidden    map[*ir.Func][]*ir.Func // callers that only the wiring shows, by callee
	called    []*ir.Func              // those callees, in order
	leadingTo *sync.Map               // by each of those callees, the functions that lead to it

	// The events with no object that a function leads to, if a listener may add. One is the same whoever announces it,
	// so a run announces it at once, and does not spend its steps on the way to each of a hundred flush() calls.
	implied map[*ir.Func][]string
}

// nominator finds them.
type nominator struct {
	*Program
	wiring       *wiring.Wiring
	lasting      map[*index.Class]bool
	hidden       map[*ir.Func][]*ir.Func // callers that only the wiring shows, by callee
	called       []*ir.Func
	givers       map[*ir.Func][]*ir.Func // those of them that give it something
	bare         map[string][]*ir.Func   // by event, the functions that announce it with no object
	adders       []*ir.Func
	wired        []*ir.Func
	removers     []*ir.Func
	stubRemovers []*ir.Func
	untilReset   []*ir.Func
	keepers      map[*ir.Func]bool
}

func (p *Program) nominate(w *wiring.Wiring) nominees {
	n := nominator{Program: p, wiring: w, lasting: map[*index.Class]bool{}, hidden: map[*ir.Func][]*ir.Func{}, givers: map[*ir.Func][]*ir.Func{}, bare: map[string][]*ir.Func{}, keepers: map[*ir.Func]bool{}}
	files := slices.DeleteFunc(p.World.Index.Files(), func(file *ir.File) bool { return !p.Reports(file) })
	hasWorker := slices.ContainsFunc(p.Jobs(), func(job *jobs.Job) bool { return job.Worker != nil })
	if hasWorker {
		n.findLasting(files)
	}
	for _, file := range files {
		for _, fn := range file.Funcs {
			if p.Holds.Poll(); fn.Outer != nil && p.Holds.Summary(fn).Extends != 0 {
				n.wired = append(n.wired, fn)
			}
			if n.readCalls(fn); hasWorker && n.addsToLasting(fn) {
				n.adders = append(n.adders, fn)
			}
		}
	}
	if !hasWorker { // only its runs go by these
		n.adders, n.untilReset = nil, nil
	}
	found := nominees{
		adders: p.withCallers(n.adders, p.isProgram, n.givers), wired: p.withCallers(n.wired, p.isProgram, nil),
		removers: p.withCallers(n.removers, p.isProgram, n.hidden), stubRemovers: p.withCallers(n.stubRemovers, p.isProgram, n.hidden),
		untilReset: p.withCallers(n.untilReset, p.isProgram, n.givers), hidden: n.hidden, leadingTo: &sync.Map{}, implied: map[*ir.Func][]string{},
		keepers: n.keepers, called: n.called,
	}
	found.ways, found.takers = p.findWays(found), p.shareOut(found)
	for _, event := range slices.Sorted(maps.Keys(n.bare)) {
		if slices.ContainsFunc(w.Listeners(event), func(listener wiring.Callback) bool { return found.adders[w.CodeOf(listener)] }) {
			for fn := range p.withCallers(n.bare[event], p.isProgram, n.hidden) {
				found.implied[fn] = append(found.implied[fn], event)
			}
		}
	}
	return found
}

func (p *Program) isProgram(fn *ir.Func) bool { return p.Reports(fn.File) && !p.IsTest(fn) }

// leads reports whether a function leads to one that only the wiring calls, such as a listener.
func (n nominees) leads(p *Program, from, to *ir.Func) bool {
	callers, ok := n.leadingTo.Load(to)
	if !ok {
		callers, _ = n.leadingTo.LoadOrStore(to, p.withCallers(n.hidden[to], p.isProgram, n.hidden))
	}
	return callers.(map[*ir.Func]bool)[from]
}

// findLasting collects the classes of services, of handlers and of statics, and those of the properties of each.
func (n *nominator) findLasting(files []*ir.File) {
	for _, job := range n.Jobs() {
		if job.Worker != nil && job.Worker.KeepsHandler {
			n.addLasting(job.Class)
		}
	}
	for _, file := range files {
		for _, decl := range file.Classes {
			class := n.World.Index.Link(decl)
			if n.LifetimeOf(class).Evidence != "" {
				n.addLasting(class)
			}
			for i := range decl.Props {
				if decl.Props[i].Flags&syntax.Static != 0 {
					n.addHeld(class.Prop(decl.Props[i].Name, class))
				}
			}
		}
	}
}

func (n *nominator) addLasting(class *index.Class) {
	if class == nil || class.Decl == nil || n.lasting[class] || !n.Reports(class.Decl.File) {
		return
	}
	n.lasting[class] = true
	n.addLasting(class.Parent)
	for _, trait := range class.Decl.Traits {
		n.addLasting(n.World.Index.Class(trait, class.Decl.File))
	}
	for _, prop := range class.Layout {
		n.addHeld(prop)
	}
}

func (n *nominator) addHeld(prop *index.Prop) {
	if prop == nil || !n.Reports(prop.File) {
		return
	}
	classes := slices.Clone(n.Holds.Holder(prop).Classes)
	if prop.Type != nil {
		classes = append(classes, n.World.Index.Class(prop.Type.Class, prop.File), n.World.Index.Class(prop.Type.Elem, prop.File))
	}
	for _, class := range classes {
		if n.addLasting(class); class != nil && class.IsAbstract() && class.Decl != nil && n.Reports(class.Decl.File) {
			for _, heir := range n.World.Index.Family(class) {
				n.addLasting(heir)
			}
		}
	}
}

func (n *nominator) addsToLasting(fn *ir.Func) bool {
	isOfLasting := n.lasting[n.World.Index.ScopeOf(fn)]
	if addsTo(fn, ir.None) || isOfLasting && !fn.IsConstructor() && addsTo(fn, ir.ThisSlot) {
		return true
	}
	if fn.Traits&ir.WritesArray != 0 && slices.ContainsFunc(n.Holds.Accesses(fn), func(a holds.Access) bool {
		return a.Kind == holds.Extends && !a.Constructs() && (n.lasting[a.Class] || a.Class == nil && isOfLasting)
	}) {
		return true
	}
	// It may hand the write to an object of a library's, which it keeps in a property or a static.
	return slices.ContainsFunc(n.Holds.Calls(fn), func(call holds.Call) bool {
		if len(call.Targets) != 1 || n.Reports(call.Targets[0].File) || fn.Code[call.PC].Op != ir.Call || call.ByName {
			return false
		}
		init, at := flow.CalleeOf(fn, call.PC)
		read, _ := flow.Maker(fn, init.B, at)
		isKept := init.Op == ir.InitMethod && read != nil && read.Op == ir.Read && (read.C == ir.None || read.C == ir.ThisSlot && isOfLasting)
		return isKept && addsTo(call.Targets[0], ir.ThisSlot)
	})
}

// readCalls notes the calls that go through the wiring.
func (n *nominator) readCalls(fn *ir.Func) {
	for pc := range int32(len(fn.Code)) {
		if fn.Code[pc].Op != ir.Call {
			continue
		}
		init, _ := flow.CalleeOf(fn, pc)
		name := fn.CalleeName(*init)
		switch {
		case init.Op == ir.InitCall && n.wiring.StubFunction(name) != nil:
			n.readStubCall(fn, pc, n.wiring.StubFunction(name), nil)
		case wiring.Resolves(name) && n.wiring.IsBound(flow.ClassNameIn(fn, flow.Argument(fn, pc, 0), pc)):
			n.wired, n.removers = append(n.wired, fn), append(n.removers, fn)
		case init.Op == ir.InitStatic && ir.IsConst(init.B) && n.wiring.IsOwnFacade(fn.Lower(init.B)):
			n.wired, n.removers = append(n.wired, fn), append(n.removers, fn)
			n.noteHidden(fn, wiring.Callback{Service: n.wiring.Facade(fn.Lower(init.B)), Method: name}, true)
		case n.wiring.HasStubNamed(name):
			n.readMethodCall(fn, pc, init, name)
		}
	}
}

// readMethodCall is for a name that some stub has.
func (n *nominator) readMethodCall(fn *ir.Func, pc int32, init *ir.Instr, name string) {
	declared, _ := n.ReceiverOf(fn, pc)
	class := n.World.Index.ClassIn(fn, declared)
	if init.Op == ir.InitMethod && init.B == ir.ThisSlot {
		class = n.World.Index.ScopeOf(fn)
	}
	stubs := []*index.Method{n.wiring.StubMethod(class, declared, name)}
	if n.followsStub(fn, pc) { // that may have given any other
		stubs = n.wiring.StubsNamed(name)
	} else if stubs[0] == nil && declared == "" && len(n.wiring.StubRemovers(name)) > 0 {
		n.wired, n.stubRemovers = append(n.wired, fn), append(n.stubRemovers, fn)
	}
	for _, stub := range stubs {
		if stub != nil {
			n.readStubCall(fn, pc, stub.Func, class)
		}
	}
}

// followsStub reports whether the receiver of a call comes from a stub, as in Log::driver()->getLogger() or through a variable.
func (n *nominator) followsStub(fn *ir.Func, pc int32) bool {
	before := jobs.ReceiverMadeAt(fn, pc)
	if before < 0 {
		return false
	}
	declared, name := n.ReceiverOf(fn, before)
	return n.wiring.HasStubNamed(name) && (n.wiring.StubMethod(n.World.Index.ClassIn(fn, declared), declared, name) != nil || n.followsStub(fn, before))
}

func (n *nominator) readStubCall(fn *ir.Func, pc int32, stub *ir.Func, receiver *index.Class) {
	n.wired = append(n.wired, fn)
	does := n.wiring.DeedsOf(stub)
	if n.keepers[fn] = n.keepers[fn] || does.KeepsUntilReset; does.Keeps {
		n.adders = append(n.adders, fn)
	} else if does.KeepsUntilReset {
		n.untilReset = append(n.untilReset, fn)
	}
	if does.RemovesFromArgument {
		n.removers = append(n.removers, fn)
	}
	if does.Removes {
		n.stubRemovers = append(n.stubRemovers, fn)
	}
	for i := 0; i < len(does.Forwards) && receiver != nil; i++ {
		n.noteHidden(fn, wiring.Callback{Service: receiver.Key, Method: does.Forwards[i]}, true)
	}
	events := does.Events
	if does.AnnouncesObject {
		first := flow.Argument(fn, pc, 0)
		events = slices.Concat(events, []string{flow.ClassNameIn(fn, first, pc), flow.ClassNameIn(fn, flow.Argument(fn, pc, 1), pc)})
		for _, class := range []*index.Class{receiver, n.World.Index.ClassIn(fn, n.DeclaredClass(fn, first, pc))} {
			if class != nil {
				events = slices.AppendSeq(events, class.Ancestors())
			}
		}
	}
	for _, event := range events {
		for _, listener := range n.wiring.Listeners(event) {
			n.noteHidden(fn, listener, does.AnnouncesObject)
		}
		if !does.AnnouncesObject {
			n.bare[event] = append(n.bare[event], fn)
		}
	}
}

func (n *nominator) noteHidden(caller *ir.Func, callee wiring.Callback, gives bool) {
	if fn := n.wiring.CodeOf(callee); fn != nil {
		if n.hidden[fn] == nil {
			n.called = append(n.called, fn)
		}
		if n.hidden[fn] = append(n.hidden[fn], caller); gives {
			n.givers[fn] = append(n.givers[fn], caller)
		}
	}
}

// withCallers returns the wanted ones among some functions and those from which calls lead to them.
func (p *Program) withCallers(functions []*ir.Func, wanted func(*ir.Func) bool, hidden map[*ir.Func][]*ir.Func) map[*ir.Func]bool {
	found := map[*ir.Func]bool{}
	var queue []*ir.Func
	add := func(more ...*ir.Func) {
		for _, fn := range more {
			if !found[fn] && wanted(fn) {
				found[fn], queue = true, append(queue, fn)
			}
		}
	}
	add(functions...)
	for i := 0; i < len(queue); i++ {
		if add(hidden[queue[i]]...); queue[i].Outer != nil {
			add(queue[i].Outer)
		} else {
			add(p.likelyCallers(queue[i])...)
		}
	}
	return found
}

// likelyCallers leaves out those that are seen to call a namesake. Many sets of callers pass through one function.
func (p *Program) likelyCallers(fn *ir.Func) []*ir.Func {
	return likelyCallers.Get(p.Holds.Reader, index.KeyOf(fn), func() (callers []*ir.Func) {
		for _, caller := range p.Holds.Callers(fn) {
			if !p.callsNamesake(caller, fn) {
				callers = append(callers, caller.Func)
			}
		}
		return callers
	})
}

var likelyCallers = memo.Query[index.FuncKey, []*ir.Func]{IsFleeting: index.FuncKey.IsFleeting}

// callsNamesake reports whether a caller that only a name has matched is seen to call on another class.
func (p *Program) callsNamesake(caller holds.Caller, method *ir.Func) bool {
	if !caller.ByName || method.Class == nil || caller.Func.Code[caller.PC].Op != ir.Call {
		return false
	}
	name, _ := p.ReceiverOf(caller.Func, caller.PC)
	class := p.World.Index.Class(name, caller.Func.File)
	return class != nil && !class.Is(method.Class.Key) && !p.World.Index.Link(method.Class).Is(name) && class.Method("__callstatic") == nil
}
