package view

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// This file adds to a hover what the code says of a value: where it comes from, what copies it, and who keeps it.

func (p *probe) tell(hover *facts.Hover, program Program) {
	if p.node.Kind == syntax.Var && p.node.Text == "this" && p.fn.Class != nil {
		hover.Memory = joinSentences(lifetimeOfThis(p.world, program, p.fn), hover.Memory)
		return
	}
	types := p.expected
	if p.unknown {
		types = heap.TAny
	}
	v := variableOf(p.world, program.Holds, p.Subject, types)
	if v == nil || types&(heap.TContainer|heap.TString|heap.TResource) == 0 {
		return
	}
	isOpen := p.count.Outside || p.count.Unbounded || p.count.Mixed
	v.hasFate, v.isHeldOutside = !isOpen || p.count.Least > 1, isOpen && p.isForeign
	isReference := p.count.Ref && !p.count.NotRef
	if source := v.source(); source != "" && (p.isSketchy || hover.IsDumpBlank) && (isOpen && !isReference || !v.isArgument()) {
		hover.Lead = joinLead(p.kindIn(v), facts.Note{Text: strings.TrimSuffix(source, ".")})
		hover.Doubts = nil
		if p.count.Unbounded && !p.isForeign && p.why.Text != "" { // a count that was exact says what has made it less so
			hover.Doubts = []facts.Note{p.why}
		}
		if p.unknown {
			hover.Why = ""
		}
	}
	uses := v.uses()
	if isOpen && p.isForeign && !isReference && !p.isBoxed && v.earlierWriter() == "" || v.isArgument() {
		hover.Why = joinSentences(hover.Why, v.copying(uses))
	}
	isSole := !p.cost.isVoid && p.cost.Fate == heap.Freed && (p.cost.isOpen && types&^heap.TScalar == heap.TArray || p.cost.Freed.Bytes > zend.Notable)
	hover.Memory = joinSentences(v.keeping(uses, isSole), hover.Memory)
}

// kindIn says what a variable's value is. A parameter's type may name a class that is not in the workspace.
func (p *probe) kindIn(v *variable) string {
	what := anything
	if p.isSketchy {
		what = p.what
	} else if !p.unknown {
		what = whatItIs(p.expected, nil)
	}
	if v.isArgument() && v.parameter().Type != nil {
		if name := shortClass(v.parameter().Type); name != "" {
			what = strings.Replace(what, "an object", withArticle(name), 1)
		}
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
func (p *probe) addProperty(hover *facts.Hover, program Program) {
	declaration, ok := p.declarationIn(p.world, p.receiver)
	if !p.unknown && !p.isSketchy || p.node.Kind != syntax.Prop && !ok {
		return
	}
	var declared *facts.Hover
	if ok {
		declared = declaration.Describe(p.world, program)
	}
	switch {
	case declared != nil && (p.unknown || p.isForeign && !p.isBoxed && isScalar(program.Holds.Holder(declaration.Prop(p.world)))):
		*hover = *declared
		hover.Subject = p.emptyHover(p.world).Subject
	case declared != nil:
		if hover.Property = declared.Property; p.why.Text == "" {
			hover.Lead = facts.Note{}
		}
		if p.isForeign { // the declaration says better what it is
			hover.Lead, hover.Doubts, hover.Memory = facts.Note{}, nil, cmp.Or(declared.Memory, hover.Memory)
			hover.Others = nil
		}
	case !p.unknown:
	case ok && declaration.isMagic():
		getter := declaration.class.Getter.Func
		hover.Why, hover.Doubts = "", nil
		hover.Lead = facts.Note{Place: p.world.Place(getter.File, getter.NameSpan), Text: declaration.class.Label() + " declares no $" +
			declaration.name + ", so the object has no slot for it, and reading it runs " + shortName(getter)}
	case !ok && p.node.Kids[1].Kind == syntax.String:
		hover.Why, hover.Doubts = "The class of the object is not known here, so nothing is known about this property.", nil
	default:
		hover.Doubts = nil
	}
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
