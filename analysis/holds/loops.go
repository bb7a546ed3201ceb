package holds

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// loop looks at the loop that an instruction ends, for an array that each pass both writes and shares.
func (g *graph) loop(back *ir.Instr) {
	code := g.fn.Code
	for pc := back.C; pc < g.pc && g.lastCopy < g.pc; pc++ {
		in := &code[pc]
		isWrite := in.Op == ir.Assign && slices.ContainsFunc(g.fn.Steps(pc), func(step ir.Instr) bool { return step.Op == ir.StepDim }) ||
			g.isAddedTo(pc)
		if isWrite && !g.wasAsked(back.C, pc) && g.isShared(pc, back.C) {
			g.lastCopy = g.fn.EndOfLoopsAround(g.pc)
		}
	}
}

// wasAsked reports whether the write before this one in a loop goes to the same array, which keeps a long loop linear.
func (g *graph) wasAsked(top, write int32) bool {
	code := g.fn.Code
	for pc := write - 1; pc >= top; pc-- {
		if in := &code[pc]; in.Op == code[write].Op && code[pc+1].Op == ir.StepDim {
			return in.C == code[write].C && code[write+1].Op == ir.StepDim
		}
	}
	return false
}

// isShared reports whether the loop from top gives the array of a write another holder, or a new value.
func (g *graph) isShared(write, top int32) bool {
	code, steps := g.fn.Code, g.fn.Steps(write)
	variable, property := code[write].C, len(steps) > 0 && steps[0].Op != ir.StepDim
	for pc := top; pc < g.pc; pc++ {
		in := &code[pc]
		isPlace := in.Op >= ir.Read && in.Op <= ir.Send && in.C == variable && pc != write
		switch next := &code[pc+1]; {
		case isPlace && property && next.Op == steps[0].Op && next.B == steps[0].B && (in.Op == ir.Read || in.Op == ir.Send):
			if whole := len(g.fn.Steps(pc)) < len(steps) || code[write].Op == ir.Send; whole {
				return true
			}
		case isPlace && !next.Op.IsStep() && in.Op == ir.Assign, isPlace && in.Op == ir.Read && len(g.fn.Steps(pc)) < len(steps):
			return true
		case isPlace && !next.Op.IsStep() && in.Op == ir.Send:
			if g.mayKeep(pc) {
				return true
			}
		case in.B == variable && (in.Op == ir.Assign || in.Op == ir.Move || in.Op == ir.AddElement || in.Op == ir.IterInit || in.Op == ir.Yield || in.Op == ir.Clone):
			return true
		case in.Op == ir.Closure || in.Op == ir.InitMethod && in.B == variable && property:
			return true
		}
	}
	return false
}

// mayKeep is false for an argument of a built-in function that only reads it.
func (g *graph) mayKeep(send int32) bool {
	start := &g.fn.Code[flow.StartOf(g.fn, send)]
	return start.Op != ir.InitCall || builtins.Lookup(g.fn.Lower(start.C)).Effect < builtins.Converts
}

// findCopyingCalls extends lastCopy to the loops with a callee that grows an array of which another copy lasts.
func (g *graph) findCopyingCalls() {
	if g.fn.Traits&ir.HasLoop == 0 {
		return
	}
	for i := len(g.calls) - 1; i >= 0 && g.calls[i].pc > g.lastCopy; i-- {
		c := &g.calls[i]
		if !c.ofClosure && (c.summary.Does&GrowsProperty != 0 || c.summary.Does&GrowsArgument != 0 && c.result != noNode) {
			if end := g.fn.EndOfLoopsAround(c.pc); end > c.pc {
				g.lastCopy = end
			}
		}
	}
}
