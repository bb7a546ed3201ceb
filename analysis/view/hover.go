package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/dump"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

const (
	maxHolders  = 12
	maxDoubts   = 3
	maxVariants = 3 // dumps that differ in kind are listed, up to this many
	// A statement in a loop is seen many times. Past this many cells and bytes looked at, only the count is kept up.
	probeBudget = 2_000_000
)

// Subject is a variable, element, property or debug_zval_dump() call in a statement.
type Subject struct {
	fn        *ir.Func
	tree      *syntax.File
	node      *syntax.Node
	statement syntax.Span
}

// SubjectAt returns what a hover at an offset is about.
func SubjectAt(file *ir.File, tree *syntax.File, text []byte, offset int32) (s Subject, ok bool) {
	if s.node = subjectAt(tree, text, offset); s.node == nil {
		return s, false
	}
	s.fn, s.tree = file.FuncAt(offset), tree
	if s.statement, ok = StatementAt(s.fn, offset); !ok && s.fn.Outer != nil { // a capture belongs to the statement that makes the closure
		s.fn = s.fn.Outer
		s.statement, ok = StatementAt(s.fn, offset)
	}
	return s, ok
}

// Span returns where the subject is written.
func (s Subject) Span() facts.Span { return facts.Span{Start: int(s.node.Start), End: int(s.node.End)} }

func (s Subject) emptyHover(world interp.World) facts.Hover {
	return facts.Hover{Span: s.Span(), Subject: string(world.Text(s.fn.File)[s.node.Start:s.node.End]), Engine: world.Engine.String()}
}

// Hover describes a subject after its statement. It returns nil if no path gets there. In a method it also does for a scalar
// whose value is not known, and for a property or a string argument of which nothing is.
func Hover(ctx context.Context, world interp.World, program Program, s Subject) (*facts.Hover, error) {
	if hover := s.emptyHover(world); isSuperglobalIn(s.fn, s.node) {
		hover.Why = "A superglobal. All code shares this one array, so what is stored in it outlives the call, and in a worker also the job."
		return &hover, nil
	}
	p := &probe{world: world, Subject: s, hover: s.emptyHover(world)}
	p.name = strings.TrimPrefix(p.hover.Subject, "$")
	if err := interp.ObserveUntil(ctx, world, s.fn, s.statement.Start+1, p); slices.Contains(unfinished(s.fn, err), s.statement) {
		return nil, err
	} else if p.visits == 0 {
		return nil, nil
	}
	t, types := newTracer(world, program.Holds), p.expected
	if p.unknown {
		types = heap.TAny
	}
	v := variableOf(t, program, s, types)
	if v != nil {
		types = v.types
	}
	if p.isMeantAsScalar(types) && s.fn.Class != nil {
		return nil, nil
	} else if p.isMeantAsScalar(types) {
		return p.scalarHover(types), nil
	}
	hover := p.hover
	if s.node.Kind == syntax.Call {
		hover.Subject, hover.IsNative = "debug_zval_dump()", true
	} else if !p.count.Mixed && (p.count.Least > 0 || !p.count.Unbounded) {
		hover.Count = p.count.String()
	}
	if !p.certain {
		if p.differs && p.spent <= probeBudget && !p.hasOneCount() && len(p.variants) <= maxVariants {
			hover.Dump = strings.Join(p.variants, "\nor ")
		}
		hover.Dump = "~ " + hover.Dump
		if len(hover.Doubts) == 0 {
			hover.Doubts = append(hover.Doubts, p.fallbackDoubt())
		}
	}
	holder := hover.Subject
	if holder == "$this" {
		holder = ""
	}
	if p.isSketchy && (p.why.Text != "" || s.fn.Traits&ir.IsScript == 0) {
		hover.Doubts = nil // the sentences say what matters
	}
	hover.IsDumpBlank = p.isSketchy && !p.hasEntries || p.unknown || !p.certain && showsNoPart(hover.Dump)
	if p.count.Outside && !p.count.Mixed {
		hover.Others = others(world, program, s.fn, p.origin)
	}
	if p.count.Uncounted == dump.Scalar && !p.certain && (p.hidden || strings.Contains(hover.Dump, "‹")) {
		hover.IsDumpBlank, hover.Doubts = true, nil
	}
	if p.count.Uncounted == dump.Scalar && p.expected.Only(heap.TScalar) && p.node.Kind == syntax.Var { // no call can keep it
		hover.Lead = facts.Note{}
	}
	hover.Legend = legendOf(p.count, hover.Count)
	hover.MayBeScalar = hover.Legend != "" && types&heap.TNumber != 0 && !p.isBoxed && p.count.NotRef && p.count.otherwise != dump.Scalar
	keeping := ""
	switch {
	case hover.IsDumpBlank && s.fn.Class != nil && types.Only(heap.TScalar) && !p.unset && !p.isBoxed && (p.count.NotRef || p.count.Mixed):
		return nil, nil
	case p.count.Uncounted == dump.Immutable && v != nil && v.isOwn():
		hover.Why = joinSentences(hover.Why, v.growing(v.uses()))
	case p.count.Uncounted != "":
	case hover.Subject == "$this" && s.fn.Class != nil:
		keeping = lifetimeOfThis(world, program, s.fn)
	case v != nil && !v.types.Only(heap.TScalar):
		var hasOwner bool
		keeping, hasOwner = p.tell(&hover, v)
		isPlainString := v.isArgument() && v.types&^heap.TNull == heap.TString && hover.IsDumpBlank
		if s.fn.Class != nil && isPlainString && !hasOwner && keeping+hover.Why == "" && hover.Others == nil {
			return nil, nil
		}
	}
	p.cost.describe(&hover, world.Engine, holder)
	if hover.Memory = joinSentences(keeping, hover.Memory); !p.addProperty(&hover, t, program) {
		return nil, nil
	}
	return &hover, nil
}

