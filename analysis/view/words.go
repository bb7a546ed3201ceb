package view

import (
	"fmt"
	"strings"

	"zvalens/analysis/dump"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
)

var reasons = map[heap.Reason]string{
	heap.Certain:      "it differs between paths",
	heap.FromCaller:   "it comes from the caller",
	heap.FromOutside:  "it was stored outside this code",
	heap.UnknownCall:  "code that is not followed may keep, change or return it",
	heap.Branches:     "branches that treat it differently meet",
	heap.Loop:         "a loop runs an unknown number of times",
	heap.Alias:        "another name may be the same object or reference",
	heap.UnknownKey:   "a key or a property name is not known",
	heap.Builtin:      "a built-in function or class may keep or share it",
	heap.Dynamic:      "variables are named, or code is made, at run time",
	heap.Unreadable:   "some code could not be read",
	heap.Budget:       "the analysis ran out of steps",
	heap.Compiler:     "the compiler may hold it too",
	heap.EarlierCalls: "other calls may still hold this literal",
}

// wording names the things of one heap.
type wording struct {
	world interp.World
	m     *interp.Machine
}

// placeOf returns the statement of a site, or the zero place.
func (w wording) placeOf(site heap.Site) facts.Place {
	if chain := w.m.Chain(site); len(chain) > 0 {
		return w.world.StatementOf(chain[len(chain)-1])
	}
	return facts.Place{}
}

func (w wording) doubt(d heap.Doubt) facts.Note {
	note := facts.Note{Text: reasons[d.Reason]}
	chain := w.m.Chain(d.Site)
	if len(chain) == 0 {
		return note
	}
	spot := chain[len(chain)-1]
	note.Place = w.world.StatementOf(spot)
	if in := spot.Func.Code[spot.PC]; d.Reason == heap.FromCaller {
		note.Place = w.world.Place(spot.Func.File, spot.Func.NameSpan)
	} else if callee, _, isCall := strings.Cut(w.world.TextOf(spot), "("); in.Op == ir.Call && isCall && len(callee) < 60 && !strings.Contains(callee, "\n") {
		note.Text = callee + "() may keep, change or return it"
	}
	return note
}

// slotLabel names a slot within its cell: [0], ->owner, use $x.
func slotLabel(c *heap.Cell, at int32) string {
	fn := interp.FuncOf(c)
	switch {
	case c.Sort == heap.Frame && fn != nil && fn.VarName(at) != "":
		return "$" + fn.VarName(at)
	case c.Sort == heap.Frame && at == ir.ArgsSlot:
		return "arguments"
	case c.Sort != heap.Plain:
		return ""
	}
	key := c.Keys[at]
	name, _, _ := strings.Cut(scalar.String(key), "\x00")
	switch isClosure := c.Class != nil && c.Class.Label() == "Closure"; {
	case isClosure && name == "this":
		return "$this"
	case isClosure:
		return "use $" + name
	case !key.Known():
		return "[?]"
	case c.IsObject() && strings.HasPrefix(name, "("):
		return name
	case c.IsObject():
		return "->" + name
	case key.Kind == heap.String:
		return "['" + shorten(name) + "']"
	default:
		return "[" + name + "]"
	}
}

func shorten(s string) string {
	const most = 20
	for at := range s {
		if at >= most {
			return s[:at] + "…"
		}
	}
	return s
}

// valueLabel describes a bare value in a few words.
func (w wording) valueLabel(v heap.Value) string {
	c := w.m.Get(v.ID)
	switch {
	case v.Kind <= heap.Null:
		return "null"
	case v.Kind <= heap.True:
		return fmt.Sprint(v.Kind == heap.True)
	case v.Kind == heap.String:
		return "'" + shorten(v.S) + "'"
	case v.Known():
		return scalar.String(v)
	case c != nil && c.Sort == heap.Frame:
		return "frame"
	case c != nil && c.Class != nil && c.Probable()&heap.TObject != 0:
		return c.Class.Label()
	case c != nil && c.Types == heap.TArray && !c.Has(heap.Open):
		return fmt.Sprintf("array(%d)", c.Len)
	}
	types := w.m.TypesOf(v)
	if c != nil {
		types = c.Probable()
	}
	if name := dump.TypeName(types &^ heap.TNull); name != "" {
		return name
	}
	return "unknown"
}

