package index

import (
	"hash/maphash"
	"reflect"
	"sync"

	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
)

// This file looks through results that point into code, so that none of them has to list what it holds.

// Digest is equal for two values that say the same of functions and classes with the same names. It leaves out
// an index, a func or a sync.Map that a value holds.
func Digest(value any) uint64 {
	return (&walker{done: map[any]uint64{}}).hash(reflect.ValueOf(value))
}

// Remember is Get for a result that outlasts a move of any code but what it points to, or has read the text of.
func Remember[K comparable, V any](r *memo.Reader, x *Index, query *memo.Query[K, V], key K, compute func() V) V {
	if !r.Records() {
		return query.Get(r, key, compute)
	}
	return query.Get(r, key, Portably(r, x, query.Depth, compute))
}

// Portably returns a query's work as Remember does it.
func Portably[V any](r *memo.Reader, x *Index, depth memo.Depth, compute func() V) func() V {
	return func() (value V) {
		r.Use(r.Seal(r.Collect(depth, func() { value = compute() }), memo.Result{IsPortable: true}))
		(&walker{done: map[any]uint64{}, meet: x.readPointer, meetClass: x.ReadClass}).hash(reflect.ValueOf(value))
		return value
	}
}

type walker struct {
	done      map[any]uint64 // by pointer
	meet      func(*ir.File) // may be nil
	meetClass func(*Class)   // likewise
}

var digestSeed = maphash.MakeSeed()

func mix(a, b uint64) uint64 { return maphash.Comparable(digestSeed, [2]uint64{a, b}) }

func (w *walker) hash(v reflect.Value) (h uint64) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && !v.IsNil():
		return w.hashPointer(v)
	case kind == reflect.Interface:
		return w.hash(v.Elem())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			h = mix(h, w.hash(v.Field(i)))
		}
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range v.Len() {
			h = mix(h, w.hash(v.Index(i)))
		}
	case kind == reflect.Map:
		for entries := v.MapRange(); entries.Next(); {
			h += mix(w.hash(entries.Key()), w.hash(entries.Value()))
		}
	case kind == reflect.String:
		return maphash.String(digestSeed, v.String())
	case kind == reflect.Bool && v.Bool():
		return 1
	case v.CanInt():
		return uint64(v.Int())
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return maphash.Comparable(digestSeed, v.Float())
	}
	return h
}

func (w *walker) hashPointer(v reflect.Value) uint64 {
	named := func(file *ir.File, name string) uint64 {
		if w.meet != nil {
			w.meet(file)
		}
		return maphash.Comparable(digestSeed, [2]string{file.Path, name})
	}
	// A field that is not exported gives its value in no other way.
	switch p := reflect.NewAt(v.Type().Elem(), v.UnsafePointer()).Interface().(type) {
	case *Index, *sync.Map:
		return 0
	case *ir.File:
		return named(p, "")
	case *ir.Class:
		return named(p.File, p.Key)
	case *ir.Func:
		if p.ID == 0 {
			return mix(named(p.File, p.FullName()), uint64(p.Start))
		} else if w.meet != nil {
			w.meet(p.File)
		}
		return p.ID
	case *Prop:
		return mix(w.hash(reflect.ValueOf(p.Owner)), named(p.File, p.Name))
	case *Class:
		if w.meetClass != nil {
			w.meetClass(p)
		}
		if p.Decl == nil {
			return named(Models(), p.Key)
		}
		return named(p.Decl.File, p.Key)
	default:
		h, ok := w.done[p]
		if !ok {
			w.done[p] = 0 // should it lead back to itself
			h = mix(1, w.hash(v.Elem()))
			w.done[p] = h
		}
		return h
	}
}
