package interp

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// This file proves, from the code of a callee that is not followed, that it only borrows a value: that
// it holds the value no longer than it runs. What the value itself holds may still be kept or changed.

// giveToUnfollowed applies to an input of a call what its callee may do with it.
func (p *counts) giveToUnfollowed(c *Invocation, slot ir.Operand, v heap.Value) {
	cell := p.CellOf(v)
	switch {
	case v.Kind != heap.Pointer || cell == nil || !p.onlyBorrows(c, slot, cell):
		p.Expose(v, heap.UnknownCall)
	case cell.IsObject() && !cell.Has(heap.Outside):
		p.ForgetAll(v.ID, heap.UnknownCall)
	default:
		p.ExposeContents(v, heap.UnknownCall)
	}
}

func (p *counts) onlyBorrows(c *Invocation, slot ir.Operand, cell *heap.Cell) bool {
	if c.Fn == nil || c.Overridden || c.Open || c.Closure || c.Names != nil || c.forwarded != "" || p.Boxed() || p.hurries() || cell.Has(heap.Disturbed|heap.Immutable) {
		return false
	}
	proof := proof{counts: p, class: ClassOf(cell), exact: cell.Has(heap.ExactClass), hinted: cell.Has(heap.HintedClass)}
	if cell.IsHeldOutside() {
		return proof.borrows(c.Target, slot, c.Used)
	}
	// A whole count rests on it. So nothing may run unseen, as a magic method would, or as code that records a
	// stack trace would; and an exception, whose trace holds the arguments, may not be caught.
	return (cell.Types == heap.TArray || proof.exact && isPlainData(proof.class)) && !p.catches() &&
		proof.borrows(c.Target, slot, c.Used) && proof.seesAll(c.Target)
}

// isPlainData reports whether nothing but a method call runs code on the objects of a class.
func isPlainData(class *index.Class) bool {
	return class != nil && !class.Native && !class.Incomplete && !class.Is("closure") && !class.Is("traversable") && !class.Is("arrayaccess") &&
		!Overrides(class, "__get", "__set", "__isset", "__unset", "__tostring", "__debuginfo", "__serialize", "__sleep", "serialize", "jsonserialize", "count") &&
		!slices.ContainsFunc(class.Layout, func(p *index.Prop) bool { return p.Get != nil || p.Set != nil })
}

// proof is about one value. A question that is still open is taken to hold, since any failure fails them all.
type proof struct {
	*counts
	class         *index.Class
	exact, hinted bool
	asked         []borrowing
}

type borrowing struct {
	fn    *ir.Func
	scope *index.Class
	slot  ir.Operand // None for seesAll
	used  bool
}

// enters reports whether a function must be read, and if not, the answer.
func (p *proof) enters(q borrowing) (enters, answer bool) {
	if slices.Contains(p.asked, q) {
		return false, true
	}
	p.Index.ReadCode(q.fn)
	p.asked, p.proofSteps = append(p.asked, q), p.proofSteps+len(q.fn.Code)
	return q.fn.Code != nil && q.fn.Flags&syntax.Damaged == 0 && q.fn.Traits&(ir.IsGenerator|ir.DynamicScope|ir.TooLarge) == 0 &&
		len(p.asked) <= maxProofFunctions && p.proofSteps <= proofBudget, false
}

// borrows reports whether a function lets go of what it is given in a slot. used says whether its result is looked at.
func (p *proof) borrows(t Target, slot ir.Operand, used bool) bool {
	fn := t.Fn
	if i := int(slot - ir.FirstVar); i >= len(fn.Params) || i >= 0 && (fn.Params[i].ByRef || fn.Params[i].Variadic) {
		return false
	}
	if enters, answer := p.enters(borrowing{fn, t.Scope, slot, used}); !enters {
		return answer
	}
	for pc := range fn.Code {
		if !p.lendsAtMost(t, int32(pc), slot, used) {
			return false
		}
	}
	return true
}

