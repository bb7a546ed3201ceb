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
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// This file says until when a property holds what a statement stores in it. It reads only the code that can see a
// private or protected property, so typing does not wait for the whole program.

const (
	replaced     = "replaced"
	neverRemoved = "never removed"
	newObject    = "new object, "
	keepsAlive   = "keeps "
	untilFreed   = "until $this is freed"
	mayCopyIt    = " may copy it"
)

// maxRelatives is how many subclasses are read for a protected property.
const maxRelatives = 40

// Terms is what the code of some classes does to their properties.
type Terms struct {
	world    interp.World
	program  holds.Facts
	accesses map[*ir.Func][]holds.Access
	circles  map[circleKey]*circle
	graphs   map[*ir.Func]*flow.Graph
	lines    map[interp.Spot]string // by write
	earlier  map[interp.Spot][]bool // by write: the instructions that may run before it
	lazy     map[interp.Spot]bool   // by write
}

// NewTerms returns Terms that are worked out as they are asked for.
func NewTerms(world interp.World, program holds.Facts) *Terms {
	return &Terms{
		world: world, program: program, accesses: map[*ir.Func][]holds.Access{}, circles: map[circleKey]*circle{},
		graphs: map[*ir.Func]*flow.Graph{}, lines: map[interp.Spot]string{}, earlier: map[interp.Spot][]bool{}, lazy: map[interp.Spot]bool{},
	}
}

type circleKey struct {
	owner     *index.Class
	isPrivate bool
}

// circle is the code that can see a property.
type circle struct {
	writers  map[string][]*ir.Func    // the functions that may write each property by name
	sent     map[string][]interp.Spot // where they pass each to a function
	bound    map[string]bool          // those that they take a reference to
	modified map[string]bool          // those that they change with an operator
	isOpen   bool                     // some of it was not read

	computesName, computesStaticName bool // it writes to a property whose name it computes
}

// Words returns, for the statements of a function that store into a property, until when that holds the value.
// A statement has one term, so it gets none if its stores differ.
func (t *Terms) Words(fn *ir.Func) (words []Word) {
	if !slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return fn.PropertyName(in) != "" }) {
		return nil
	}
	var objects []Word // what is stored, for the statements with one store
	for _, access := range t.accessesOf(fn) {
		text, mayHold := t.termOf(access)
		if !mayHold {
			continue
		}
		statement := fn.StatementAt(access.PC)
		if i := slices.IndexFunc(words, func(w Word) bool { return w.Statement == statement }); i < 0 {
			words = append(words, Word{statement, facts.HintPart{Kind: facts.HintCount, Text: text}, true})
			objects = append(objects, Word{statement, facts.HintPart{Kind: facts.HintCount, Text: t.objectOf(access)}, true})
		} else if objects[i].Part.Text = ""; words[i].Part.Text != text {
			words[i].Part.Text = ""
		}
	}
	return slices.DeleteFunc(append(objects, words...), func(w Word) bool { return w.Part.Text == "" })
}

// objectOf says what a write's new object takes, or which arrays that can grow an older one brings along. It may be empty.
func (t *Terms) objectOf(write holds.Access) string {
	if write.Stored == nil || write.Func.Code[write.PC].Op != ir.Assign {
		return ""
	}
	if maker, _ := flow.Maker(write.Func, write.Func.Code[write.PC].B, write.PC); maker != nil && maker.Op == ir.InitNew {
		if size := sizeOf(t.world.Engine, write.Stored); size.Bytes > 0 {
			return newObject + facts.Size{Bytes: size.Bytes, AtLeast: true}.String()
		}
	} else if filled := filledArrays(t.world.Index, write.Stored); len(filled) > 0 && !write.IsNew {
		return keepsAlive + write.Stored.Label() + "::" + someOf(filled, 1, "arrays") + " alive"
	}
	return ""
}

// termOf returns the term of one write, which may be empty, and whether that may store an object or an array.
func (t *Terms) termOf(write holds.Access) (text string, mayHold bool) {
	if write.Class == nil || write.Removes() {
		return "", !write.Removes()
	}
	switch prop := write.Class.Prop(write.Property, t.world.Index.ScopeOf(write.Func)); {
	case prop != nil && !prop.Type.MayHold():
		return "", false
	case prop == nil || prop.Owner.Builtin != nil || prop.Set != nil || write.Kind == holds.Extends && !isArray(prop):
		return "", true
	default:
		return t.until(write, prop), true
	}
}

