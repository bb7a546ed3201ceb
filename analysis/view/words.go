package view

import (
	"cmp"
	"fmt"
	"strings"

	"zvalens/analysis/dump"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
)

// reasons are the causes of doubt, with % for the value that is in doubt.
var reasons = map[heap.Reason]string{
	heap.Certain:      "% differs between paths",
	heap.FromCaller:   "% comes from the caller",
	heap.FromOutside:  "% was stored outside this code",
	heap.UnknownCall:  "code that is not followed may keep, change or return %",
	heap.Branches:     "branches that treat % differently meet",
	heap.Loop:         "a loop runs an unknown number of times",
	heap.Alias:        "another name may be the same object or reference",
	heap.UnknownKey:   "a key or a property name is not known",
	heap.Builtin:      "a built-in function or class may keep or share %",
	heap.Dynamic:      "variables are named, or code is made, at run time",
	heap.Unreadable:   "some code could not be read",
	heap.Budget:       "the analysis ran out of steps",
	heap.Compiler:     "the compiler may hold % too",
	heap.EarlierCalls: "other calls may still hold this literal",
}

func reason(why heap.Reason, value string) string {
	return strings.Replace(reasons[why], "%", value, 1)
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

// doubt says why a value, or something in it, is uncertain.
func (w wording) doubt(d heap.Doubt, within heap.Value) facts.Note {
	value := w.doubted(d, within)
	note := facts.Note{Text: reason(d.Reason, value)}
	chain := w.m.Chain(d.Site)
	if len(chain) == 0 || d.Reason == heap.FromOutside { // whose site only read the value
		return note
	}
	spot := chain[len(chain)-1]
	note.Place = w.world.StatementOf(spot)
	callee, _, isCall := strings.Cut(w.world.TextOf(spot), "(")
	switch isCall = isCall && spot.Func.Code[spot.PC].Op == ir.Call && len(callee) < 60 && !strings.ContainsAny(callee, "\r\n"); {
	case d.Reason == heap.FromCaller:
		note.Place = w.world.Place(spot.Func.File, spot.Func.NameSpan)
	case isCall && (d.Reason == heap.UnknownCall || d.Reason == heap.Builtin):
		note.Text = strings.TrimSpace(callee) + "() may keep, change or return " + value
	}
	return note
}

// doubted names the nearest part of a value that has a doubt.
func (w wording) doubted(d heap.Doubt, within heap.Value) string {
	const mostParts = 512
	parts := []heap.ID{within.ID}
	for i := 0; i < min(len(parts), mostParts); i++ {
		c := w.m.Get(parts[i])
		switch {
		case c == nil:
		case c.Doubt != d:
			c.Holds(func(id heap.ID) { parts = append(parts, id) })
		case parts[i] == within.ID || parts[i] == content(w.m, within.ID):
			return "it"
		default:
			return w.names().ofCell(parts[i])
		}
	}
	return "it"
}

// slotLabel names a slot within its cell: [0], ->owner, use $x.
func (w wording) slotLabel(c *heap.Cell, at int32) string {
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
	case isClosure && name == "this" && fn != nil && fn.Outer != nil:
		return "implicit $this"
	case isClosure && name == "this":
		return "bound $this"
	case isClosure && !strings.HasPrefix(name, "("):
		return "use $" + name
	case !key.Known() && w.isAppend(c.Slots[at].Made):
		return "[]"
	case !key.Known():
		return "[…]"
	case c.IsObject() && strings.HasPrefix(name, "("):
		return name
	case c.IsObject():
		return "->" + clip(name, maxName)
	case key.Kind == heap.String:
		return "['" + clip(key.S, maxQuoted) + "']"
	default:
		return "[" + name + "]"
	}
}

func (w wording) isAppend(site heap.Site) bool {
	chain := w.m.Chain(site)
	return len(chain) > 0 && strings.HasSuffix(w.world.TextOf(chain[len(chain)-1]), "[]")
}

// maxQuoted is how much of a string a label shows.
const maxQuoted = 20

func clip(s string, most int) string {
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
		return "'" + clip(v.S, maxQuoted) + "'"
	case v.Known():
		return scalar.String(v)
	case c != nil && c.Sort == heap.Frame:
		return "frame"
	case c != nil && c.Types == heap.TArray && !c.Has(heap.Open):
		return fmt.Sprintf("array(%d)", c.Len)
	case c != nil:
		return cmp.Or(strings.Join(kindsOf(c.Probable(), c), "|"), "unknown")
	default:
		return cmp.Or(strings.Join(kindsOf(w.m.TypesOf(v), nil), "|"), "unknown")
	}
}

// maxKinds is how many alternatives say more than "unknown" does.
const maxKinds = 4

// kindsOf names each of some types, or returns nil if they are too many. A cell, if there is one, may know more.
func kindsOf(types heap.Types, c *heap.Cell) (kinds []string) {
	const callable = heap.TContainer | heap.TString
	take := func(these heap.Types, name string) {
		if types&these == these {
			kinds, types = append(kinds, name), types&^these
		}
	}
	if c != nil && c.Class != nil {
		take(heap.TObject, c.Class.Label())
	} else if c != nil && c.Has(heap.Callable) {
		take(callable, "callable")
	}
	for _, these := range [...]heap.Types{
		heap.TObject, heap.TArray, heap.TString, heap.TResource, heap.TNumber, heap.TInt, heap.TFloat, heap.TBool,
	} {
		take(these, dump.TypeName(these))
	}
	take(heap.TFalse, "false")
	take(heap.TTrue, "true")
	take(heap.TNull, "null")
	if len(kinds) > maxKinds {
		return nil
	}
	return kinds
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
func (w wording) why(v heap.Value, count tally) string {
	c := w.m.Get(w.m.Deref(v).ID)
	switch {
	case v.Kind == heap.Undef:
		return "The variable is not set here."
	case count.Mixed:
		return "It is a different kind of value on different paths, so no one count holds."
	case count.isPartial():
		return "It holds a counted value on some paths only."
	case count.Uncounted == dump.Scalar && !w.m.TypesOf(v).Only(heap.TScalar):
		return "On no path does it hold a value that PHP counts."
	case count.Uncounted == dump.Scalar:
		return "Since PHP 7 a scalar is stored in its variable and copied on assignment, so nothing counts it."
	case count.Uncounted == dump.Interned:
		return "An interned string exists once for the whole request and is not counted."
	case count.Uncounted == dump.Immutable && c != nil && c.Len == 0:
		return "Every empty array is one immutable array, which is not counted; the first write makes a real one."
	case count.Uncounted == dump.Immutable:
		return "OPcache keeps constant arrays immutable and uncounted; the first write makes a copy."
	case count.Ref && count.NotRef:
		return "It may be a reference, and then the count shown is that of the reference."
	case count.Unbounded:
		return "It has at least this many holders; how many more is not known."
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
	case c != nil && c.IsObject() && w.m.Boxed():
		return "PHP 5 counts the zval that holds the object's handle; the object is freed with the last such zval."
	case c != nil && c.IsObject():
		return "Assigning an object copies only its handle, and it is freed when its last holder goes."
	case c != nil && c.Types == heap.TResource:
		return "Assigning a resource shares it, and it is closed when its last holder goes."
	case count.Least > 1:
		return "Its holders share one value until one of them writes, which gives that one a copy."
	default:
		return "It has one holder, so a write changes it in place."
	}
}
