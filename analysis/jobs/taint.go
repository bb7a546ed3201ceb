package jobs

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// taint says how a value differs from job to job. A key with none comes from a fixed set.
type taint uint8

const (
	input   taint = 1 << iota // it comes from the job's message, the clock or chance, or is a new object's identity
	counter                   // it goes up from job to job
	size                      // it is the size of a holder
	cyclic                    // it counts, and starts again
	limit                     // it says whether one of the last three has come to some bound

	measures = counter | size | cyclic
)

func isInput(t taint) bool { return t&input != 0 }

// taints is kept beside the heap, for all paths at once. The interpreter tells of stores, calls and
// returns, and the expression before each is read backwards.
type taints struct {
	slots      map[heap.Loc]taint
	values     map[heap.Value]taint   // of the unknown ones that have been stored. Unlike a slot's, it holds for one path
	identified map[int64]heap.ID      // by symbol: the object whose number it is
	results    map[heap.Loc]taint     // by frame and instruction
	listed     map[int64]bool         // the symbols that have been looked up in a constant, or name a type
	lookUps    map[int64][]heap.Value // by symbol: whether it is in some table
	kept       map[heap.ID]bool       // the objects that have been put where they last
	objects    map[heap.ID]taint
	assigned   map[heap.Loc]int       // the last pass that gave a slot a value of its own
	stepped    map[heap.Loc]syntax.Op // whether it was first counted up or down
	frames     []frame                // by depth
	pending    []taint                // of the call that is about to be made
	entered    int
}

type frame struct {
	arguments []taint
	returned  taint
}

func newTaints() taints {
	return taints{stepped: map[heap.Loc]syntax.Op{}, values: map[heap.Value]taint{}, identified: map[int64]heap.ID{}, listed: map[int64]bool{}, lookUps: map[int64][]heap.Value{}, kept: map[heap.ID]bool{}, slots: map[heap.Loc]taint{}, results: map[heap.Loc]taint{}, objects: map[heap.ID]taint{}, assigned: map[heap.Loc]int{}}
}

func (m *runner) beforeCall(c *interp.Invocation, pc int32) []taint {
	given := make([]taint, max(len(c.Args), int(m.Act.Fn.Code[pc].C)))
	for i := range int(m.Act.Fn.Code[pc].C) {
		given[i] = m.taintOf(m.Act, argument(m.Act.Fn, pc, i), pc)
	}
	for i, arg := range c.Args {
		if cell := m.CellOf(arg); cell != nil && given[i]&input != 0 {
			m.taintObject(m.Deref(arg).ID)
		}
	}
	isLookUp := (c.Name == "in_array" || c.Name == "array_key_exists") && len(c.Args) > 1 && isConstant(m.Act.Fn, argument(m.Act.Fn, pc, 1), pc)
	if isLookUp || c.Name == "enum::from" || c.Name == "enum::tryfrom" {
		if key := m.KeyOf(c.Raw(0)); key.Kind == heap.Symbol {
			m.listed[key.N] = true
		}
	}
	if m.pending = given; c.Fn != nil && interp.IsModel(c.Fn) {
		m.enter(c)
	}
	return given
}

func (m *runner) taintObject(id heap.ID) {
	if !m.isOld(id) && !m.isProvided(id) && id > m.setUp {
		m.objects[id] = input
	}
}

// enter gives the next activation its arguments. One that the engine or a built-in calls gets all that this call was given.
func (m *runner) enter(c *interp.Invocation) {
	arguments := m.pending
	if m.Act.Native != nil || m.Act.Fn.Code[m.Act.PC].Op != ir.Call {
		arguments = slices.Repeat([]taint{m.operandsTaint(m.Act)}, len(c.Args))
	} else if c.Names != nil {
		arguments = inOrderOfParameters(c, arguments)
	}
	for len(m.frames) <= m.Act.Depth+1 {
		m.frames = append(m.frames, frame{})
	}
	m.frames[m.Act.Depth+1] = frame{arguments: arguments}
	m.entered++
}

func inOrderOfParameters(c *interp.Invocation, given []taint) []taint {
	ordered := make([]taint, max(len(given), len(c.Fn.Params)))
	for i, name := range c.Names[:min(len(c.Names), len(given))] {
		at := int(c.Fn.SlotOf(name) - ir.FirstVar)
		if at < 0 || at >= len(c.Fn.Params) {
			at = i
		}
		ordered[at] |= given[i]
	}
	return ordered
}

