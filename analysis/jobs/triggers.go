package jobs

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/wiring"
)

// Trigger is an instruction that gives a server a callback.
type Trigger struct {
	start, PC int32 // the code that makes the callback lies between them
	wiring.Registration
	Event string // in lower case, if it has a name
}

// namesServer reports whether a file makes a server, or has a parameter or a property for one.
func namesServer(file *ir.File) bool {
	isType := func(t *ir.Type) bool { return t != nil && wiring.IsServer(t.Class) }
	return slices.ContainsFunc(file.Consts, func(constant heap.Value) bool { return wiring.IsServer(constant.S) }) ||
		slices.ContainsFunc(file.Funcs, func(fn *ir.Func) bool {
			return slices.ContainsFunc(fn.Params, func(p ir.Param) bool { return isType(p.Type) })
		}) ||
		slices.ContainsFunc(file.Classes, func(class *ir.Class) bool {
			return slices.ContainsFunc(class.Props, func(p ir.Property) bool { return isType(p.Type) })
		})
}

// triggersOf also reports whether the function waits for the end of what it listens to, as of a stream.
func (p *Program) triggersOf(fn *ir.Func) (triggers []Trigger, ends bool) {
	for pc := range int32(len(fn.Code)) {
		in := &fn.Code[pc]
		t := Trigger{start: pc - 2, PC: pc}
		var class, name string
		switch {
		case in.Op == ir.Call:
			_, t.start = flow.CalleeOf(fn, pc)
			if class, name = p.ReceiverOf(fn, pc); class == "" {
				class = p.makerOf(fn, pc)
			}
		case in.Op == ir.Assign && len(fn.Steps(pc)) == 1 && fn.Code[pc+1].Op == ir.StepProp && ir.IsConst(fn.Code[pc+1].B):
			class, name = p.DeclaredClass(fn, in.C, pc), "$"+strings.ToLower(fn.Const(fn.Code[pc+1].B).S)
		default:
			continue
		}
		var registers bool
		if t.Registration, registers = wiring.RegistrationBy(class, name); !registers {
			continue
		}
		if in.Op == ir.Call {
			if flow.Argument(fn, pc, max(t.Callback, 0)) == ir.None {
				continue
			} else if event := flow.ConstantIn(fn, flow.Argument(fn, pc, 0), pc); event != ir.None {
				name = strings.ToLower(fn.Const(event).S)
			}
			if ends = ends || t.Single[name]; t.runsOnce(fn, pc, name) {
				continue
			}
		}
		t.Event = name
		triggers = append(triggers, t)
	}
	return triggers, ends
}

func (t Trigger) runsOnce(fn *ir.Func, pc int32, event string) bool {
	if repeats := flow.ConstantIn(fn, flow.Argument(fn, pc, t.Repeats), pc); t.Repeats > 0 && repeats != ir.None {
		return fn.Const(repeats).Kind == heap.False
	}
	return t.Single[event]
}

// IsJob is false for a callback that a server runs when it starts or stops.
func (t Trigger) IsJob() bool { return !wiring.StartEvents[t.Event] && !wiring.StopEvents[t.Event] }

// makerOf returns the class whose method gave the receiver of the Call at pc, or "". The two are of one library,
// as a connection and its channel are.
func (p *Program) makerOf(fn *ir.Func, pc int32) (class string) {
	if call := ReceiverMadeAt(fn, pc); call >= 0 {
		class, _ = p.ReceiverOf(fn, call)
	}
	return class
}

// EndsItself reports whether a callback, which may be nil, has a call that tells its server to stop calling.
func (p *Program) EndsItself(t Trigger, callback *ir.Func) bool {
	for pc := int32(0); callback != nil && int(pc) < len(callback.Code); pc++ {
		if callback.Code[pc].Op != ir.Call {
			continue
		} else if class, name := p.ReceiverOf(callback, pc); t.Stops[name] && wiring.IsServer(class) {
			return true
		}
	}
	return false
}