// clause words the term of one store, to end a sentence about it. It may be empty.
func (t *Terms) clause(fn *ir.Func, pc int32) string {
	for _, access := range t.accessesOf(fn) {
		if access.PC != pc {
			continue
		}
		switch text, _ := t.termOf(access); {
		case text == "":
		case text == neverRemoved:
			return ", and nothing ever takes it out"
		case strings.HasPrefix(text, "until "):
			return ", which holds it " + strings.NewReplacer(" "+replaced, " it is "+replaced, " or others", " or another method").Replace(text)
		default:
			return ", where a write in " + text
		}
	}
	return ""
}

// AddTerm adds one of those to a hint, before what it says of a value that the statement has dropped.
func (h *StatementHint) AddTerm(term facts.HintPart, engine zend.Engine) {
	at := len(h.Parts) - h.ofDropped
	isShared := slices.ContainsFunc(h.Parts, func(part facts.HintPart) bool { return part.Text == notCopied })
	isSized := func(part facts.HintPart) bool {
		return part.Kind == facts.HintCount && strings.HasSuffix(part.Text, "B")
	}
	switch {
	case strings.HasPrefix(term.Text, newObject) && slices.ContainsFunc(h.Parts, isSized),
		strings.HasPrefix(term.Text, keepsAlive) && !slices.ContainsFunc(h.Parts[:at], IsShownCount):
		return
	case strings.HasSuffix(term.Text, mayCopyIt) && !isShared: // an array that is not shared is written in place
		return
	case strings.HasPrefix(term.Text, "until ") && !slices.ContainsFunc(h.Parts[:at], IsShownCount): // "until" would have no subject
		term.Text = "held " + term.Text
	case term.Text == neverRemoved && len(h.Parts) < 2 && engine.HasSizes():
		term.Text += ", " + perElement(engine)
	}
	h.Parts = slices.Insert(h.Parts, at, term)
}

func isArray(prop *index.Prop) bool {
	stored, _ := prop.Owner.Stored(prop.Name)
	t := cmp.Or(prop.Type, stored, &ir.Type{})
	return prop.Default.Value.Kind == heap.Literal || cmp.Or(t.Likely, t.Mask)&^heap.TNull == heap.TArray
}

func (t *Terms) accessesOf(fn *ir.Func) []holds.Access {
	if _, done := t.accesses[fn]; !done {
		t.accesses[fn] = t.program.Accesses(fn)
	}
	return t.accesses[fn]
}

func (t *Terms) until(store holds.Access, prop *index.Prop) string {
	c := t.circleOf(prop)
	lenders, isBound := t.lendersOf(c, prop)
	writers := slices.Concat(c.writers[prop.Name], lenders)
	var clearers, replacers []string
	isRemade := false
	for _, fn := range writers {
		for _, other := range t.accessesOf(fn) {
			if other.Property != prop.Name || other.Class != nil && !other.Class.Is(prop.Owner.Key) && !prop.Owner.Is(other.Class.Key) {
				continue
			}
			switch name := t.nameOfWriter(store, other); {
			case other.Kind == holds.Extends || t.fillsOnce(other, prop):
			case setsUp(other) && !t.follows(other, store):
				isRemade = isRemade || !other.Constructs()
			case other.Kind == holds.Shortens && store.Kind == holds.Sets && isArray(prop): // it takes an element, and leaves the array
			case other.Removes() && !slices.Contains(clearers, name):
				clearers = append(clearers, name)
			case !other.Removes() && !slices.Contains(replacers, name):
				replacers = append(replacers, name)
			}
		}
	}
	replacers = slices.DeleteFunc(replacers, func(name string) bool { return slices.Contains(clearers, name) })
	if len(replacers) > 2 || slices.Contains(replacers, replaced) {
		replacers = []string{replaced}
	}
	names := append(clearers, replacers...)
	isStatic := prop.Flags&syntax.Static != 0
	isOpen := c.isOpen || isBound || isStatic && c.computesStaticName || !isStatic && c.computesName
	isSealed := prop.Flags&syntax.Readonly != 0 || prop.Flags&(syntax.Private|syntax.Protected|syntax.PrivateSet) != 0 && !isOpen
	var changers []string
	for _, fn := range writers {
		changes := store.Kind == holds.Sets && (t.changesElements(fn, prop) || slices.Contains(lenders, fn))
		if name := methodName(fn); changes && !slices.Contains(changers, name) {
			changers = append(changers, name)
		}
	}
	switch {
	case len(changers) > 0 && isArray(prop): // the first such write gives the property a copy of its own
		return firstTwo(changers) + mayCopyIt
	case len(changers) > 0 || store.Kind == holds.Sets && c.modified[prop.Name]:
		return ""
	case !isSealed && len(clearers) == 0: // any code may clear it
		return ""
	case len(names) == 1 && names[0] != replaced && store.Kind == holds.Extends && !appends(store): // by a write under the same key
		return "until " + names[0] + " or " + replaced
	case len(names) > 0:
		return "until " + firstTwo(names)
	case store.Kind == holds.Extends && hasFixedKeys(store):
		return "until " + replaced
	case store.Kind == holds.Extends && (isRemade || store.Constructs()): // some object gets another array, or this is filled only once
		return ""
	case store.Kind == holds.Extends:
		return neverRemoved
	case isStatic:
		return "until the process ends"
	case store.Func.Code[store.PC].C == ir.ThisSlot && len(store.Func.Steps(store.PC)) == 1:
		return untilFreed
	default:
		return ""
	}
}

