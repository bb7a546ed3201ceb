package ir

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// This file finds what OPcache's optimiser may do to a function: it propagates constants, and then removes
// the writes that nothing reads. Each answer errs towards more than the optimiser does.

// Fate is what the optimiser may do to one instruction.
type Fate uint8

// The fates.
const (
	Folded    Fate = 1 << iota // its result, or the variable that it changes, becomes a constant
	Removed                    // it writes a variable that is not read again
	OwnObject                  // and an object that it moves may have been made here, and never have left
	constantB                  // the operand is replaced by its value
	constantC
	decided // the jump may always go one way, or the call may become an instruction
	pinned  // the write may run a destructor, for all that the optimiser knows
)

// knowledge is how much of a value the optimiser may know.
type knowledge uint8

const (
	bound  knowledge = iota // the variable may be a reference
	opaque                  // not even its type
	varying
	instance // an object that is made here and has not left: some of its properties
	partial  // an array that is made here: some of its entries
	constant
)

// maxOptimised bounds instructions times slots. In a larger function any instruction may be changed.
const maxOptimised = 1 << 26

// neverFolded are the built-ins that look as if they could be folded, and are not, from 7.4 to 8.5.
var neverFolded = []string{"range", "array_fill", "array_fill_keys", "array_pad", "array_filter", "str_pad", "md5", "sha1", "preg_replace", "preg_split"}

// Fates returns, by instruction, what the optimiser may do.
func (f *Func) Fates() []Fate {
	if known := f.fates.Load(); known != nil {
		return *known
	}
	o := optimiser{Func: f, fates: make([]Fate, len(f.Code)), written: map[Operand]bool{}, flows: len(f.Guards) == 0 && !slices.ContainsFunc(f.Code, f.namesVariables)}
	o.locals = o.flows && f.Traits&IsScript == 0
	if len(f.Code)*int(f.Slots) > maxOptimised {
		for pc := range o.fates {
			o.fates[pc] = Folded | Fate(bit(o.locals, uint8(Removed|OwnObject)))
		}
	} else if o.propagate(); o.locals {
		if f.Traits&HasLoop != 0 { // now that it is known which of a loop's writes may be skipped
			for pc := range o.fates {
				o.fates[pc] &= decided
			}
			clear(o.written)
			o.propagate()
		}
		o.eliminate()
	}
	f.fates.Store(&o.fates)
	return o.fates
}

// namesVariables reports whether an instruction reaches variables by name, which keeps the optimiser out of a function.
func (f *Func) namesVariables(in Instr) bool {
	return in.Op == Include || in.Op == StepVar && !IsConst(in.B) || in.Op == Unknown && in.X == Unbounded|Evaluated ||
		in.Op == InitCall && slices.Contains([]string{"compact", "extract", "get_defined_vars"}, f.Lower(in.B))
}

type optimiser struct {
	*Func
	fates   []Fate
	flows   bool // it follows values through the function
	locals  bool // and through its variables, which it cannot at the top level
	known   []knowledge
	written map[Operand]bool // the variables that earlier code may have set
	made    []int32          // by temporary: the instruction that last added to its array or began its call
}

func (o *optimiser) isVariable(slot Operand) bool { return slot >= FirstVar && slot < o.FirstTemp() }

func (o *optimiser) of(operand Operand) knowledge {
	if operand < 0 {
		return constant
	}
	return max(o.known[operand], opaque)
}

func (o *optimiser) set(slot Operand, k knowledge) {
	if o.isVariable(slot) {
		o.written[slot] = true
	}
	if slot >= 0 && (!o.isVariable(slot) || o.known[slot] != bound) {
		o.known[slot] = k
	}
}

func (o *optimiser) bind(slot Operand) {
	if o.isVariable(slot) {
		o.known[slot] = bound
	}
}

