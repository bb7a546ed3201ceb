package analysis

import (
	"bytes"
	"hash/maphash"
	"maps"
	"slices"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

var seed = maphash.MakeSeed()

// outline tells an edit inside a function body from one that may change what other code means.
type outline struct {
	declarations uint64            // a hash of all but the bodies
	bodies       map[uint64]uint64 // by ID: a hash of each function, or of the outermost one around it
}

func (f *File) drawOutline() *outline {
	text := f.Text()
	// The statements of the top level lie between the functions, so any edit may move them.
	o := &outline{bodies: map[uint64]uint64{f.code.Main.ID: maphash.Bytes(seed, text)}}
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
			outermost = fn
			_, _ = declarations.Write(text[min(done, fn.BodyStart):fn.BodyStart])
			maphash.WriteComparable(&declarations, fn.Flags&^syntax.Damaged)
			o.bodies[fn.ID], done = maphash.Bytes(seed, text[fn.Start:fn.End])+uint64(fn.Flags), fn.End
		case fn.Outer == nil: // the body declares a function or a class
			maphash.WriteComparable(&declarations, o.bodies[outermost.ID])
			fallthrough
		default:
			o.bodies[fn.ID] = o.bodies[outermost.ID] + uint64(fn.Start-outermost.Start)
		}
	}
	o.addInlining(f.code)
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

// addInlining makes a body differ once the optimiser may put one of its callees into it, or may no longer.
func (o *outline) addInlining(file *ir.File) {
	for _, fn := range file.Funcs {
		for pc, in := range fn.Code {
			if name := fn.CalleeName(in); name != "" && file.MayInline(name) {
				o.bodies[fn.ID] += maphash.Comparable(seed, pc)
			}
		}
	}
}

// editOf says how a file differs from the one that it replaces. Either may be nil.
func editOf(before, after *File) (edit index.Edit) {
	if before != nil {
		edit.Before = before.code
	}
	if after != nil {
		edit.After = after.code
	}
	if before == nil || after == nil || !declareTheSame(before, after) {
		return edit
	}
	was, is := before.outline().bodies, after.outline().bodies
	if edit.Bodies = map[uint64]bool{}; before.code.HasSameCode(after.code) {
		return edit
	}
	for _, bodies := range []map[uint64]uint64{was, is} {
		for id := range bodies {
			if was[id] != is[id] {
				edit.Bodies[id] = true
			}
		}
	}
	return edit
}

func declareTheSame(a, b *File) bool {
	return slices.Equal(a.code.Unbinds, b.code.Unbinds) && slices.Equal(a.code.Includes, b.code.Includes) && a.code.Link == b.code.Link &&
		(a.outline().declarations == b.outline().declarations || a.frame() == b.frame())
}

// hashFrame hashes a file without its top-level statements, but for those that declare something.
func (f *File) hashFrame() uint64 {
	var ends []int32 // of declarations
	for _, fn := range f.code.Funcs[1:] {
		ends = append(ends, fn.End)
	}
	for _, class := range f.code.Classes {
		ends = append(ends, class.End)
	}
	slices.Sort(ends)
	var statements []ir.Instr
	defines := false
	for _, in := range f.code.Main.Code {
		if defines = defines || in.Op == ir.Define; in.Op != ir.Stmt {
			continue
		}
		if next, _ := slices.BinarySearch(ends, in.Pos+1); !defines && (next == len(ends) || ends[next] > in.A) {
			statements = append(statements, in)
		}
		defines = false
	}
	slices.SortFunc(statements, func(a, b ir.Instr) int { return int(a.Pos - b.Pos) })
	var frame maphash.Hash
	frame.SetSeed(seed)
	text, done := f.Text(), int32(0)
	for _, in := range statements {
		_, _ = frame.Write(bytes.TrimSpace(text[min(done, in.Pos):in.Pos]))
		done = max(done, in.A)
	}
	_, _ = frame.Write(bytes.TrimSpace(text[done:]))
	maphash.WriteComparable(&frame, len(ends))
	return frame.Sum64()
}