// fillsOnce is fillsEmpty, which each store into a property asks of each write to it.
func (t *Terms) fillsOnce(write holds.Access, prop *index.Prop) bool {
	spot := interp.Spot{Func: write.Func, PC: write.PC}
	if _, done := t.lazy[spot]; !done {
		t.lazy[spot] = fillsEmpty(write, prop)
	}
	return t.lazy[spot]
}

// makingMethods are those that PHP calls, in place of the constructor, on an object that it has just made.
var makingMethods = []string{"__clone", "__unserialize", "__wakeup"}

// setsUp reports whether a write is to an object that is being made, and so takes nothing from one that was there before.
func setsUp(write holds.Access) bool {
	fn, root := write.Func, write.Func.Code[write.PC].C
	if write.Constructs() {
		return true
	} else if root == ir.ThisSlot {
		return slices.Contains(makingMethods, strings.ToLower(fn.Name)) && len(fn.Steps(write.PC)) == 1
	} else if root < ir.FirstVar+ir.Operand(len(fn.Params)) || root >= fn.FirstTemp() || len(fn.Steps(write.PC)) != 1 {
		return false
	}
	made := false
	for pc, in := range fn.Code {
		if in.Op == ir.Assign && in.C == root && len(fn.Steps(int32(pc))) == 0 {
			if maker, _ := flow.Maker(fn, in.B, int32(pc)); maker == nil || maker.Op != ir.Clone && maker.Op != ir.InitNew {
				return false
			}
			made = true
		}
	}
	return made
}

// isAlwaysRun reports whether each call that returns runs an instruction once.
func isAlwaysRun(fn *ir.Func, pc int32) bool {
	return fn.EndOfLoopsAround(pc) == pc && !slices.ContainsFunc(fn.Code[:pc], func(in ir.Instr) bool {
		return in.Op == ir.Return || in.Op >= ir.Jump && in.Op <= ir.JumpPassed && in.C > pc
	})
}

func firstTwo(names []string) string {
	if len(names) > 2 {
		return names[0] + " or others"
	}
	return orList(names)
}

// follows reports whether one call may make a write after a store.
func (t *Terms) follows(write, store holds.Access) bool {
	fn, spot := write.Func, interp.Spot{Func: write.Func, PC: write.PC}
	if fn != store.Func {
		return false
	} else if t.graphs[fn] == nil {
		t.graphs[fn] = flow.Of(fn)
	}
	if t.earlier[spot] == nil {
		earlier := make([]bool, len(fn.Code)+1)
		t.graphs[fn].Earlier(write.PC, func(pc int32) bool { earlier[pc-flow.Entry] = true; return true })
		t.earlier[spot] = earlier
	}
	return t.earlier[spot][store.PC-flow.Entry]
}

func isVaried(step ir.Instr) bool { return step.Op == ir.StepDim && !ir.IsConst(step.B) }

func hasFixedKeys(store holds.Access) bool {
	return store.Func.Code[store.PC].Op == ir.Assign && !slices.ContainsFunc(store.Func.Steps(store.PC), isVaried)
}

