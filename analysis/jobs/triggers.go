package jobs

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// trigger is an instruction that gives a server a callback.
type trigger struct {
	start, pc int32 // the code that makes the callback lies between them
	callback  int   // which argument it is; zero for a property
}

// isServer is a quick test of a class or function name, which spares most files the search for registrations.
func isServer(name string) bool {
	return slices.ContainsFunc(registrations, func(row registration) bool {
		return len(name) >= len(row.class) && (row.class == "" && name == row.names || row.class != "" && name[0] == row.class[0] && isNamed(name, row.class))
	})
}

func namesServer(constant heap.Value) bool {
	return len(constant.S) > 7 && (strings.IndexByte(constant.S, '\\') > 0 || constant.S[0] == 'f') && isServer(constant.S)
}

func takesServer(param ir.Param) bool {
	return param.Type != nil && param.Type.Class != "" && isServer(param.Type.Class)
}

func (p *Program) triggersOf(fn *ir.Func) (triggers []trigger) {
	for pc := range int32(len(fn.Code)) {
		in := &fn.Code[pc]
		t, class, name := trigger{start: pc - 2, pc: pc}, "", ""
		switch {
		case in.Op == ir.Call:
			_, t.start = initOf(fn, pc)
			class, name = p.receiverOf(fn, pc)
		case in.Op == ir.Assign && len(fn.Steps(pc)) == 1 && fn.Code[pc+1].Op == ir.StepProp && ir.IsConst(fn.Code[pc+1].B):
			class, name = p.declaredClass(fn, in.C, pc), "$"+strings.ToLower(fn.Const(fn.Code[pc+1].B).S)
		default:
			continue
		}
		i := slices.IndexFunc(registrations, func(row registration) bool { return isNamed(class, row.class) && isAmong(name, row.names) })
		if i < 0 {
			continue
		}
		if t.callback = registrations[i].callback; in.Op == ir.Call {
			if t.callback < 0 {
				t.callback = int(in.C) - 1
			}
			event := constantIn(fn, argument(fn, pc, 0), pc)
			if argument(fn, pc, t.callback) == ir.None || event != ir.None && isAmong(strings.ToLower(fn.Const(event).S), registrations[i].events) {
				continue
			}
		}
		triggers = append(triggers, t)
	}
	return triggers
}
