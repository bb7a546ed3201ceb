package view

import (
	"bytes"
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
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// maxClasses is how many classes a property is said to hold.
const maxClasses = 3

// Declaration is the name of a property where it is declared.
type Declaration struct {
	facts.Span
	decl  *ir.Class    // that declares it,
	class *index.Class // or else that of the object which some code reads it from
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
				return Declaration{Span: facts.Span{Start: start, End: start + 1 + len(prop.Name)}, decl: class, name: prop.Name}, true
			}
		}
	}
	return Declaration{}, false
}

// declarationIn returns the property that a subject names, given the class of its object if that is known.
func (s Subject) declarationIn(world interp.World, receiver *index.Class) (Declaration, bool) {
	n := s.node
	if n.Kind != syntax.Prop && n.Kind != syntax.StaticProp || n.Kids[1].Kind != syntax.String {
		return Declaration{}, false
	}
	var own *index.Class
	if s.fn.Class != nil {
		own = world.Index.Link(s.fn.Class)
	}
	switch owner := n.Kids[0]; {
	case owner.Kind == syntax.Var && owner.Text == "this", owner.Kind == syntax.Name && (owner.Text == "self" || owner.Text == "static"):
		receiver = own
	case owner.Kind == syntax.Name:
		receiver = world.Index.Class(ir.KeyOf(owner.Text), s.fn.File)
	case owner.Kind == syntax.Var && receiver == nil && n.Kind == syntax.Prop:
		slot := s.fn.SlotOf(owner.Text)
		if at := int(slot) - ir.FirstVar; at >= 0 && at < len(s.fn.Params) && s.fn.Params[at].Type != nil && !s.fn.Params[at].Variadic && !isReplaced(s.fn, slot) {
			receiver = world.Index.Class(s.fn.Params[at].Type.Class, s.fn.File)
		}
	}
	return Declaration{Span: s.Span(), decl: s.fn.Class, class: receiver, name: n.Kids[1].Text}, receiver != nil
}

// Prop returns the property, or nil.
func (d Declaration) Prop(world interp.World) *index.Prop {
	scope := d.class
	if d.decl != nil {
		scope = world.Index.Link(d.decl)
	}
	return cmp.Or(d.class, scope).Prop(d.name, scope)
}

// isMagic reports whether __get() stands in for the property.
func (d Declaration) isMagic() bool {
	c := d.class
	return c.Getter != nil && c.Getter.Func != nil && !c.Incomplete && !c.Native && c.Prop(d.name, c) == nil
}

