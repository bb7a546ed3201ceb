package dump

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// Xdebug's default limits. Each level of nesting counts twice against its depth of 3.
const (
	maxNesting  = 2
	maxChildren = 128
	maxData     = 512
)

// Object is an object as a dump shows it.
type Object struct {
	Class   string
	Enum    string // the whole text, for an enum case
	Props   []Property
	Table   heap.ID // the array that it shares its properties with, if any
	Certain bool
	Shallow bool   // Props are right only as deep as Xdebug looks
	Done    func() // if not nil, lets go of what was built for the dump
}

// Property is one property of an Object.
type Property struct {
	Name, Owner, Visibility, Type string
	Readonly                      bool
	Declared                      bool // in PHP 7 and 8 Xdebug then sees a pointer to the slot, and shows no count
	Value                         heap.Value
}

// Printer prints the values of one heap.
type Printer struct {
	*zend.Memory
	OmitsPacking bool
	DoubtsFloats bool // the code has changed how they are printed
	Describe     func(heap.ID) Object
	Certain      bool
	Doubts       []heap.Doubt

	text strings.Builder
	open []heap.ID
}

// Xdebug returns what xdebug_debug_zval() prints after the name and colon.
func (p *Printer) Xdebug(v heap.Value) string {
	p.Certain = true
	p.text.Reset()
	p.slot(v, 0)
	return p.text.String()
}

func (p *Printer) doubt(c *heap.Cell) {
	p.Certain = false
	if c != nil && c.Doubt.Reason != heap.Certain && !slices.Contains(p.Doubts, c.Doubt) {
		p.Doubts = append(p.Doubts, c.Doubt)
	}
}

func (p *Printer) count(v heap.Value) Count {
	count := CountOf(p.Memory, v)
	if !count.Exact() {
		p.doubt(p.Get(v.ID))
		p.doubt(p.Get(p.Deref(v).ID))
	}
	return count
}

func (p *Printer) slot(v heap.Value, depth int) {
	count := p.count(v)
	if p.Engine.Dialect() == zend.Xdebug2 && count.Uncounted != "" && count.Uncounted != Scalar {
		p.doubt(nil)
	}
	p.text.WriteString(count.attributes())
	p.value(p.Deref(v), depth)
}

func (p *Printer) value(v heap.Value, depth int) {
	switch v.Kind {
	case heap.Undef:
		p.text.WriteString("*uninitialized*")
	case heap.Null:
		p.text.WriteString("NULL")
	case heap.True:
		p.text.WriteString("TRUE")
	case heap.False:
		p.text.WriteString("FALSE")
	case heap.Int, heap.Float:
		p.Certain = p.Certain && (v.Kind == heap.Int || !p.DoubtsFloats)
		p.text.WriteString(scalar.String(v))
	case heap.String:
		p.quote(v.S)
	default:
		c := p.Get(v.ID)
		switch {
		case v.ID != 0 && slices.Contains(p.open, v.ID):
			p.text.WriteString("...")
		case c != nil && (c.Types == heap.TArray || c.Types == heap.TContainer && c.Len > 0 && c.Has(heap.Open)):
			p.array(v.ID, c, depth)
		case c != nil && c.IsObject() && c.Class != nil:
			p.object(v.ID, depth)
		case c != nil && c.Types == heap.TResource && c.Meta != nil:
			fmt.Fprint(&p.text, c.Meta)
		default:
			p.doubt(c)
			p.text.WriteString(unknown(p.TypesOf(v)))
		}
	}
}

// unknown stands for a value of which only the types are known.
func unknown(types heap.Types) string {
	if name := TypeName(types); name != "" {
		return "‹" + name + "›"
	}
	return "‹unknown›"
}

// TypeName returns the name of a type, or "" for a mixture.
func TypeName(types heap.Types) string {
	return map[heap.Types]string{
		heap.TNull: "null", heap.TFalse: "bool", heap.TTrue: "bool", heap.TBool: "bool", heap.TInt: "int", heap.TFloat: "float",
		heap.TNumber: "number", heap.TString: "string", heap.TArray: "array", heap.TObject: "object", heap.TResource: "resource",
	}[types]
}

