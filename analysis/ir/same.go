package ir

import (
	"reflect"
	"slices"
)

// HasSameCode reports whether two files that declare the same differ only in where their code stands, as after an edit of
// spaces or comments.
func (f *File) HasSameCode(other *File) bool {
	sameInit := func(a, b Init) bool { return a.Value == b.Value && isSameCode(a.Code, b.Code) }
	return slices.EqualFunc(f.Funcs, other.Funcs, isSameCode) && slices.Equal(f.Consts, other.Consts) &&
		slices.EqualFunc(f.Inits, other.Inits, sameInit) && reflect.DeepEqual(f.Arrays, other.Arrays)
}

func isSameCode(a, b *Func) bool {
	if a == nil || b == nil {
		return a == b
	}
	rest := func(f *Func) []any {
		return []any{f.ID, f.Flags, f.Traits, f.Slots, f.Vars, f.Params, f.Captures, f.Lasting, f.Returns, f.Guards}
	}
	sameAttribute := func(a, b Attribute) bool {
		return a.Key == b.Key && a.Args.Value == b.Args.Value && isSameCode(a.Args.Code, b.Args.Code)
	}
	return slices.EqualFunc(a.Code, b.Code, func(a, b Instr) bool { return a.placeless() == b.placeless() }) &&
		slices.EqualFunc(a.Attributes, b.Attributes, sameAttribute) && reflect.DeepEqual(rest(a), rest(b))
}

func (in Instr) placeless() Instr {
	if in.Pos, in.Len = 0, 0; in.Op == Stmt {
		in.A = 0
	}
	return in
}
