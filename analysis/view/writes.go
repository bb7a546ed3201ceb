package view

import (
	"fmt"
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// copying says whether the function writes to a variable's array, which is when PHP copies one that is shared.
func (v *variable) copying(uses []int32) string {
	if v.types&^heap.TScalar == heap.TObject && v.isArgument() {
		return v.changing(uses)
	} else if v.types&^heap.TScalar == heap.TString && v.isOwn() {
		return v.copyingBytes(uses)
	} else if v.types&heap.TArray == 0 || !v.isOwn() {
		return ""
	}
	isArray := v.types&^heap.TScalar == heap.TArray
	for _, pc := range uses {
		writer, isSure := v.writerAt(pc)
		if !isSure || writer == "" || !v.isOnItsWay(pc) {
			continue
		}
		switch {
		case v.isArgument() && isArray:
			return writer + ". If the caller still holds the array, PHP first copies all of it, and the caller's stays as it was."
		case isArray:
			return writer + ". If the array has another holder then, PHP first copies all of it."
		default:
			return writer + ". If it is an array that has another holder then, PHP first copies all of it."
		}
	}
	if isArray && v.isArgument() && v.isInSight() && !v.isEverWritten() {
		return fmt.Sprintf("No line of %s writes to it, so passing it by reference would save nothing.", v.function())
	} else if v.types == heap.TAny {
		return v.copyingText(uses)
	}
	return ""
}

// copyingBytes is copying for a string. It words the first line that appends to it, or else that builds another from it.
func (v *variable) copyingBytes(uses []int32) (text string) {
	for _, pc := range uses {
		in := v.fn.Code[pc]
		switch {
		case v.mayBeOfAnother(pc) && in.Op != ir.Modify || !v.isOnItsWay(pc):
		case in.Op == ir.Modify && in.C == v.slot && v.isExtendedBy(in) && len(v.fn.Steps(pc)) == 0:
			return v.line(pc) + " appends to it. PHP extends the string if it has no other holder, and otherwise first copies all of it."
		case text != "":
		case v.isJoinedAt(pc):
			text = v.line(pc) + " copies its bytes into another string."
		case in.Op == ir.Send && in.C == v.slot && len(v.fn.Steps(pc)) == 0 && builtins.Lookup(builtinAt(v.program, v.fn, pc)).Effect == builtins.Converts:
			if call := flow.CallAfter(v.fn, pc, in.B); call >= 0 && areAll(v.tracer.returned(v.fn, call), isMade) {
				text = fmt.Sprintf("%s passes it to %s, which builds its result in new memory if that differs.", v.line(pc), calleeLabel(v.world, v.fn, pc))
			}
		}
	}
	return text
}

// copyingText is copyingBytes for a value of unknown type.
func (v *variable) copyingText(uses []int32) string {
	for _, pc := range uses {
		if v.isJoinedAt(pc) && !v.mayBeOfAnother(pc) && v.isOnItsWay(pc) {
			return v.line(pc) + " copies its text into another string, which does not keep the value itself alive."
		}
	}
	return ""
}

// isJoinedAt reports whether an instruction that names the variable makes it a part of a longer string.
func (v *variable) isJoinedAt(pc int32) bool {
	in := v.fn.Code[pc]
	return (in.Op == ir.Binary || in.Op == ir.Modify && in.B == v.slot) && syntax.Op(in.X) == syntax.Concat || in.Op == ir.Move && isRoped(v.fn, pc)
}

// growing words the first line that adds to the variable's array on each pass of a loop, in which the variable is not set again.
func (v *variable) growing(uses []int32) string {
	for _, pc := range uses {
		steps := v.fn.Steps(pc)
		if in := v.fn.Code[pc]; in.Op != ir.Assign || in.C != v.slot || len(steps) == 0 || !flow.AreElements(steps) ||
			!v.lastsUntil(pc) && !v.lastsBetween(func(at int32) bool { return at == pc }, v.after) {
			continue
		}
		if isAppend := steps[len(steps)-1].B == ir.None; (isAppend || isVaried(steps[0]) && areAll(v.roots, isMade, isLiteral) && v.startsEmpty()) &&
			v.lastsBetween(func(at int32) bool { return at == pc }, pc) {
			return v.line(pc) + " can add an element on each pass of its loop, and the array keeps them all in memory at once."
		}
	}
	return ""
}

// startsEmpty reports whether the variable is only set to an empty array.
func (v *variable) startsEmpty() bool {
	return !slices.ContainsFunc(v.sets, func(pc int32) bool {
		if pc == flow.Entry || v.fn.Code[pc].Op != ir.Assign || !ir.IsConst(v.fn.Code[pc].B) {
			return true
		}
		array := v.fn.Const(v.fn.Code[pc].B)
		return array.Kind != heap.Literal || v.fn.File.Arrays[array.N].Len > 0
	})
}

// isRoped reports whether the result of an instruction is a part of an interpolated string.
func isRoped(fn *ir.Func, pc int32) bool {
	part := fn.Code[pc].A
	for _, in := range fn.Code[pc+1:] {
		if in.Op == ir.Rope && in.B <= part && part < in.B+in.C {
			return true
		} else if in.Op == ir.Stmt || in.A == part || flow.Mentions(in, part) {
			break
		}
	}
	return false
}

// earlierWriter words the first write to the variable's array, if the statement comes after that.
func (v *variable) earlierWriter() string {
	for _, pc := range v.uses() {
		if writer, isSure := v.writerAt(pc); writer != "" && isSure && pc < v.after && v.types&^heap.TScalar == heap.TArray {
			return writer
		}
	}
	return ""
}

func (v *variable) isEverWritten() bool {
	for pc := range int32(len(v.fn.Code)) {
		if writer, _ := v.writerAt(pc); writer != "" || v.isSetBy(pc) {
			return true
		}
	}
	return false
}

// changing is copying for an object, which no write copies.
func (v *variable) changing(uses []int32) string {
	for _, pc := range uses {
		in := v.fn.Code[pc]
		if flow.Changes(in.Op) && in.Op != ir.Send && in.Op != ir.MakeRef && in.C == v.slot && v.fn.Code[pc+1].Op == ir.StepProp && v.isOnItsWay(pc) {
			return v.line(pc) + " writes to it, and the caller sees the change."
		}
	}
	return ""
}

// writerAt words an instruction that changes the variable's array, or returns "".
func (v *variable) writerAt(pc int32) (writer string, isSure bool) {
	in := v.fn.Code[pc]
	if !flow.Changes(in.Op) || in.C != v.slot {
		return "", true
	}
	switch steps := v.fn.Steps(pc); {
	case !flow.AreElements(steps):
		return "", true
	case in.Op == ir.Send:
		if takes, isSure := takesReference(v.program, v.fn, pc); takes {
			isBuiltin := builtinAt(v.program, v.fn, pc) != "" && in.A == in.B+2
			return v.line(pc) + " lets " + calleeLabel(v.world, v.fn, pc) + " write to it", isSure && isBuiltin
		}
		return "", true
	case in.Op == ir.MakeRef:
		return v.line(pc) + " takes a reference into it", len(steps) > 0
	case len(steps) > 0:
		return v.line(pc) + " writes to it", true
	case in.Op == ir.Modify && v.isExtendedBy(in):
		return v.line(pc) + " adds to it", v.types&^heap.TScalar == heap.TArray
	}
	return "", true
}