func (p *Printer) quote(s string) {
	var escaped strings.Builder
	for _, c := range []byte(s[:min(len(s), maxData+1)]) {
		switch {
		case c == '\'' || c == '\\':
			escaped.Write([]byte{'\\', c})
		case c >= '\a' && c <= '\r':
			escaped.Write([]byte{'\\', "abtnvfr"[c-'\a']})
		case c < ' ':
			fmt.Fprintf(&escaped, `\%03o`, c)
		default:
			escaped.WriteByte(c)
		}
	}
	if len(s) <= maxData {
		p.text.WriteString("'" + escaped.String() + "'")
		return
	}
	p.text.WriteString("'" + escaped.String()[:maxData] + "'...")
	if !p.Engine.Has(zend.DumpsAreKnown) || strings.Contains(escaped.String(), `\`) { // Xdebug has cut long strings in several ways
		p.doubt(nil)
	}
}

// list prints children up to Xdebug's limit. It returns a function to call before each, which says whether to print it.
func (p *Printer) list(separator string) func() bool {
	n := 0
	return func() bool {
		if n++; n > 1 && n <= maxChildren+1 {
			p.text.WriteString(separator)
		}
		if n == maxChildren+1 {
			p.text.WriteString("...")
		}
		return n <= maxChildren
	}
}

var keyEscapes = strings.NewReplacer("'", `\'`, "\x00", `\0`)

func (p *Printer) array(id heap.ID, c *heap.Cell, depth int) {
	p.text.WriteString("array (")
	defer p.text.WriteString(")")
	if depth >= maxNesting {
		p.text.WriteString("...")
		return
	}
	p.open = append(p.open, id)
	next := p.list(", ")
	c.Entries(func(key heap.Value, slot heap.Slot) {
		if slot.Found || !next() {
			return
		}
		switch key.Kind {
		case heap.Int:
			fmt.Fprintf(&p.text, "%d => ", key.N)
		case heap.String:
			p.text.WriteString("'" + keyEscapes.Replace(key.S) + "' => ")
		default:
			p.doubt(c)
			p.text.WriteString("? => ")
		}
		p.slot(slot.Value, depth+1)
	})
	if c.Has(heap.Open) && next() {
		p.text.WriteString("…")
	}
	if c.Has(heap.Open) {
		p.doubt(c)
	}
	p.open = p.open[:len(p.open)-1]
}

func (p *Printer) object(id heap.ID, depth int) {
	object, c := p.Describe(id), p.Get(id)
	if object.Done != nil {
		defer object.Done()
	}
	if !c.Has(heap.ExactClass) || !object.Certain && depth < maxNesting {
		p.doubt(c)
	}
	if object.Enum != "" {
		p.text.WriteString(object.Enum)
		return
	}
	if object.Table != 0 { // Xdebug marks the table that it is in
		if id = object.Table; slices.Contains(p.open, id) {
			p.text.WriteString("...")
			return
		}
	}
	p.text.WriteString("class " + object.Class + " { ")
	defer p.text.WriteString(" }")
	if depth >= maxNesting {
		p.text.WriteString("...")
		return
	}
	if object.Done != nil { // these classes build a new table each time
		id = 0
	}
	p.open = append(p.open, id)
	next := p.list("; ")
	for _, prop := range object.Props {
		if next() {
			p.property(object, prop, depth)
		}
	}
	if c.Has(heap.Open) && !object.Certain && next() {
		p.text.WriteString("…")
	}
	p.open = p.open[:len(p.open)-1]
}

func (p *Printer) property(object Object, prop Property, depth int) {
	p.text.WriteString(prop.Visibility)
	if prop.Readonly {
		p.text.WriteString(" readonly")
	}
	if prop.Type != "" {
		p.text.WriteString(" " + prop.Type)
	}
	p.text.WriteString(" $")
	if prop.Visibility == "private" && prop.Owner != object.Class {
		p.text.WriteString("{" + prop.Owner + "}")
	}
	p.text.WriteString(prop.Name + " = ")
	if prop.Declared && !p.Boxed() {
		p.text.WriteString(Count{NotRef: true}.attributes())
		p.value(p.Deref(prop.Value), depth+1)
	} else {
		p.slot(prop.Value, depth+1)
	}
}
