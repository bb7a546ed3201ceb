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
func (s Subject) declarationIn(t *tracer, program Program, receiver *index.Class) (Declaration, bool) {
	n := s.node
	if n.Kind != syntax.Prop && n.Kind != syntax.StaticProp || n.Kids[1].Kind != syntax.String {
		return Declaration{}, false
	}
	owner := s
	if owner.node = n.Kids[0]; receiver == nil || owner.node.Kind == syntax.Var && owner.node.Text == "this" {
		receiver = owner.classOf(t, program)
	}
	return Declaration{Span: s.Span(), decl: s.fn.Class, class: receiver, name: n.Kids[1].Text}, receiver != nil
}

// classOf returns the class that a name means, or that the code shows for a variable or a property, or nil.
func (s Subject) classOf(t *tracer, program Program) *index.Class {
	switch n, own := s.node, t.world.Index.ScopeOf(s.fn); {
	case n.Kind == syntax.Var && n.Text == "this", n.Kind == syntax.Name && (n.Text == "self" || n.Text == "static"):
		return own
	case n.Kind == syntax.Name:
		return t.world.Index.Class(ir.KeyOf(n.Text), s.fn.File)
	}
	if v := variableOf(t, program, s, heap.TObject); v != nil {
		return classAmong(v.roots)
	} else if d, ok := s.declarationIn(t, program, nil); ok {
		return classAmong(t.inProperty(d.class, d.Prop(t.world), interp.Spot{}))
	}
	return nil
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
	return c.Getter != nil && c.Getter.Func != nil && !c.Native && c.Prop(d.name, c) == nil
}

// magic says what stands in for such a property, and where that can find the value.
func (d Declaration) magic(t *tracer) facts.Note {
	getter := d.class.Getter.Func
	note := facts.Note{Place: t.world.Place(getter.File, getter.NameSpan)}
	note.Text = d.class.Label() + " declares no $" + d.name + ", so the object has no slot for it, and reading it runs " + shortName(getter)
	if d.class.Incomplete {
		note.Text = "Unless code that is not in the workspace declares $" + d.name + " for " + d.class.Label() + ", reading it runs " + shortName(getter)
	}
	var keepers []string
	for _, r := range t.resultOf(getter) {
		_, name, _ := strings.Cut(r.name, "::")
		isOwn := slices.ContainsFunc(d.class.Layout, func(prop *index.Prop) bool { return "$"+prop.Name == name })
		if r.ownership == isStored && r.isPart && isOwn && !slices.Contains(keepers, name) {
			keepers = append(keepers, name)
		}
	}
	if len(keepers) > 0 {
		note.Text += ". The value can come from the object's " + orList(keepers) + ", which then goes on holding it"
	}
	return note
}

// ownerOf says where the values come from that are assigned to a property. It may have nothing to say.
func ownerOf(world interp.World, program Program, holder holds.Holder) string {
	t := newTracer(world, program.Holds)
	var roots []root
	for _, write := range holder.Writers {
		if in := write.Func.Code[write.PC]; write.Kind == holds.Sets && in.Op == ir.Assign && write.Class != nil {
			roots = union(roots, t.roots(write.Func, write.PC, in.B))
		} else if in.Op == ir.Modify && syntax.Op(in.X) == syntax.Concat && !hasElements(holder) {
			return methodName(write.Func) + " appends to it, so the string gets longer until it is given another."
		} else if write.Kind == holds.Sets {
			roots = union(roots, unseenRoot)
		}
	}
	owner, text := holder.Owner.Label(), ""
	switch roots = counted(roots, heap.TAny); {
	case hasElements(holder) || holder.Flags&syntax.Static != 0:
		return ""
	case len(holder.Writers) == 0 && holder.Default.Value.Kind == heap.Literal:
		return "Each " + owner + " shares the one default array until it is written to, so that adds nothing to an object."
	case areAll(roots, isMade) && areNew(roots):
		return "Each " + owner + " gets a value of its own, which " + t.whose(roots, nil).Text + "."
	case areAll(roots, isPassed, isLiteral) && !areAll(roots, isLiteral):
		text = "It is passed in and not copied, so freeing the " + owner + " frees it only if the caller has let go too."
	}
	roots = t.inCallers(program, roots, maxClimbs)
	for i, r := range roots {
		if r.name == propertyName(holder.Prop) { // of another object
			roots[i] = unseenRoot[0]
		}
	}
	if whose := t.whose(roots, nil).Text; whose != "" {
		text = joinSentences(text, "In the code that is seen, it "+whose+".")
	}
	return text
}