// propagate marks what may be constant. A value counts if it is on any path, since the others may be folded away.
func (o *optimiser) propagate() {
	o.known, o.made = make([]knowledge, o.Slots), make([]int32, o.Slots)
	ends, arriving := map[int32]int32{}, map[int32][]knowledge{}
	for pc, in := range o.Code {
		if in.Op == Loop {
			ends[in.C] = int32(pc)
		}
	}
	for slot := Operand(0); slot < o.Slots && o.locals; slot++ {
		o.known[slot] = varying
	}
	for _, p := range o.Captures {
		if o.set(p.Inner, opaque); p.ByRef {
			o.bind(p.Inner)
		}
	}
	for i, p := range o.Params {
		if p.ByRef {
			o.bind(FirstVar + Operand(i))
		} else if !p.Variadic && (p.Type == nil || p.Type.Text == "") {
			o.set(FirstVar+Operand(i), opaque)
		}
	}
	for pc := range int32(len(o.Code)) {
		switch in := &o.Code[pc]; in.Op {
		case Label:
			raise(o.known, arriving[pc])
			delete(arriving, pc)
			if init := o.Code[max(pc-1, 0)]; init.Op != IterInit || !o.isVariable(init.B) || o.known[init.B] < constant { // or it may be empty
				o.enterLoop(pc, ends[pc])
			} else {
				o.fates[pc+1] |= decided
			}
		case Jump, JumpIf, JumpNull, JumpPassed, IterNext:
			o.transfer(pc, in)
			if arriving[in.C] == nil {
				arriving[in.C] = make([]knowledge, o.Slots)
			}
			if raise(arriving[in.C], o.known); in.Op == Jump {
				clear(o.known)
			}
		default:
			o.transfer(pc, in)
		}
	}
}

func raise(known, other []knowledge) {
	for i, k := range other {
		known[i] = max(known[i], k)
	}
}

// enterLoop forgets the variables that a pass changes, up to the first branch in it that may be folded away.
func (o *optimiser) enterLoop(top, end int32) {
	for pc := top; pc < end; pc++ {
		if in := &o.Code[pc]; in.Op == JumpIf && o.fates[pc]&decided != 0 && in.C < end {
			return
		} else if (in.Op == Modify || in.Op == Assign) && o.isVariable(in.C) {
			if o.Code[pc+1].Op.IsStep() {
				o.known[in.C] = min(o.known[in.C], partial)
			} else if in.Op == Modify {
				o.known[in.C] = min(o.known[in.C], varying)
			}
		}
	}
}

// result records what is known of an instruction's result.
func (o *optimiser) result(pc int32, slot Operand, k knowledge) {
	if o.set(slot, k); k == constant {
		o.fates[pc] |= Folded
	}
}

func whole(k knowledge) knowledge {
	if k == constant {
		return constant
	}
	return varying
}

func (o *optimiser) all(first, count Operand) knowledge {
	k := constant
	for slot := first; slot < first+count; slot++ {
		k = min(k, whole(o.known[slot]))
	}
	return k
}

func (o *optimiser) transfer(pc int32, in *Instr) {
	for i, operand := range o.inputs(in) {
		if operand >= 0 && o.known[operand] == constant {
			o.fates[pc] |= constantB << i
		}
	}
	if tested := o.typeTested(pc, in); o.isVariable(tested) && o.known[tested] >= varying { // its type may be answer enough
		o.fates[pc] |= constantB | constantC
	}
	switch in.Op {
	case Move:
		o.set(in.A, o.of(in.B))
	case JumpIf, JumpNull:
		o.fates[pc] |= Fate(bit(o.of(in.B) > varying, uint8(decided)))
	case Binary, Same:
		o.result(pc, in.A, whole(min(o.of(in.B), o.of(in.C))))
	case Unary:
		o.result(pc, in.A, max(o.of(in.B), varying))
	case Rope:
		o.result(pc, in.A, o.all(in.B, in.C))
	case Constant, ClassConst, YieldFrom:
		o.set(in.A, constant)
	case InstanceOf:
		o.set(in.A, whole(min(o.of(in.B)+2, constant)))
	case NewArray:
		o.known[in.A], o.made[in.A] = constant, pc
	case AddElement:
		o.fates[o.made[in.A]] &^= Folded // only the whole array is folded
		o.made[in.A] = pc
		o.result(pc, in.A, max(min(o.known[in.A], o.of(in.B), o.of(in.C)), partial))
	case Read, Isset, Send, Assign, Modify, Unset:
		o.access(pc, in)
	case Bind, MakeRef:
		if next := o.Code[int(pc)+1+len(o.Steps(pc))]; next.Op == Stmt && next.X == Leaving && o.Traits&IsGenerator != 0 { // a generator returns by value
			o.fates[pc] |= Fate(bit(o.of(in.C) == constant, uint8(Folded)))
		} else if !o.Code[pc+1].Op.IsStep() {
			o.bind(in.C)
		} else if o.isVariable(in.C) {
			o.known[in.C] = min(o.known[in.C], varying)
		}
		o.set(in.A, opaque)
	case Global, Static:
		o.bind(in.B)
	case Closure:
		for _, capture := range o.File.Funcs[in.B].Captures {
			if capture.ByRef {
				o.bind(capture.Outer)
			}
		}
		o.set(in.A, varying)
	case InitNew:
		o.known[in.A], o.made[in.A+1] = instance, pc
	case InitCall, InitMethod, InitStatic, InitValue:
		if in.Op == InitMethod {
			o.escape(in.B)
		}
		o.made[in.A] = pc
	case Call:
		o.call(pc, in)
	case IterNext:
		o.known[in.A], o.known[in.A+1] = varying, varying
	case Clone, IterInit, Yield, Include, Unknown:
		o.set(in.A, varying)
	}
}

