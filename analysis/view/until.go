package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// This file says until when a property holds what a statement stores in it. It reads only the code that can see a
// private or protected property, so typing does not wait for the whole program.

const replaced = "replaced"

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
}

// NewTerms returns Terms that are worked out as they are asked for.
func NewTerms(world interp.World, program holds.Facts) *Terms {
	return &Terms{
		world: world, program: program, accesses: map[*ir.Func][]holds.Access{}, circles: map[circleKey]*circle{},
		graphs: map[*ir.Func]*flow.Graph{}, lines: map[interp.Spot]string{}, earlier: map[interp.Spot][]bool{},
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
func (t *Terms) Words(fn *ir.Func) (words []Word) {
	if !slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return fn.PropertyName(in) != "" }) {
		return nil
	}
	for _, access := range t.accessesOf(fn) {
		if access.Class == nil || access.Removes() {
			continue
		}
		prop := access.Class.Prop(access.Property, t.world.Index.ScopeOf(fn))
		if prop == nil || prop.Owner.Builtin != nil || prop.Set != nil || !prop.Type.MayHold() ||
			access.Kind == holds.Extends && !isArray(prop) {
			continue
		}
		statement := fn.StatementAt(access.PC)
		if text := t.until(access, prop); text != "" && !slices.ContainsFunc(words, func(w Word) bool { return w.Statement == statement }) {
			words = append(words, Word{statement, facts.HintPart{Kind: facts.HintCount, Text: text}, true})
		}
	}
	return words
}

// TermAfter words one of those to follow the other parts of a hint. With no count before it, "until" would have no subject.
func TermAfter(parts []facts.HintPart, term facts.HintPart) facts.HintPart {
	if strings.HasPrefix(term.Text, "until ") && !slices.ContainsFunc(parts, IsShownCount) {
		term.Text = "held " + term.Text
	}
	return term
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
	writers, isBound := t.writersOf(c, prop)
	var clearers, replacers []string
	for _, fn := range writers {
		for _, other := range t.accessesOf(fn) {
			if other.Property != prop.Name || other.Class != nil && !other.Class.Is(prop.Owner.Key) && !prop.Owner.Is(other.Class.Key) {
				continue
			}
			switch name := t.nameOfWriter(store, other); {
			case other.Kind == holds.Extends || other.IsLazy || other.Constructs() && !t.follows(other, store):
			case other.Kind == holds.Shortens && store.Kind == holds.Sets && isArray(prop): // it takes an element, and leaves the array
			case other.Removes() && !slices.Contains(clearers, name):
				clearers = append(clearers, name)
			case !other.Removes() && !slices.Contains(replacers, name):
				replacers = append(replacers, name)
			}
		}
	}
	replacers = slices.DeleteFunc(replacers, func(name string) bool { return slices.Contains(clearers, name) })
	if len(replacers) > 1 {
		replacers = []string{replaced}
	}
	names := append(clearers, replacers...)
	isStatic := prop.Flags&syntax.Static != 0
	isOpen := c.isOpen || isBound || isStatic && c.computesStaticName || !isStatic && c.computesName
	isSealed := prop.Flags&syntax.Readonly != 0 || prop.Flags&(syntax.Private|syntax.Protected|syntax.PrivateSet) != 0 && !isOpen
	isWritten := store.Kind == holds.Sets &&
		(c.modified[prop.Name] || slices.ContainsFunc(writers, func(fn *ir.Func) bool { return t.changesElements(fn, prop) }))
	switch {
	case isWritten: // the first such write gives the property a copy of its own
		return ""
	case !isSealed && len(clearers) == 0: // any code may clear it
		return ""
	case len(names) == 1:
		return "until " + names[0]
	case len(names) == 2:
		return "until " + names[0] + " or " + names[1]
	case len(names) > 2:
		return "until " + names[0] + " or others"
	case store.Kind == holds.Extends && hasFixedKeys(store):
		return "until " + replaced
	case store.Kind == holds.Extends:
		return "never removed"
	case isStatic:
		return "until the process ends"
	case store.Func.Code[store.PC].C == ir.ThisSlot && len(store.Func.Steps(store.PC)) == 1:
		return "until $this is freed"
	default:
		return ""
	}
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

func hasFixedKeys(store holds.Access) bool {
	isVaried := func(step ir.Instr) bool { return step.Op == ir.StepDim && (step.B == ir.None || !ir.IsConst(step.B)) }
	return store.Func.Code[store.PC].Op == ir.Assign && !slices.ContainsFunc(store.Func.Steps(store.PC), isVaried)
}

// writersOf returns the functions that may write a property, and whether other code may get a reference to it.
func (t *Terms) writersOf(c *circle, prop *index.Prop) (writers []*ir.Func, isBound bool) {
	writers, isBound = slices.Clip(c.writers[prop.Name]), c.bound[prop.Name]
	for _, send := range c.sent[prop.Name] {
		fn, in := send.Func, send.Func.Code[send.PC]
		start, position := &fn.Code[flow.StartOf(fn, send.PC)], int(in.A-in.B-2)
		takesReference := func(callee *ir.Func) bool {
			return callee != nil && position < len(callee.Params) && callee.Params[position].ByRef
		}
		switch start.Op {
		case ir.InitCall:
			callee := holds.ResolveFunction(t.world.Index, fn, start)
			if callee.Builtin == "" {
				isBound = isBound || takesReference(callee.Func)
			} else if params := builtins.Function(callee.Builtin).Params; position < len(params) && params[position].ByRef {
				writers, isBound = append(writers, fn), isBound || position > 0
			}
		case ir.InitMethod, ir.InitStatic:
			isBound = isBound || isArray(prop) && slices.ContainsFunc(t.world.Index.MethodsNamed(fn.CalleeName(*start)), takesReference)
		}
	}
	return writers, isBound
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
