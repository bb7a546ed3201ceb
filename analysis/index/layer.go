package index

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"zvalens/analysis/ir"
)

// layer is some files, with tables that are built when they are first needed.
type layer struct {
	files   map[string]*ir.File // nil hides a file of the layer below
	sorted  func() []*ir.File
	names   func() *names
	callers func() map[string][]*ir.Func
	writers func() map[string][]*ir.Func
	readers func() map[string][]*ir.Func
	statics func() map[string][]*ir.Func
}

type names struct {
	classes, children map[string][]*ir.Class
	funcs, methods    map[string][]*ir.Func
	consts            map[string][]Constant
	unbinders         map[string][]*ir.File
}

func newLayer(files map[string]*ir.File) *layer {
	l := &layer{files: files}
	l.sorted = sync.OnceValue(l.sort)
	l.names = sync.OnceValue(l.findNames)
	l.callers = sync.OnceValue(func() map[string][]*ir.Func { return l.funcsBy(calledAt) })
	l.writers = sync.OnceValue(func() map[string][]*ir.Func { return l.funcsBy(writtenAt) })
	l.readers = sync.OnceValue(func() map[string][]*ir.Func { return l.funcsBy(propertyAt) })
	l.statics = sync.OnceValue(func() map[string][]*ir.Func { return l.funcsBy(staticAt) })
	return l
}

func (l *layer) sort() []*ir.File {
	files := slices.DeleteFunc(slices.Collect(maps.Values(l.files)), func(f *ir.File) bool { return f == nil })
	slices.SortFunc(files, func(a, b *ir.File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

func (l *layer) each(visit func(*ir.File)) {
	for _, f := range l.sorted() {
		visit(f)
	}
}

func (l *layer) findNames() *names {
	n := &names{
		classes: map[string][]*ir.Class{}, children: map[string][]*ir.Class{},
		funcs: map[string][]*ir.Func{}, methods: map[string][]*ir.Func{}, consts: map[string][]Constant{},
		unbinders: map[string][]*ir.File{},
	}
	l.each(func(f *ir.File) {
		for _, fn := range f.Named {
			name := strings.ToLower(fn.Name)
			n.funcs[name] = append(n.funcs[name], fn)
		}
		for i := range f.Defines {
			n.consts[f.Defines[i].Name] = append(n.consts[f.Defines[i].Name], Constant{f, &f.Defines[i]})
		}
		for _, name := range f.Unbinds {
			n.unbinders[name] = append(n.unbinders[name], f)
		}
		for _, class := range f.Classes {
			n.classes[class.Key] = append(n.classes[class.Key], class)
			for _, base := range basesOf(class) {
				n.children[base] = append(n.children[base], class)
			}
			for i, name := range class.Keys {
				n.methods[name] = append(n.methods[name], class.Methods[i])
			}
		}
	})
	return n
}

// funcsBy lists the functions under each name that one of their instructions has.
func (l *layer) funcsBy(nameAt func(fn *ir.Func, pc int32) string) map[string][]*ir.Func {
	funcs := map[string][]*ir.Func{}
	l.each(func(f *ir.File) {
		for _, fn := range f.Funcs {
			for pc := range fn.Code {
				name := nameAt(fn, int32(pc))
				if name == "" {
					continue
				}
				if list := funcs[name]; len(list) == 0 || list[len(list)-1] != fn {
					funcs[name] = append(list, fn)
				}
			}
		}
	})
	return funcs
}

func calledAt(fn *ir.Func, pc int32) string { return fn.CalleeName(fn.Code[pc]) }

func writtenAt(fn *ir.Func, pc int32) (property string) {
	if in := &fn.Code[pc]; in.Op < ir.Assign || in.Op > ir.Send || in.Op == ir.Send && in.A != in.B+2 {
		return ""
	}
	for i := range fn.Steps(pc) {
		property = cmp.Or(propertyAt(fn, pc+1+int32(i)), property)
	}
	return property
}

func propertyAt(fn *ir.Func, pc int32) string { return fn.PropertyName(fn.Code[pc]) }

func staticAt(fn *ir.Func, pc int32) string {
	name, _ := fn.StaticChangedAt(pc)
	return name
}
