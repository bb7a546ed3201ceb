package analysis

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"zvalens/analysis/ir"
)

var seed = maphash.MakeSeed()

// outline tells an edit inside a function body from one that may change what other code means.
type outline struct {
	declarations uint64              // a hash of all but the bodies
	bodies       map[*ir.Func]uint64 // of each function, or of the outermost one around it
	named        []*ir.Func          // the outermost functions, in order
}

func (f *File) drawOutline() *outline {
	text := f.Text()
	o := &outline{bodies: map[*ir.Func]uint64{}}
	var declarations maphash.Hash
	declarations.SetSeed(seed)
	funcs := slices.SortedFunc(slices.Values(f.code.Funcs[1:]), func(a, b *ir.Func) int { return int(a.Start - b.Start) })
	var outermost *ir.Func
	done := int32(0)
	for _, fn := range funcs {
		switch {
		case fn.Code == nil:
			continue
		case outermost == nil || fn.Start >= outermost.End:
			outermost, o.named = fn, append(o.named, fn)
			_, _ = declarations.Write(text[min(done, fn.BodyStart):fn.BodyStart])
			maphash.WriteComparable(&declarations, fn.Flags)
			o.bodies[fn], done = maphash.Bytes(seed, text[fn.Start:fn.End]), fn.End
		case fn.Outer == nil: // the body declares a function or a class
			maphash.WriteComparable(&declarations, o.bodies[outermost])
			fallthrough
		default:
			o.bodies[fn] = o.bodies[outermost] + uint64(fn.Start-outermost.Start)
		}
	}
	_, _ = declarations.Write(text[done:])
	for _, class := range f.code.Classes {
		maphash.WriteComparable(&declarations, [2]any{class.Key, len(class.Props)})
		for _, name := range slices.Sorted(maps.Keys(class.Stored)) {
			if t := class.Stored[name]; t != nil {
				maphash.WriteComparable(&declarations, [2]any{name, *t})
			}
		}
	}
	o.declarations = declarations.Sum64()
	return o
}

// changedBodies returns the names of the functions whose bodies differ. ok is false if more than bodies do.
func changedBodies(before, after *File) (names []string, ok bool) {
	was, is := before.outline(), after.outline()
	if was.declarations != is.declarations || len(was.named) != len(is.named) {
		return nil, false
	}
	for i, fn := range is.named {
		if was.bodies[was.named[i]] == is.bodies[fn] {
			continue
		}
		names = append(names, strings.ToLower(fn.Name))
	}
	return names, true
}
