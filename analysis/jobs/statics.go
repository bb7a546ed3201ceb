package jobs

import (
	"strings"

	"zvalens/analysis/ir"
)

// A summary says only that a function may empty some static. This file says which functions can reach a given one.

// tableRemovers are the built-in functions that take something out of the engine's tables. They share the name "".
const tableRemovers = "restore_error_handler restore_exception_handler spl_autoload_unregister unregister_tick_function"

// staticNamedBy returns the name of the static property, static variable or global that an instruction names.
func staticNamedBy(fn *ir.Func, in *ir.Instr) (name string, ok bool) {
	switch {
	case in.Op == ir.StepStatic && ir.IsConst(in.C):
		return fn.Const(in.C).S, true
	case in.Op == ir.StepGlobal && ir.IsConst(in.B):
		return fn.Const(in.B).S, true
	case in.Op == ir.Global || in.Op == ir.Static:
		return fn.VarName(in.B), true
	}
	return "", false
}

func (p *Program) findStaticUsers() map[string][]*ir.Func {
	users := map[string][]*ir.Func{}
	for name := range strings.FieldsSeq(tableRemovers) {
		users[""] = append(users[""], p.world.Index.Callers(name)...)
	}
	for _, file := range p.world.Index.Files() {
		for _, fn := range file.Funcs {
			for pc := range fn.Code {
				if name, ok := staticNamedBy(fn, &fn.Code[pc]); ok && (users[name] == nil || users[name][len(users[name])-1] != fn) {
					users[name] = append(users[name], fn)
				}
			}
		}
	}
	return users
}

// reachesStatic reports whether a few calls lead from a function to one that names a static.
func (p *Program) reachesStatic(fn *ir.Func, name string) bool {
	known, ok := p.reaching.Load(name)
	if !ok {
		known, _ = p.reaching.LoadOrStore(name, p.withCallers(p.staticUsers()[name], func(*ir.Func) bool { return true }))
	}
	return known.(map[*ir.Func]bool)[fn]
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
					functions = append(functions, caller.Func)
				}
			}
		}
	}
	return found
}
