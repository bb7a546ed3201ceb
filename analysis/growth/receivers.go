package growth

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/wiring"
)

// This file chooses the object and the method of a call.

// resolve chooses the method for a virtual call: the declared class's own, or one of its implementations if they all agree.
func (m *runner) resolve(c *interp.Invocation) {
	receiver := m.CellOf(c.Receiver)
	if c.Fn != nil && c.Fn.Code != nil && !m.onlyThrows(c.Fn) {
		c.Overridden = false
		return
	}
	if receiver == nil || c.Name == "" || receiver.Has(heap.Unlisted|heap.ExactClass) || wiring.IsStub(interp.ClassOf(receiver)) {
		return
	}
	call := holds.MethodCall{Name: c.Name, Class: interp.ClassOf(receiver), Scope: m.Running().Scope}
	found := call.Methods(m.index)
	if call.Class == nil && (len(found) != 1 || builtins.IsMethodName(c.Name) || found[0].Method.Func == nil || !holds.Takes(found[0].Method.Func, len(c.Args))) {
		return // a name is a guess, and good only if nothing else has it
	}
	// Which of a library's the user has chosen is not known, and each keeps things in its own way.
	if len(found) > 1 && receiver.Has(heap.Symbolic) && !slices.ContainsFunc(found, func(i index.Implementation) bool { return i.Method.Func != nil && !m.isLibrary(i.Method.Func) }) {
		return
	}
	found = slices.DeleteFunc(slices.Clone(found), func(i index.Implementation) bool {
		return i.Method == nil || i.Method.Func == nil || m.onlyThrows(i.Method.Func) || len(found) > 1 && m.wraps(i.Class, interp.ClassOf(receiver))
	})
	adds := func(i index.Implementation) bool { return m.facts.Summary(i.Method.Func).Extends != 0 }
	differs := func(i index.Implementation) bool {
		return !adds(i) || m.isLibrary(found[0].Method.Func) && i.Method.Func != found[0].Method.Func
	}
	// One that does nothing is a stand-in for the real one, which may do anything that unseen code does.
	doesSomething := func(i index.Implementation) bool {
		return i.Method.Func.Traits&(ir.MakesCalls|ir.ReturnsValue|ir.StoresValue|ir.WritesArray) != 0 || m.facts.Summary(i.Method.Func).Does != 0
	}
	if !slices.ContainsFunc(found, doesSomething) || slices.ContainsFunc(found, adds) && slices.ContainsFunc(found, differs) {
		return
	}
	lendsThis := c.LendsThis
	m.NarrowClass(m.Deref(c.Receiver), found[0].Class)
	c.Target = interp.MethodTarget(found[0].Method, c.Name)
	c.LendsThis = lendsThis
}

func (m *runner) onlyThrows(fn *ir.Func) bool {
	m.index.ReadCode(fn)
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
// Behind an interface, the class is that of the method which runs.
func (m *runner) assumeDefaults(object heap.Value, owner *index.Class) {
	c, id := m.CellOf(object), m.Deref(object).ID
	if c == nil || !c.Has(heap.Symbolic) || !c.IsObject() {
		return
	}
	class := interp.ClassOf(c)
	if class == nil || owner != nil && !class.Is(owner.Key) {
		class = owner
	}
	if class == nil {
		return
	}
	for k := class; k != nil && m.facts.Reader.Records(); k = k.Parent { // the class keeps what these say
		if constructor := k.Constructor(); constructor != nil {
			m.index.ReadCode(constructor.Func)
		}
	}
	for _, prop := range m.program.switchesOf(class) {
		if at := m.Get(id).Find(prop.Key); at < 0 {
			m.Swap(m.Add(id, prop.Key), prop.Default.Value)
		} else if loc := (heap.Loc{Cell: id, At: at}); m.At(loc).Kind == heap.Undef { // only one of two paths that met had looked
			m.Swap(loc, prop.Default.Value)
		}
	}
}

// KeepsSwitches is assumeDefaults for statics. With no job in sight, a remark is also for those who turn one on.
func (m *runner) KeepsSwitches() bool {
	m.hasSwitch = true
	return m.job != nil || m.keepsSwitches
}

// switchesOf returns the properties that are declared true or false, and that no constructor sets.
func (p *Program) switchesOf(class *index.Class) []*index.Prop {
	return class.Cached("switches", func() any {
		var written []holds.Access
		for k := class; k != nil; k = k.Parent {
			if constructor := k.Constructor(); constructor != nil && constructor.Func != nil {
				written = append(written, p.Holds.Accesses(constructor.Func)...)
			}
		}
		return slices.DeleteFunc(slices.Clone(class.Layout), func(prop *index.Prop) bool {
			kind := prop.Default.Value.Kind
			return kind != heap.True && kind != heap.False || slices.ContainsFunc(written, func(a holds.Access) bool { return a.Property == prop.Name })
		})
	}).([]*index.Prop)
}