// showsNoPart reports whether a dump is cut off before its first element or property.
func showsNoPart(text string) bool {
	return strings.ContainsAny(text, "…‹") && !strings.Contains(text, " => ") && !strings.Contains(text, " = ")
}

// probe looks at one place after every run of its statement, and keeps what holds for all of them.
type probe struct {
	Subject
	world interp.World
	name  string

	visits, spent    int
	hover            facts.Hover
	variants         []string
	count            tally
	what             string // the first visit's lead
	why              facts.Note
	origin           origin
	cost             cost
	expected         heap.Types // what the value is likely to be, on any visit
	certain, differs bool
	isBoxed          bool         // PHP 5 counts scalars too
	hidden           bool         // Xdebug does not print its count
	unknown, unset   bool         // on some path
	hasEntries       bool         // the code has written some part of the value
	isSketchy        bool         // even what it holds is not known, on every visit
	isForeign        bool         // it was made by other code, on some visit
	receiver         *index.Class // of a property, on every visit
	class            *index.Class // of the value, on every visit that has an object
}

// isMeantAsScalar reports whether a value has a count only because PHP does not enforce the type that the code gives it.
// Nothing gives the variables of a script a type.
func (p *probe) isMeantAsScalar(types heap.Types) bool {
	return p.count.Outside && p.count.NotRef && !p.unknown && !p.unset && types.Only(heap.TScalar) &&
		!p.isBoxed && p.fn.Traits&ir.IsScript == 0
}

func (p *probe) scalarHover(types heap.Types) *facts.Hover {
	hover := p.emptyHover(p.world)
	hover.Why = "The code expects " + cmp.Or(anyOf(kindsOf(types, nil)), "a scalar") + " here. " + scalarIsFree("such a value", p.node)
	return &hover
}

func (p *probe) fallbackDoubt() facts.Note {
	text := "how Xdebug prints it is not known"
	switch {
	case p.spent > probeBudget:
		text = "the statement runs too many times to print each"
	case p.unknown:
		text = "the analysis does not follow this place here"
	case p.differs:
		text = "it differs between the paths and passes that reach this statement"
	case p.hidden:
		text = "Xdebug itself prints refcount=0 for a declared property, whatever its count"
	case p.node.Kind == syntax.Call:
		text = "part of the output, such as an object's number, is not known"
	}
	return facts.Note{Place: p.world.Place(p.fn.File, p.statement), Text: text}
}