// Describe says what a property holds, and who fills and empties it. It returns nil if the class has no such property.
func (d Declaration) Describe(world interp.World, program Program) *facts.Hover {
	prop := d.Prop(world)
	if prop == nil || prop.Owner.Builtin != nil {
		return nil
	}
	hover := &facts.Hover{Span: d.Span, Subject: propertyName(prop), Engine: world.Engine.String()}
	holder := withConstantsAsWrites(program.Holds.Holder(prop))
	holder.Writers, holder.Removers = d.within(holder.Writers), d.within(holder.Removers)
	p := &facts.Property{Holds: "It holds " + contentsOf(world, holder) + "."}
	hover.Property, hover.Memory = p, costOfProperty(world, holder)
	if isScalar(holder) || prop.Virtual {
		return hover
	}
	removers := removersOf(holder)
	var replacers []string
	for _, access := range holder.Writers {
		if slices.Contains(removers, access) {
			continue
		}
		p.Fillers = addAccess(p.Fillers, world, holds.Handling{Access: access}, "")
		if name := methodName(access.Func); access.Kind == holds.Sets && !fillsOnce(access) && !setsUp(access) && !slices.Contains(replacers, name) {
			replacers = append(replacers, name)
		}
	}
	for _, access := range removers {
		p.Emptiers = addAccess(p.Emptiers, world, holds.Handling{Access: access}, "")
	}
	for _, handling := range program.Holds.Handlings(prop) {
		switch {
		case handling.Constructs() && handling.Removes() || !d.reaches(handling.Access):
		case handling.Removes():
			p.Emptiers = addAccess(p.Emptiers, world, handling, inItsObject)
		default:
			p.Fillers = addAccess(p.Fillers, world, handling, inItsObject)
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
	case len(replacers) > 0:
		by := "a new one is stored"
		if len(replacers) <= maxSources {
			by = orList(replacers) + " stores another"
		}
		p.Holds += " It keeps one value alive at a time, until " + by + orItsOwnerGoes(prop) + "."
	case hasElements(holder):
		p.Holds += " No code is seen to take an element out, so it keeps what it is given " + forHowLong(prop) + "."
	default:
		p.Holds += " Nothing empties it, so it keeps that alive " + forHowLong(prop) + "."
	}
	p.Lifetime = lifetimeOf(world, program, prop)
	return hover
}

// reaches reports whether a write can be to the object in question, and not only to one of a sibling class.
func (d Declaration) reaches(access holds.Access) bool {
	return d.class == nil || access.Class == nil || d.class.Is(access.Class.Key) || access.Class.Is(d.class.Key) ||
		(d.class.Flags|access.Class.Flags)&(syntax.Trait|syntax.Interface) != 0 ||
		slices.ContainsFunc(access.Func.Steps(access.PC), func(step ir.Instr) bool { return step.Op == ir.StepStatic })
}

func (d Declaration) within(accesses []holds.Access) []holds.Access {
	return slices.DeleteFunc(slices.Clone(accesses), func(a holds.Access) bool { return !d.reaches(a) })
}

func isScalar(holder holds.Holder) bool {
	t := typeOf(holder)
	return cmp.Or(t.Likely, t.Mask).Only(heap.TScalar)
}

func methodName(fn *ir.Func) string {
	switch {
	case fn.Outer != nil:
		return "a callback"
	case fn.Traits&ir.IsScript != 0:
		return "top-level code"
	}
	return fn.Name + "()"
}

// costOfProperty says what memory goes with a value of a property's type. It may have nothing to say.
func costOfProperty(world interp.World, holder holds.Holder) string {
	t, class := typeOf(holder), classOf(world, holder)
	switch kind := cmp.Or(t.Likely, t.Mask) &^ heap.TScalar; {
	case holder.Virtual:
		return "It has only hooks, so it takes no room in the object."
	case !world.Engine.HasSizes():
	case isArray(holder.Prop):
		return elementCost(world.Engine)
	case kind == 0 && holder.Flags&syntax.Static == 0:
		return fmt.Sprintf("Its value fits in the %d bytes that each %s has for it, so setting it allocates nothing.", zend.SlotBytes, holder.Owner.Label())
	case kind == 0:
		return "Its value fits in the property itself, so setting it allocates nothing."
	case kind == heap.TString:
		return stringCost + " Reading or assigning it makes no copy."
	case kind == heap.TObject && class != nil && class.Builtin == nil && len(class.Layout) > 0:
		size := zend.Size{Bytes: zend.ObjectBytes(len(class.Layout)), AtLeast: true}
		return fmt.Sprintf("%s takes %s, plus what its properties hold.", opening(withArticle(class.Label())), inWords(size))
	}
	return ""
}

func orItsOwnerGoes(prop *index.Prop) string {
	if prop.Flags&syntax.Static != 0 {
		return ""
	}
	return ", or the " + prop.Owner.Label() + " is freed"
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

// hasElements reports whether some code adds an element to a property, and does not only append to its string.
func hasElements(holder holds.Holder) bool {
	return slices.ContainsFunc(holder.Writers, func(a holds.Access) bool {
		steps := a.Func.Steps(a.PC)
		isOperator := a.Func.Code[a.PC].Op == ir.Modify && len(steps) > 0 && steps[len(steps)-1].Op != ir.StepDim
		return a.Kind == holds.Extends && !isOperator
	})
}

func isList(holder holds.Holder) bool {
	return slices.ContainsFunc(holder.Writers, func(a holds.Access) bool { return a.Kind == holds.Extends })
}

// inItsObject marks a change that leaves the property holding the same object.
const inItsObject = ", inside the object that it holds"

// addAccess lists each function once, at its first write.
func addAccess(notes []facts.Note, world interp.World, access holds.Handling, where string) []facts.Note {
	text := shortName(access.Func)
	if access.ByReference {
		text += ", perhaps, through a reference"
	} else if access.Kind == holds.Sets && !access.Func.IsConstructor() {
		text += ", with a new value"
	} else {
		text += where
	}
	if slices.ContainsFunc(notes, func(n facts.Note) bool { return n.Text == text }) {
		return notes
	}
	return append(notes, facts.Note{Place: world.StatementOf(interp.Spot{Func: access.Func, PC: access.PC}), Text: text})
}

// typeOf returns the declared type of a property, or else that of what its class stores there.
func typeOf(holder holds.Holder) *ir.Type {
	stored, _ := holder.Owner.Stored(holder.Name)
	if types := scalarsOf(holder); types != 0 {
		stored = &ir.Type{Mask: types}
	}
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
		types == heap.TAny && t.Class == "" && (holder.Default.Value.Kind == heap.Literal || hasElements(holder))
	orElse := func(text string, said heap.Types) string {
		if others := kindsOf(types&^said, nil); types != heap.TAny && others != nil {
			return text + " or " + anyOf(others)
		}
		return text
	}
	if name := shortClass(t); classes == nil && name != "" {
		classes = []string{name}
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
	case kindsOf(types, nil) != nil:
		return anyOf(kindsOf(types, nil))
	case t.Text != "":
		return "a value of type " + t.Text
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