// lendsAtMost reports whether an instruction leaves a variable's value with no lasting new holder.
func (p *proof) lendsAtMost(t Target, pc int32, slot ir.Operand, used bool) bool {
	fn := t.Fn
	switch in := &fn.Code[pc]; in.Op {
	case ir.Label, ir.Stmt, ir.Jump, ir.Loop, ir.JumpIf, ir.JumpNull, ir.JumpPassed, ir.Isset, ir.Unset, ir.InstanceOf, ir.Free,
		ir.Call, ir.Vague, ir.InitNew, ir.IterNext, ir.NewArray, ir.Rope, ir.Echo, ir.Global, ir.Static, ir.ClassConst, ir.Constant:
		return true
	case ir.InitCall:
		return fn.CalleeName(*in) != "func_get_arg"
	case ir.Move, ir.Throw, ir.Exit, ir.InitValue, ir.StepDim, ir.StepProp:
		return in.B != slot
	case ir.Binary, ir.Same:
		op := syntax.Op(in.X)
		return op >= syntax.Equal && op <= syntax.Spaceship || in.B != slot && in.C != slot
	case ir.Unary:
		return in.B != slot || syntax.Op(in.X) == syntax.Not || syntax.Op(in.X) == syntax.ToBool
	case ir.IterInit:
		return in.B != slot || in.X&ir.WantRef == 0
	case ir.Return:
		return in.B != slot || !used
	case ir.Closure:
		closure := fn.File.Funcs[in.B]
		return (slot != ir.ThisSlot || closure.IsStatic()) && !slices.ContainsFunc(closure.Captures, func(c ir.Capture) bool { return c.Outer == slot })
	case ir.Read, ir.MakeRef:
		return in.C != slot || len(fn.Steps(pc)) > 0
	case ir.Assign, ir.Modify, ir.Bind:
		return in.B != slot && (in.C != slot || len(fn.Steps(pc)) > 0 || in.Op == ir.Assign)
	case ir.Send:
		return in.C != slot || len(fn.Steps(pc)) > 0 || in.X&ir.Shaped == 0 && p.passesOn(t, initOf(fn, pc), slot, ir.FirstVar+in.A-in.B-2)
	case ir.InitMethod:
		return in.B != slot || p.passesOn(t, pc, slot, ir.ThisSlot)
	case ir.InitStatic:
		return slot != ir.ThisSlot && in.B != slot || p.passesOn(t, pc, slot, ir.ThisSlot)
	case ir.Unknown:
		return false
	default:
		return in.B != slot && in.C != slot
	}
}

// initOf returns the instruction that began the call that a Send is for.
func initOf(fn *ir.Func, send int32) int32 {
	pc := send
	for calleeSlot(&fn.Code[pc]) != fn.Code[send].B {
		pc--
	}
	return pc
}

func calleeSlot(in *ir.Instr) ir.Operand {
	switch in.Op {
	case ir.InitNew:
		return in.A + 1
	case ir.InitCall, ir.InitValue, ir.InitMethod, ir.InitStatic:
		return in.A
	default:
		return ir.None
	}
}

// callOf returns the position of the Call that ends what an instruction began, or -1.
func callOf(fn *ir.Func, init int32) int32 {
	return flow.CallAfter(fn, init, calleeSlot(&fn.Code[init]))
}

// passesOn reports whether the call that begins at init only borrows the value, which is in own here, and in theirs there.
func (p *proof) passesOn(t Target, init int32, own, theirs ir.Operand) bool {
	callee, pc := p.calleeAt(t, init, own), callOf(t.Fn, init)
	if pc < 0 || t.Fn.Code[pc].X&(ir.Shaped|ir.AsClosure) != 0 {
		return false
	}
	if callee.Fn == nil {
		return callee.Signature != nil && !callee.Method && builtins.Lookup(callee.Name).Effect == builtins.Reads &&
			callee.Passing(p.Machine, int(theirs-ir.FirstVar), "") == No
	}
	call, next := t.Fn.Code[pc], t.Fn.Code[pc+1]
	return p.borrows(callee, theirs, call.A != ir.None && (next.Op != ir.Free || next.B != call.A))
}

