package jobs

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// This file applies calls to the holders that are not in the heap: the engine's tables, and those of known libraries.

func engineTable(function string) *builtins.Holding {
	if row := builtins.HoldingOf(function); row != nil && row.Holder == builtins.Engine && row.Slot != "signal handlers" && row.Slot != "output handlers" {
		return row
	}
	return nil
}

func (m *runner) useTables(c *interp.Invocation, given []taint) {
	if row := engineTable(c.Name); row != nil && c.Signature != nil {
		if !row.LetsGo && !m.concerns(m.user().Fn) {
			return
		}
		table := event{holder: holder{table: row.Slot}}
		isNew := row.Adds || len(c.Args) > 0 && m.CellOf(c.Args[0]) != nil && m.isNewCallback(m.Deref(c.Args[0]))
		switch {
		case row.LetsGo && (row.Keys == nil || len(c.Args) > 0 && !m.isUnregistered(c.Args[0])):
			m.note(table, -1)
		case !row.LetsGo && isNew && !m.isGated() && !m.isUndoneByDestructor(c.Raw(0)):
			m.note(table, 1)
			m.lastingGains++
		}
		return
	}
	if !c.Method || interp.IsModel(m.Act.Fn) || !m.program.Reports(m.Act.Fn.File) {
		return
	}
	name, method := m.program.receiverOf(m.Act.Fn, m.Act.PC)
	class := m.Index.Class(name, m.Act.Fn.File)
	if receiver := m.CellOf(c.Receiver); receiver != nil {
		class = cmp.Or(interp.ClassOf(receiver), class)
	}
	hasCode := c.Fn != nil && c.Fn.Code != nil && c.Fn.Name != "__callStatic"
	for i := range keepers {
		row := &keepers[i]
		isOfRow := isNamed(name, row.class) || class != nil && class.Is(row.class)
		if isOfRow && (!hasCode || row.onePerProcess && !m.program.Reports(c.Fn.File)) && m.useKeeper(row, method, c, given) {
			c.Overridden = c.Fn != nil
			return
		}
	}
}

// useKeeper reports whether a method is one of a row's.
func (m *runner) useKeeper(row *keeper, method string, c *interp.Invocation, given []taint) bool {
	kept, isNew := event{holder: holder{loc: heap.Loc{Cell: m.Deref(c.Receiver).ID}, table: row.holder}}, !m.isGated()
	if row.onePerProcess {
		isCleared := slices.ContainsFunc(m.resets, func(r reset) bool { return r.class == objectManager })
		kept.holder.loc = heap.Loc{}
		isNew = isNew && !isCleared && m.outlivesJob(c.Receiver) && slices.ContainsFunc(given, isInput)
	}
	switch {
	case isAmong(method, row.adds):
		if isNew {
			m.note(kept, 1)
			m.lastingGains, m.gainedInTable = m.lastingGains+1, true
		}
	case !isAmong(method, row.removes):
		return false
	case row.onePerProcess || len(c.Args) < 2:
		m.bounded[kept.holder] = true
	case !m.isUnregistered(c.Args[1]):
		m.note(kept, -1)
	}
	return true
}

// outlivesJob reports whether an object was there before the job, or is one that the job has only been lent.
func (m *runner) outlivesJob(object heap.Value) bool {
	c := m.CellOf(object)
	return c == nil || c.Has(heap.Symbolic) || m.isOld(m.Deref(object).ID) || m.pass == 1
}

// isNewCallback is false for a callable that is the same in each job, which the engine registers once.
func (m *runner) isNewCallback(callback heap.Value) bool {
	if c := m.Get(callback.ID); !c.IsObject() {
		return len(c.Slots) > 0 && m.CellOf(c.Slots[0].Value) != nil && m.CellOf(c.Slots[0].Value).IsObject() && m.isNewCallback(m.Deref(c.Slots[0].Value))
	} else if c.Has(heap.Symbolic) {
		return false
	}
	return !m.isOld(callback.ID)
}

// isUnregistered reports whether a callback is a closure that has only just been made, and so matches none that was registered.
func (m *runner) isUnregistered(callback heap.Value) bool {
	return interp.IsClosure(m.CellOf(callback)) && m.Deref(callback).ID == m.Last() && m.CellOf(callback).RC == 1
}

func (p *Program) reachesKeeper(fn *ir.Func) bool {
	return tableOf(p, &p.keeperUsers, p.findKeeperUsers)[fn]
}

// findKeeperUsers returns the functions from which a few calls lead to a method of a keeper.
func (p *Program) findKeeperUsers() map[*ir.Func]bool {
	var users []*ir.Func
	for _, row := range keepers {
		for method := range strings.FieldsSeq(row.adds + " " + row.removes) {
			for _, fn := range p.world.Index.Callers(method) {
				if p.Reports(fn.File) && p.callsKeeper(fn, row, method) {
					users = append(users, fn)
				}
			}
		}
	}
	return p.withCallers(users, func(fn *ir.Func) bool { return p.Reports(fn.File) })
}

func (p *Program) callsKeeper(fn *ir.Func, row keeper, method string) bool {
	for pc := range int32(len(fn.Code)) {
		if fn.Code[pc].Op != ir.Call {
			continue
		} else if init, _ := initOf(fn, pc); fn.CalleeName(*init) != method {
			continue
		}
		name, _ := p.receiverOf(fn, pc)
		if class := p.world.Index.Class(name, fn.File); isNamed(name, row.class) || class != nil && class.Is(row.class) {
			return true
		}
	}
	return false
}

// withCallers returns the wanted ones among some functions and those from which a few calls lead to them.
func (p *Program) withCallers(functions []*ir.Func, wanted func(*ir.Func) bool) map[*ir.Func]bool {
	found := map[*ir.Func]bool{}
	for depth := 0; len(functions) > 0; depth++ {
		level := functions
		functions = nil
		for _, fn := range level {
			if found[fn] || !wanted(fn) {
				continue
			}
			if found[fn] = true; fn.Outer != nil {
				functions = append(functions, fn.Outer)
			} else if depth < maxCallerDepth {
				for _, caller := range p.holds.Callers(fn) {
					if !p.callsNamesake(caller, fn) {
						functions = append(functions, caller.Func)
					}
				}
			}
		}
	}
	return found
}

// callsNamesake reports whether a caller that only a name has matched is seen to call on another class.
func (p *Program) callsNamesake(caller holds.Caller, method *ir.Func) bool {
	if !caller.ByName || method.Class == nil || caller.Func.Code[caller.PC].Op != ir.Call {
		return false
	}
	name, _ := p.receiverOf(caller.Func, caller.PC)
	class := p.world.Index.Class(name, caller.Func.File)
	return class != nil && !class.Is(method.Class.Key) && !p.world.Index.Link(method.Class).Is(name) && class.Method("__callstatic") == nil
}