func (m *runner) operandsTaint(act *interp.Activation) (all taint) {
	fn, pc := act.Fn, act.PC
	if op := fn.Code[pc].Op; op >= ir.Read && op <= ir.Send {
		for _, step := range fn.Steps(pc) {
			all |= m.taintOf(act, step.B, pc)
		}
		return all
	}
	for _, t := range m.pending {
		all |= t
	}
	return all
}

const (
	typeNames    = "get_class get_called_class get_parent_class gettype get_debug_type"
	fixedResults = typeNames + ` class_basename
		ord strlen mb_strlen count sizeof substr_count str_word_count preg_match preg_match_all log log10
		strpos stripos strrpos mb_strpos key array_key_first array_key_last array_keys`
	varyingResults = "uniqid microtime time hrtime date gmdate rand mt_rand random_int random_bytes pcntl_fork"
	objectNumbers  = "spl_object_id spl_object_hash" // which the engine uses again once the object is freed
	identities     = objectNumbers + " zvalens_key"
)

// resultTaint returns that of a call's result, should the callee not be run.
func (m *runner) resultTaint(c *interp.Invocation, given []taint, isSource bool, job *interp.Activation) (all taint) {
	switch {
	case c.Signature != nil && m.hasFewResults(c, given):
		return 0
	case isSource, c.Signature != nil && isAmong(c.Name, varyingResults), isAmong(c.Name, jobIdentities):
		return input
	case m.isSizeOfHolder(c), m.isSizeOfContainer(c), c.Name == "strlen" && len(given) > 0 && given[0]&size != 0:
		return size
	case isAmong(c.Name, fixedResults), strings.HasPrefix(c.Name, "reflection"):
		return 0
	case isAmong(c.Name, identities) && len(c.Args) > 0:
		if id := m.Deref(c.Args[len(c.Args)-1]).ID; m.kept[id] && c.Name != "zvalens_key" {
			return 0 // it is new only until whatever keeps it has it
		} else if id != 0 && !m.isOld(id) && !m.Get(id).Has(heap.Symbolic) {
			return input
		}
	case job != nil && c.Method && c.Used && isUnseen(c) && len(c.Args) == 0 && !m.hasOwnInput():
		return input // the loop only calls something else, which fetches the message
	}
	for _, t := range given {
		all |= t
	}
	if receiver := m.Deref(c.Receiver).ID; receiver != 0 && !m.isSingleton(receiver) && !m.isLibrary(m.Act.Fn) {
		if init, at := initOf(m.Act.Fn, m.Act.PC); init.Op == ir.InitMethod {
			all |= m.objects[receiver] | m.taintOf(m.Act, init.B, at)
		} else if init.Op == ir.InitNew && all&input != 0 {
			m.taintObject(receiver)
		}
	}
	return all &^ (size | limit)
}

func (m *runner) hasOwnInput() bool {
	return m.isGivenInput || slices.ContainsFunc(m.loop.sources, func(pc int32) bool { return isUsed(m.loop.fn, pc) })
}

func (m *runner) Chose(v heap.Value) {
	switch act := m.Act; act.Fn.Code[act.PC].Op {
	case ir.Return:
		if act.Depth < len(m.frames) {
			m.frames[act.Depth].returned |= m.taintOf(act, act.Fn.Code[act.PC].B, act.PC)
			if m.TypesOf(v).Only(heap.TBool) && slices.ContainsFunc(m.gates, func(g gate) bool { return g.frame == act.Frame }) {
				m.frames[act.Depth].returned |= limit
			}
		}
		if c := m.CellOf(v); c != nil && c.IsObject() && !c.Has(heap.Symbolic) {
			m.note(event{}, 0)
		}
	case ir.AddElement:
		m.taintValue(v, m.taintOf(act, act.Fn.Code[act.PC].B, act.PC))
	case ir.Closure:
		for _, capture := range act.Fn.File.Funcs[act.Fn.Code[act.PC].B].Captures {
			m.slots[heap.Loc{Cell: v.ID, At: -capture.Inner}] = m.taintOf(act, capture.Outer, act.PC)
		}
	}
}

