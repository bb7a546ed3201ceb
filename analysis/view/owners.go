package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// This file words whose a value is, and so whether letting go of it frees anything.

const (
	maxCallers = 8 // of one function, whose arguments are followed
	maxClimbs  = 3 // from a function to its caller
)

const aLiteral = "a literal"

// counted leaves out the roots that cannot be of some types, or that take no memory.
func counted(roots []root, types heap.Types) []root {
	return slices.DeleteFunc(slices.Clone(roots), func(r root) bool { return (r.types & types).Only(heap.TScalar) })
}

// areAll reports whether there are roots, and each is of one of some kinds.
func areAll(roots []root, kinds ...ownership) bool {
	return len(roots) > 0 && !slices.ContainsFunc(roots, func(r root) bool { return !slices.Contains(kinds, r.ownership) })
}

// areNew reports whether the value is new, or else a literal, and no code that made it is seen to keep it.
func areNew(roots []root) bool {
	return areAll(roots, isMade, isLiteral) && !areAll(roots, isLiteral) &&
		!slices.ContainsFunc(roots, func(r root) bool { return r.isPart || r.mayBeKept })
}

// holderOf names what holds a value that is stored or passed.
func holderOf(r root) string {
	if r.ownership == isStored {
		return r.name
	} else if r.input == ir.ThisSlot {
		return "the caller"
	}
	return "the argument $" + r.Func.VarName(r.input)
}

// phrase words a root for someone who is reading a function, which may be nil.
func (t *tracer) phrase(r root, reader *ir.Func) string {
	isHere := reader != nil && r.Func != nil && outermost(r.Func) == outermost(reader)
	of := ""
	if r.isPart {
		of = "an element of "
	}
	switch r.ownership {
	case isLiteral:
		return of + aLiteral
	case isStored, isPassed:
		if r.ownership == isPassed && r.input == ir.ThisSlot && isHere {
			return "$this itself"
		} else if r.ownership == isPassed && r.input == ir.ThisSlot {
			return "the $this of " + shortName(r.Func)
		}
		return "shared with " + of + holderOf(r)
	}
	if in := r.Func.Code[r.PC]; isHere && !r.isPart && flow.Changes(in.Op) {
		return fmt.Sprint("the result of the write on line ", t.world.StatementOf(r.Spot).Line)
	}
	maker := "by " + shortName(outermost(r.Func))
	if isHere && r.name != "" {
		maker = "by " + r.name
	} else if isHere {
		maker = fmt.Sprint("on line ", t.world.StatementOf(r.Spot).Line)
	}
	if r.isPart {
		return "an element of an array that is made " + maker
	} else if r.mayBeReused {
		return "given " + maker
	}
	return "newly made " + maker
}

// whose words some roots as "is a or b", or "can be a or b" if there may be others. Its place is that of the first.
func (t *tracer) whose(roots []root, reader *ir.Func) (note facts.Note) {
	var phrases []string
	verb, plain := "is ", strings.NewReplacer("newly ", "")
	for _, r := range roots {
		if r.ownership == unseen || r.ownership == isMade && r.isPart && len(roots) > 1 { // which says nothing of whose the element is
			verb = "can be "
		} else if r.ownership == isLiteral && r.isPart && !areAll(roots, isLiteral) { // of the [] that an array starts as
			continue
		} else if phrase := t.phrase(r, reader); !slices.ContainsFunc(phrases, func(other string) bool { return plain.Replace(other) == plain.Replace(phrase) }) {
			if phrases = append(phrases, phrase); len(phrases) == 1 && r.ownership != isPassed && r.Func != nil && r.Func != reader {
				note.Place = t.world.StatementOf(r.Spot)
			}
		}
	}
	if len(phrases) > maxSources {
		verb, phrases = "can be ", phrases[:maxSources-1]
	}
	if len(phrases) > 1 {
		note.Place = facts.Place{}
	}
	if len(phrases) > 0 && (verb == "is " || len(phrases) > 1 || !strings.HasSuffix(phrases[0], aLiteral)) {
		note.Text = verb + strings.Join(phrases, ", or ")
	}
	return note
}

// callersOf returns the nearest calls of a function that the classes of their receivers show, and none from tests.
func callersOf(program Program, fn *ir.Func) (callers []holds.Caller) {
	if fn.Outer != nil {
		return nil
	}
	for _, c := range program.Holds.NearbyCallers(fn, maxNeighbours) {
		if len(callers) < maxCallers && (!program.isTest(c.Func) || program.isTest(fn)) && slices.Contains(calleesAt(program.Holds, c.Func, c.PC), fn) {
			callers = append(callers, c)
		}
	}
	return callers
}

// argumentOf returns what a call gives to a parameter, or None.
func argumentOf(c holds.Caller, parameter ir.Operand) ir.Operand {
	if c.Func.Code[c.PC].X&ir.Shaped != 0 {
		return ir.None
	}
	return flow.Argument(c.Func, c.PC, int(parameter-ir.FirstVar))
}

