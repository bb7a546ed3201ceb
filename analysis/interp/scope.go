package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// variable returns the slot of a variable that is named at run time, making one if there is none.
func (m *Machine) variable(act *Activation, name string) heap.Loc {
	if loc, ok := m.findVariable(act, name); ok {
		return loc
	}
	for act.shares != nil {
		act = act.shares
	}
	table := heap.Loc{Cell: act.Frame, At: ir.TableSlot}
	if m.At(table).Kind == heap.Undef {
		id := m.NewArray()
		m.Edit(id).Flags |= heap.Internal
		m.Swap(table, heap.To(id))
	}
	if c := m.CellOf(m.At(table)); c == nil || c.Types != heap.TArray { // paths that disagree about it have met
		return m.unknownSlot(heap.Branches)
	}
	id := m.At(table).ID
	loc := m.Add(id, heap.Text(name))
	m.Swap(loc, heap.Value{})
	if m.Get(id).Has(heap.Open) || m.State.openVars || act.global && m.mayBeGlobal(name) {
		m.Fill(loc, m.NewUnknown(heap.TAny, heap.FromOutside))
	}
	return loc
}

func (m *Machine) findVariable(act *Activation, name string) (heap.Loc, bool) {
	for ; ; act = act.shares {
		if slot := act.Fn.SlotOf(name); slot != ir.None {
			return heap.Loc{Cell: act.Frame, At: slot}, true
		}
		if act.shares == nil {
			break
		}
	}
	table := m.At(heap.Loc{Cell: act.Frame, At: ir.TableSlot})
	if c := m.CellOf(table); c != nil {
		at := c.Find(heap.Text(name))
		return heap.Loc{Cell: table.ID, At: at}, at >= 0
	}
	return heap.Loc{}, false
}

// globalScope returns the activation that holds the global variables now, or nil in a function's own run.
func (m *Machine) globalScope() *Activation {
	act := m.Act
	for act != nil && !act.global {
		act = act.Parent
	}
	return act
}

type globalKey string

func (m *Machine) globalVariable(name string) heap.Loc {
	if scope := m.globalScope(); scope != nil {
		loc := m.variable(scope, name)
		if m.Act == scope && !m.isEntry() && m.Act.Fn.Code[m.Act.PC].Op == ir.Global {
			m.State.foreign = true // only a file that other code includes has a use for this statement
		}
		if slot := m.Get(loc.Cell).Slots[loc.At]; slot.Kind == heap.Undef && slot.Made == 0 && (m.Act == scope && !m.isEntry() || m.State.openVars || m.mayBeGlobal(name)) {
			m.Fill(loc, m.NewUnknown(heap.TAny, heap.FromOutside))
		}
		return loc
	}
	return m.static(globalKey(name), func() string { return "the global $" + name }, ir.Init{}, nil, nil, nil)
}

// eachVariable visits the variables of a scope, with those of the files that include it.
func (m *Machine) eachVariable(act *Activation, visit func(name string, loc heap.Loc)) {
	for ; act != nil && m.Get(act.Frame) != nil; act = act.shares {
		m.Work += len(act.Fn.Vars) / 4
		for i, name := range act.Fn.Vars {
			visit(name, heap.Loc{Cell: act.Frame, At: ir.FirstVar + int32(i)})
		}
		table := m.At(heap.Loc{Cell: act.Frame, At: ir.TableSlot})
		if c := m.CellOf(table); c != nil {
			for at, key := range c.Keys {
				if key.Kind != heap.Undef {
					visit(key.S, heap.Loc{Cell: table.ID, At: int32(at)})
				}
			}
		}
	}
}

// forgetVariable records that unknown code may have read a variable, changed it, or bound it by reference.
func (m *Machine) forgetVariable(loc heap.Loc, why heap.Reason) {
	v := m.At(loc)
	if v.Kind == heap.Ref && m.Get(v.ID).Has(heap.IsRef|heap.MaybeRef) {
		if m.Get(v.ID).Has(heap.IsRef) {
			m.Expose(v, why)
		}
		m.ForgetRefAliases(loc)
		m.Forget(heap.Loc{Cell: v.ID}, why)
		return
	}
	unknown := m.Successor(v, why)
	if why == heap.Dynamic && !m.Assumes(Isolation) { // it may now be bound to another variable of the scope
		unknown = m.WrapUnknown(unknown, heap.MaybeRef, why)
	} else if !m.Assumes(Isolation) {
		unknown = m.Wrap(unknown, heap.MaybeRef)
		m.Edit(unknown.ID).Doubt = heap.Doubt{Reason: why, Site: m.Now()}
	}
	m.EditSlots(loc.Cell).Slots[loc.At] = heap.Slot{Value: unknown, Found: true}
	m.Lose(v, why)
}

// forgetBinding is forgetVariable for code that may also unset the variable, or bind it to another reference.
func (m *Machine) forgetBinding(loc heap.Loc, why heap.Reason) {
	m.forgetVariable(loc, why)
	if v := m.At(loc); v.Kind == heap.Ref && !m.Assumes(Isolation) && (m.Get(v.ID).Has(heap.IsRef) || m.Get(v.ID).RC > 1) {
		unknown := m.WrapUnknown(m.Successor(v, why), heap.MaybeRef, why)
		m.EditSlots(loc.Cell).Slots[loc.At] = heap.Slot{Value: unknown, Found: true}
		m.Lose(v, why)
	}
}

