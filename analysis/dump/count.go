// Package dump prints values as Xdebug's xdebug_debug_zval() and PHP's debug_zval_dump() do.
package dump

import (
	"fmt"
	"strconv"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/zend"
)

// Count is the refcount that Xdebug shows for a slot, over one path or several.
type Count struct {
	Least, Most int
	Outside     bool // plus n holders outside the function
	Unbounded   bool // plus any number
	Ref, NotRef bool // both when it is not known
	Uncounted   string
	Unless      string // what a new value may be instead, such as "interned"
	Mixed       bool   // it is counted on some paths only, or not known at all
}

// What Xdebug shows for values that are not counted.
const (
	Interned  = "interned"
	Immutable = "immutable"
	Scalar    = "not counted"
)

// CountOf returns the count for what a slot holds.
func CountOf(m *zend.Memory, v heap.Value) Count {
	count, id := Count{NotRef: true}, m.Counted(v)
	if v.Kind == heap.Ref {
		switch wrapper := m.Get(v.ID); {
		case wrapper.Has(heap.MaybeRef):
			count.Ref, count.Unbounded = true, m.Boxed()
		case wrapper.Has(heap.IsRef):
			count.Ref, count.NotRef, id = true, false, v.ID
		}
	}
	c := m.Get(id)
	switch types := m.TypesOf(v); {
	case id == 0 && m.Boxed():
		count.Mixed = true
	case (id == 0 || c.Sort == heap.Plain && types.Only(heap.TScalar)) && types == heap.TString:
		count.Uncounted = Interned
	case id == 0 || c.Sort == heap.Plain && types.Only(heap.TScalar):
		count.Uncounted = Scalar
	case c.Has(heap.Immutable):
		count.Uncounted = Immutable
	default:
		count.Least, count.Most = c.Count(), c.Count()
		// What the optimiser has touched may have fewer holders, or not be counted.
		count.Mixed = m.Engine.Optimises() && c.Has(heap.Outside) && c.Doubt.Reason == heap.Compiler
		count.Outside, count.Unbounded = c.IsHeldOutside(), count.Unbounded || c.Has(heap.Disturbed)
		if c.Has(heap.Fresh) {
			count.Unless = uncountedForms(c)
		}
	}
	return count
}

// uncountedForms names what a Fresh value may be that PHP does not count.
func uncountedForms(c *heap.Cell) string {
	var forms []string
	if !c.Has(heap.Counted) && c.Types&heap.TString != 0 {
		forms = append(forms, Interned)
	}
	if !c.Has(heap.Counted) && c.Types&heap.TArray != 0 {
		forms = append(forms, Immutable)
	}
	switch c.Types & heap.TScalar {
	case 0:
	case heap.TFalse:
		forms = append(forms, "false")
	case heap.TNull:
		forms = append(forms, "null")
	default:
		return Scalar
	}
	return strings.Join(forms, " or ")
}

// Either returns one name for two forms that are not counted. Either may be empty.
func Either(a, b string) string {
	switch {
	case strings.Contains(a, b):
		return a
	case strings.Contains(b, a):
		return b
	default:
		return Scalar
	}
}

// Join returns a count that covers both.
func (c Count) Join(other Count) Count {
	return Count{
		Least: min(c.Least, other.Least), Most: max(c.Most, other.Most),
		Outside: c.Outside || other.Outside, Unbounded: c.Unbounded || other.Unbounded || c.Outside != other.Outside && c.Least != other.Least,
		Ref: c.Ref || other.Ref, NotRef: c.NotRef || other.NotRef, Uncounted: c.Uncounted, Unless: Either(c.Unless, other.Unless),
		// A reference's count is that of the wrapper, so it does not make a range with a value's.
		Mixed: c.Mixed || other.Mixed || c.Uncounted != other.Uncounted || c.NotRef != other.NotRef,
	}
}

// Exact reports whether the count is one number, and is_ref is known.
func (c Count) Exact() bool {
	return c.Least == c.Most && !c.Outside && !c.Unbounded && !c.Mixed && c.Ref != c.NotRef && c.Unless == ""
}

// Number returns the count alone: 2, 2..3, n+1, n+1..2 or ≥2.
func (c Count) Number() string {
	text := strconv.Itoa(c.Least)
	switch {
	case c.Mixed:
		return "?"
	case c.Unbounded:
		return "≥" + text
	case c.Most > c.Least:
		text += ".." + strconv.Itoa(c.Most)
	}
	switch {
	case c.Outside && c.Most == 0:
		return "n"
	case c.Outside:
		return "n+" + text
	default:
		return text
	}
}

// String returns the count as a hint shows it.
func (c Count) String() string {
	switch {
	case c.Uncounted != "" && !c.Mixed:
		return c.Uncounted
	case !c.NotRef:
		return "&rc " + c.Number()
	case c.Unless != "" && !c.Outside && !c.Unbounded:
		return "rc " + c.Number() + " or " + c.Unless
	default:
		return "rc " + c.Number()
	}
}

func (c Count) attributes() string {
	isRef := "?"
	if !c.Ref {
		isRef = "0"
	} else if !c.NotRef {
		isRef = "1"
	}
	if c.Uncounted == Interned || c.Uncounted == Immutable {
		return fmt.Sprintf("(%s, is_ref=%s)=", c.Uncounted, isRef)
	}
	return fmt.Sprintf("(refcount=%s, is_ref=%s)=", c.Number(), isRef)
}
