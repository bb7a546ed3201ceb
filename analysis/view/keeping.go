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

// maxKeepingDepth is through how many calls a value is followed to the property that it ends up in.
const maxKeepingDepth = 4

// keeping says who holds on to a variable's value after the call, or else when the variable lets go of it.
// If isSole, the value is worth freeing and has no other holder.
func (v *variable) keeping(uses []int32, isSole bool) string {
	fn := v.fn
	if !v.isOwn() || len(v.sets) == 0 || v.capture() != nil && v.sets[0] == flow.Entry {
		return ""
	}
	kept, isCertain := v.escape(uses)
	switch {
	case isCertain:
		return kept
	case fn.Traits&ir.IsGenerator != 0:
		return joinSentences(kept, "The generator holds on to its variables while it waits at a yield.")
	case kept == "" && v.isArgument() && v.isInSight() && v.isOnlyUsed(fn, v.slot, maxKeepingDepth):
		return opening(v.function()) + " only borrows it: it neither stores nor returns it."
	default:
		return joinSentences(kept, v.release(uses, isSole && v.isOnlyUsed(fn, v.slot, maxKeepingDepth)))
	}
}

// escape words the first statement that is seen to store or return the value, or else the first that may.
func (v *variable) escape(uses []int32) (text string, isCertain bool) {
	from := v.sets[0]
	for _, set := range v.sets {
		if set < v.after {
			from = set
		}
	}
	for e := range escapes(v.program, v.fn, from, v.slot) {
		line, in := v.line(e.pc), v.fn.Code[e.pc]
		if slices.ContainsFunc(uses, func(pc int32) bool { return v.isSetBy(pc) && pc > max(from, v.after) && pc < e.pc }) {
			line = "Unless " + v.name + " is set again first, " + strings.ToLower(line)
		}
		what := [...]string{isIt: "it", containsIt: "a value that holds it", mayContainIt: "a value that may hold it"}[e.how]
		switch in.Op {
		case ir.Return:
			return fmt.Sprintf("%s returns %s, so it can outlive the call.", line, what), true
		case ir.Yield:
			return fmt.Sprintf("%s yields %s, so the caller may keep it.", line, what), true
		case ir.Call:
			passes := fmt.Sprintf("%s passes %s to %s", line, what, calleeLabel(v.world, v.fn, e.pc))
			if keeper := keeperAt(v.world, v.program, v.fn, e, maxKeepingDepth); keeper != "" {
				return passes + ", which can keep it in " + keeper + ".", true
			} else if text == "" && e.how != isIt { // a plain argument is looked at below
				text = passes + ", which may keep it."
			}
		default:
			place := cmp.Or(placeName(v.world, interp.Spot{Func: v.fn, PC: e.pc}), "a property")
			if in.C == ir.ThisSlot && in.Pos < v.fn.BodyStart { // a promoted parameter
				place = "$this->" + v.node.Text
			}
			return fmt.Sprintf("%s stores %s in %s%s.", line, what, place, NewTerms(v.world, v.program).clause(v.fn, e.pc)), true
		}
	}
	for _, pc := range uses {
		switch in := v.fn.Code[pc]; {
		case v.mayBeOfAnother(pc):
		case in.Op == ir.Closure:
			return fmt.Sprintf("The closure on line %d captures it, and keeps it alive for as long as that closure exists.",
				v.world.Line(v.fn.File, v.fn.File.Funcs[in.B].Start)), false
		case in.Op == ir.Send && in.C == v.slot && len(v.fn.Steps(pc)) == 0 && builtinAt(v.program, v.fn, pc) == "" && !v.isHarmless(pc):
			if does := v.mayDo(pc); does != mayKeep || !v.isHeldOutside { // or else one more unknown holder is no news
				return fmt.Sprintf("%s passes it to %s, which %s it.", v.line(pc), calleeLabel(v.world, v.fn, pc), does), false
			}
		}
	}
	return text, false
}

// keeperAt names the property in which the callee of an escape, or one of its own callees, stores the value. It may find none.
func keeperAt(world interp.World, program holds.Facts, fn *ir.Func, at escape, depth int) string {
	callee := onlyCallee(program, fn, at.pc)
	if callee == nil || depth == 0 || at.position >= len(callee.Params) {
		return ""
	}
	for e := range escapes(program, callee, flow.Entry, ir.FirstVar+ir.Operand(at.position)) {
		switch op := callee.Code[e.pc].Op; {
		case e.how == mayContainIt:
		case op == ir.Call:
			if keeper := keeperAt(world, program, callee, e, depth-1); keeper != "" {
				return keeper
			}
		case op == ir.Assign:
			for _, access := range program.Accesses(callee) {
				if access.PC == e.pc && access.Class != nil {
					return access.Class.Label() + "::$" + access.Property
				}
			}
		}
	}
	return ""
}

// isHarmless reports whether the callee of a Send is known to keep nothing of that argument, and not to return it.
func (v *variable) isHarmless(send int32) bool { return v.lends(v.fn, send, maxKeepingDepth) }

// lends is isHarmless for a Send of any function that the value may get to.
func (v *variable) lends(fn *ir.Func, send int32, depth int) bool {
	if name := builtinAt(v.program, fn, send); name != "" {
		effect := builtins.Lookup(name).Effect
		return effect == builtins.Reads || effect == builtins.Converts && v.types&heap.TString == 0
	}
	callee, position := v.receiverOf(fn, send)
	if callee == nil || depth == 0 {
		return false
	}
	passed := lending{callee, position}
	if _, done := v.lent[passed]; !done {
		v.lent[passed] = false // while a recursion asks
		v.lent[passed] = v.isOnlyUsed(callee, ir.FirstVar+ir.Operand(position), depth-1)
	}
	return v.lent[passed]
}

