package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// variable is the value that a function's variable has after some statement. It is told from the code alone, so it
// has something to say where a run knows only a count.
type variable struct {
	Subject
	world      interp.World
	all        Program
	program    holds.Facts
	tracer     *tracer
	graph      *flow.Graph
	slot       ir.Operand
	name       string     // with its dollar sign
	types      heap.Types // that it is likely to have
	hasFate    bool       // the run has shown what becomes of it if the variable lets go
	filled     int32      // the Send that sets a variable which nothing else does, as for preg_match()
	after      int32      // the first instruction that ends the statement
	lent       map[lending]bool
	sets       []int32 // those that may have given it the value, in order; flow.Entry for a parameter or a capture
	isHandedOn bool    // to code that may keep it
	roots      []root  // of the value, if it is counted
}

// variableOf returns nil unless a subject is a variable of a function, other than $this.
func variableOf(t *tracer, program Program, s Subject, types heap.Types) *variable {
	if s.node.Kind != syntax.Var || s.fn.Traits&ir.IsScript != 0 || s.fn.SlotOf(s.node.Text) < ir.FirstVar {
		return nil
	}
	v := &variable{
		Subject: s, world: t.world, all: program, program: program.Holds, tracer: t, graph: t.graphOf(s.fn),
		slot: s.fn.SlotOf(s.node.Text), name: "$" + s.node.Text, types: types, filled: flow.Entry, lent: map[lending]bool{},
	}
	if v.findSets(); len(v.sets) == 0 {
		v.filled = v.firstByReference()
		v.findSets()
	}
	for pc := range int32(len(v.fn.Code)) {
		if v.endsStatement(pc) {
			v.roots = union(v.roots, t.roots(v.fn, pc, v.slot))
		}
	}
	if v.isInSight() {
		v.types = cmp.Or(types&typesOf(v.roots), types)
	}
	if v.types&heap.TNumber != 0 && v.types&heap.TContainer != 0 && v.isUsedAsNumber() {
		v.types &= heap.TScalar
	}
	v.roots = counted(v.roots, v.types)
	return v
}

// isUsedAsNumber reports whether the function computes with the variable or orders it against a number, and never tests its type or looks into it.
func (v *variable) isUsedAsNumber() (isNumber bool) {
	isConstant := func(o ir.Operand) bool { return ir.IsConst(o) && scalarType(v.fn.Const(o))&heap.TNumber != 0 }
	for pc, in := range v.fn.Code {
		switch op := syntax.Op(in.X &^ ir.Post); {
		case !v.isNamedBy(in) || in.Op.IsStep():
		case in.Op == ir.Binary || in.Op == ir.Modify && len(v.fn.Steps(int32(pc))) == 0:
			isNumber = isNumber || op >= syntax.Sub && op <= syntax.Pow ||
				(op == syntax.Add || op >= syntax.Less && op <= syntax.GreaterEqual) && (isConstant(in.B) || isConstant(in.C))
		case in.Op == ir.InitMethod || in.Op == ir.IterInit || in.Op == ir.InstanceOf || in.C == v.slot && len(v.fn.Steps(int32(pc))) > 0,
			in.Op == ir.Send && builtins.Lookup(builtinAt(v.program, v.fn, int32(pc))).Has(builtins.Inspects):
			return false
		}
	}
	return isNumber
}

func (v *variable) findSets() {
	for pc := range slices.Backward(v.fn.Code) { // a condition ends once in each branch
		if v.endsStatement(int32(pc)) {
			v.after, v.sets = int32(pc), append(v.sets, v.setsAt(int32(pc))...)
		}
	}
	slices.Sort(v.sets)
	v.sets = slices.Compact(v.sets)
}

// firstByReference returns the first instruction that names the variable, if that passes it by reference, or else flow.Entry.
func (v *variable) firstByReference() int32 {
	if pc := int32(slices.IndexFunc(v.fn.Code, v.isNamedBy)); pc >= 0 && v.fn.Code[pc].Op == ir.Send && len(v.fn.Steps(pc)) == 0 {
		if takes, _ := takesReference(v.program, v.fn, pc); takes {
			return pc
		}
	}
	return flow.Entry
}

func (v *variable) setsAt(pc int32) (sets []int32) {
	v.graph.Earlier(pc, func(at int32) bool {
		isSet := at != flow.Entry && v.isSetBy(at)
		if isSet || at == flow.Entry && (v.parameter() != nil || v.capture() != nil) {
			sets = append(sets, at)
		}
		return !isSet
	})
	return sets
}

// isSetBy reports whether an instruction gives the variable another value, or none. A parameter's default does not count.
func (v *variable) isSetBy(pc int32) bool {
	switch in := v.fn.Code[pc]; in.Op {
	case ir.Assign, ir.Bind, ir.Unset:
		return in.C == v.slot && len(v.fn.Steps(pc)) == 0 && (in.Pos >= v.fn.BodyStart || v.parameter() == nil)
	case ir.Modify: // but .= and an array's += change the value that is there
		return in.C == v.slot && len(v.fn.Steps(pc)) == 0 && !v.isExtendedBy(in)
	case ir.Send:
		return pc == v.filled
	case ir.Global, ir.Static:
		return in.B == v.slot
	}
	return false
}

