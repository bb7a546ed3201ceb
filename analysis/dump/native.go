package dump

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// maxNativeText bounds a debug_zval_dump() prediction, which has no limits of its own.
const maxNativeText = 1 << 16

// Native returns what debug_zval_dump() prints for an argument, which must already be counted as passed.
// handle gives an object's number, or "" if that is not known.
func (p *Printer) Native(v heap.Value, handle func(heap.ID) string) string {
	p.Certain = true
	p.text.Reset()
	(&native{p, handle}).slot(v, "")
	return p.text.String()
}

type native struct {
	*Printer
	handle func(heap.ID) string
}

func (p *native) line(indent, format string, args ...any) {
	fmt.Fprintf(&p.text, indent+format+"\n", args...)
}

func (p *native) slot(v heap.Value, indent string) {
	if p.text.Len() > maxNativeText {
		p.doubt(nil)
		return
	}
	count, mark := p.count(v), ""
	switch {
	case v.Kind != heap.Ref || count.NotRef:
	case p.Engine.Has(zend.DumpsReferencesAndInterned):
		p.line(indent, "reference refcount(%s) {", count.Number())
		p.slot(p.Deref(v), indent+"  ")
		p.line(indent, "}")
		return
	case p.Boxed():
		mark = "&"
	default:
		if count.Least > 1 {
			mark = "&"
		}
		count = p.count(p.Deref(v))
	}
	suffix := " refcount(" + count.Number() + ")"
	switch {
	case count.Uncounted == Scalar:
		suffix = ""
	case count.Uncounted != "" && p.Engine.Has(zend.DumpsReferencesAndInterned):
		suffix = " interned"
	case count.Uncounted != "":
		suffix = " refcount(1)"
	}
	p.bare(p.Deref(v), indent, mark, suffix)
}

func (p *native) bare(v heap.Value, indent, mark, suffix string) {
	c := p.Get(v.ID)
	p.Certain = p.Certain && (v.Kind != heap.Float || !p.DoubtsFloats)
	switch {
	case v.Kind <= heap.Null:
		p.line(indent, "%sNULL%s", mark, suffix)
	case v.Kind <= heap.True:
		p.line(indent, "%sbool(%t)%s", mark, v.Kind == heap.True, suffix)
	case v.Kind == heap.Int && p.Boxed():
		p.line(indent, "%slong(%d)%s", mark, v.N, suffix)
	case v.Kind == heap.Int:
		p.line(indent, "%sint(%d)", mark, v.N)
	case v.Kind == heap.Float && p.Boxed():
		p.line(indent, "%sdouble(%s)%s", mark, scalar.String(v), suffix)
	case v.Kind == heap.Float && p.Engine.Has(zend.DumpsShortestFloat):
		p.line(indent, "%sfloat(%s)", mark, scalar.FormatFloat(v.Number(), -1))
	case v.Kind == heap.Float:
		p.line(indent, "%sfloat(%s)", mark, scalar.String(v))
	case v.Kind == heap.String:
		p.line(indent, "%sstring(%d) \"%s\"%s", mark, len(v.S), v.S, suffix)
	case slices.Contains(p.open, v.ID):
		p.line(indent, "*RECURSION*")
		if !p.Engine.Has(zend.DumpsReferencesAndInterned) { // older engines go round once more
			p.doubt(nil)
		}
	case c != nil && c.Types == heap.TArray:
		p.nativeArray(v.ID, c, indent, mark, suffix)
	case c != nil && c.IsObject() && c.Class != nil:
		p.nativeObject(v.ID, indent, mark, suffix)
	case c != nil && c.Types == heap.TResource && c.Meta != nil:
		p.line(indent, "%s%s%s", mark, c.Meta, suffix)
	default:
		p.doubt(c)
		p.line(indent, "%s%s%s", mark, unknown(p.TypesOf(v)), suffix)
	}
}

func opening(suffix string) string {
	if strings.HasSuffix(suffix, ")") {
		return suffix + "{"
	}
	return suffix + " {"
}

func (p *native) nativeArray(id heap.ID, c *heap.Cell, indent, mark, suffix string) {
	size := fmt.Sprint(c.Len)
	if c.Has(heap.Open) {
		p.doubt(c)
		size = "?"
	}
	if p.Engine.Has(zend.DumpsPacked) && !p.OmitsPacking && c.Len > 0 && !slices.ContainsFunc(c.Keys, func(key heap.Value) bool { return key.Kind == heap.String }) {
		// Whether integer keys are stored packed depends on the order they came in and their gaps.
		if suffix = " packed" + suffix; c.Next != int64(len(c.Keys)) || c.Keys[0] != heap.IntValue(0) || int(c.Len) != len(c.Keys) {
			p.doubt(nil)
		}
	}
	p.line(indent, "%sarray(%s)%s", mark, size, opening(suffix))
	p.open = append(p.open, id)
	c.Entries(func(key heap.Value, slot heap.Slot) {
		switch key.Kind {
		case heap.Int:
			p.line(indent, "  [%d]=>", key.N)
		case heap.String:
			p.line(indent, "  [\"%s\"]=>", key.S)
		default:
			p.line(indent, "  [?]=>")
		}
		p.slot(slot.Value, indent+"  ")
	})
	p.open = p.open[:len(p.open)-1]
	p.line(indent, "}")
}

func (p *native) nativeObject(id heap.ID, indent, mark, suffix string) {
	object, handle := p.Describe(id), p.handle(id)
	if object.Done != nil {
		defer object.Done()
	}
	if handle == "" {
		handle = "?"
	}
	if !object.Certain || object.Shallow || handle == "?" || object.Enum != "" || strings.Contains(object.Class, "@") {
		p.doubt(p.Get(id))
	}
	set := slices.DeleteFunc(slices.Clone(object.Props), func(prop Property) bool { return prop.Value.Kind == heap.Undef })
	p.line(indent, "%sobject(%s)#%s (%d)%s", mark, object.Class, handle, len(set), opening(suffix))
	p.open = append(p.open, id)
	for _, prop := range object.Props {
		if prop.Value.Kind == heap.Undef && prop.Type == "" {
			continue
		}
		scope := map[string]string{"protected": ":protected", "private": `:"` + prop.Owner + `":private`}[prop.Visibility]
		p.line(indent, "  [\"%s\"%s]=>", prop.Name, scope)
		if prop.Value.Kind == heap.Undef {
			p.line(indent, "  uninitialized(%s)", prop.Type)
		} else {
			p.slot(prop.Value, indent+"  ")
		}
	}
	p.open = p.open[:len(p.open)-1]
	p.line(indent, "}")
}