// receiverOf returns the one function that a Send can pass its argument to, if that has it only in a parameter.
func (v *variable) receiverOf(fn *ir.Func, send int32) (callee *ir.Func, position int) {
	in := fn.Code[send]
	if call := slices.IndexFunc(fn.Code[send:], func(call ir.Instr) bool { return call.Op == ir.Call && call.B == in.B }); call >= 0 {
		callee, position = onlyCallee(v.program, fn, send+int32(call)), int(in.A-in.B-2)
	}
	if callee == nil || position >= len(callee.Params) || callee.Traits&(ir.DynamicScope|ir.IsGenerator) != 0 {
		return nil, 0
	}
	return callee, position
}

const mayKeep = "may keep"

// mayDo says what the callee of a Send may do with a value that it is not seen to store.
func (v *variable) mayDo(send int32) string {
	if callee, position := v.receiverOf(v.fn, send); callee != nil && !callee.Params[position].Variadic {
		for e := range escapes(v.program, callee, flow.Entry, ir.FirstVar+ir.Operand(position)) {
			if callee.Code[e.pc].Op == ir.Return && e.how == isIt {
				return "can return"
			}
		}
	}
	return mayKeep
}

// lending is a parameter of some callee.
type lending struct {
	callee   *ir.Func
	position int
}

// release says when the variable lets go of the value.
func (v *variable) release(uses []int32, isSole bool) string {
	returns := v.function() + " returns"
	setters := slices.DeleteFunc(slices.Clone(uses), func(pc int32) bool { return !v.isSetBy(pc) })
	for _, pc := range setters {
		end := v.fn.EndOfLoopsAround(pc)
		if end == pc || !slices.Contains(v.sets, pc) || v.fn.Code[pc].Op == ir.Unset {
			continue
		}
		text := fmt.Sprintf("Each time line %d sets %s, it lets go of the value before.", v.lineOf(pc), v.name)
		if slices.ContainsFunc(setters, func(other int32) bool { return !slices.Contains(v.sets, other) || v.fn.Code[other].Op == ir.Unset }) {
			return text
		}
		return text + " It still holds the last one after the loop."
	}
	if len(v.sets) > 1 { // one of them may have ended the value of another
		setters = slices.DeleteFunc(setters, func(pc int32) bool { return !v.lastsUntil(pc) })
	}
	switch {
	case len(setters) == 1 && v.fn.Code[setters[0]].Op == ir.Unset:
		return fmt.Sprintf("%s lets go of it at the unset on line %d, or else when %s.", v.name, v.lineOf(setters[0]), returns)
	case len(setters) == 1:
		return fmt.Sprintf("%s lets go of it when line %d sets it again, or else when %s.", v.name, v.lineOf(setters[0]), returns)
	case len(setters) > 1: // at one of them or at the return, as any variable does
		return ""
	}
	text, last := fmt.Sprintf("%s holds it until %s", v.name, returns), v.after
	if slices.ContainsFunc(uses, func(pc int32) bool { writer, _ := v.writerAt(pc); return writer != "" }) { // a write may give it a copy
		text = fmt.Sprintf("%s holds its value until %s", v.name, returns)
	}
	end := v.statement.End
	for pc, in := range v.fn.Code {
		if v.isNamedBy(in) {
			last, end = max(last, int32(pc)), max(end, v.fn.StatementAt(int32(pc)).End)
		}
	}
	for _, place := range placesIn(v.tree, v.world.Text(v.fn.File), v.fn.Span) { // the tests of a switch belong to its header
		if place.Kind == syntax.Var && place.Text == v.node.Text {
			end = max(end, place.End)
		}
	}
	line := v.world.Line(v.fn.File, end)
	goesOn := v.isInSight() && slices.ContainsFunc(v.fn.Code[v.fn.EndOfLoopsAround(last):], func(in ir.Instr) bool {
		return in.Op == ir.Call && v.world.Line(v.fn.File, in.Pos) > line
	})
	switch {
	case v.isArgument() || !goesOn && (!v.isResult() || v.hasFate): // as any variable does
		return ""
	case !goesOn && v.types&^(heap.TNull|heap.TFalse)&heap.TScalar != 0: // it may take no memory at all
		return ""
	case !goesOn:
		return text + ". PHP frees it then, unless something else still holds it."
	case isSole && v.fn.EndOfLoopsAround(last) == last:
		return fmt.Sprintf("%s. No line after %d uses it, so unset(%s) after that would free it sooner.", text, line, v.name)
	default:
		return fmt.Sprintf("%s, although no line after %d uses %s.", text, line, v.name)
	}
}

// isOnlyUsed reports whether a function does nothing with a variable but set it, test it, and read from or call on its value.
// It may also pass it to the callees that are harmless.
func (v *variable) isOnlyUsed(fn *ir.Func, slot ir.Operand, depth int) bool {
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
		case ir.Send:
			isUse = in.C != slot || len(fn.Steps(int32(pc))) > 0 || v.lends(fn, int32(pc), depth)
		case ir.Binary:
			isUse = in.B != slot && in.C != slot || syntax.Op(in.X) >= syntax.Equal && syntax.Op(in.X) <= syntax.Spaceship ||
				syntax.Op(in.X) == syntax.Concat && v.types&heap.TString == 0
		case ir.Unary:
			isUse = in.B != slot || syntax.Op(in.X) == syntax.Not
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
