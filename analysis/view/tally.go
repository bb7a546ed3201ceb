package view

import (
	"zvalens/analysis/dump"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
)

// tally is the count of a place over several paths and passes.
type tally struct {
	dump.Count        // of those on which the value is counted, if there are any
	otherwise  string // what it is on the rest: null, immutable, interned or not counted
	isSet      bool
	isNullable bool // on one path, by the type of a value from other code
}

// countOf returns the tally for one path.
func countOf(m *interp.Machine, v heap.Value) tally {
	t := tally{Count: dump.CountOf(&m.Memory, v), isSet: true}
	if t.otherwise = t.Uncounted; t.Uncounted != "" && m.TypesOf(v) == heap.TNull {
		t.otherwise = "null"
	}
	if c := m.Get(m.Counted(v)); c != nil && c.Sort == heap.Plain && !t.Ref && !m.Boxed() {
		t.isNullable = (t.Outside || t.Unbounded) && (c.Types&heap.TScalar == heap.TNull || c.Probable()&heap.TScalar == heap.TNull)
	}
	return t
}

// noCount is the tally of a path on which a place is not set, or not known.
var noCount = tally{Count: dump.Count{Mixed: true}, isSet: true}

func (t *tally) add(other tally) {
	switch {
	case !t.isSet:
		*t = other
		return
	case t.Mixed || other.Mixed:
		t.Count = noCount.Count
	case other.Uncounted != "" && t.Uncounted == "":
	case t.Uncounted != "" && other.Uncounted == "":
		t.Count = other.Count
	case t.Uncounted != other.Uncounted:
		t.Uncounted = dump.Scalar
	default:
		t.Count = t.Join(other.Count)
	}
	if t.isNullable = t.isNullable || other.isNullable; t.otherwise == "" {
		t.otherwise = other.otherwise
	} else if other.otherwise != "" && other.otherwise != t.otherwise {
		t.otherwise = dump.Scalar
	}
}

// isPartial reports whether the value is counted on some paths only.
func (t tally) isPartial() bool { return t.Uncounted == "" && t.otherwise != "" }

// String returns the count as a hint shows it, such as "rc 2" or "rc 1 or null".
func (t tally) String() string {
	if t.isPartial() {
		if !t.Outside && !t.Unbounded {
			t.otherwise, t.Unless = dump.Either(t.Unless, t.otherwise), ""
		}
		return t.Count.String() + " or " + t.otherwise
	} else if t.isNullable && t.Uncounted == "" && !t.Mixed {
		return t.Count.String() + " or null"
	}
	return t.Count.String()
}
