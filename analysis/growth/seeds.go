package growth

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/jobs"
	"zvalens/analysis/memo"
	"zvalens/analysis/wiring"
)

// This file reads in each function's own code what makes it a nominee.

// seed is that, for one function.
type seed struct {
	fn     *ir.Func
	marks  mark
	hidden []hiddenCall
	bare   []string // the events that it announces with no object
}

// hiddenCall is one that only the wiring shows.
type hiddenCall struct {
	callee *ir.Func
	gives  bool // it gives the callee something
}

type seeder struct {
	*Program
	seed
	wiring  *wiring.Wiring
	lasting map[*index.Class]bool // nil with no worker, whose runs alone go by them
}

type seedsKey struct{ project, file string }

var seedsOfFile memo.Query[seedsKey, []seed]

// findSeeds returns those of all the user's code, as the wiring of a file's project sees it.
func (p *Program) findSeeds(place *ir.File) (all []seed) {
	hasJob := map[*ir.Func]bool{}
	for _, job := range p.Jobs() {
		hasJob[job.Func] = true
	}
	for _, file := range p.ownFiles() {
		for _, s := range p.seedsIn(file, place) {
			if s.fn != file.Main || hasJob[s.fn] { // no run comes to other top-level code
				all = append(all, s)
			}
		}
	}
	return all
}

func (p *Program) seedsIn(file, place *ir.File) []seed {
	if !p.Holds.Reader.Records() {
		return p.readSeeds(file, place)
	}
	return index.Remember(p.Holds.Reader, p.World.Index, &seedsOfFile, seedsKey{p.WiredAs(place).Root, file.Path}, func() []seed { return p.readSeeds(file, place) })
}

func (p *Program) readSeeds(file, place *ir.File) (seeds []seed) {
	p.World.Index.ReadText(file)
	n := seeder{Program: p, wiring: p.WiringOf(place), lasting: p.lastingClasses()}
	for _, fn := range file.Funcs {
		p.Holds.Poll()
		if n.seed = (seed{fn: fn}); fn.Outer != nil && p.Holds.Summary(fn).Extends != 0 {
			n.marks = wired
		}
		if n.readCalls(fn); n.lasting == nil {
			n.marks &^= adder | untilReset
		} else if n.addsToLasting(fn) {
			n.marks |= adder
		}
		if n.marks != 0 {
			seeds = append(seeds, n.seed)
		}
	}
	return seeds
}

func (n *seeder) addsToLasting(fn *ir.Func) bool {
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
func (n *seeder) readCalls(fn *ir.Func) {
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
			n.marks |= wired | remover
		case init.Op == ir.InitStatic && ir.IsConst(init.B) && n.wiring.IsOwnFacade(fn.Lower(init.B)):
			n.marks |= wired | remover
			n.noteHidden(wiring.Callback{Service: n.wiring.Facade(fn.Lower(init.B)), Method: name}, true)
		case n.wiring.HasStubNamed(name):
			n.readMethodCall(fn, pc, init, name)
		}
	}
}

// readMethodCall is for a name that some stub has.
func (n *seeder) readMethodCall(fn *ir.Func, pc int32, init *ir.Instr, name string) {
	declared, _ := n.ReceiverOf(fn, pc)
	class := n.World.Index.ClassIn(fn, declared)
	if init.Op == ir.InitMethod && init.B == ir.ThisSlot {
		class = n.World.Index.ScopeOf(fn)
	}
	stubs := []*index.Method{n.wiring.StubMethod(class, declared, name)}
	if n.followsStub(fn, pc) { // that may have given any other
		stubs = n.wiring.StubsNamed(name)
	} else if stubs[0] == nil && declared == "" && len(n.wiring.StubRemovers(name)) > 0 {
		n.marks |= wired | stubRemover
	}
	for _, stub := range stubs {
		if stub != nil {
			n.readStubCall(fn, pc, stub.Func, class)
		}
	}
}

// followsStub reports whether the receiver of a call comes from a stub, as in Log::driver()->getLogger() or through a variable.
func (n *seeder) followsStub(fn *ir.Func, pc int32) bool {
	before := jobs.ReceiverMadeAt(fn, pc)
	if before < 0 {
		return false
	}
	declared, name := n.ReceiverOf(fn, before)
	return n.wiring.HasStubNamed(name) && (n.wiring.StubMethod(n.World.Index.ClassIn(fn, declared), declared, name) != nil || n.followsStub(fn, before))
}

func (n *seeder) readStubCall(fn *ir.Func, pc int32, stub *ir.Func, receiver *index.Class) {
	n.marks |= wired
	does := n.wiring.DeedsOf(stub)
	if does.Keeps {
		n.marks |= adder | keeper
	} else if does.KeepsUntilReset {
		n.marks |= untilReset | keeper
	}
	if does.RemovesFromArgument {
		n.marks |= remover
	}
	if does.Removes {
		n.marks |= stubRemover
	}
	for i := 0; i < len(does.Forwards) && receiver != nil; i++ {
		n.noteHidden(wiring.Callback{Service: receiver.Key, Method: does.Forwards[i]}, true)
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
			n.noteHidden(listener, does.AnnouncesObject)
		}
		if !does.AnnouncesObject {
			n.bare = append(n.bare, event)
		}
	}
}

func (n *seeder) noteHidden(callee wiring.Callback, gives bool) {
	if fn := n.wiring.CodeOf(callee); fn != nil {
		n.hidden = append(n.hidden, hiddenCall{fn, gives})
	}
}
