package interp

import (
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// This file reads and writes the characters of strings.

// offsetIn returns the position that a key means in a known string. It may be outside the string.
func (m *Machine) offsetIn(text, key heap.Value) (int64, bool) {
	if key.Kind == heap.String {
		key = scalar.Key(key)
	}
	if key.N < 0 && m.Engine.Has(zend.IndexesStringsFromEnd) {
		key.N += int64(len(text.S))
	}
	return key.N, text.Kind == heap.String && key.Kind == heap.Int
}

// isNoOffset reports whether PHP 8 is sure to throw on a key for a string.
func (m *Machine) isNoOffset(key heap.Value) bool {
	return m.Engine.Has(zend.ThrowsWhereItWarned) && (key.Kind == heap.String && scalar.IsWord(key.S) || m.TypesHere(key).Only(heap.TContainer))
}

func (m *Machine) readCharacter(text, key heap.Value, quiet bool) heap.Value {
	switch at, known := m.offsetIn(text, key); {
	case known && at >= 0 && at < int64(len(text.S)):
		return heap.Text(text.S[at : at+1])
	case quiet && (known || key.Kind == heap.String && scalar.IsWord(key.S)):
		return heap.Nil
	case known:
		return heap.Text("")
	case !quiet && m.isNoOffset(key) && m.fails("typeerror"), m.mayLack(key, heap.TInt, "typeerror"):
		return heap.Nil
	}
	return m.Hold(m.Unknown(heap.TString|heap.TNull, heap.FromOutside))
}

func (m *Machine) writeCharacter(loc heap.Loc, key heap.Value, appending bool, char heap.Value) {
	text := m.Deref(m.At(loc))
	at, known := m.offsetIn(text, m.Deref(key))
	m.noteExtended(text, 0)
	if text.Kind == heap.String && !appending && (!known || at < 0 || !char.Known() || scalar.String(char) == "") {
		separated := m.NewString(text.S) // some versions do that before they find the fault
		m.Inherit(separated, heap.Builtin)
		m.ExposeString(text)
		m.Write(loc, separated)
	}
	switch {
	case text.Kind == heap.String && text.S == "" && !m.Engine.Has(zend.IndexesStringsFromEnd):
		m.Expose(char, heap.Builtin)
		m.Write(loc, m.Unknown(heap.TArray, heap.Builtin))
	case appending && m.fails("error"), !appending && m.isNoOffset(m.Deref(key)) && m.fails("typeerror"):
	case known && at < 0: // it only warns
	case known && char.Known() && scalar.String(char) == "" && m.Engine.Has(zend.ThrowsWhereItWarned) && m.fails("error"):
	case known && at < scalar.MaxString && char.Known() && scalar.String(char) != "":
		padded := text.S + strings.Repeat(" ", max(int(at)+1-len(text.S), 0))
		m.Work += len(padded) / 256
		m.Write(loc, m.NewString(padded[:at]+scalar.String(char)[:1]+padded[at+1:]))
	default:
		m.Drop(m.ToString(char))
		if !m.mayLack(key, heap.TInt, "typeerror") && !m.mayRaise("error") {
			m.Write(loc, m.UnknownString(m.Deref(m.At(loc))))
		}
	}
}

// writtenCharacter returns, owned, the value of an assignment to an offset of a string.
func (m *Machine) writtenCharacter(text, key heap.Value) heap.Value {
	if at, known := m.offsetIn(text, key); known && at >= 0 && at < int64(len(text.S)) {
		return heap.Text(text.S[at : at+1])
	}
	return m.Unknown(heap.TString|heap.TNull, heap.Builtin)
}
