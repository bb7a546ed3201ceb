package view

import (
	"bytes"
	"cmp"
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

// maxClasses is how many classes a property is said to hold.
const maxClasses = 3

// Declaration is the name of a property where it is declared.
type Declaration struct {
	facts.Span
	class *ir.Class
	name  string
}

// DeclarationAt returns the property whose declared name is at an offset.
func DeclarationAt(file *ir.File, text []byte, offset int) (Declaration, bool) {
	for _, class := range file.Classes {
		for _, prop := range class.Props {
			if offset < int(prop.Start) || offset >= int(prop.End) {
				continue
			}
			at := bytes.Index(text[prop.Start:prop.End], []byte("$"+prop.Name))
			if start := int(prop.Start) + at; at >= 0 && start <= offset && offset <= start+len(prop.Name) {
				return Declaration{facts.Span{Start: start, End: start + 1 + len(prop.Name)}, class, prop.Name}, true
			}
		}
	}
	return Declaration{}, false
}

// Declaration returns the property of its own class that a subject names, as $this->log does.
func (s Subject) Declaration() (Declaration, bool) {
	n := s.node
	if s.fn.Class == nil || n.Kind != syntax.Prop || n.Kids[0].Kind != syntax.Var || n.Kids[0].Text != "this" || n.Kids[1].Kind != syntax.String {
		return Declaration{}, false
	}
	return Declaration{s.Span(), s.fn.Class, n.Kids[1].Text}, true
}

// Prop returns the property, or nil.
func (d Declaration) Prop(world interp.World) *index.Prop {
	class := world.Index.Link(d.class)
	return class.Prop(d.name, class)
}

// Describe says what a property holds, and who fills and empties it. It returns nil if the class has no such property.
func (d Declaration) Describe(world interp.World, program Program) *facts.Hover {
	prop := d.Prop(world)
	if prop == nil || prop.Owner.Builtin != nil {
		return nil
	}
	hover := &facts.Hover{Span: d.Span, Subject: propertyName(prop), Engine: world.Engine.String()}
	holder := program.Holds.Holder(prop)
	hover.Property = &facts.Property{Holds: "It holds " + contentsOf(world, holder) + "."}
	if !prop.Type.MayHold() { // a scalar or a string keeps nothing else alive
		return hover
	}
	if isArray(prop) && world.Engine.HasSizes() {
		hover.Memory = elementCost(world.Engine)
	}
	p := hover.Property
	removers, replaced := removersOf(holder), false
	for _, access := range holder.Writers {
		if !slices.Contains(removers, access) {
			p.Fillers = addAccess(p.Fillers, world, holds.Handling{Access: access})
			replaced = replaced || access.Kind == holds.Sets && !access.Func.IsConstructor()
		}
	}
	for _, access := range removers {
		p.Emptiers = addAccess(p.Emptiers, world, holds.Handling{Access: access})
	}
	for _, handling := range program.Holds.Handlings(prop) {
		switch {
		case handling.Constructs() && handling.Removes():
		case handling.Removes():
			p.Emptiers = addAccess(p.Emptiers, world, handling)
		default:
			p.Fillers = addAccess(p.Fillers, world, handling)
		}
	}
	switch class := classOf(world, holder); {
	case len(p.Emptiers) > 0:
	case class != nil && class.Is("weakmap"):
		p.Holds += " Each entry goes when its key does."
	case class != nil && holds.IsContainer(class): // code that is given the object can empty it too
		p.Holds += " No code is seen to empty it."
	case len(p.Fillers) == 0:
		p.Holds += " No code in the workspace writes to it by name."
	case replaced:
		p.Holds += " It keeps that until a new value replaces it."
	default:
		p.Holds += " Nothing empties it, so it keeps that " + forHowLong(prop) + "."
	}
	p.Lifetime = lifetimeOf(world, program, prop)
	return hover
}

func forHowLong(prop *index.Prop) string {
	if prop.Flags&syntax.Static != 0 {
		return "for good"
	}
	return "for as long as the " + prop.Owner.Label() + " lives"
}

// removersOf returns the writes that take something out of a property once its object is made. Replacing a whole list is one.
func removersOf(holder holds.Holder) []holds.Access {
	return slices.DeleteFunc(slices.Concat(holder.Removers, holder.Writers), func(a holds.Access) bool {
		return a.Kind == holds.Extends || a.Kind == holds.Sets && !isList(holder) || a.Kind != holds.Shortens && a.Func.IsConstructor()
	})
}

func isList(holder holds.Holder) bool {
	return slices.ContainsFunc(holder.Writers, func(a holds.Access) bool { return a.Kind == holds.Extends })
}

// addAccess lists each function once, at its first write.
func addAccess(notes []facts.Note, world interp.World, access holds.Handling) []facts.Note {
	text := shortName(access.Func)
	if access.ByReference {
		text += ", perhaps, through a reference"
	} else if access.Kind == holds.Sets && !access.Func.IsConstructor() {
		text += ", with a new value"
	}
	if slices.ContainsFunc(notes, func(n facts.Note) bool { return n.Text == text }) {
		return notes
	}
	return append(notes, facts.Note{Place: world.StatementOf(interp.Spot{Func: access.Func, PC: access.PC}), Text: text})
}

// typeOf returns the declared type of a property, or else that of what its class stores there.
func typeOf(holder holds.Holder) *ir.Type {
	stored, _ := holder.Owner.Stored(holder.Name)
	return cmp.Or(holder.Type, stored, &ir.Type{Mask: heap.TAny})
}

func classOf(world interp.World, holder holds.Holder) *index.Class {
	return classNamed(world, holder.Owner, typeOf(holder).Class)
}

// contentsOf words the declared type of a property, or else the classes that it is seen to be given.
func contentsOf(world interp.World, holder holds.Holder) string {
	t := typeOf(holder)
	isIterableOrCallable := t.Text != "" && t.Mask&heap.TContainer == heap.TContainer && t.Mask != heap.TAny
	if strings.Contains(t.Text, "|") || isIterableOrCallable {
		return "a value of type " + t.Text
	}
	types := cmp.Or(t.Likely, t.Mask)
	var classes []string
	if declared := classNamed(world, holder.Owner, cmp.Or(t.Elem, t.Class)); declared != nil {
		classes = []string{declared.Label()}
	} else {
		for _, class := range holder.Classes[:min(len(holder.Classes), maxClasses)] {
			classes = append(classes, class.Label())
		}
	}
	isArray := types&^heap.TNull == heap.TArray ||
		types == heap.TAny && t.Class == "" && (holder.Default.Value.Kind == heap.Literal || isList(holder))
	orElse := func(text string, said heap.Types) string {
		if others := kindsOf(types&^said, nil); types != heap.TAny && others != nil {
			return text + " or " + anyOf(others)
		}
		return text
	}
	switch named := strings.Join(classes, " or "); {
	case named != "" && (isArray || t.Elem != "" && t.Class == ""):
		return orElse("an array of "+named+" objects", heap.TArray)
	case isArray:
		return orElse("an array", heap.TArray)
	case t.Elem != "" && named != "":
		return orElse("a collection of "+named+" objects", heap.TContainer)
	case named != "" && types&heap.TObject != 0:
		return orElse(withArticle(named), heap.TObject)
	case t.Text != "":
		return "a value of type " + t.Text
	case kindsOf(types, nil) != nil:
		return anyOf(kindsOf(types, nil))
	default:
		return "a value of no declared type"
	}
}

// lastingSentence says why the objects of a class live as long as the process, or returns "" if they are not known to.
func lastingSentence(program Program, class *index.Class) string {
	if evidence := program.Jobs.LifetimeOf(class).Evidence; evidence != "" {
		return "The " + class.Label() + " lives as long as the process: it " + evidence
	}
	return ""
}

func lifetimeOf(world interp.World, program Program, prop *index.Prop) facts.Note {
	owner := prop.Owner
	if prop.Flags&syntax.Static != 0 {
		return facts.Note{Text: "It is static, so it lives as long as the process"}
	}
	if sentence := lastingSentence(program, owner); sentence != "" {
		return facts.Note{Text: sentence}
	}
	for _, maker := range world.Index.Callers(owner.Key) {
		for pc, in := range maker.Code {
			if in.Op != ir.InitNew || maker.CalleeName(in) != owner.Key {
				continue
			}
			if job := program.Jobs.JobOf(maker, int32(pc)); job != nil {
				return facts.Note{
					Place: world.StatementOf(interp.Spot{Func: maker, PC: int32(pc)}),
					Text:  "The " + owner.Label() + " lives until its last holder goes, and is made in code that runs for each " + job.Unit,
				}
			}
		}
	}
	return facts.Note{}
}
