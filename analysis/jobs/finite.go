package jobs

import (
	"math"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// These take the name of a class, a method or a file of the program as their first argument, and there are only so many.
const nameTakers = `class_exists interface_exists trait_exists enum_exists method_exists property_exists is_subclass_of is_a class_implements
	class_parents class_uses get_class_methods get_class_vars constant defined function_exists reflectionclass reflectionmethod
	reflectionproperty reflectionenum reflectionfunction`

// finiteSet is the variables that a function shows to come from a fixed set: it looks them up in a constant, or uses them as names.
type finiteSet struct {
	slots   []ir.Operand
	callees []*ir.Func // that show it for some of them
}

func (m *runner) isFinite(fn *ir.Func, slot ir.Operand) bool {
	set := m.program.finiteIn(fn, 0)
	if !slices.Contains(set.slots, slot) {
		return false
	}
	for _, callee := range set.callees {
		m.Uses.Add(callee)
	}
	return true
}

func (p *Program) finiteIn(fn *ir.Func, depth int) *finiteSet {
	known, ok := p.finite.Load(depthKey{fn, depth})
	if !ok {
		known, _ = p.finite.LoadOrStore(depthKey{fn, depth}, p.findFinite(fn, depth))
	}
	return known.(*finiteSet)
}

func (p *Program) findFinite(fn *ir.Func, depth int) *finiteSet {
	set, words := &finiteSet{}, map[ir.Operand]ir.Operand{}
	add := func(o ir.Operand, pc int32) {
		if slot := variableIn(fn, o, pc); slot >= ir.FirstVar && !takesObject(fn, slot) {
			set.slots = append(set.slots, slot)
		} else if read, at := origin(fn, o, pc); read != nil && (read.Op == ir.Read || read.Op == ir.Send) && fieldAt(fn, at) != ir.None {
			set.slots = append(set.slots, fieldAt(fn, at))
		}
	}
	addParts := func(o ir.Operand, pc int32) {
		in, at := origin(fn, o, pc)
		for i := ir.Operand(0); in != nil && in.Op == ir.Rope && i < in.C; i++ {
			add(in.B+i, at)
		}
		if in != nil && in.Op == ir.Binary {
			add(in.C, at)
		}
	}
	for pc := range int32(len(fn.Code)) {
		switch in := &fn.Code[pc]; in.Op {
		case ir.InitNew, ir.InitStatic, ir.ClassConst, ir.Include:
			add(in.B, pc)
		case ir.InitMethod, ir.InstanceOf:
			add(in.C, pc)
		case ir.Stmt:
			clear(words)
		case ir.Same: // the subject of a switch, or of a match that refuses all else
			if isConstant(fn, in.C, pc) && (syntax.Op(in.X) == syntax.Equal || throwsByDefault(fn, pc)) {
				add(in.B, pc)
			}
		case ir.Binary: // or of a condition that lists the words it may be
			subject, word := in.B, in.C
			if ir.IsConst(subject) {
				subject, word = word, subject
			}
			if slot := variableIn(fn, subject, pc); isEquality(in) && ir.IsConst(word) && fn.Const(word).S != "" && slot != ir.None {
				if first, ok := words[slot]; ok && first != word {
					add(subject, pc)
				}
				words[slot] = word
			}
		case ir.Isset, ir.Read:
			if steps := fn.Steps(pc); len(steps) > 0 && steps[0].Op == ir.StepDim && isConstant(fn, in.C, pc) && (in.Op == ir.Isset || in.X&ir.Quiet == 0) {
				add(steps[0].B, pc)
			} else if n := len(steps); n > 1 && ir.IsConst(steps[n-2].B) && fn.Const(steps[n-2].B).S == configuration {
				addParts(steps[n-1].B, pc)
			}
		case ir.Call:
			init, _ := initOf(fn, pc)
			name := fn.CalleeName(*init)
			if isAmong(name, nameTakers) || (name == "in_array" || name == "array_key_exists") && isConstant(fn, argument(fn, pc, 1), pc) {
				add(argument(fn, pc, 0), pc)
			} else if name == configuration {
				addParts(argument(fn, pc, 0), pc)
			}
		}
	}
	if depth == maxUseDepth || fn.Traits&ir.MakesCalls == 0 || len(fn.Params) == 0 {
		return set
	}
	for _, call := range p.holds.Calls(fn) {
		if len(call.Targets) == 1 && strings.HasPrefix(strings.ToLower(call.Targets[0].Name), "__call") {
			continue // its first parameter is the method's name, and no argument
		}
		for i := 0; len(call.Targets) == 1 && fn.Code[call.PC].Op == ir.Call && i < min(len(call.Targets[0].Params), int(fn.Code[call.PC].C)); i++ {
			o := argument(fn, call.PC, i)
			if variableIn(fn, o, call.PC) < ir.FirstVar {
				continue
			}
			if below := p.finiteIn(call.Targets[0], depth+1); slices.Contains(below.slots, ir.FirstVar+ir.Operand(i)) {
				add(o, call.PC)
				set.callees = slices.Concat(set.callees, call.Targets, below.callees)
			}
		}
	}
	return set
}

// throwsByDefault is given one of the tests of a match.
func throwsByDefault(fn *ir.Func, pc int32) bool {
	next := func(pc int32) int32 {
		return pc + int32(slices.IndexFunc(fn.Code[pc:], func(in ir.Instr) bool { return in.Op == ir.Jump || in.Op == ir.Throw || in.Op == ir.Return }))
	}
	if pc = next(pc); fn.Code[pc].Op == ir.Jump {
		pc = next(fn.Code[pc].C)
	}
	return fn.Code[pc].Op == ir.Throw
}

func isEquality(in *ir.Instr) bool {
	return syntax.Op(in.X) >= syntax.Equal && syntax.Op(in.X) <= syntax.NotIdentical
}

// fieldAt returns a number, below those of all variables, for a place such as $message->type, or None.
func fieldAt(fn *ir.Func, pc int32) ir.Operand {
	root, steps := fn.Code[pc].C, fn.Steps(pc)
	if root < ir.FirstVar || root >= fn.FirstTemp() || len(steps) != 1 || !ir.IsConst(steps[0].B) {
		return ir.None
	}
	return ir.Operand(holds.NameOf(fn.VarName(root)+" "+fn.Const(steps[0].B).S)) | math.MinInt32
}

// takesObject reports whether a variable is a parameter that is declared to be an object, of which any number may share a class.
func takesObject(fn *ir.Func, slot ir.Operand) bool {
	at := int(slot - ir.FirstVar)
	return at < len(fn.Params) && fn.Params[at].Type != nil && fn.Params[at].Type.Mask&heap.TString == 0
}
