// Package flow reads a function's instructions backwards: which writes a value may come from, which call an operand
// belongs to, and where the loops are.
package flow

import (
	"slices"
	"sync"

	"zvalens/analysis/ir"
)

// Entry stands among instructions for the start of the function.
const Entry int32 = -1

// Graph says which instructions of a function may run just before each other.
type Graph struct {
	Func   *ir.Func
	before [][]int32
	caught map[int32]ir.Operand // the temporary that receives the exception, by handler
}

// Of builds the graph of a function. Code that nothing reaches comes before nothing.
func Of(fn *ir.Func) *Graph {
	g := &Graph{Func: fn, before: make([][]int32, len(fn.Code)), caught: map[int32]ir.Operand{}}
	queue := make([]int32, 0, len(fn.Code))
	first := make([]int32, len(fn.Code)) // most come after only one
	link := func(from, to int32) {
		if int(to) >= len(fn.Code) {
			return
		}
		if g.before[to] == nil {
			queue, g.before[to] = append(queue, to), first[to:to:to+1]
		}
		g.before[to] = append(g.before[to], from)
	}
	for link(Entry, 0); len(queue) > 0; queue = queue[1:] {
		pc := queue[0]
		switch in := &fn.Code[pc]; in.Op {
		case ir.Return, ir.Throw, ir.Exit:
		case ir.Jump, ir.Loop:
			link(pc, in.C)
		case ir.JumpIf, ir.JumpNull, ir.JumpPassed, ir.IterNext:
			link(pc, in.C)
			link(pc, pc+1)
		default:
			link(pc, pc+1)
		}
		if guard := fn.GuardAt(pc); guard.Handler >= 0 {
			if link(pc, guard.Handler); pc == guard.From { // it may throw before it has done anything
				link(pc-1, guard.Handler)
			}
			g.caught[guard.Handler] = guard.Temp
		}
	}
	return g
}

// IsReached reports whether some path leads to an instruction.
func (g *Graph) IsReached(pc int32) bool { return g.before[pc] != nil }

// Earlier visits each instruction that may run before the one at pc, and Entry. It goes no further back from one for which visit is false.
func (g *Graph) Earlier(pc int32, visit func(pc int32) (goOn bool)) {
	w := walks.Get().(*walk)
	if len(w.seen) <= len(g.before) {
		w.seen = make([]bool, len(g.before)+1)
	}
	w.queue = append(w.queue[:0], g.before[pc]...)
	for i := 0; i < len(w.queue); i++ {
		if at := w.queue[i]; !w.seen[at-Entry] {
			if w.seen[at-Entry] = true; visit(at) && at != Entry {
				w.queue = append(w.queue, g.before[at]...)
			}
		}
	}
	for _, at := range w.queue {
		w.seen[at-Entry] = false
	}
	walks.Put(w)
}

// walk is what Earlier needs. Most walks are a few steps in a long function, so they do not start with a new one.
type walk struct {
	seen  []bool
	queue []int32
}

var walks = sync.Pool{New: func() any { return new(walk) }}

// Definitions returns the writes that may have made a variable or a temporary what it is at pc. Entry is among them if
// it may still have the value that it began with.
func (g *Graph) Definitions(pc int32, slot ir.Operand) (writes []int32) {
	g.Earlier(pc, func(at int32) bool {
		write := Whole
		if at != Entry {
			write = g.WriteTo(at, slot)
		}
		if write != Untouched {
			writes = append(writes, at)
		}
		return write != Whole
	})
	return writes
}

// Write is what an instruction does to a slot.
type Write uint8

// The kinds of write.
const (
	Untouched Write = iota
	Partial         // what it held may remain, in whole or in part
	Whole
)