// holderName names a slot by the shortest way to it from a variable.
func (w wording) holderName(loc heap.Loc, depth int) string {
	c := w.m.Get(loc.Cell)
	label := slotLabel(c, loc.At)
	switch fn := interp.FuncOf(c); {
	case c.Sort == heap.Holder:
		return fmt.Sprint(c.Meta)
	case loc.Cell == w.m.Frame() && strings.HasPrefix(label, "$"):
		return label
	case c.Sort == heap.Frame && label == "":
		return "a foreach or an expression under way"
	case c.Sort == heap.Frame && fn != nil && fn.FullName() != "":
		return label + " in " + fn.FullName() + "()"
	case c.Sort == heap.Frame:
		return label
	}
	owner := "a lost " + w.valueLabel(heap.To(loc.Cell))
	if holders := w.m.Holders(loc.Cell); len(holders) > 0 && depth < 6 {
		best := holders[0]
		for _, holder := range holders {
			if holder.Cell == w.m.Frame() && (best.Cell != holder.Cell || label != "") {
				best = holder
				break
			}
		}
		owner = w.holderName(best, depth+1)
	}
	switch {
	case c.Sort == heap.Wrapper && depth == 0 && !w.m.Boxed() && c.Has(heap.IsRef):
		return "the reference behind " + owner
	case strings.HasPrefix(label, "use") || strings.HasPrefix(label, "$") || strings.HasPrefix(label, "("):
		return owner + " (" + strings.Trim(label, "()") + ")"
	case depth == 6:
		return "…" + label
	default:
		return owner + label
	}
}

var zvalTypes = map[heap.Types]string{
	heap.TNull: "IS_NULL", heap.TFalse: "IS_FALSE", heap.TTrue: "IS_TRUE", heap.TInt: "IS_LONG", heap.TFloat: "IS_DOUBLE",
	heap.TString: "IS_STRING", heap.TArray: "IS_ARRAY", heap.TObject: "IS_OBJECT", heap.TResource: "IS_RESOURCE",
}

func (w wording) zvalType(v heap.Value) string {
	types := w.m.TypesOf(v)
	name := zvalTypes[types]
	switch {
	case v.Kind == heap.Undef:
		return "IS_UNDEF"
	case w.m.Boxed() && types.Only(heap.TBool):
		return "IS_BOOL"
	case v.Kind == heap.Ref && !w.m.Boxed() && w.m.Get(v.ID).Has(heap.IsRef):
		return strings.TrimSuffix("IS_REFERENCE → "+name, " → ")
	default:
		return name
	}
}

// why explains a count in one sentence.
func (w wording) why(v heap.Value, count dump.Count) string {
	c := w.m.Get(w.m.Deref(v).ID)
	switch {
	case v.Kind == heap.Undef:
		return "The variable is not set here."
	case count.Mixed:
		return "It is a different kind of value on different paths, so no one count holds."
	case count.Uncounted == dump.Scalar:
		return "Since PHP 7 a scalar is stored in its variable and copied on assignment, so nothing counts it."
	case count.Uncounted == dump.Interned:
		return "An interned string exists once for the whole request and is not counted."
	case count.Uncounted == dump.Immutable && c != nil && c.Len == 0:
		return "Every empty array is one immutable array, which is not counted; the first write makes a real one."
	case count.Uncounted == dump.Immutable:
		return "OPcache keeps constant arrays immutable and uncounted; the first write makes a copy."
	case count.Unbounded:
		return "These holders are certain, and there may be more."
	case count.Outside && c != nil && c.Has(heap.Symbolic) && c.Types != heap.TObject && !w.m.Boxed() && count.NotRef:
		return "If it is a counted value, n is its other holders at this point, which this code cannot see."
	case count.Outside:
		return "n is its other holders at this point, which this code cannot see."
	case count.Least != count.Most:
		return "The count depends on the path taken, or on the pass of a loop."
	case !count.NotRef && w.m.Boxed():
		return "The zval is flagged is_ref, so a write through any holder changes it for all of them."
	case !count.NotRef:
		return "The count is that of the reference: a write through any holder changes the value for all of them."
	case c != nil && c.IsObject():
		return "Assigning an object copies only its handle, and it is freed when its last holder goes."
	case count.Least > 1:
		return "Its holders share one value until one of them writes, which gives that one a copy."
	default:
		return "It has one holder, so a write changes it in place."
	}
}
