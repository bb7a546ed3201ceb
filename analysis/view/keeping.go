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
const maxKeepingDepth = 5

// keeping says who holds on to a variable's value after the call, and what letting go of it does.
// If isSole, the value is worth freeing and has no other holder.
func (v *variable) keeping(uses []int32, isSole bool) string {
	fn := v.fn
	if !v.isOwn() || len(v.sets) == 0 || v.capture() != nil && v.sets[0] == flow.Entry {
		return ""
	}
	borrowed := ""
	if !v.hasFate {
		borrowed = v.borrowed()
	}
	kept, isCertain := v.escape(uses)
	isOnlyUsed := v.isInSight() && v.isOnlyUsed(fn, v.slot, maxKeepingDepth)
	switch {
	case isCertain:
		return kept
	case fn.Traits&ir.IsGenerator != 0:
		return joinSentences(kept, "The generator holds on to its variables while it waits at a yield.")
	case v.isArgument() && isOnlyUsed:
		return joinSentences(opening(v.function())+" only borrows it: no line stores or returns it.", borrowed)
	case v.isArgument() && borrowed != "":
		return joinSentences(kept, borrowed)
	case borrowed != "" || areAll(v.roots, isStored, isPassed) && !v.isArgument():
		return borrowed
	default:
		return joinSentences(kept, v.release(uses, isSole && isOnlyUsed, areNew(v.roots) && isOnlyUsed && !v.hasFate))
	}
}

// escape words the first statement that is seen to store or return the value, or else those that may.
func (v *variable) escape(uses []int32) (text string, isCertain bool) {
	from := v.sets[0]
	for _, set := range v.sets {
		if set < v.after {
			from = set
		}
	}
	for e := range escapes(v.program, v.fn, from, v.slot) {
		if !v.isOnItsWay(e.pc) {
			continue
		}
		in, what := v.fn.Code[e.pc], [...]string{isIt: "it", containsIt: "a value that holds it", mayContainIt: "a value that may hold it"}[e.how]
		does := func(verb, verbs string) string {
			if slices.ContainsFunc(uses, func(pc int32) bool { return v.isSetBy(pc) && pc > max(from, v.after) && pc < e.pc }) {
				verbs = "can " + verb // the variable may have another value by then
			}
			return v.line(e.pc) + " " + verbs + " " + what
		}
		switch in.Op {
		case ir.Return:
			return does("return", "returns") + v.afterReturn(e.how), true
		case ir.Throw:
			return does("throw", "throws") + ", so it lives on in the code that catches it.", true
		case ir.Yield:
			return does("yield", "yields") + ", so the caller may keep it.", true
		case ir.Call:
			passes := does("pass", "passes") + " to " + calleeLabel(v.world, v.fn, e.pc)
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
			return does("store", "stores") + " in " + place + NewTerms(v.world, v.program).clause(v.fn, e.pc) + ".", true
		}
	}
	var takers []string
	for _, pc := range uses {
		switch in := v.fn.Code[pc]; {
		case v.mayBeOfAnother(pc) || !v.isOnItsWay(pc):
		case in.Op == ir.StepDim && v.types&heap.TString != 0 && v.storesKey(pc) != "":
			return v.storesKey(pc), true
		case in.Op == ir.Closure:
			v.isHandedOn = true
			return fmt.Sprintf("The closure on line %d captures it, and keeps it alive for as long as that closure exists.",
				v.world.Line(v.fn.File, v.fn.File.Funcs[in.B].Start)), false
		case in.Op == ir.Send && in.C == v.slot && len(v.fn.Steps(pc)) == 0 && builtinAt(v.program, v.fn, pc) == "" && !v.lends(v.fn, pc, maxKeepingDepth):
			callee := calleeLabel(v.world, v.fn, pc)
			if v.canReturn(pc) && takers == nil {
				return fmt.Sprintf("%s passes it to %s, which can return it.", v.line(pc), callee), false
			} else if v.types&heap.TContainer != 0 && !slices.ContainsFunc(takers, func(taker string) bool { return strings.HasPrefix(taker, callee) }) {
				takers = append(takers, fmt.Sprintf("%s on line %d", callee, v.lineOf(pc)))
			}
		}
	}
	if takers != nil {
		v.isHandedOn = true
		return "No line here is seen to store it, but " + someOf(takers, 2, "functions") + " may keep it.", false
	}
	return text, false
}