// forgetScope is forgetBinding for all the variables of a scope, set or not.
func (m *Machine) forgetScope(act *Activation, why heap.Reason) {
	m.State.openVars = true
	m.eachVariable(act, func(_ string, loc heap.Loc) { m.forgetBinding(loc, why) })
	if act == nil {
		m.foreignCode(why)
	}
}

func (m *Machine) exposeScope(act *Activation, why heap.Reason) {
	m.eachVariable(act, func(_ string, loc heap.Loc) {
		if v := m.At(loc); m.Boxed() {
			m.Expose(v, why)
		} else {
			m.Expose(m.Deref(v), why)
		}
	})
}

// includedFile returns the file that an include names, unless that depends on the working directory.
func (m *Machine) includedFile(name string) (file *ir.File) {
	if m.symbolic {
		return nil
	}
	from, entry := m.Act.Fn.File, m.Root.Fn.File
	candidates := from.Candidates(name, entry)
	for _, path := range candidates {
		switch found := m.Index.File(path); {
		case found == nil:
		case file != nil && file.RealPath() != found.RealPath():
			return nil
		default:
			file = found
		}
	}
	if len(candidates) == 1 || file == nil {
		return file
	}
	// The files that are read are those that the includer would find as the script. Another may come first.
	sought := from.Candidates(name, from)
	if m.State.doubts&includePath != 0 || file.Path != candidates[0] && !slices.Contains(sought, candidates[0]) {
		return nil
	}
	return file
}

// hasRun reports whether a file has been run, by any of its paths.
func (m *Machine) hasRun(file *ir.File) bool {
	return file.RealPath() == m.Root.Fn.File.RealPath() || slices.ContainsFunc(m.State.included, func(path string) bool {
		return m.Index.File(path) != nil && m.Index.File(path).RealPath() == file.RealPath()
	})
}

// include runs a file in the current scope. As in the engine, the variables that it names move to its frame.
func (m *Machine) include(in *ir.Instr) {
	name := m.peek(in.B)
	m.done(in.B)
	var file *ir.File
	if name.Kind == heap.String {
		file = m.includedFile(name.S)
	}
	if file != nil && in.X&ir.Once != 0 && m.hasRun(file) {
		if !slices.Contains(m.State.included, "") { // the empty name marks paths that disagree
			m.setTemp(in.A, heap.BoolValue(true))
			return
		}
		file = nil
	}
	if file == nil || m.symbolic || m.Assumes(Isolation) || m.Spent() || m.Act.Depth > maxScriptDepth {
		if !m.Assumes(Isolation) {
			m.forgetIncluder()
		}
		m.RunUnseenCode(heap.UnknownCall)
		m.setTemp(in.A, m.Unknown(heap.TAny, heap.UnknownCall))
		return
	}
	m.State.included = union(m.State.included, []string{file.Path})
	t := Target{Fn: file.Main, Scope: m.Act.Scope, static: m.Act.static}
	act := m.activate(t, m.newFrame(t, 0))
	act.shares, act.global = m.Act, m.Act.global
	for i, name := range file.Main.Vars {
		m.Swap(heap.Loc{Cell: act.Frame, At: ir.FirstVar + int32(i)}, m.Swap(m.variable(m.Act, name), heap.Value{}))
	}
	m.lend(heap.Loc{Cell: act.Frame}, m.Retain(m.At(m.Slot(ir.ThisSlot))))
	m.nested(act, 0)
	for _, id := range act.literals {
		m.Drop(m.Swap(heap.Loc{Cell: id}, heap.Value{}))
	}
	if m.State.Flow == Running {
		m.setTemp(in.A, m.takeFromTransit())
	}
}

// forgetIncluder forgets the variables that an unknown file can see.
func (m *Machine) forgetIncluder() {
	m.State.openVars = true
	m.Expose(m.At(m.Slot(ir.ThisSlot)), heap.UnknownCall)
	m.forgetSetVariables(m.Act, heap.UnknownCall)
}

func (m *Machine) forgetSetVariables(act *Activation, why heap.Reason) {
	m.eachVariable(act, func(name string, loc heap.Loc) {
		if v := m.At(loc); v.Kind == heap.Ref && m.Get(v.ID).Has(heap.IsRef) && m.Index.MayUnbind(name) {
			m.forgetBinding(loc, why)
		} else if v.Kind != heap.Undef {
			m.forgetVariable(loc, why)
		} else if m.isEntry() && m.Get(loc.Cell).Slots[loc.At].Made != 0 { // it was unset, and may be set again
			m.Swap(loc, heap.Value{})
		}
	})
}

func (m *Machine) detachScope() {
	act := m.Act
	for i, name := range act.Fn.Vars {
		v := m.Swap(m.Slot(ir.FirstVar+int32(i)), heap.Value{})
		m.Lose(m.Swap(m.variable(act.shares, name), v), heap.Branches)
	}
}
