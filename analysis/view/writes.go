package view

import (
	"fmt"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// copying says whether the function writes to a variable's array, which is when PHP copies one that is shared.
func (v *variable) copying(uses []int32) string {
	if v.types&^heap.TScalar == heap.TObject && v.isArgument() {
		return v.changing(uses)
	} else if v.types&heap.TArray == 0 || !v.isOwn() {
		return ""
	}
	isArray := v.types&^heap.TScalar == heap.TArray
	for _, pc := range uses {
		writer, isSure := v.writerAt(pc)
		if !isSure || writer == "" {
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
	}
	return ""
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
		if flow.Changes(in.Op) && in.Op != ir.Send && in.Op != ir.MakeRef && in.C == v.slot && v.fn.Code[pc+1].Op == ir.StepProp {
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
