package copyloop

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// This file tells a loop that the input can make long from one whose passes the code itself fixes.

// fewPasses is the longest count that is not reported. Up to it, copying costs at most 16 times what appending would.
const fewPasses = 32

// repeats reports whether a pass that runs an instruction can be followed by another that does.
func (c code) repeats(pc int32, l flow.Loop) bool {
	return c.reaches(pc, l.End, l, nil) && c.reaches(l.Top, pc, l, c.keyOf(l))
}

// reaches follows jumps within a pass. It takes no branch that needs the key of a foreach to be a constant, which it is only once.
func (c code) reaches(from, to int32, l flow.Loop, key *place) bool {
	seen := make([]bool, l.End-l.Top+1)
	for queue := []int32{from}; len(queue) > 0; queue = queue[1:] {
		pc := queue[0]
		if pc == to {
			return true
		}
		if !l.Has(pc) || seen[pc-l.Top] {
			continue
		}
		seen[pc-l.Top] = true
		switch in := &c.fn.Code[pc]; in.Op {
		case ir.Return, ir.Throw, ir.Exit:
		case ir.Jump, ir.Loop:
			queue = append(queue, in.C)
		case ir.JumpIf, ir.JumpNull, ir.IterNext:
			tests, equalWhen := c.testsKey(pc, key)
			if jumpsWhen := in.X&ir.WhenTrue != 0; !tests {
				queue = append(queue, in.C, pc+1)
			} else if jumpsWhen == equalWhen {
				queue = append(queue, pc+1)
			} else {
				queue = append(queue, in.C)
			}
		default:
			queue = append(queue, pc+1)
		}
	}
	return false
}

// keyOf returns the key variable of a foreach, or nil.
func (c code) keyOf(l flow.Loop) *place {
	next := &c.fn.Code[l.Top+1]
	for pc := l.Top; next.Op == ir.IterNext && next.X&ir.WithKey != 0 && c.fn.Code[pc].Op != ir.Stmt && pc < l.End; pc++ {
		if in := &c.fn.Code[pc]; in.Op == ir.Assign && in.B == next.A+1 {
			return new(c.placeAt(pc))
		}
	}
	return nil
}

// testsKey reports whether the jump at pc compares a key with a constant, and the result that means that they are equal.
func (c code) testsKey(pc int32, key *place) (tests, equalWhen bool) {
	if key == nil || c.fn.Code[pc].Op != ir.JumpIf {
		return false, false
	}
	at, _ := c.source(operand{pc, c.fn.Code[pc].B})
	if at < 0 {
		return false, false
	}
	in := &c.fn.Code[at]
	if in.Op != ir.Binary && in.Op != ir.Same || (in.B != key.root || !ir.IsConst(in.C)) && (in.C != key.root || !ir.IsConst(in.B)) {
		return false, false
	}
	op := syntax.Op(in.X)
	equalWhen = op == syntax.Equal || op == syntax.Identical
	return equalWhen || op == syntax.NotEqual || op == syntax.NotIdentical, equalWhen
}

func (c code) hasFewPasses(l flow.Loop) bool {
	if l.Top > 0 && c.fn.Code[l.Top-1].Op == ir.IterInit && c.isFixedList(operand{l.Top - 1, c.fn.Code[l.Top-1].B}) {
		return true
	}
	for pc := l.Top; pc < l.End; pc++ {
		in := &c.fn.Code[pc]
		if in.Op != ir.JumpIf {
			continue
		}
		at, _ := c.source(operand{pc, in.B})
		if at < 0 || c.fn.Code[at].Op != ir.Binary {
			continue
		}
		left, right := operand{at, c.fn.Code[at].B}, operand{at, c.fn.Code[at].C}
		if (c.countsTo(left, right, l) || c.countsTo(right, left, l)) && (!l.Has(in.C) || !c.reaches(pc+1, l.End, l, nil)) { // and one side leaves the loop
			return true
		}
	}
	return false
}