// typeTested returns the operand of which an instruction asks only the type, or None.
func (o *optimiser) typeTested(pc int32, in *Instr) Operand {
	isFlag := func(operand Operand) bool { return IsConst(operand) && o.Const(operand).Kind <= heap.True }
	compares := in.Op == Binary && (syntax.Op(in.X) == syntax.Identical || syntax.Op(in.X) == syntax.NotIdentical)
	switch {
	case in.Op == JumpNull || in.Op == InstanceOf && IsConst(in.C) || compares && isFlag(in.C):
		return in.B
	case compares && isFlag(in.B), in.Op == Isset && len(o.Steps(pc)) == 0,
		in.Op == Send && len(o.Steps(pc)) == 0 && builtins.Lookup(o.CalleeName(o.Code[o.made[in.B]])).Has(builtins.Inspects):
		return in.C
	default:
		return None
	}
}

func isMadeHere(k knowledge) bool { return k == instance || k == partial }

// escape records that other code is given a variable's value.
func (o *optimiser) escape(slot Operand) {
	if o.isVariable(slot) && o.known[slot] == instance {
		o.known[slot] = varying
	}
}

// isUntyped reports whether a step from $this is to a property that its class declares with no type.
func (o *optimiser) isUntyped(step Instr) bool {
	return o.Class != nil && step.Op == StepProp && IsConst(step.B) && slices.ContainsFunc(o.Class.Props, func(p Property) bool {
		return p.Name == o.Const(step.B).S && (p.Type == nil || p.Type.Text == "")
	})
}

func (o *optimiser) access(pc int32, in *Instr) {
	steps, keys := o.Steps(pc), constant
	for _, step := range steps {
		keys = min(keys, whole(o.of(step.B)))
	}
	root, value := varying, constant
	if in.C != None {
		root = o.of(in.C)
	}
	if in.Op == Assign || in.Op == Modify {
		value = o.of(in.B)
		if root == varying && in.C >= FirstVar+Operand(len(o.Params)) && o.isVariable(in.C) && !o.written[in.C] {
			root = constant // it is null
		}
	}
	if isMadeHere(root) || isMadeHere(value) {
		o.fates[pc] |= OwnObject
	}
	switch writes := in.Op == Assign || in.Op == Modify || in.Op == Unset; {
	case !writes && len(steps) == 0 && in.Op != Isset:
		if o.set(in.A, root); in.Op == Send && o.isUnresolved(o.Code[o.made[in.B]]) && o.isVariable(in.C) {
			o.fates[pc] &^= constantC
			o.bind(in.C) // the callee may take it by reference
		} else if in.Op == Send {
			o.escape(in.C)
		}
	case !writes && root > varying && keys == constant:
		o.fates[pc] |= constantC
		o.set(in.A, constant)
	case !writes && in.Op != Isset && (root == opaque && in.C != ThisSlot || in.C == ThisSlot && o.isUntyped(steps[0])):
		o.set(in.A, opaque)
	case !writes:
		o.set(in.A, varying)
	case in.Op == Unset && len(steps) == 0 && o.isVariable(in.C) && o.locals:
		o.fates[pc] |= Fate(bit(root == opaque, uint8(pinned)))
		o.known[in.C] = constant
	case !o.isVariable(in.C) || o.known[in.C] == bound || len(steps) > 0 && root <= varying:
		o.fates[pc] |= pinned
		if o.set(in.A, varying); in.Op == Assign {
			o.set(in.A, value)
		}
	case len(steps) > 0:
		o.fates[pc] |= OwnObject | Fate(bit(value == opaque, uint8(pinned)))
		o.result(pc, in.C, max(min(root, keys, value), min(root, partial)))
		o.set(in.A, value)
	case in.Op == Modify:
		o.result(pc, in.C, whole(min(root, value)))
		o.set(in.A, o.known[in.C])
	default:
		o.fates[pc] |= Fate(bit(min(root, value) == opaque || pc > 0 && o.Code[pc-1].Op == IterNext, uint8(pinned)))
		o.set(in.C, value)
		o.set(in.A, value)
	}
}