// storesKey words the write that a step belongs to, if that makes the value a key of a property's array.
func (v *variable) storesKey(step int32) string {
	pc := step
	for v.fn.Code[pc].Op.IsStep() {
		pc--
	}
	if access, ok := accessAt(v.program, v.fn, pc); ok && access.Kind == holds.Extends {
		if prop := access.Class.Prop(access.Property, v.world.Index.ScopeOf(v.fn)); prop != nil && isArray(prop) {
			holds := "A new key holds the string for as long as its element stays."
			if v.types&heap.TInt != 0 {
				holds = "If it is a string, a new key holds it for as long as its element stays."
			}
			return v.line(pc) + " makes it a key of " + propertyName(prop) + ". " + holds
		}
	}
	return ""
}

// afterReturn ends a sentence on a value that is returned, with the first caller that is seen to store it.
func (v *variable) afterReturn(how relation) string {
	for _, c := range callersOf(v.all, v.fn) {
		for e := range escapes(v.program, c.Func, c.PC, c.Func.Code[c.PC].A) {
			if keeper := keeperAt(v.world, v.program, c.Func, e, maxKeepingDepth); keeper != "" {
				return ", and " + shortName(outermost(c.Func)) + " can keep that in " + keeper + "."
			}
		}
	}
	if how != isIt {
		return ", so it can outlive the call."
	} else if areNew(v.roots) {
		return " without a copy, so the caller decides when it is freed."
	}
	return " without a copy, so it can outlive the call."
}

// keeperAt names the property in which an escape stores the value, by itself or through callees. It may find none.
func keeperAt(world interp.World, program holds.Facts, fn *ir.Func, at escape, depth int) string {
	if access, ok := accessAt(program, fn, at.pc); ok && at.how != mayContainIt {
		return nameOfAccess(world, access)
	}
	callees := calleesAt(program, fn, at.pc)
	if len(callees) == 0 || len(callees) > maxTargets || depth == 0 {
		return ""
	}
	// The first is the method of the declared class, or else of the most general one.
	if slot := parameterAt(fn, at.pc, at.position, callees[0]); slot != ir.None {
		for e := range escapes(program, callees[0], flow.Entry, slot) {
			if e.how == mayContainIt {
				continue
			} else if keeper := keeperAt(world, program, callees[0], e, depth-1); keeper != "" {
				return keeper
			}
		}
	}
	return ""
}

// lends reports whether the callee of a Send is known to keep nothing of that argument, and not to return it.
func (v *variable) lends(fn *ir.Func, send int32, depth int) bool {
	call, position := flow.CallAfter(fn, send, fn.Code[send].B), int(fn.Code[send].A-fn.Code[send].B-2)
	if call < 0 {
		return false
	} else if name := builtinAt(v.program, fn, send); name != "" {
		effect, params := builtins.Lookup(name).Effect, builtins.Function(name).Params
		isBuilder := effect == builtins.Selects || effect == builtins.Merges || effect == builtins.Calls
		return effect >= builtins.Converts ||
			isBuilder && (position == 0 || !params[0].ByRef) && areAll(fromBuiltin(fn, call, name), isMade, isLiteral)
	}
	receivers := v.receiversOf(fn, send)
	return depth > 0 && len(receivers) > 0 && !slices.ContainsFunc(receivers, func(passed lending) bool {
		if _, done := v.lent[passed]; !done {
			v.lent[passed] = true // a recursion keeps nothing by itself
			v.lent[passed] = v.isOnlyUsed(passed.callee, passed.slot, depth-1)
		}
		return !v.lent[passed]
	})
}

// receiversOf returns the parameters that a Send can pass its argument to, if each callee has it only there.
func (v *variable) receiversOf(fn *ir.Func, send int32) (receivers []lending) {
	call := flow.CallAfter(fn, send, fn.Code[send].B)
	for _, callee := range calleesAt(v.program, fn, call) {
		slot := parameterAt(fn, call, int(fn.Code[send].A-fn.Code[send].B-2), callee)
		if slot == ir.None || callee.Traits&(ir.DynamicScope|ir.IsGenerator) != 0 || len(receivers) == maxTargets {
			return nil
		}
		receivers = append(receivers, lending{callee, slot})
	}
	return receivers
}