func (p *probe) isAt(in *ir.Instr) bool {
	return in.Pos == p.statement.Start && in.A == p.statement.End
}

// look returns the value of a place and its count, which is Mixed if it has none.
func look(m *interp.Machine, fn *ir.Func, place *syntax.Node) (v heap.Value, count tally, known bool) {
	v, known = valueOf(m, fn, place)
	if known = known && !m.Lost(); !known || v.Kind == heap.Undef {
		return v, noCount, known
	}
	return v, countOf(m, v), true
}

func (p *probe) Statement(m *interp.Machine, in *ir.Instr) {
	if !p.isAt(in) {
		return
	}
	words := wording{p.world, m}
	if p.node.Kind == syntax.Call {
		p.printed(words)
		return
	}
	v, count, known := look(m, p.fn, p.node)
	first, zvalType := p.visits == 0, ""
	if known {
		zvalType = words.zvalType(v)
	}
	if c := m.CellOf(v); known && c != nil {
		p.hasEntries = p.hasEntries || hasOwnEntries(c)
	}
	if c := m.CellOf(m.Deref(v)); c != nil {
		if p.expected&heap.TObject == 0 {
			p.class = interp.ClassOf(c)
		} else if c.Probable()&heap.TObject != 0 && p.class != interp.ClassOf(c) {
			p.class = nil
		}
		p.expected |= c.Probable()
		p.isForeign = p.isForeign || c.Has(heap.Symbolic) && c.IsHeldOutside()
	} else {
		p.expected |= m.TypesOf(v)
	}
	p.isBoxed = m.Boxed()
	if first {
		p.hover.Type, p.origin = zvalType, originOf(m, p.fn, v)
	}
	if receiver := p.receiverIn(m); first || receiver != p.receiver {
		if p.receiver = receiver; !first {
			p.receiver = nil
		}
	}
	if p.isSketchy = known && p.spent <= probeBudget && (first || p.isSketchy) && p.addLead(words, v, first); !p.isSketchy {
		p.hover.Lead = facts.Note{}
	}
	if p.count.add(count); p.hover.Type != zvalType {
		p.hover.Type = ""
	}
	p.unset = p.unset || v.Kind == heap.Undef
	switch p.unknown = p.unknown || !known; {
	case p.unknown:
		p.hover.Why = "zvalens cannot tell what it holds after this statement."
	case p.unset && p.hover.Type == "":
		p.hover.Why = "It is not set on some paths."
	default:
		p.hover.Why = words.why(v, p.count, p.expected, p.Subject)
	}
	if p.spent > probeBudget {
		p.hover.Dump, p.certain, p.hover.Holders, p.hover.InRing = p.name+": …", false, nil, false
		p.cost.isVoid = true
		return
	}
	p.spent += p.cost.add(m, v, count)
	text, certain, doubts := m.Dump(p.name, v, known)
	p.hidden = p.hidden || known && p.isHidden(m)
	p.add(words, v, text, certain && !p.hidden, doubts)
	p.spent += len(text)
	if !known {
		v = heap.Value{}
	}
	if first || len(p.hover.Holders) > 0 || p.hover.InRing {
		p.spent += int(m.Last())
		holders := holdersOf(words, v)
		if first {
			p.hover.Holders, p.hover.InRing = holders, true
		}
		p.hover.InRing = p.hover.InRing && (inRing(m, v.ID) || inRing(m, content(m, v.ID)))
		p.hover.Holders = slices.DeleteFunc(p.hover.Holders, func(h facts.Note) bool {
			return !slices.ContainsFunc(holders, func(other facts.Note) bool { return other.Text == h.Text })
		})
	}
}

// addLead reports whether the value is mostly unknown, and so needs a first sentence.
func (p *probe) addLead(words wording, v heap.Value, first bool) bool {
	what, why := words.lead(v)
	switch {
	case what == "":
		return false
	case first:
		p.what, p.why = what, why
	case what != p.what:
		p.what = whatItIs(p.expected, nil)
	}
	p.hover.Lead = joinLead(p.what, p.why)
	return true
}

