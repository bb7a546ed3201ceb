package view

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// This file adds to a hover what the code says of a value: where it comes from, what copies it, and who keeps it.

// tell returns what the variable's code says of who keeps the value, and whether it has said whose that is.
func (p *probe) tell(hover *facts.Hover, v *variable) (keeping string, hasOwner bool) {
	isOpen := p.count.Outside || p.count.Unbounded || p.count.Mixed
	v.hasFate = p.cost.hasFate()
	isReference := p.count.Ref && !p.count.NotRef
	if (p.isSketchy || hover.IsDumpBlank) && (isOpen && !isReference || !v.isArgument()) {
		source := v.source()
		owner := v.owner(source, p.classIn(v))
		hasOwner = owner.Text != ""
		if owner.Text = strings.TrimSuffix(joinSentences(source, owner.Text), "."); owner.Text != "" {
			hover.Lead, hover.Doubts = joinLead(p.kindIn(v), owner), nil
			if p.count.Unbounded && !p.isForeign && p.why.Text != "" { // a count that was exact says what has made it less so
				hover.Doubts = []facts.Note{p.why}
			}
			if p.unknown {
				hover.Why = ""
			}
		}
	}
	uses := v.uses()
	if isOpen && p.isForeign && !isReference && !p.isBoxed && v.earlierWriter() == "" || v.isArgument() || v.types&^heap.TScalar == heap.TString && !p.isBoxed {
		hover.Why = joinSentences(hover.Why, v.copying(uses))
	}
	if v.types&^heap.TScalar == heap.TArray && v.isOwn() {
		hover.Why = joinSentences(hover.Why, v.growing(uses))
	}
	p.cost.isBorrowed = isOpen && !slices.ContainsFunc(v.roots, func(r root) bool { return r.ownership == isMade && !r.isPart })
	if (p.isSketchy || p.unknown) && v.types&^heap.TScalar == heap.TObject {
		p.cost.contents = contentsOfClass(p.world, v.all, p.classIn(v))
	}
	isSole := !p.cost.isVoid && p.cost.Fate == heap.Freed && (p.cost.isOpen && v.types&^heap.TScalar == heap.TArray || p.cost.Freed.Bytes > zend.Notable)
	return v.keeping(uses, isSole), hasOwner
}

// classIn returns the class that the run has seen on every path, or else the one that the code shows, or nil.
func (p *probe) classIn(v *variable) *index.Class {
	return cmp.Or(p.class, classAmong(v.roots))
}

// kindIn says what a variable's value is. A parameter's type may name a class that is not in the workspace.
// Several kinds are named only if a type lists them: what some tests have left over says little of what can get here.
func (p *probe) kindIn(v *variable) string {
	what := whatItIs(v.types, nil)
	if p.isSketchy && v.types == p.expected {
		what = p.what
	}
	declared := &ir.Type{}
	if v.isArgument() {
		declared = cmp.Or(v.parameter().Type, declared)
	}
	if len(kindsOf(v.types&^(heap.TNull|heap.TFalse), nil)) > 1 && v.types != cmp.Or(declared.Likely, declared.Mask) && v.types != heap.TString|heap.TInt {
		return anything
	}
	name := shortClass(declared)
	if class := p.classIn(v); class != nil {
		name = class.Label()
	}
	if name != "" {
		what = strings.Replace(what, "an object", withArticle(name), 1)
	}
	return what
}

// shortClass returns the one class that a declared type names, without its namespace, or "".
func shortClass(t *ir.Type) string {
	if t.Class == "" || t.Hinted || slices.Contains([]string{"self", "static", "parent"}, t.Class) {
		return ""
	}
	for name := range strings.SplitSeq(strings.TrimPrefix(t.Text, "?"), "|") {
		if ir.KeyOf(name) == t.Class {
			return ir.Unqualified(name)
		}
	}
	return ""
}

// addProperty says what the workspace does to a property, where a run knows little of its value.
// It reports whether the hover has anything to say.
func (p *probe) addProperty(hover *facts.Hover, t *tracer, program Program) bool {
	declaration, ok := p.declarationIn(t, program, p.receiver)
	if !p.unknown && !p.isSketchy || p.node.Kind != syntax.Prop && !ok {
		return true
	}
	var declared *facts.Hover
	if ok {
		declared = declaration.Describe(p.world, program)
	}
	switch {
	case declared != nil && (p.unknown || p.isForeign && !p.isBoxed && isScalar(program.Holds.Holder(declaration.Prop(p.world)))):
		*hover = *declared
		hover.Subject = p.emptyHover(p.world).Subject
		return p.fn.Class == nil || !isScalar(program.Holds.Holder(declaration.Prop(p.world)))
	case declared != nil:
		if hover.Property = declared.Property; p.why.Text == "" {
			hover.Lead = facts.Note{}
		}
		if p.isForeign { // the declaration says better what it is
			hover.Lead, hover.Doubts, hover.Memory = facts.Note{}, nil, cmp.Or(declared.Memory, hover.Memory)
			hover.Others = nil
		}
	case !p.unknown:
		return p.fn.Class == nil || hover.Lead.Text != "" || p.count.Least > 1
	case ok && declaration.isMagic():
		hover.Why, hover.Doubts, hover.Lead = "", nil, declaration.magic(t)
	case p.fn.Class != nil:
		return false
	case !ok && p.node.Kids[1].Kind == syntax.String:
		hover.Why, hover.Doubts = "The class of the object is not known here, so nothing is known about this property.", nil
	default:
		hover.Doubts = nil
	}
	return true
}

// legendOf explains the sign in a count that is not exact.
func legendOf(count tally, shown string) string {
	switch {
	case shown == "" || count.Uncounted != "":
		return ""
	case count.Unbounded:
		return "≥ means that other code may hold it too"
	case count.Outside:
		return "n stands for holders in other code"
	}
	return ""
}