// countsTo reports whether a counter starts a few steps from its limit.
func (c code) countsTo(counter, limit operand, l flow.Loop) bool {
	pc, variable := c.source(counter)
	if pc >= 0 && c.fn.Code[pc].Op == ir.Modify && len(c.fn.Steps(pc)) == 0 {
		variable = c.fn.Code[pc].C
	}
	if variable < ir.FirstVar || !slices.ContainsFunc(c.fn.Code[l.Top:l.End], func(in ir.Instr) bool { return in.Op == ir.Modify && in.C == variable }) {
		return false
	}
	for at := l.Top; at >= 0; at-- {
		if in := &c.fn.Code[at]; in.Op == ir.Assign && in.C == variable {
			return c.areClose(operand{at, in.B}, limit)
		}
	}
	return false
}

func (c code) areClose(a, b operand) bool {
	x, knowsA := c.integer(a)
	y, knowsB := c.integer(b)
	return knowsA && knowsB && max(x-y, y-x) <= fewPasses
}

// integer returns the value of a number, a constant, or a variable that is only given one. The length of a fixed list counts as zero.
func (c code) integer(v operand) (int64, bool) {
	pc, o := c.source(v)
	var value heap.Value
	switch k, _ := c.callAt(pc); {
	case ir.IsConst(o):
		value = c.fn.Const(o)
	case o >= ir.FirstVar:
		if only := c.assignments(o); len(only) == 1 && only[0].pc < v.pc {
			return c.integer(only[0])
		}
	case k.is("count") && len(k.args) == 1:
		return 0, c.isFixedList(k.args[0])
	case pc >= 0:
		value = c.constantAt(pc)
	}
	return value.N, value.Kind == heap.Int
}

func (c code) constantAt(pc int32) heap.Value {
	var constant *ir.Const
	switch in := &c.fn.Code[pc]; {
	case in.Op == ir.Constant:
		if constant = c.Index.Constant(c.fn.Const(in.B).S, c.fn.File).Const; constant == nil {
			constant = c.Index.Constant(c.fn.Const(in.C).S, c.fn.File).Const
		}
	case in.Op == ir.ClassConst && ir.IsConst(in.C) && c.classNamed(in.B) != nil:
		constant, _ = c.classNamed(in.B).Const(c.fn.Const(in.C).S)
	}
	if constant == nil {
		return heap.Value{}
	}
	return constant.Init.Value
}

func (c code) classNamed(o ir.Operand) *index.Class {
	switch {
	case !ir.IsConst(o):
		return nil
	case c.fn.Class != nil && (c.fn.Lower(o) == "self" || c.fn.Lower(o) == "static"):
		return c.Index.Link(c.fn.Class)
	default:
		return c.Index.Class(c.fn.Lower(o), c.fn.File)
	}
}

// assignments returns all the values of a local variable, or nil if it is changed in any other way.
func (c code) assignments(variable ir.Operand) (values []operand) {
	if int(variable) < ir.FirstVar+len(c.fn.Params) {
		return nil
	}
	for pc := range int32(len(c.fn.Code)) {
		if in := &c.fn.Code[pc]; in.C == variable && c.changes(pc) {
			if in.Op == ir.Assign && len(c.fn.Steps(pc)) == 0 {
				values = append(values, operand{pc, in.B})
			} else if slices.ContainsFunc(flow.Loops(c.fn), func(l flow.Loop) bool { return l.Has(pc) }) || in.Op != ir.Assign {
				return nil
			}
		}
	}
	return values
}

// The functions whose result is no longer than their arguments together.
var keepLength = []string{"array_keys", "array_values", "array_filter", "array_reverse", "array_unique", "array_flip", "array_merge", "array_diff"}

// The functions that list what the code declares.
var listDeclarations = []string{"func_get_args", "class_implements", "class_parents", "class_uses"}