// canReturn reports whether the callee of a Send is seen to return that argument.
func (v *variable) canReturn(send int32) bool {
	return slices.ContainsFunc(v.receiversOf(v.fn, send), func(passed lending) bool {
		return slices.ContainsFunc(v.tracer.resultOf(passed.callee), func(r root) bool {
			return r.ownership == isPassed && !r.isPart && r.input == passed.slot
		})
	})
}

// mayGiveItself reports whether the method that an InitMethod names may return its object, as a fluent one does, to code that keeps it.
func (v *variable) mayGiveItself(fn *ir.Func, init int32) bool {
	call := flow.CallAfter(fn, init, fn.Code[init].A)
	if call < 0 || !flow.IsUsed(fn, call) {
		return false
	}
	receiver := v.tracer.roots(fn, init, fn.Code[init].B)
	mayBeIt := slices.ContainsFunc(v.tracer.returned(fn, call), func(r root) bool {
		return r.types&heap.TObject != 0 && (r.ownership == unseen || slices.ContainsFunc(receiver, func(it root) bool { return it.Spot == r.Spot && it.input == r.input }))
	})
	if !mayBeIt {
		return false
	}
	for pc := call + 1; fn.Code[pc].Op != ir.Stmt && fn.Code[pc].Op != ir.Return; pc++ { // along a chain of calls
		if in := fn.Code[pc]; in.Op == ir.InitMethod && in.B == fn.Code[call].A {
			return v.mayGiveItself(fn, pc)
		} else if !in.Op.IsStep() && in.Op != ir.ArgShape && in.Op != ir.JumpNull {
			break
		}
	}
	return hasEscape(v.program, fn, call, fn.Code[call].A)
}

// lending is a parameter of some callee.
type lending struct {
	callee *ir.Func
	slot   ir.Operand
}

// release says when the variable lets go of the value. If isNew, no other holder is seen, though the run has lost count.
func (v *variable) release(uses []int32, isSole, isNew bool) string {
	returns, frees := v.function()+" returns", ""
	if isNew && slices.ContainsFunc(v.roots, func(r root) bool { return r.mayBeReused }) {
		frees = " If it is new, PHP frees it then."
	} else if isNew {
		frees = " Nothing else is seen to hold it, so PHP frees it then."
	}
	setters := slices.DeleteFunc(slices.Clone(uses), func(pc int32) bool { return !v.isSetBy(pc) })
	for _, pc := range setters {
		if !slices.Contains(v.sets, pc) || v.fn.Code[pc].Op == ir.Unset || !v.leadsTo(func(at int32) bool { return at == pc }, pc) {
			continue
		} else if loop := v.looped(pc); loop != "" {
			return loop
		}
		text := fmt.Sprintf("Each time line %d sets %s, it lets go of the value before.%s", v.lineOf(pc), v.name, frees)
		if maker, _ := flow.Maker(v.fn, v.fn.Code[pc].B, pc); maker != nil && (maker.Op == ir.Call || maker.Op == ir.InitNew) && len(setters) == 1 {
			if areNew(v.roots) && !slices.ContainsFunc(v.roots, func(r root) bool { return r.mayBeReused }) {
				return text + " The next one exists by then, so both are in memory for a moment."
			}
			return text + " If the call makes a new one, both are in memory for a moment."
		}
		return text
	}
	if len(v.sets) > 1 { // one of them may have ended the value of another
		setters = slices.DeleteFunc(setters, func(pc int32) bool { return !v.lastsUntil(pc) })
	}
	switch {
	case len(setters) == 1 && v.fn.Code[setters[0]].Op == ir.Unset:
		return fmt.Sprintf("%s lets go of it at the unset on line %d, or else when %s.%s", v.name, v.lineOf(setters[0]), returns, frees)
	case len(setters) == 1:
		return fmt.Sprintf("%s lets go of it when line %d sets it again, or else when %s.%s", v.name, v.lineOf(setters[0]), returns, frees)
	case len(setters) > 1: // at one of them or at the return, as any variable does
		return ""
	}
	text, last := fmt.Sprintf("%s holds it until %s.", v.name, returns), v.after
	if slices.ContainsFunc(uses, func(pc int32) bool { writer, _ := v.writerAt(pc); return writer != "" }) { // a write may give it a copy
		text = fmt.Sprintf("%s holds its value until %s.", v.name, returns)
	}
	end, isLooped := v.statement.End, false
	for pc, in := range v.fn.Code {
		if v.isNamedBy(in) {
			last, end = max(last, int32(pc)), max(end, v.fn.StatementAt(int32(pc)).End)
			isLooped = in.Op == ir.IterInit // the loop holds it past that line
		}
	}
	for _, place := range placesIn(v.tree, v.world.Text(v.fn.File), v.fn.Span) { // the tests of a switch belong to its header
		if place.Kind == syntax.Var && place.Text == v.node.Text {
			end = max(end, place.End)
		}
	}
	line := v.world.Line(v.fn.File, end)
	goesOn := v.isInSight() && !isLooped && v.fn.EndOfLoopsAround(last) == last && v.callsAfter(last, line)
	switch sooner := fmt.Sprintf(" No line after %d uses it, so unset(%s) after that would free it sooner", line, v.name); {
	case v.isArgument():
		return ""
	case goesOn && (isSole || isNew && isContainer(v.types)):
		return text + frees + sooner + "."
	case isNew:
		return text + frees
	case goesOn && !v.isHandedOn && !v.hasFate && (isContainer(v.types) || v.types&heap.TObject != 0 && v.isResult()):
		return text + sooner + ", unless something else holds it."
	}
	return "" // as any variable does
}