// lendersOf returns the functions that let a built-in such as sort() change a property, and whether other code may get a reference to it.
func (t *Terms) lendersOf(c *circle, prop *index.Prop) (lenders []*ir.Func, isBound bool) {
	isBound = c.bound[prop.Name]
	for _, send := range c.sent[prop.Name] {
		fn, in := send.Func, send.Func.Code[send.PC]
		switch takes, _ := takesReference(t.program, fn, send.PC); {
		case !takes:
		case builtinAt(t.program, fn, send.PC) != "":
			lenders, isBound = append(lenders, fn), isBound || in.A > in.B+2
		default:
			isBound = isBound || isArray(prop) || fn.Code[flow.StartOf(fn, send.PC)].Op == ir.InitCall
		}
	}
	return lenders, isBound
}

// changesElements reports whether a function writes to an element of a property that is not declared to hold an object.
func (t *Terms) changesElements(fn *ir.Func, prop *index.Prop) bool {
	return (prop.Type == nil || prop.Type.Mask&heap.TArray != 0) && slices.ContainsFunc(t.accessesOf(fn), func(a holds.Access) bool {
		steps := fn.Steps(a.PC)
		isWhole := len(steps) > 0 && fn.PropertyName(steps[len(steps)-1]) == prop.Name
		return a.Property == prop.Name && !isWhole
	})
}

// nameOfWriter says when a write comes, to someone who is reading a store.
func (t *Terms) nameOfWriter(store, write holds.Access) string {
	fn := write.Func
	switch {
	case write.Removes() && write.PC > store.PC && t.follows(write, store):
		spot := interp.Spot{Func: fn, PC: write.PC}
		if t.lines[spot] == "" {
			t.lines[spot] = fmt.Sprint("line ", t.world.StatementOf(spot).Line)
		}
		return t.lines[spot]
	case write.PC == store.PC && fn == store.Func && fn.Outer == nil && fn.Traits&ir.IsHook == 0 && fn.Code[store.PC].C < ir.FirstVar && isAlwaysRun(fn, store.PC):
		return "the next " + fn.Name + "()"
	case !write.Removes() && (fn == store.Func || fn.Outer != nil):
		return replaced
	case fn.Outer != nil:
		return "a callback"
	default:
		return fn.Name + "()"
	}
}

func (t *Terms) circleOf(prop *index.Prop) *circle {
	key := circleKey{prop.Owner, prop.Flags&syntax.Private != 0 && prop.Owner.Flags&syntax.Trait == 0}
	if known := t.circles[key]; known != nil {
		return known
	}
	c := &circle{writers: map[string][]*ir.Func{}, sent: map[string][]interp.Spot{}, bound: map[string]bool{}, modified: map[string]bool{},
		isOpen: prop.Owner.Incomplete && !key.isPrivate}
	classes := []*index.Class{prop.Owner}
	for i := 0; i < len(classes) && !key.isPrivate; i++ {
		heirs := t.world.Index.Subclasses(classes[i])
		if len(classes)+len(heirs) > maxRelatives {
			c.isOpen = true
			break
		}
		for _, heir := range heirs {
			classes = append(classes, t.world.Index.Link(heir))
		}
	}
	for _, fn := range t.world.Index.CodeOf(classes...) {
		c.read(fn)
	}
	t.circles[key] = c
	return c
}

func (c *circle) read(fn *ir.Func) {
	for pc := range fn.Code {
		op := fn.Code[pc].Op
		if !flow.Changes(op) {
			continue
		}
		for _, step := range fn.Steps(int32(pc)) {
			switch name := fn.PropertyName(step); {
			case name == "" && (op == ir.Send || fn.Flags&syntax.Damaged != 0): // a name that is being typed is not computed
			case name == "":
				c.computesName = c.computesName || step.Op == ir.StepProp && fn.Code[pc].C == ir.ThisSlot
				c.computesStaticName = c.computesStaticName || step.Op == ir.StepStatic
			case op == ir.Modify && len(fn.Steps(int32(pc))) == 1:
				c.modified[name] = true
			case op == ir.MakeRef || op == ir.Bind:
				c.bound[name] = true
			case op == ir.Send:
				c.sent[name] = append(c.sent[name], interp.Spot{Func: fn, PC: int32(pc)})
			case !slices.Contains(c.writers[name], fn):
				c.writers[name] = append(c.writers[name], fn)
			}
		}
	}
}