// receiverIn returns the class of the object whose property is the subject, or nil.
func (p *probe) receiverIn(m *interp.Machine) *index.Class {
	if p.node.Kind != syntax.Prop || m.Lost() {
		return nil
	}
	if object, known := valueOf(m, p.fn, p.node.Kids[0]); known && m.CellOf(m.Deref(object)) != nil {
		return interp.ClassOf(m.CellOf(m.Deref(object)))
	}
	return nil
}

func (p *probe) isHidden(m *interp.Machine) bool {
	if p.node.Kind != syntax.Prop {
		return false
	}
	object, _ := valueOf(m, p.fn, p.node.Kids[0])
	name, _ := valueOf(m, p.fn, p.node.Kids[1])
	return m.HidesCount(object, interp.Step{IsProp: true, Key: name})
}

func (p *probe) add(words wording, v heap.Value, text string, certain bool, doubts []heap.Doubt) {
	if p.visits++; p.visits == 1 {
		p.hover.Dump, p.certain = text, certain
	} else if text != p.hover.Dump {
		p.hover.Dump, p.certain, p.differs = p.merge(p.hover.Dump, text), false, true
	}
	if p.certain = p.certain && certain; len(p.variants) <= maxVariants && !slices.Contains(p.variants, text) {
		p.variants = append(p.variants, text)
	}
	for _, doubt := range doubts[:min(len(doubts), maxDoubts-len(p.hover.Doubts))] {
		p.spent += int(words.m.Last())
		if note := words.doubt(doubt, v); !slices.Contains(p.hover.Doubts, note) {
			p.hover.Doubts = append(p.hover.Doubts, note)
		}
	}
}

func (p *probe) hasOneCount() bool { return p.count.isSet && !p.count.Mixed && p.count.otherwise == "" }

// merge returns one text for two dumps. The leading count is the hover's own, whatever follows it.
func (p *probe) merge(a, b string) string {
	_, valueA, _ := strings.Cut(strings.TrimPrefix(a, p.name), ")=")
	_, valueB, _ := strings.Cut(strings.TrimPrefix(b, p.name), ")=")
	if p.node.Kind == syntax.Call {
		return dump.Merge(a, b)
	} else if !p.hasOneCount() {
		return p.name + ": …"
	}
	isRef := fmt.Sprint(oneIf(p.count.Ref))
	if p.count.Ref && p.count.NotRef {
		isRef = "?"
	}
	return fmt.Sprintf("%s: (refcount=%s, is_ref=%s)=%s", p.name, p.count.Number(), isRef, dump.Merge(valueA, valueB))
}

func (p *probe) printed(words wording) {
	p.hover.Why = "The call's argument is a holder too, so a variable's value shows one more than it has before and after."
	for _, printed := range words.m.Trace().Printed {
		if printed.Pos == p.node.Start {
			p.add(words, heap.Value{}, strings.TrimSuffix(printed.Text, "\n"), printed.Certain, printed.Doubts)
		}
	}
}

func inRing(m *interp.Machine, id heap.ID) bool {
	c := m.Get(id)
	if c == nil {
		return false
	}
	var held []heap.ID
	c.Holds(func(id heap.ID) { held = append(held, id) })
	return m.Reachable(held...)[id]
}

func holdersOf(w wording, v heap.Value) []facts.Note {
	id := shown(w.m, v)
	if c := w.m.Get(id); c == nil || dump.CountOf(&w.m.Memory, v).Uncounted != "" {
		return nil
	}
	var notes []facts.Note
	holders, names := w.m.Holders(id), w.names()
	for _, loc := range holders[:min(len(holders), maxHolders)] {
		note := facts.Note{Text: names.ofHolder(loc)}
		holder := w.m.Get(loc.Cell)
		if slot := holder.Slots[loc.At]; !slot.Found && (holder.Sort != heap.Wrapper || slot.Made != holder.Doubt.Site) { // not where it was forgotten
			note.Place = w.placeOf(slot.Made)
		}
		notes = append(notes, note)
	}
	if len(holders) > maxHolders {
		notes = append(notes, facts.Note{Text: fmt.Sprintf("%d more", len(holders)-maxHolders)})
	}
	return notes
}