// calleeAt resolves a call in a function's code, where the value is in a slot. It is unknown unless only one callee can run.
func (p *proof) calleeAt(t Target, init int32, slot ir.Operand) Target {
	fn, in := t.Fn, &t.Fn.Code[init]
	name := fn.CalleeName(*in)
	var class *index.Class
	exact := false
	switch {
	case name == "":
	case in.Op == ir.InitCall:
		for _, name := range [...]string{fn.Lower(in.B), name} {
			if signature := builtins.Function(name); signature != nil {
				return Target{Signature: signature, Name: name}
			} else if callee := p.Index.RunningFunc(name, fn.File); callee != nil {
				return Target{Fn: callee, Name: name}
			}
		}
	case in.Op == ir.InitNew:
		class, exact = p.classIn(t, name)
		if name = "__construct"; class != nil && exact && !class.Incomplete && class.Constructor() == nil && class.Method(class.Key) == nil {
			return Target{inert: true}
		}
	case in.Op == ir.InitStatic && ir.IsConst(in.B):
		class, exact = p.classIn(t, fn.Lower(in.B))
	case in.Op == ir.InitMethod && in.B == slot && p.class != nil && !p.hinted:
		class, exact = p.class, p.exact
	case in.Op == ir.InitMethod && in.B == ir.ThisSlot:
		class = t.Scope
	}
	return p.onlyMethod(class, exact, name, t.Scope)
}

func (p *proof) classIn(t Target, name string) (class *index.Class, exact bool) {
	switch {
	case name != "self" && name != "static" && name != "parent":
		return p.Index.Class(name, t.Fn.File), true
	case t.Scope == nil:
		return nil, false
	case name == "parent":
		return t.Scope.Parent, true
	default:
		return t.Scope, name == "self"
	}
}

func (p *proof) onlyMethod(class *index.Class, exact bool, name string, scope *index.Class) Target {
	if class == nil || class.Flags&syntax.Trait != 0 {
		return Target{}
	}
	method := class.Method(name)
	if scope != nil && class.Is(scope.Key) {
		if own := scope.Method(name); own != nil && own.Owner == scope && own.Flags&syntax.Private != 0 {
			method = own
		}
	}
	if method == nil || !index.Visible(method.Flags, method.Owner, scope) {
		return Target{}
	}
	if !exact && method.Flags&(syntax.Private|syntax.Final) == 0 {
		if found, complete := p.Index.Implementations(class, name); !complete || len(found) != 1 || found[0].Method != method {
			return Target{}
		}
	}
	return MethodTarget(method, name)
}

// seesAll reports whether every call that a function makes, however deep, is of code that is seen and keeps no stack trace.
func (p *proof) seesAll(t Target) bool {
	fn := t.Fn
	if enters, answer := p.enters(borrowing{fn: fn, scope: t.Scope, slot: ir.None}); !enters || len(fn.Guards) > 0 {
		return answer
	}
	for i := range fn.Code {
		in, pc := &fn.Code[i], int32(i)
		if in.Op == ir.Unknown || in.Op == ir.Clone {
			return false
		} else if calleeSlot(in) == ir.None {
			continue
		}
		if in.Op == ir.InitNew && ir.IsConst(in.B) {
			if class, exact := p.classIn(t, fn.Lower(in.B)); class != nil && exact && class.Is("throwable") {
				if !isThrownAtOnce(fn, pc) || class.Constructor() != nil && class.Constructor().Owner.Builtin == nil {
					return false
				}
				continue
			}
		}
		switch callee := p.calleeAt(t, pc, ir.None); {
		case callee.inert:
		case callee.Fn != nil && p.seesAll(callee):
		case callee.Signature != nil && runsNoCode(builtins.Lookup(callee.Name)):
		default:
			return false
		}
	}
	return true
}

func isThrownAtOnce(fn *ir.Func, init int32) bool {
	call := callOf(fn, init)
	return call >= 0 && slices.ContainsFunc(fn.Code[call+1:min(int(call)+3, len(fn.Code))], func(in ir.Instr) bool {
		return in.Op == ir.Throw && in.B == fn.Code[init].A
	})
}

func runsNoCode(entry *builtins.Entry) bool {
	return entry.Effect != builtins.Keeps && entry.Effect != builtins.Calls && !entry.Has(builtins.RunsStoredCode)
}
