package jobs

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// trigger is an instruction that gives a server a callback.
type trigger struct {
	start, pc int32 // the code that makes the callback lies between them
	callback  int   // which argument it is; zero for a property
	survives  bool
	event     string // in lower case, if it has a name
}

// isServer is a quick test of a class name, which spares most files the search for registrations.
func isServer(name string) bool {
	return slices.ContainsFunc(registrations, func(row registration) bool {
		return len(name) >= len(row.class) && name[0] == row.class[0] && isNamed(name, row.class)
	})
}

// namesServer reports whether a file makes a server, or has a parameter or a property for one.
func namesServer(file *ir.File) bool {
	isType := func(t *ir.Type) bool { return t != nil && isServer(t.Class) }
	return slices.ContainsFunc(file.Consts, func(constant heap.Value) bool { return isServer(constant.S) }) ||
		slices.ContainsFunc(file.Funcs, func(fn *ir.Func) bool {
			return slices.ContainsFunc(fn.Params, func(p ir.Param) bool { return isType(p.Type) })
		}) ||
		slices.ContainsFunc(file.Classes, func(class *ir.Class) bool {
			return slices.ContainsFunc(class.Props, func(p ir.Property) bool { return isType(p.Type) })
		})
}

func (p *Program) triggersOf(fn *ir.Func) (triggers []trigger) {
	for pc := range int32(len(fn.Code)) {
		in := &fn.Code[pc]
		t, class, name := trigger{start: pc - 2, pc: pc}, "", ""
		switch {
		case in.Op == ir.Call:
			_, t.start = initOf(fn, pc)
			if class, name = p.receiverOf(fn, pc); class == "" {
				class = p.makerOf(fn, pc)
			}
		case in.Op == ir.Assign && len(fn.Steps(pc)) == 1 && fn.Code[pc+1].Op == ir.StepProp && ir.IsConst(fn.Code[pc+1].B):
			class, name = p.declaredClass(fn, in.C, pc), "$"+strings.ToLower(fn.Const(fn.Code[pc+1].B).S)
		default:
			continue
		}
		i := slices.IndexFunc(registrations, func(row registration) bool { return isNamed(class, row.class) && isAmong(name, row.names) })
		if i < 0 {
			continue
		}
		if t.callback, t.survives = registrations[i].callback, registrations[i].survives; in.Op == ir.Call {
			if argument(fn, pc, max(t.callback, 0)) == ir.None {
				continue
			} else if event := constantIn(fn, argument(fn, pc, 0), pc); event != ir.None {
				name = strings.ToLower(fn.Const(event).S)
			}
			if registrations[i].runsOnce(fn, pc, name) {
				continue
			}
		}
		t.event = name
		triggers = append(triggers, t)
	}
	return triggers
}

func (r registration) runsOnce(fn *ir.Func, pc int32, event string) bool {
	if repeats := constantIn(fn, argument(fn, pc, r.repeats), pc); r.repeats > 0 && repeats != ir.None {
		return fn.Const(repeats).Kind == heap.False
	}
	return isAmong(event, r.single)
}

func (t trigger) isJob() bool { return !isAmong(t.event, startEvents) && !isAmong(t.event, stopEvents) }

// makerOf returns the class whose method gave the receiver of the Call at pc, or "". The two are of one library,
// as a connection and its channel are.
func (p *Program) makerOf(fn *ir.Func, pc int32) string {
	init, at := initOf(fn, pc)
	if init.Op != ir.InitMethod {
		return ""
	}
	receiver := init.B
	if slot := variableIn(fn, receiver, at); slot >= ir.FirstVar {
		receiver, at = assignedTo(fn, slot, at)
	}
	if made, call := definition(fn, receiver, at); made != nil && made.Op == ir.Call {
		class, _ := p.receiverOf(fn, call)
		return class
	}
	return ""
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
	t := m.job.triggers[i]
	at := t.callback
	if at == lastCallback {
		for at = len(values) - 1; at > 0 && m.bodyOf(values[at]) == nil && !m.Probably(values[at], heap.TObject); {
			at--
		}
	}
	if t.isJob() {
		m.callbacks = append(m.callbacks, m.Load(values[at]))
	} else if isAmong(t.event, startEvents) {
		m.starters = append(m.starters, m.Load(values[at]))
	}
	if i == len(m.job.triggers)-1 {
		server := m.EmptyClosure(interp.Target{Fn: m.loop.fn}, heap.Value{})
		m.CallValue(server, m.listOf(m.starters), m.listOf(m.callbacks), m.NewUnknown(heap.TAny, heap.FromOutside))
	}
	return true
}

func (m *runner) listOf(callbacks []heap.Value) heap.Value {
	list := m.NewArray()
	for _, callback := range callbacks {
		if callback.ID == 0 || m.Get(callback.ID) != nil {
			m.Append(list, m.Retain(callback))
		}
	}
	return heap.To(list)
}

// unregisters reports whether the instruction is a call by which a server's one callback stops being called.
func (m *runner) unregisters(c *interp.Invocation) bool {
	if len(m.callbacks) != 1 || !isAmong(c.Name, unregistrations) || m.bodyOf(m.callbacks[0]) != m.Act.Fn {
		return false
	}
	class, _ := m.program.receiverOf(m.Act.Fn, m.Act.PC)
	return isServer(class)
}