func (o *optimiser) call(pc int32, in *Instr) {
	init := o.Code[o.made[in.B]]
	switch name := o.CalleeName(init); {
	case init.Op == InitNew:
	case init.Op == InitCall && builtins.Function(o.Lower(init.B)) != nil:
		effect, _ := builtins.EffectOf(name)
		o.fates[pc] |= Fate(bit(builtins.Lookup(name).Has(builtins.Pure|builtins.Inspects), uint8(decided)))
		if k := o.all(in.B+2, in.C); o.flows && effect >= builtins.Selects && !slices.Contains(neverFolded, name) {
			if in.C == 1 && builtins.Lookup(name).Has(builtins.Pure) && isMadeHere(o.known[in.B+2]) { // its type or size
				k = constant
			}
			o.result(pc, in.A, k)
			return
		}
		o.set(in.A, varying)
	default:
		o.set(in.A, varying)
		if o.isUnresolved(init) {
			o.set(in.A, opaque)
		} else if o.File.MayInline(name) {
			o.set(in.A, constant)
		}
	}
}

// isUnresolved reports whether the optimiser is sure not to know what an instruction calls: a method of another object.
func (o *optimiser) isUnresolved(init Instr) bool { return init.Op == InitMethod && init.B != ThisSlot }

// MayInline reports whether the file has a function or method of a name that only returns a constant.
func (f *File) MayInline(name string) bool {
	f.inlined.once.Do(func() {
		f.inlined.names = map[string]bool{}
		for _, fn := range f.Funcs {
			if fn.Name != "" && fn.Traits&(MakesCalls|HasLoop|UsesThis) == 0 && !slices.ContainsFunc(fn.Code, func(in Instr) bool {
				return in.Op == Return && in.B >= 0 && len(fn.Params) > 0 || in.Op == Static || in.Op == Global || in.Op == StepStatic
			}) {
				f.inlined.names[strings.ToLower(Unqualified(fn.Name))] = true
			}
		}
	})
	return f.inlined.names[Unqualified(name)]
}

// inputs returns the operands B and C of an instruction if it reads them, and otherwise None.
func (o *optimiser) inputs(in *Instr) [2]Operand {
	switch in.Op {
	case Binary, Same, AddElement, Define, ClassConst, InstanceOf, InitMethod, InitStatic, Clone, Yield, Throw,
		Assign, Modify, Bind, Read, Isset, MakeRef, Unset, StepStatic:
		return [2]Operand{in.B, in.C}
	case Send:
		return [2]Operand{None, in.C}
	case Move, JumpIf, JumpNull, Unary, InitValue, InitNew, IterInit, IterNext, Echo, Return, YieldFrom, Exit, StepDim, StepProp, StepGlobal:
		return [2]Operand{in.B, None}
	default:
		return [2]Operand{None, None}
	}
}

