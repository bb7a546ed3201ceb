package view

import (
	"cmp"
	"fmt"
	"slices"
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
	heap.Certain:      "% differs from one path to another",
	heap.FromCaller:   "% comes from the caller",
	heap.FromOutside:  "% was stored by other code",
	heap.UnknownCall:  "a call that zvalens cannot see into may keep, change or return %",
	heap.Branches:     "% depends on which branch ran",
	heap.Loop:         "% may change with each pass of a loop",
	heap.Alias:        "another variable may name the same object or reference",
	heap.UnknownKey:   "% depends on a key or a property name that is not known",
	heap.Builtin:      "a built-in function or class may keep or share %",
	heap.Converted:    "PHP may have converted % to a declared type",
	heap.Dynamic:      "the code names variables, or makes code, at run time",
	heap.Unreadable:   "some code could not be read",
	heap.Budget:       "the analysis ran out of steps",
	heap.Compiler:     "the compiled code may hold % too",
	heap.EarlierCalls: "% is a literal, which all calls share until one writes to it",
	heap.TooLong:      "% is too long to show",
	heap.Input:        "% is new, and made from values that are known only at run time",
	heap.Cloned:       "% is a clone, and shares its arrays and objects with the original",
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
	callee, isCall := "", spot.Func.Code[spot.PC].Op == ir.Call
	if isCall {
		callee = calleeLabel(w.world, spot.Func, spot.PC)
	}
	switch {
	case isCall && value == "it" && d.Reason != heap.FromCaller && w.isResult(d, within):
		note.Text = "it comes from " + callee
		if d.Reason == heap.Input {
			note.Text = "it is new, made by " + callee
		}
	case d.Reason == heap.FromCaller:
		note.Place = w.world.Place(spot.Func.File, spot.Func.NameSpan)
	case isCall && d.Reason == heap.Builtin:
		note.Text = "what " + callee + " does with " + value + " is not followed"
	case isCall && d.Reason == heap.UnknownCall:
		note.Text = callee + " may keep, change or return " + value
	}
	return note
}

// isResult reports whether a value has been unknown from the moment of a doubt, and so is what that call returned.
func (w wording) isResult(d heap.Doubt, v heap.Value) bool {
	c := w.m.CellOf(v)
	return c != nil && c.Has(heap.Symbolic) && !c.Has(heap.Disturbed) &&
		(d.Reason == heap.UnknownCall || d.Reason == heap.Builtin || d.Reason == heap.Input) &&
		!slices.ContainsFunc(w.m.Holders(w.m.Deref(v).ID), func(loc heap.Loc) bool {
			holder := w.m.Get(loc.Cell) // a variable that the call may have changed was not given its result
			return holder.Slots[loc.At].Made < d.Site || holder.Slots[loc.At].Made == d.Site && holder.Sort == heap.Wrapper
		})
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
	name := heap.PropertyName(scalar.String(key))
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