// Describe says what a property holds, and who fills and empties it. It returns nil if the class has no such property.
func (d Declaration) Describe(world interp.World, program Program) *facts.Hover {
	prop := d.Prop(world)
	if prop == nil || prop.Owner.Builtin != nil {
		return nil
	}
	hover := &facts.Hover{Span: d.Span, Subject: propertyName(prop), Engine: world.Engine.String()}
	holder := withConstantsAsWrites(program.Holds.Holder(prop))
	holder.Writers, holder.Removers = d.within(program, prop, holder.Writers), d.within(program, prop, holder.Removers)
	p := &facts.Property{Holds: "It holds " + contentsOf(world, holder) + "."}
	hover.Property, hover.Memory = p, costOfProperty(world, program, holder)
	if isScalar(holder) || prop.Virtual {
		return hover
	}
	hover.Memory = joinSentences(ownerOf(world, program, holder), hover.Memory)
	removers := removersOf(holder)
	var replacers []string
	for _, access := range holder.Writers {
		if slices.Contains(removers, access) {
			continue
		}
		p.Fillers = addAccess(p.Fillers, world, holds.Handling{Access: access}, "")
		if name := methodName(access.Func); access.Kind == holds.Sets && !fillsEmpty(access, prop) && !setsUp(access) && !slices.Contains(replacers, name) {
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
	case class != nil && class.Flags&syntax.Enum != 0:
		p.Holds += " A case of an enum is one object for the whole process, so to store it allocates nothing."
		hover.Memory = ""
	case len(removers) > 0:
		var names []string
		for _, access := range removers {
			if name := methodName(access.Func); !slices.Contains(names, name) && !slices.Contains(replacers, name) {
				names = append(names, name)
			}
		}
		p.Holds += " What it is given can stay until " + strings.Replace(firstTwo(append(names, replacers...)), "others", "another function", 1) +
			" lets go of it" + orItsOwnerGoes(prop) + "."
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

// within leaves out the writes to other objects, and those of tests. Those that only a name has matched come last.
func (d Declaration) within(program Program, prop *index.Prop, accesses []holds.Access) []holds.Access {
	accesses = slices.DeleteFunc(slices.Clone(accesses), func(a holds.Access) bool {
		return !d.reaches(a) || program.isTest(a.Func) && !program.isTest(prop.File.Main)
	})
	slices.SortStableFunc(accesses, func(a, b holds.Access) int { return oneIf(a.Class == nil) - oneIf(b.Class == nil) })
	return accesses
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
func costOfProperty(world interp.World, program Program, holder holds.Holder) string {
	t, class := typeOf(holder), classOf(world, holder)
	switch kind := cmp.Or(t.Likely, t.Mask) &^ heap.TScalar; {
	case holder.Virtual:
		return "It has only hooks, so it takes no room in the object."
	case !world.Engine.HasSizes():
	case isArray(holder.Prop) && hasElements(holder):
		return elementCost(world.Engine)
	case kind == 0 && holder.Flags&syntax.Static == 0:
		return fmt.Sprintf("Its value fits in the %d bytes that each %s has for it, so setting it allocates nothing.", zend.SlotBytes, holder.Owner.Label())
	case kind == 0:
		return "Its value fits in the property itself, so setting it allocates nothing."
	case kind == heap.TObject:
		return contentsOfClass(world, program, class)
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
	} else if access.Class == nil {
		text += ", perhaps: the class of the object there is not known"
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