// eliminate marks the writes that nothing is sure to read. A read that is replaced by a constant, whose own
// result is not read, or that a decided jump may skip, does not count.
func (o *optimiser) eliminate() {
	atLabel := map[int32]*big.Int{}
	for changed := true; changed; {
		changed = false
		live := new(big.Int)
		for pc := int32(len(o.Code)) - 1; pc >= 0; pc-- {
			in := &o.Code[pc]
			there := cmp.Or(atLabel[in.C], new(big.Int))
			switch in.Op {
			case Label:
				if was := atLabel[pc]; was == nil || was.Cmp(live) != 0 {
					atLabel[pc], changed = new(big.Int).Set(live), o.Traits&HasLoop != 0
				}
			case Jump, Loop:
				live.Set(there)
			case Return, Throw, Exit:
				live.SetInt64(0)
			case JumpIf, JumpNull, JumpPassed, IterNext:
				if o.fates[pc]&decided != 0 && in.Op == IterNext {
					live.Set(there)
				} else if o.fates[pc]&decided != 0 {
					live.And(live, there)
				} else {
					live.Or(live, there)
				}
			}
			if !in.Op.IsStep() {
				o.readBy(pc, in, live)
			}
		}
	}
}

// readBy takes the slots that are live after an instruction to those that are live before it.
func (o *optimiser) readBy(pc int32, in *Instr, live *big.Int) {
	isLive := func(slot Operand) bool { return slot >= 0 && live.Bit(int(slot)) == 1 }
	mark := func(slot Operand, to uint) {
		if slot >= 0 {
			live.SetBit(live, int(slot), to)
		}
	}
	needed, inputs := true, o.inputs(in)
	var steps []Instr
	if in.Op >= Read && in.Op <= Send {
		steps = o.Steps(pc)
	}
	switch in.Op {
	case Move, Binary, Same, Unary, Rope, Read, Isset, InstanceOf, Send, MakeRef, Call:
		needed = isLive(in.A) || in.Op == Call && o.fates[pc]&decided == 0
		mark(in.A, 0)
	case AddElement:
		needed = isLive(in.A)
	case Assign, Modify, Unset:
		if o.fates[pc] &^= Removed; o.isVariable(in.C) && !isLive(in.C) && o.fates[pc]&pinned == 0 {
			o.fates[pc] |= Removed
			needed = isLive(in.A)
		}
		o.fates[pc] &^= constantC // a variable that is changed in place is read, unless the change is folded
		if mark(in.A, 0); o.isVariable(in.C) && (len(steps) == 0 && in.Op != Modify || o.fates[pc]&Folded != 0) {
			mark(in.C, 0)
			inputs[1] = None
		}
	case Static:
		o.fates[pc] = Fate(bit(!isLive(in.B), uint8(Removed)))
		mark(in.B, 0)
	case Global:
		mark(in.B, 0)
	case Bind:
		if mark(in.A, 0); len(steps) == 0 {
			mark(in.C, 0)
			inputs[1] = None
		}
	case Closure:
		mark(in.A, 0)
		for _, capture := range o.File.Funcs[in.B].Captures {
			mark(capture.Outer, 1)
		}
	case NewArray, Constant, ClassConst, Clone, Yield, YieldFrom, Include, Unknown:
		mark(in.A, 0)
	case InitCall, InitMethod, InitStatic, InitValue, InitNew, IterInit, IterNext:
		mark(in.A, 0)
		mark(in.A+1, 0)
		if in.Op == InitNew {
			mark(in.A+2, 0)
		}
	}
	if (in.Op == Call || in.Op == Rope) && needed {
		for slot := in.B; slot < in.B+in.C+Operand(bit(in.Op == Call, 2)) && o.fates[pc]&Folded == 0; slot++ {
			mark(slot, 1)
		}
	}
	if !needed {
		return
	}
	for i, operand := range inputs {
		if o.fates[pc]&(constantB<<i) == 0 || i == 1 && (in.Op == MakeRef || in.Op == Bind) && o.fates[pc]&Folded == 0 {
			mark(operand, 1)
		}
	}
	for i, step := range steps {
		if o.fates[int(pc)+1+i]&constantB == 0 {
			mark(step.B, 1)
		}
	}
}
