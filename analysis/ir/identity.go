package ir

import (
	"hash/maphash"
	"sync/atomic"
)

var idSeed = maphash.MakeSeed()

// identify gives each function its ID. Those of one name, and the closures of one function, count from the top.
func (u *unit) identify() {
	type name struct {
		path, class, function string
		outer                 uint64
	}
	if u.file.Path == "" {
		return
	}
	for _, fn := range u.file.Funcs {
		n := name{path: u.file.Path, function: fn.Name}
		if fn.Class != nil {
			n.class = fn.Class.Key
		}
		if fn.Outer != nil {
			n.outer = fn.Outer.ID
		}
		first := maphash.Comparable(idSeed, n)
		u.namesakes[first]++
		fn.ID = first + u.namesakes[first]
	}
}

// note is where another package keeps what it knows of some code, so that this goes when the code does.
type note struct{ value atomic.Pointer[any] }

// Note keeps a value with f.
func (f *Func) Note(v any) { f.note.value.Store(&v) }

// Noted returns the value of the last Note, or nil.
func (f *Func) Noted() any {
	if v := f.note.value.Load(); v != nil {
		return *v
	}
	return nil
}

// Noted returns the value that is kept with c, which the first to ask makes.
func (c *Class) Noted(create func() any) any {
	if c.note.value.Load() == nil {
		c.note.value.CompareAndSwap(nil, new(create()))
	}
	return *c.note.value.Load()
}
