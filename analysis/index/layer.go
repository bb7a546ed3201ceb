package index

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"zvalens/analysis/ir"
)

// layer is some files, with tables that are built when they are first needed.
type layer struct {
	files   map[string]*ir.File // nil hides a file of the layer below
	names   func() *names
	callers func() map[string][]*ir.Func
}

type names struct {
	classes, children map[string][]*ir.Class
	funcs, methods    map[string][]*ir.Func
	consts            map[string][]Constant
}

func newLayer(files map[string]*ir.File) *layer {
	l := &layer{files: files}
	l.names, l.callers = sync.OnceValue(l.findNames), sync.OnceValue(l.findCallers)
	return l
}

func (l *layer) each(visit func(*ir.File)) {
	for _, path := range slices.Sorted(maps.Keys(l.files)) {
		if f := l.files[path]; f != nil {
			visit(f)
		}
	}
}

func (l *layer) findNames() *names {
	n := &names{
		classes: map[string][]*ir.Class{}, children: map[string][]*ir.Class{},
		funcs: map[string][]*ir.Func{}, methods: map[string][]*ir.Func{}, consts: map[string][]Constant{},
	}
	l.each(func(f *ir.File) {
		for _, fn := range f.Named {
			name := strings.ToLower(fn.Name)
			n.funcs[name] = append(n.funcs[name], fn)
		}
		for i := range f.Defines {
			n.consts[f.Defines[i].Name] = append(n.consts[f.Defines[i].Name], Constant{f, &f.Defines[i]})
		}
		for _, class := range f.Classes {
			n.classes[class.Key] = append(n.classes[class.Key], class)
			for _, base := range slices.Concat([]string{class.Parent}, class.Interfaces, class.Traits) {
				if base != "" {
					n.children[base] = append(n.children[base], class)
				}
			}
			for i, name := range class.Keys {
				n.methods[name] = append(n.methods[name], class.Methods[i])
			}
		}
	})
	return n
}

func (l *layer) findCallers() map[string][]*ir.Func {
	callers := map[string][]*ir.Func{}
	l.each(func(f *ir.File) {
		for _, fn := range f.Funcs {
			for _, in := range fn.Code {
				key := fn.CalleeName(in)
				if key == "" {
					continue
				}
				if list := callers[key]; len(list) == 0 || list[len(list)-1] != fn {
					callers[key] = append(list, fn)
				}
			}
		}
	})
	return callers
}
