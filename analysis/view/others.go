package view

import (
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

const (
	maxOthers     = 5   // of each kind: variables and properties
	maxNeighbours = 200 // callers and makers that are read for them
)

// origin is what a probe has seen of a value with holders outside its function.
type origin struct {
	inputs []ir.Operand // the parameters, or $this, that brought it in
	class  *index.Class
}

func originOf(m *interp.Machine, fn *ir.Func, v heap.Value) (o origin) {
	id := m.Deref(v).ID
	if c := m.Get(id); c != nil && c.Has(heap.Outside) {
		o.class = interp.ClassOf(c)
		for slot, held := range m.Get(m.Frame()).Slots[:ir.FirstVar+len(fn.Params)] {
			if input := ir.Operand(slot); m.Deref(held.Value).ID == id && fn.VarName(input) != "" && !isReplaced(fn, input) {
				o.inputs = append(o.inputs, input)
			}
		}
	}
	return o
}

// isReplaced reports whether a function gives a parameter a new value, other than its default.
func isReplaced(fn *ir.Func, slot ir.Operand) bool {
	for pc, in := range fn.Code {
		if (in.Op == ir.Assign || in.Op == ir.Bind) && in.C == slot && in.Pos >= fn.BodyStart && len(fn.Steps(int32(pc))) == 0 {
			return true
		}
	}
	return false
}

// others names holders that may be among the n of a value: what callers pass, and properties of the classes
// nearby that have its type. It cannot name them all.
func others(world interp.World, program Program, fn *ir.Func, o origin) []facts.Note {
	isTest := func(other *ir.Func) bool { return program.isTest(other) && !program.isTest(fn) }
	var variables []facts.Note
	neighbours := []*ir.Func{fn}
	if len(o.inputs) > 0 && fn.Outer == nil {
		for _, caller := range nearestCallers(program.Holds, fn) {
			if isTest(caller.Func) {
				continue
			}
			neighbours = append(neighbours, caller.Func)
			for _, input := range o.inputs {
				if note, ok := passedBy(world, caller, fn, input); ok {
					variables = addNote(variables, note)
				}
			}
		}
	}
	if o.class == nil || o.class.Key == "stdclass" || o.class.Key == "closure" { // those say nothing of what an object is for
		return variables
	}
	makers := world.Index.Callers(o.class.Key)
	neighbours = slices.DeleteFunc(append(neighbours, makers[:min(len(makers), maxNeighbours)]...), isTest)
	return append(variables, propertiesFor(world, o.class, neighbours)...)
}

func (p Program) isTest(fn *ir.Func) bool {
	isDevelopment := p.Jobs.ProjectOf(fn.File).IsDevelopment
	return isDevelopment != nil && isDevelopment(fn.File.Path)
}

// nearestCallers leaves out a call on an object of unknown class, unless no other method has that name.
func nearestCallers(program holds.Facts, fn *ir.Func) []holds.Caller {
	isUnique := len(program.Index.MethodsNamed(strings.ToLower(fn.Name))) == 1
	return slices.DeleteFunc(program.NearbyCallers(fn, maxNeighbours), func(c holds.Caller) bool { return c.ByName && !isUnique })
}

func addNote(notes []facts.Note, note facts.Note) []facts.Note {
	if len(notes) == maxOthers || slices.ContainsFunc(notes, func(other facts.Note) bool { return other.Text == note.Text }) {
		return notes
	}
	return append(notes, note)
}

// passedBy names the place that a call gives to an input. It is false for a temporary, which goes with the call.
func passedBy(world interp.World, caller holds.Caller, callee *ir.Func, input ir.Operand) (facts.Note, bool) {
	code, call := caller.Func.Code, caller.Func.Code[caller.PC]
	if call.Op != ir.Call || call.X&ir.Shaped != 0 || input != ir.ThisSlot && callee.Params[input-ir.FirstVar].Variadic {
		return facts.Note{}, false
	}
	name := ""
	for pc := caller.PC - 1; pc >= 0 && name == ""; pc-- {
		switch in := code[pc]; {
		case in.Op == ir.Send && in.B == call.B && input != ir.ThisSlot && in.A == call.B+2+input-ir.FirstVar:
			name = placeName(world, interp.Spot{Func: caller.Func, PC: pc})
		case in.Op == ir.InitMethod && in.A == call.B && input == ir.ThisSlot && in.B != ir.ThisSlot:
			if name = receiverOf(world, caller.Func, pc); name == "" {
				return facts.Note{}, false
			}
		case in.Op >= ir.InitCall && in.Op <= ir.InitNew && in.A+ir.Operand(oneIf(in.Op == ir.InitNew)) == call.B:
			return facts.Note{}, false
		}
	}
	return facts.Note{Place: world.StatementOf(interp.Spot{Func: caller.Func, PC: caller.PC}), Text: name + " in " + shortName(caller.Func)}, name != ""
}

// receiverOf returns the place that a method is called on, or "".
func receiverOf(world interp.World, fn *ir.Func, init int32) string {
	if name := fn.VarName(fn.Code[init].B); name != "" {
		return "$" + name
	}
	read := init - 1
	for read > 0 && fn.Code[read].Op.IsStep() {
		read--
	}
	if read < 0 || fn.Code[read].Op != ir.Read || fn.Code[read].A != fn.Code[init].B {
		return ""
	}
	return placeName(world, interp.Spot{Func: fn, PC: read})
}

// shortName names a function without its namespace.
func shortName(fn *ir.Func) string {
	name := fn.FullName()
	if name == "" {
		return "the top-level code"
	}
	return ir.Unqualified(name) + "()"
}

// propertiesFor returns the properties, of the classes of some functions, that are declared or seen to hold an object of a class.
func propertiesFor(world interp.World, class *index.Class, neighbours []*ir.Func) (notes []facts.Note) {
	seen := map[*ir.Class]bool{nil: true}
	for _, fn := range neighbours {
		if seen[fn.Class] {
			continue
		}
		seen[fn.Class] = true
		for owner := world.Index.Link(fn.Class); owner != nil && owner.Builtin == nil; owner = owner.Parent {
			for i := range owner.Decl.Props {
				prop := owner.Prop(owner.Decl.Props[i].Name, owner)
				if prop != nil && (mayHold(world, owner, prop.Type, class) || mayHold(world, owner, owner.Decl.Stored[prop.Name], class)) {
					notes = addNote(notes, facts.Note{Place: world.Place(prop.File, prop.Span), Text: propertyName(prop)})
				}
			}
		}
	}
	return notes
}

func mayHold(world interp.World, owner *index.Class, t *ir.Type, class *index.Class) bool {
	if t == nil {
		return false
	}
	return slices.ContainsFunc([]string{t.Class, t.Elem}, func(name string) bool {
		declared := classNamed(world, owner, name)
		return declared != nil && (class.Is(declared.Key) || declared.Is(class.Key) && class.Flags&syntax.Final == 0)
	})
}

func classNamed(world interp.World, owner *index.Class, name string) *index.Class {
	switch name {
	case "":
		return nil
	case "self", "static", "$this":
		return owner
	default:
		return world.Index.Class(name, owner.Decl.File)
	}
}

func propertyName(prop *index.Prop) string { return prop.Owner.Label() + "::$" + prop.Name }