// WriteTo says how the instruction at pc may change a variable or a temporary. To set a property changes no holder of the object.
func (g *Graph) WriteTo(pc int32, slot ir.Operand) Write {
	in := &g.Func.Code[pc]
	if slot >= g.Func.FirstTemp() {
		return g.writeToTemp(pc, in, slot)
	}
	switch steps := g.Func.Steps; {
	case Changes(in.Op) && in.C == slot && len(steps(pc)) == 0 && (in.Op == ir.Assign || in.Op == ir.Unset):
		return Whole
	case Changes(in.Op) && in.C == slot && AreElements(steps(pc)),
		in.Op == ir.ArgShape && in.C == slot,
		(in.Op == ir.Global || in.Op == ir.Static || in.Op == ir.Unknown) && in.B == slot,
		Shares(g.Func, *in, slot), reachesEveryVariable(g.Func, in):
		return Partial
	default:
		return Untouched
	}
}

func (g *Graph) writeToTemp(pc int32, in *ir.Instr, slot ir.Operand) Write {
	results := ir.Operand(1)
	switch in.Op {
	case ir.Stmt, ir.Vague:
		return Untouched
	case ir.Label:
		if temp, ok := g.caught[pc]; ok && temp == slot {
			return Whole
		}
	case ir.InitCall, ir.InitValue, ir.InitMethod, ir.InitStatic, ir.IterInit:
		results = 2
	case ir.IterNext:
		if in.X&ir.WithKey != 0 {
			results = 2
		}
	case ir.InitNew:
		results = 3
	}
	switch {
	case in.A < g.Func.FirstTemp() || slot < in.A || slot >= in.A+results:
		return Untouched
	case in.Op == ir.AddElement:
		return Partial
	default:
		return Whole
	}
}

// Changes reports whether an operation may write to its place. A Send does if the callee takes a reference.
func Changes(op ir.Op) bool { return op >= ir.Assign && op <= ir.Send }

// VariableSetAt returns the variable that an instruction gives a value or an element, or None.
func VariableSetAt(fn *ir.Func, pc int32) ir.Operand {
	in := &fn.Code[pc]
	if in.Op < ir.Assign || in.Op > ir.Bind || in.C < ir.FirstVar || in.C >= fn.FirstTemp() || fn.Code[pc+1].Op == ir.StepProp {
		return ir.None
	}
	return in.C
}

// Shares reports whether an instruction makes a closure that captures a variable by reference.
func Shares(fn *ir.Func, in ir.Instr, variable ir.Operand) bool {
	return in.Op == ir.Closure && slices.ContainsFunc(fn.File.Funcs[in.B].Captures, func(c ir.Capture) bool { return c.ByRef && c.Outer == variable })
}

// AreElements reports whether steps lead only through arrays.
func AreElements(steps []ir.Instr) bool {
	return !slices.ContainsFunc(steps, func(step ir.Instr) bool { return step.Op != ir.StepDim })
}

func reachesEveryVariable(fn *ir.Func, in *ir.Instr) bool {
	return in.Op == ir.Include || in.Op == ir.StepVar || in.Op == ir.Unknown && in.X&ir.Unbounded != 0 ||
		in.Op == ir.InitCall && fn.Lower(in.C) == "extract"
}

// NamesGlobal reports whether a function may reach a global variable through global or $GLOBALS.
func NamesGlobal(fn *ir.Func, name string) bool {
	may := func(o ir.Operand) bool { return !ir.IsConst(o) || fn.Const(o).S == name }
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.Global && may(in.C) || in.Op == ir.StepGlobal && may(in.B)
	})
}

// Mentions reports whether an instruction may read or write a variable by its name.
func Mentions(in ir.Instr, variable ir.Operand) bool {
	switch in.Op {
	case ir.Jump, ir.Loop, ir.Closure, ir.Stmt:
		return false
	case ir.JumpIf, ir.JumpNull, ir.JumpPassed, ir.IterNext, ir.Call, ir.Rope, ir.Static:
		return in.B == variable
	default:
		return in.B == variable || in.C == variable
	}
}
