package flow

import "zvalens/analysis/ir"

// Loop is the instructions from a label to the jump back to it.
type Loop struct{ Top, End int32 }

// Has reports whether an instruction is part of the loop.
func (l Loop) Has(pc int32) bool { return l.Top <= pc && pc <= l.End }

// Loops lists the loops of a function, each before those around it and those after it.
func Loops(fn *ir.Func) (all []Loop) {
	for pc := 0; fn.Traits&ir.HasLoop != 0 && pc < len(fn.Code); pc++ {
		if in := &fn.Code[pc]; in.Op == ir.Loop {
			all = append(all, Loop{in.C, int32(pc)})
		}
	}
	return all
}
