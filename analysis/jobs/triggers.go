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
	registration
	event string // in lower case, if it has a name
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

// triggersOf also reports whether the function waits for the end of what it listens to, as of a stream.
func (p *Program) triggersOf(fn *ir.Func) (triggers []trigger, ends bool) {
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
		if t.registration = registrations[i]; in.Op == ir.Call {
			if argument(fn, pc, max(t.callback, 0)) == ir.None {
				continue
			} else if event := constantIn(fn, argument(fn, pc, 0), pc); event != ir.None {
				name = strings.ToLower(fn.Const(event).S)
			}
			if ends = ends || isAmong(name, t.single); t.runsOnce(fn, pc, name) {
				continue
			}
		}
		t.event = name
		triggers = append(triggers, t)
	}
	return triggers, ends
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
	switch {
	case m.program.endsItself(t, m.bodyOf(values[at])):
		m.runLater(values[at])
	case t.isJob():
		m.callbacks = append(m.callbacks, m.Load(values[at]))
	case isAmong(t.event, startEvents):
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

// endsItself reports whether a callback, which may be nil, has a call that tells its server to stop calling.
func (p *Program) endsItself(t trigger, callback *ir.Func) bool {
	for pc := int32(0); callback != nil && int(pc) < len(callback.Code); pc++ {
		if callback.Code[pc].Op != ir.Call {
			continue
		} else if class, name := p.receiverOf(callback, pc); isAmong(name, t.stops) && isServer(class) {
			return true
		}
	}
	return false
}