// callsAfter reports whether the code that follows an instruction makes a call below some line, before it may have left.
func (v *variable) callsAfter(pc int32, line int) bool {
	for ; int(pc) < len(v.fn.Code); pc++ {
		switch in := v.fn.Code[pc]; {
		case in.Op == ir.Return || in.Op == ir.Throw:
			return false
		case in.Op == ir.Jump && in.C > pc:
			pc = in.C
		case in.Op == ir.Call && v.world.Line(v.fn.File, in.Pos) > line:
			return true
		}
	}
	return false
}

// looped says what a foreach keeps in memory, if an instruction takes its next value.
func (v *variable) looped(set int32) string {
	next, at := flow.Maker(v.fn, v.fn.Code[set].B, set)
	if v.fn.Code[set].Op != ir.Assign || next == nil || next.Op != ir.IterNext {
		return ""
	}
	switch wholes := counted(v.tracer.iterated(v.fn, at), heap.TContainer); {
	case v.fn.Code[set].B != next.A:
		return "A key of an array costs nothing here: a string is shared with the array, and an int is not allocated."
	case areAll(wholes, isMade) && classAmong(wholes) != nil && classAmong(wholes).Key == "generator":
		return "That is a generator, so the loop gets one value at a time, and holds none of the earlier ones."
	case typesOf(wholes)&heap.TObject == 0:
		return "The whole array stays in memory until the loop ends, so no pass frees its element."
	default:
		return "If the loop is over an array or a collection, all its elements stay in memory until the loop ends. With a generator they would not."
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
		case ir.Isset, ir.Unset, ir.InstanceOf, ir.Same, ir.Echo, ir.JumpPassed, ir.IterInit, ir.InitValue, ir.InitStatic, ir.InitNew, ir.ClassConst, ir.StepProp:
			isUse = true
		case ir.InitMethod:
			isUse = in.B != slot || !v.mayGiveItself(fn, int32(pc))
		case ir.JumpIf:
			isUse = in.B != slot || in.X&ir.Keep == 0
		case ir.Assign:
			isUse = in.B != slot && (in.C != slot || in.A == ir.None)
		case ir.Read:
			isUse = in.C != slot || len(fn.Steps(int32(pc))) > 0
		case ir.Send:
			isUse = in.C != slot || len(fn.Steps(int32(pc))) > 0 || v.lends(fn, int32(pc), depth)
		case ir.Binary, ir.Modify: // but + on arrays may give one of them
			isUse = in.B != slot && in.C != slot || syntax.Op(in.X) != syntax.Add || v.types&heap.TArray == 0
		case ir.Unary:
			isUse = in.B != slot || syntax.Op(in.X) < syntax.ToString && syntax.Op(in.X) != syntax.Silence
		case ir.Move:
			isUse = in.B != slot || isRoped(fn, int32(pc))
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