func (v *variable) isExtendedBy(modify ir.Instr) bool {
	op := syntax.Op(modify.X &^ ir.Post)
	return op == syntax.Concat || op == syntax.Add && v.types&^heap.TScalar == heap.TArray
}

// uses returns the instructions that name the variable while it may have the value.
func (v *variable) uses() (all []int32) {
	for pc, in := range v.fn.Code {
		if v.isNamedBy(in) && v.graph.IsReached(int32(pc)) &&
			slices.ContainsFunc(v.setsAt(int32(pc)), func(set int32) bool { return slices.Contains(v.sets, set) }) {
			all = append(all, int32(pc))
		}
	}
	return all
}

// mayBeOfAnother reports whether one of those uses may be of another value than the variable has after the statement:
// its own statement makes the value, or the variable is set again on every way between the two.
func (v *variable) mayBeOfAnother(use int32) bool {
	if slices.ContainsFunc(v.sets, func(set int32) bool { return set > use && v.fn.StatementAt(set) == v.fn.StatementAt(use) }) {
		return true
	}
	return len(v.sets) > 1 && v.fn.StatementAt(use) != v.statement && !v.lastsUntil(use) &&
		!v.lastsBetween(func(pc int32) bool { return pc == use }, v.after)
}

// lastsUntil reports whether some way from the statement to an instruction does not set the variable.
func (v *variable) lastsUntil(pc int32) bool { return v.lastsBetween(v.endsStatement, pc) }

func (v *variable) lastsBetween(isStart func(int32) bool, to int32) (lasts bool) {
	v.graph.Earlier(to, func(at int32) bool {
		lasts = lasts || at != flow.Entry && isStart(at)
		return !lasts && at != flow.Entry && !v.isSetBy(at)
	})
	return lasts
}

// leadsTo reports whether some way goes from an instruction that passes a test to another.
func (v *variable) leadsTo(isStart func(int32) bool, to int32) (leads bool) {
	v.graph.Earlier(to, func(at int32) bool {
		leads = leads || at != flow.Entry && isStart(at)
		return !leads
	})
	return leads
}

// isOnItsWay reports whether one call can run both the statement and an instruction.
func (v *variable) isOnItsWay(pc int32) bool {
	return v.fn.StatementAt(pc) == v.statement || v.leadsTo(v.endsStatement, pc) || v.leadsTo(func(at int32) bool { return at == pc }, v.after)
}

func (v *variable) endsStatement(pc int32) bool {
	in := v.fn.Code[pc]
	return in.Op == ir.Stmt && in.Pos == v.statement.Start && in.A == v.statement.End
}

func (v *variable) isNamedBy(in ir.Instr) bool {
	if in.Op == ir.Closure {
		return slices.ContainsFunc(v.fn.File.Funcs[in.B].Captures, func(c ir.Capture) bool { return c.Outer == v.slot })
	}
	return flow.Mentions(in, v.slot)
}

func (v *variable) parameter() *ir.Param {
	if position := int(v.slot - ir.FirstVar); position < len(v.fn.Params) {
		return &v.fn.Params[position]
	}
	return nil
}

func (v *variable) capture() *ir.Capture {
	if i := slices.IndexFunc(v.fn.Captures, func(c ir.Capture) bool { return c.Inner == v.slot }); i >= 0 {
		return &v.fn.Captures[i]
	}
	return nil
}

// isArgument reports whether the value is what the caller passed by value.
func (v *variable) isArgument() bool {
	p := v.parameter()
	return p != nil && !p.ByRef && !p.Variadic && !v.isGathered() && slices.Equal(v.sets, []int32{flow.Entry})
}

// isGathered reports whether the variable is the list of arguments that __call() or __callStatic() is given.
func (v *variable) isGathered() bool {
	return v.slot == ir.FirstVar+1 && v.fn.Class != nil && (strings.EqualFold(v.fn.Name, "__call") || strings.EqualFold(v.fn.Name, "__callStatic"))
}

// isInSight reports whether every use of the variable names it. That is not so with compact() or $$name.
func (v *variable) isInSight() bool { return v.fn.Traits&ir.DynamicScope == 0 }

// isOwn reports whether the variable goes with the call.
func (v *variable) isOwn() bool { return !isReference(v.fn, v.slot) }

// function names the function that the variable is in.
func (v *variable) function() string {
	if v.fn.Outer != nil {
		return "the closure"
	}
	return v.fn.Name + "()"
}

func (v *variable) lineOf(pc int32) int {
	if in := v.fn.Code[pc]; in.Len > 0 {
		return v.world.Line(v.fn.File, in.Pos)
	}
	return v.world.StatementOf(interp.Spot{Func: v.fn, PC: pc}).Line
}

// line words the line of an instruction, to start a sentence.
func (v *variable) line(pc int32) string { return fmt.Sprint("Line ", v.lineOf(pc)) }