// isFixedList reports whether the code itself lists the elements of an array: as a literal, a constant, the
// cases of an enum or the arguments of a call.
func (c code) isFixedList(v operand) bool {
	pc, o := c.source(v)
	if i := int(o - ir.FirstVar); o >= ir.FirstVar && i < len(c.fn.Params) {
		return c.fn.Params[i].Variadic
	}
	if o >= ir.FirstVar {
		values := c.assignments(o)
		return values != nil && !slices.ContainsFunc(values, func(each operand) bool { return each.pc >= v.pc || !c.isFixedList(each) })
	}
	if pc < 0 {
		return ir.IsConst(o)
	}
	switch in := &c.fn.Code[pc]; in.Op {
	case ir.Constant, ir.ClassConst:
		return true
	case ir.IterNext:
		return c.isConstant(operand{pc, in.B})
	case ir.NewArray:
		return !slices.ContainsFunc(c.elements(pc), func(at int32) bool {
			return c.fn.Code[at].X&ir.Spread != 0 && !c.isFixedList(operand{at, c.fn.Code[at].B})
		})
	case ir.Read, ir.Send:
		return c.isTable(c.placeAt(pc)) || in.C >= c.fn.FirstTemp() && c.isConstant(operand{pc, in.C})
	}
	k, ok := c.callAt(pc)
	switch {
	case !ok:
		return false
	case k.is("range"):
		return len(k.args) > 1 && c.areClose(k.args[0], k.args[1])
	case k.start.Op == ir.InitCall && slices.Contains(keepLength, k.name) && len(k.args) > 0:
		return c.isFixedList(k.args[0]) && (k.name != "array_merge" || !slices.ContainsFunc(k.args, func(arg operand) bool { return !c.isFixedList(arg) }))
	default:
		return slices.ContainsFunc(listDeclarations, k.is) || k.start.Op == ir.InitStatic && k.name == "cases"
	}
}

// isConstant reports whether a value is a constant or an element of one, so that all that it holds is fixed too.
func (c code) isConstant(v operand) bool {
	pc, o := c.source(v)
	if pc < 0 {
		return ir.IsConst(o)
	}
	in := &c.fn.Code[pc]
	return in.Op == ir.Constant || in.Op == ir.ClassConst || (in.Op == ir.IterInit || in.Op == ir.IterNext) && c.isConstant(operand{pc, in.B})
}

// isTable reports whether a place is a property whose entries are listed where it is declared, or where its class sets it.
func (c code) isTable(p place) bool {
	if c.fn.Class == nil || p.root != ir.ThisSlot && p.steps[0].Op != ir.StepStatic {
		return false
	}
	class, name := c.Index.Link(c.fn.Class), c.fn.PropertyName(p.steps[0])
	prop := class.Prop(name, class)
	if prop == nil {
		return false
	}
	listed := prop.Default.Code != nil || hasEntries(prop.File, prop.Default.Value)
	for _, method := range prop.Owner.Methods() {
		body := code{c.Pass, method}
		for pc := range int32(len(method.Code)) {
			if pc == 0 || method.PropertyName(method.Code[pc]) != name || !body.changes(pc-1) {
				continue
			}
			write := &method.Code[pc-1]
			if write.Op != ir.Assign || len(p.steps) > 1 || method.Code[pc+1].Op.IsStep() {
				return false
			}
			at, o := body.source(operand{pc - 1, write.B})
			isLiteral := at >= 0 && method.Code[at].Op == ir.NewArray &&
				!slices.ContainsFunc(body.elements(at), func(e int32) bool { return method.Code[e].X&ir.Spread != 0 })
			if !isLiteral && !ir.IsConst(o) {
				return false
			}
			listed = listed || isLiteral || hasEntries(method.File, method.Const(o))
		}
	}
	return listed
}

func hasEntries(file *ir.File, v heap.Value) bool {
	return v.Kind == heap.Literal && file.Arrays[v.N].Len > 0
}