// inCallers puts, in place of each root that is a parameter, the roots of what the callers pass.
func (t *tracer) inCallers(program Program, roots []root, climbs int) (found []root) {
	for _, r := range roots {
		if r.ownership != isPassed || r.input == ir.ThisSlot && !r.isPart {
			found = union(found, []root{r})
			continue
		}
		var passed []root
		if t.steps += maxTraced / 10; climbs > 0 && t.steps < maxTraced && r.input != ir.ThisSlot {
			for _, c := range callersOf(program, r.Func) {
				if argument := argumentOf(c, r.input); argument != ir.None && outermost(c.Func) != r.Func {
					passed = union(passed, t.roots(c.Func, c.PC, argument))
				} else if outermost(c.Func) == r.Func || c.Func.Code[c.PC].X&ir.Shaped != 0 {
					passed = union(passed, unseenRoot)
				}
			}
		}
		if len(passed) == 0 {
			passed = unseenRoot
		}
		if !r.isPart {
			passed = counted(passed, r.types)
		}
		found = union(found, t.inCallers(program, through(r, passed), climbs-1))
	}
	return found
}

// owner says whose a variable's value is, where the sentence on its source does not. It has no full stop.
func (v *variable) owner(source string, class *index.Class) facts.Note {
	roots, subject := v.roots, "It "
	isSaid := func(r root) bool {
		switch {
		case r.ownership == isPassed && r.input != ir.ThisSlot:
			return len(roots) == 1 && (v.capture() != nil || strings.Contains(source, "$"+r.Func.VarName(r.input)))
		case r.ownership == isMade && r.Func == v.fn && flow.Changes(v.fn.Code[r.PC].Op), r.ownership == isLiteral && len(roots) > 1:
			return true
		}
		return len(roots) == 1 && r.Func == v.fn && len(v.sets) == 1 && v.sets[0] != flow.Entry && v.fn.StatementAt(r.PC) == v.fn.StatementAt(v.sets[0])
	}
	switch {
	case v.isArgument():
		roots = slices.Clone(roots)
		for i := range roots {
			roots[i].types, roots[i].class = roots[i].types&v.types, class
		}
		roots, subject = v.tracer.inCallers(v.all, roots, maxClimbs), "In the calls that are seen, it "
	case v.earlierWriter() != "": // that may have made it a copy
		return facts.Note{}
	case v.isGathered() || !slices.ContainsFunc(roots, func(r root) bool { return !isSaid(r) }):
		return facts.Note{}
	case v.parameter() != nil && len(v.sets) > 0 && v.sets[0] == flow.Entry:
		roots = append(slices.DeleteFunc(slices.Clone(roots), func(r root) bool { return r.ownership == isPassed && r.input == v.slot }), unseenRoot...)
	}
	note := v.tracer.whose(roots, v.fn)
	if note.Text != "" {
		note.Text = subject + note.Text
	}
	return note
}

// borrowed says that letting go of a value frees nothing, if it is seen to belong to other code.
func (v *variable) borrowed() string {
	switch {
	case v.isGathered():
		return ""
	case v.isArgument():
		return v.lentBy(callersOf(v.all, v.fn))
	case areAll(v.roots, isLiteral):
		return "The compiled code holds it, so no call allocates or frees it."
	case !areAll(v.roots, isStored, isPassed, isLiteral):
		return ""
	}
	var holders []string
	for _, r := range v.roots {
		if holder := holderOf(r); r.ownership != isLiteral && !slices.Contains(holders, holder) {
			holders = append(holders, holder)
		}
	}
	return fmt.Sprintf("Letting go of %s frees nothing while %s holds it.", v.name, firstTwo(holders))
}

// lentBy says whether some callers still hold what they pass for a parameter.
func (v *variable) lentBy(callers []holds.Caller) string {
	var lenders []string
	for _, c := range callers {
		argument := argumentOf(c, v.slot)
		if argument == ir.None {
			continue
		}
		roots, name := counted(v.tracer.roots(c.Func, c.PC, argument), v.types), shortName(outermost(c.Func))
		isHeld := flow.VariableIn(c.Func, argument, c.PC) != ir.None || areAll(roots, isStored)
		isInPlace := !slices.ContainsFunc(roots, func(r root) bool {
			return r.ownership != isMade || r.mayBeReused || int(r.entry) >= len(c.Func.Code) || c.Func.StatementAt(r.entry) != c.Func.StatementAt(c.PC)
		})
		if maker, _ := flow.Maker(c.Func, argument, c.PC); maker != nil && maker.Op != ir.Assign && !isHeld && areNew(roots) && isInPlace {
			return opening(name) + " passes a new value and keeps no hold on it, so there it is freed when this call ends, unless it is stored."
		} else if isHeld && outermost(c.Func) != v.fn && !slices.Contains(lenders, name) {
			lenders = append(lenders, name)
		}
	}
	if len(lenders) == 0 {
		return ""
	}
	return fmt.Sprintf("In a call from %s, the caller still holds it, so unset(%s) here would free nothing.", firstTwo(lenders), v.name)
}

// accessAt returns the write to a property of a known class that an instruction makes.
func accessAt(program holds.Facts, fn *ir.Func, pc int32) (holds.Access, bool) {
	for _, access := range program.Accesses(fn) {
		if access.PC == pc && access.Class != nil && fn.Code[pc].Op == ir.Assign {
			return access, true
		}
	}
	return holds.Access{}, false
}

func nameOfAccess(world interp.World, access holds.Access) string {
	owner := access.Class
	if prop := owner.Prop(access.Property, world.Index.ScopeOf(access.Func)); prop != nil {
		owner = cmp.Or(prop.Owner, owner)
	}
	return owner.Label() + "::$" + access.Property
}
