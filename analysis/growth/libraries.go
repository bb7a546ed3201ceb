package growth

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// A call into a library is first what it would be if the library were not installed: its result depends on its receiver and
// arguments, and it may call a callback. Its body is run only for a write that a summary has nominated. So to install a
// dependency can add a finding, or show a clean-up, and cannot use up the steps of the user's own code.

// isLibrary reports whether a function is not the user's. What it reads from an object is its own bookkeeping, such as names of columns, and no input.
func (m *runner) isLibrary(fn *ir.Func) bool {
	return !interp.IsModel(fn) && !m.program.Reports(fn.File)
}

// entersLibrary reports whether a call goes from the user's code into that of a library which is installed.
func (m *runner) entersLibrary(c *interp.Invocation) bool {
	return c.Fn != nil && c.Fn.Code != nil && m.isLibrary(c.Fn) && !m.isLibrary(m.Running().Fn) && !slices.Contains(m.leading, c.Fn)
}

// isUnseen reports whether no code is run for a call, and no model of a built-in.
func isUnseen(c *interp.Invocation) bool {
	return !isBuiltin(c) && (c.Fn == nil || c.Fn.Code == nil || c.Overridden)
}

func isBuiltin(c *interp.Invocation) bool { return c.Signature != nil || c.Fn == nil && !c.IsUnknown() }

// isNominated reports whether a library's function may add to something that lasts, take from what has grown, or give out a static.
func (m *runner) isNominated(c *interp.Invocation) bool {
	if m.mayRemove(c.Fn) && slices.ContainsFunc(append([]heap.Value{c.Receiver}, c.Args...), m.isFromBefore) || touchesStatic(c.Fn) || m.mayRemoveByWiring(c.Fn) {
		return true
	}
	if receiver := m.CellOf(c.Receiver); receiver != nil && !receiver.Has(heap.Symbolic) && m.isFromBefore(c.Receiver) && !m.isProvided(m.Deref(c.Receiver).ID) {
		return true // its real constructor has run, so its code can answer
	}
	if class := m.classOf(c.Receiver); class != nil && m.wiring.HasStub(class) {
		return false // that says all that it keeps
	}
	return m.extendsWhatLasts(c)
}

// extendsWhatLasts reports whether a call may add to an object or a reference that it is given, and that this job has not made.
func (m *runner) extendsWhatLasts(c *interp.Invocation) bool {
	extends := m.facts.Summary(c.Fn).Extends
	if receiver := m.CellOf(c.Receiver); receiver != nil && (receiver.Has(heap.Symbolic) || m.isProvided(m.Deref(c.Receiver).ID)) && m.job != nil && m.job.Worker != nil {
		extends &^= holds.AtReceiver.Deeper() // the container has put it together from parts that are not known
	}
	return extends&(holds.AtReceiver|holds.AtReceiver.Deeper()) != 0 && m.isFromBefore(c.Receiver) ||
		extends&(holds.AtArgument|holds.AtArgument.Deeper()) != 0 && slices.ContainsFunc(c.Args, m.isFromBefore)
}

// isFromBefore reports whether a value is an object or a reference that this job has not made.
func (m *runner) isFromBefore(v heap.Value) bool {
	c, id := m.CellOf(v), m.Deref(v).ID
	return v.Kind == heap.Ref && c != nil && !c.Has(heap.Symbolic) || c != nil && c.IsObject() && (id <= m.began.cell || m.isSingleton(id))
}

// addsToStatic reports whether a function may add to a static itself, or through calls that have one target.
// A summary says so of nearly all that a library has.
func (p *Program) addsToStatic(fn *ir.Func, callers []*ir.Func) bool {
	if known, ok := p.staticAdders.Load(fn); ok {
		return known.(bool)
	}
	if slices.Contains(callers, fn) || p.Holds.Summary(fn).Extends&holds.InStatics == 0 {
		return false
	}
	p.World.Index.ReadCode(fn)
	adds := addsTo(fn, ir.None) || slices.ContainsFunc(p.Holds.Calls(fn), func(call holds.Call) bool {
		return len(call.Targets) == 1 && !call.ByName && p.addsToStatic(call.Targets[0], append(callers, fn))
	})
	p.staticAdders.Store(fn, adds)
	return adds
}

func touchesStatic(fn *ir.Func) bool {
	return len(fn.Lasting) > 0 || slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.StepStatic || in.Op == ir.StepGlobal })
}

// runCallbacks calls what may add to a holder, if a job gives it to code that is not the user's, as DB::transaction() or each() would.
func (m *runner) runCallbacks(c *interp.Invocation) {
	if receiver := m.CellOf(c.Receiver); m.isLibrary(m.Running().Fn) || interp.IsModel(m.Running().Fn) ||
		!isUnseen(c) && (!m.entersLibrary(c) || receiver != nil && !receiver.Has(heap.Symbolic)) {
		return
	}
	for _, arg := range c.Args {
		if fn := m.bodyOf(arg); fn != nil && m.Current().Flow == interp.Running && (m.facts.Summary(fn).Extends != 0 || m.nominees.has(fn, wired)) {
			m.Drop(m.CallValue(arg, m.unknownArguments(fn)...))
		}
	}
}