func (m *runner) taintValue(v heap.Value, t taint) {
	if c := m.CellOf(v); m.Deref(v).Kind == heap.Symbol || c != nil && c.Has(heap.Symbolic) && !c.IsObject() {
		m.values[identityOf(m.Deref(v))] |= t
	}
}

// taintIn returns the taint of what a slot holds now, or else of all that it has held.
func (m *runner) taintIn(loc heap.Loc) taint {
	if t, ok := m.values[identityOf(m.Deref(m.At(loc)))]; ok && !slices.ContainsFunc(m.counters, func(c count) bool { return c.loc == m.Payload(loc) }) {
		return t
	}
	return m.slots[m.Payload(loc)]
}

// taintOf returns that of an operand of an instruction.
func (m *runner) taintOf(act *interp.Activation, o ir.Operand, pc int32) (all taint) {
	fn := act.Fn
	switch {
	case o < 0 || o >= fn.Slots:
		return 0
	case o < fn.FirstTemp():
		return m.taintOfVariable(act, o)
	}
	for _, at := range definitions(fn, o, pc) {
		m.Work++
		switch in := &fn.Code[at]; in.Op {
		case ir.Call:
			all |= m.results[heap.Loc{Cell: act.Frame, At: at}]
		case ir.Read, ir.Send, ir.Modify, ir.MakeRef:
			all |= m.taintOfPlace(act, at)
		case ir.IterNext:
			if in.A == o { // the keys of a message are the names of its fields, or positions
				all |= m.taintOf(act, fn.Code[at-2].B, at-2)
			}
		case ir.Rope:
			for i := range in.C {
				all |= m.taintOf(act, in.B+i, at)
			}
		case ir.AddElement:
			all |= m.taintOf(act, in.B, at) | m.taintOf(act, in.A, at)
		case ir.Binary:
			if op := syntax.Op(in.X); op != syntax.Mod && op != syntax.BitAnd && op < syntax.Equal {
				all |= m.taintOf(act, in.B, at) | m.taintOf(act, in.C, at)
			} else if m.testsLimit(act, at) {
				all |= limit
			}
		case ir.Move, ir.Assign, ir.Unary, ir.Clone:
			if op := syntax.Op(in.X); in.Op != ir.Unary || op != syntax.Not && op != syntax.ToBool {
				all |= m.taintOf(act, in.B, at)
			} else {
				all |= m.taintOf(act, in.B, at) & limit
			}
		}
	}
	return all
}

// testsLimit reports whether an instruction compares a size or a counter, or branches on the answer.
func (m *runner) testsLimit(act *interp.Activation, pc int32) bool {
	switch in := &act.Fn.Code[pc]; in.Op {
	case ir.Binary:
		if !isOrdering(in) && !isEquality(in) {
			return false
		}
		isAtBound := !ir.IsConst(in.C) || act.Fn.Const(in.C).Kind == heap.Int && act.Fn.Const(in.C).N > 0
		taints := m.taintOf(act, in.B, pc) | m.taintOf(act, in.C, pc)
		return isOrdering(in) && taints&measures != 0 || isAtBound && taints&size != 0
	case ir.JumpIf:
		return m.taintOf(act, in.B, pc)&limit != 0
	}
	return false
}

func (m *runner) taintOfVariable(act *interp.Activation, slot ir.Operand) taint {
	frame := m.Get(act.Frame)
	loc := heap.Loc{Cell: act.Frame, At: slot}
	if frame == nil || m.isFixed(frame.Slots[slot].Value) || m.isFinite(act.Fn, slot) {
		return m.slots[loc] & limit
	}
	all := m.taintIn(loc) | m.slots[heap.Loc{Cell: frame.Slots[ir.ClosureSlot].ID, At: -slot}]
	switch at := int(slot - ir.FirstVar); {
	case at < 0 || at >= len(act.Fn.Params) || act.Parent == nil:
	case interp.IsModel(act.Fn) && act.Parent.Fn.Code[act.Parent.PC].Op != ir.Call: // such as offsetSet()
		all |= m.operandsTaint(act.Parent)
	case act.Depth < len(m.frames):
		for i, t := range m.frames[act.Depth].arguments {
			if i == at || i > at && act.Fn.Params[at].Variadic {
				all |= t
			}
		}
	}
	if slot == ir.ThisSlot && act.Parent != nil && interp.IsModel(act.Parent.Fn) && m.CellOf(frame.Slots[slot].Value) != nil {
		m.taintObject(frame.Slots[slot].ID) // a driver's object is new input, unless it is shared
	}
	if slot != ir.ThisSlot {
		all |= m.objects[m.Deref(frame.Slots[slot].Value).ID]
	}
	return all
}

