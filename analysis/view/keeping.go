package view

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// keeping says whether a function holds on to what one of its variables has, past its call. It may have nothing to say.
func keeping(world interp.World, whole Program, s Subject, o origin, types heap.Types) string {
	fn, program := s.fn, whole.Holds
	if s.node.Kind == syntax.Var && s.node.Text == "this" && fn.Class != nil {
		return lifetimeOfThis(world, whole, fn)
	}
	if s.node.Kind != syntax.Var || types&(heap.TContainer|heap.TString) == 0 || fn.Traits&(ir.IsScript|ir.DynamicScope) != 0 {
		return ""
	}
	slot := fn.SlotOf(s.node.Text)
	if slot < ir.FirstVar || isBound(fn, slot) || slices.ContainsFunc(fn.Captures, func(c ir.Capture) bool { return c.Inner == slot }) {
		return ""
	}
	if fn.Traits&ir.IsGenerator != 0 {
		return "A generator holds on to its variables while it waits at a yield, until it finishes or is freed."
	}
	name, opening := "the closure", "The closure"
	if fn.Outer == nil {
		name, opening = fn.Name+"()", fn.Name+"()"
	}
	end := int32(slices.IndexFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.Stmt && in.Pos == s.statement.Start && in.A == s.statement.End
	}))
	isParameter, position := slices.Contains(o.inputs, slot), int(slot-ir.FirstVar)
	for end >= 0 && (isParameter || flow.VariableSetAt(fn, end) != slot) { // it may have been stored since it got its value
		end--
	}
	isSummarised := isParameter && fn.Outer == nil && types&heap.TContainer != 0
	switch escape := escapeOf(program, fn, end, slot); {
	case escape >= 0:
		line := world.StatementOf(interp.Spot{Func: fn, PC: escape}).Line
		return fmt.Sprintf("It can outlive this call of %s: line %d %s.", name, line, howItEscapes(fn.Code[escape].Op))
	case isSummarised && program.Summary(fn).Stores(position):
		return name + " may store it in a property, where it outlives the call."
	case isSummarised && !program.Summary(fn).Keeps(position):
		return name + " itself does not store or return it."
	case isOnlyUsed(fn, slot):
		return fmt.Sprintf("%s never stores, returns or passes on $%s, and lets go of it when it returns.", opening, s.node.Text)
	default:
		return fmt.Sprintf("$%s lets go of it when %s returns, if not before.", s.node.Text, name)
	}
}

// isOnlyUsed reports whether a function does nothing with a variable but set it, test it, and read from or call on its value.
func isOnlyUsed(fn *ir.Func, slot ir.Operand) bool {
	var access ir.Op // the instruction that the steps belong to
	for pc, in := range fn.Code {
		if !in.Op.IsStep() {
			access = in.Op
		}
		var isUse bool
		switch in.Op {
		case ir.Closure:
			isUse = !slices.ContainsFunc(fn.File.Funcs[in.B].Captures, func(c ir.Capture) bool { return c.Outer == slot })
		case ir.Isset, ir.Unset, ir.InstanceOf, ir.Same, ir.Echo, ir.InitMethod, ir.IterInit:
			isUse = true
		case ir.JumpIf:
			isUse = in.B != slot || in.X&ir.Keep == 0
		case ir.Assign:
			isUse = in.B != slot && (in.C != slot || in.A == ir.None)
		case ir.Read:
			isUse = in.C != slot || len(fn.Steps(int32(pc))) > 0
		case ir.StepDim:
			isUse = in.B != slot || access == ir.Read || access == ir.Isset || access == ir.Unset
		default:
			isUse = !flow.Mentions(in, slot)
		}
		if !isUse {
			return false
		}
	}
	return true
}

func lifetimeOfThis(world interp.World, program Program, fn *ir.Func) string {
	if sentence := lastingSentence(program, world.Index.Link(fn.Class)); sentence != "" {
		return sentence + "."
	} else if fn.Outer != nil {
		return "The closure holds $this, so the object lives at least as long as the closure does."
	}
	return "The caller keeps the object alive until this call returns."
}

func howItEscapes(op ir.Op) string {
	switch op {
	case ir.Return, ir.Yield:
		return "gives it to the caller"
	case ir.Call:
		return "passes it to code that may keep it"
	default:
		return "stores it"
	}
}

// keeperOf names the place in which a callee of a method has just put an array or an object, or returns "".
// It also gives the types that the place is meant for.
func (w wording) keeperOf(id heap.ID) (name string, expected heap.Types) {
	m, c := w.m, w.m.Get(id)
	if m.Act.Fn.Class == nil || c == nil || c.Probable()&heap.TContainer == 0 || c.RC <= max(m.Before(c), 1) {
		return "", heap.TAny
	}
	var newest heap.Loc
	var made heap.Site
	for _, loc := range m.Holders(id) {
		if slot := m.Get(loc.Cell).Slots[loc.At]; !slot.Found && slot.Made > made {
			newest, made = loc, slot.Made
		}
	}
	if chain := m.Chain(made); len(chain) < 2 || m.Act.Fn.StatementAt(chain[0].PC) != m.Act.Fn.StatementAt(m.Act.PC-1) {
		return "", heap.TAny
	}
	name, expected = w.names().ofHolder(newest), m.ExpectedAt(newest)
	if expected&heap.TContainer == 0 || !strings.HasPrefix(name, "$") && !strings.Contains(name, "::$") {
		return "", expected
	}
	return clip(name, 2*maxName), expected
}
