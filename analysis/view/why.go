package view

import (
	"cmp"
	"strings"

	"zvalens/analysis/dump"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// scalarIsFree says that a number, a boolean or null costs nothing beyond its place.
func scalarIsFree(what string, place *syntax.Node) string {
	where := "variable"
	switch place.Kind {
	case syntax.Dim:
		where = "element"
	case syntax.Prop, syntax.StaticProp:
		where = "property"
	}
	return "PHP stores " + what + " in the " + where + " itself. Setting or passing it allocates nothing, so there is nothing to count or free."
}

// uncountedForms turns the short words of a count into a phrase.
var uncountedForms = strings.NewReplacer(
	dump.Interned, "an interned string", dump.Immutable, "the empty array",
	dump.Scalar, "a number, a boolean, null, an interned string or the empty array")

// why explains a count, and what follows from it. The count and the types are those of every path so far.
func (w wording) why(v heap.Value, count tally, types heap.Types, s Subject) string {
	c := w.m.Get(w.m.Deref(v).ID)
	switch {
	case v.Kind == heap.Undef:
		return "The variable is not set here."
	case count.Mixed:
		return "It holds a different kind of value on different paths, so it has no single count."
	case count.Uncounted != "":
		return w.whyUncounted(v, c, count, types, s.node)
	case count.Ref && count.NotRef && count.Outside && s.fn.Traits&ir.IsScript == 0: // as is any argument of an unseen function
		return ""
	case count.Ref && count.NotRef:
		return "It may be a reference. If so, the count is that of the reference."
	case !count.NotRef && w.m.Boxed():
		return "The zval has is_ref set, so a write through any holder changes it for all of them."
	case !count.NotRef:
		return "It is a reference, so a write through any holder changes the value for all of them."
	}
	var text string
	switch kind := types &^ heap.TScalar; {
	case s.fn.Traits&ir.IsScript != 0 || w.m.Boxed(): // where people try things out, the rule is worth saying
		text = w.whatFollows(kind, count)
	case kind == heap.TArray && (count.Least > 1 || !count.Outside && !count.Unbounded):
		text = w.whatFollows(kind, count)
	}
	switch {
	case count.Unbounded || count.Outside:
		return text
	case count.Least != count.Most:
		text = joinSentences(text, "The count depends on the path taken, or on the pass of a loop.")
	case count.Unless != "":
		text = joinSentences(text, "PHP does not count it if it turns out to be "+uncountedForms.Replace(count.Unless)+".")
	}
	if count.isPartial() {
		text = joinSentences(text, "On some paths it holds a value that PHP does not count.")
	}
	return text
}

func (w wording) whyUncounted(v heap.Value, c *heap.Cell, count tally, types heap.Types, place *syntax.Node) string {
	switch {
	case count.Uncounted == dump.Scalar && !w.m.TypesOf(v).Only(heap.TScalar):
		return "It never holds a value that PHP counts."
	case count.Uncounted == dump.Scalar:
		return scalarIsFree(cmp.Or(anyOf(kindsOf(types, nil)), "a number, a boolean or null"), place)
	case count.Uncounted == dump.Interned:
		return "PHP keeps one copy of an interned string for the whole request. Using it costs nothing, and it is not counted."
	case c != nil && c.Len == 0:
		return "All empty arrays are one shared array, which costs nothing. The first write makes a real one."
	default:
		return "OPcache keeps a constant array in shared memory, where it is not counted. The first write copies it."
	}
}

// whatFollows says what a write or an assignment does to a counted value of some kind.
func (w wording) whatFollows(kind heap.Types, count tally) string {
	switch {
	case kind == heap.TObject && w.m.Boxed():
		return "PHP 5 counts the zval that holds the object's handle. The object is freed with the last such zval."
	case kind == heap.TObject:
		return "Passing or assigning an object never copies it. It is freed when its last holder lets go."
	case kind == heap.TResource:
		return "Passing or assigning a resource shares it. It is closed when its last holder lets go."
	case kind != heap.TArray && kind != heap.TString && !w.m.Boxed():
		return "Passing or assigning it copies nothing. Only a write to a shared array or string makes a copy."
	case count.Least > 1:
		return "Its holders share one value. The first to write to it gets a copy."
	case count.Outside || count.Unbounded || count.Most > 1:
		return "If anything else holds it, a write here copies it first."
	default:
		return "It has one holder, so a write changes it in place."
	}
}