// isFixed reports whether a value has few to choose from.
func (m *runner) isFixed(v heap.Value) bool {
	if key := m.KeyOf(v); key.Kind == heap.Symbol && m.listed[key.N] {
		return true
	}
	if c := m.CellOf(v); c != nil {
		class := interp.ClassOf(c)
		return class != nil && (class.Flags&syntax.Enum != 0 || class.Is("reflector")) || m.isSingleton(m.Deref(v).ID)
	}
	return m.Deref(v).Kind == heap.Symbol && m.TypesHere(v).Only(heap.TBool|heap.TNull)
}

func (m *runner) taintOfPlace(act *interp.Activation, pc int32) taint {
	fn, in := act.Fn, &act.Fn.Code[pc]
	all := m.taintOf(act, in.C, pc)
	if all != 0 && fieldAt(fn, pc) != ir.None && m.isFinite(fn, fieldAt(fn, pc)) {
		return 0
	}
	var v heap.Value
	if frame := m.Get(act.Frame); in.C >= 0 && (in.C < fn.FirstTemp() || in.X&ir.Keep != 0) && frame != nil {
		v = frame.Slots[in.C].Value
	}
	for _, step := range fn.Steps(pc) {
		switch {
		case step.Op == ir.StepGlobal && ir.IsConst(step.B) && strings.HasPrefix(fn.Const(step.B).S, "_"):
			all = input
		case step.Op == ir.StepStatic || step.Op == ir.StepGlobal:
			all = m.slots[heap.Loc{At: placeKey(fn, pc)}]
		case m.isCharacter(v, step):
			return 0
		case step.Op == ir.StepDim && ir.IsConst(step.B) && m.CellOf(v) != nil && !m.CellOf(v).Has(heap.Open):
			v, _ = m.Follow(v, interp.Step{Key: fn.Const(step.B)})
			if own, isKnown := m.values[identityOf(m.Deref(v))]; isKnown {
				all = own
			}
		case step.Op != ir.StepProp || !ir.IsConst(step.B) || m.CellOf(v) == nil:
			v = heap.Value{}
		case m.wiring.HasFewValues(m.classOf(v), fn.Const(step.B).S):
			return 0
		default:
			object := m.Deref(v).ID
			own, isKnown := m.slots[heap.Loc{Cell: object, At: m.Get(object).Find(fn.Const(step.B))}]
			if all |= m.objects[object]; isKnown || m.isLibrary(fn) {
				all = own
			}
			if v, _ = m.Follow(v, interp.Step{IsProp: true, Key: fn.Const(step.B)}); m.isFixed(v) {
				return 0
			}
		}
	}
	return all
}

// placeKey stands for the property, static or variable that the place of an instruction is, or is an element of.
func placeKey(fn *ir.Func, pc int32) int32 {
	key := ^holds.NameOf(fn.VarName(fn.Code[pc].C)) // a variable is not the property of its name
	for _, step := range fn.Steps(pc) {
		if step.Op == ir.StepStatic && ir.IsConst(step.C) {
			key = holds.NameOf(fn.Const(step.C).S)
		} else if step.Op == ir.StepProp && ir.IsConst(step.B) {
			key = holds.NameOf(fn.Const(step.B).S)
		} else if step.Op != ir.StepDim && step.Op != ir.StepStatic && ir.IsConst(step.B) {
			key = ^holds.NameOf(fn.Const(step.B).S)
		}
	}
	return int32(key)
}

// hasOnlyFixedKeys reports whether the place of an instruction is an element, under keys that are all from fixed sets.
func (m *runner) hasOnlyFixedKeys(act *interp.Activation, pc int32) (isElement bool) {
	for _, step := range act.Fn.Steps(pc) {
		if step.Op != ir.StepDim {
			isElement = false
		} else if isElement = true; step.B == ir.None || m.taintOf(act, step.B, pc)&(input|counter) != 0 {
			return false
		}
	}
	return isElement
}
