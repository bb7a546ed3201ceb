package measure

import (
	"slices"

	"zvalens/analysis/sites"
	"zvalens/measure/result"
)

// mostPlaces is how many adding statements, and how many calls, are given for a holder.
const mostPlaces = 8

// place describes a line, with its path in full.
func (f *file) place(line int, role result.Role) result.Place {
	first, last := line, line
	spans := f.Statements
	if fn := f.funcAt(line); fn != nil {
		for fn.Outer != nil {
			fn = fn.Outer
		}
		spans = []sites.Span{fn.Span}
	}
	for _, span := range spans {
		if from, to := f.line(span.Start), f.line(span.End-1); from <= line && line <= to {
			first, last = from, to
		}
	}
	return result.Place{File: f.path, Line: line, Role: role, Scope: result.NewScope(f.text, first, last)}
}

func (s *site) place() result.Place { return s.file.place(s.first, "") }

func (at frame) place(role result.Role) result.Place {
	if at.file == nil {
		return result.Place{File: pathOf(at.name), Line: at.line, Role: role}
	}
	return at.file.place(at.line, role)
}

// writesOf returns the statements that may write to what a label stands for.
func (c *code) writesOf(l label) (found []*write) {
	keep := func(name string, test func(*write) bool) {
		for _, w := range c.writesTo(name) {
			if test(w) {
				found = append(found, w)
			}
		}
	}
	switch l.kind {
	case "property", "collection":
		keep(l.name, func(w *write) bool { return w.Kind == sites.Property && (!w.Own || c.sharesMembers(l.owner, w)) })
	case "static-property":
		keep(l.name, func(w *write) bool {
			isNamed := slices.Contains(c.lineage(c.class(w.Class)), c.class(l.owner))
			return w.Kind == sites.StaticProperty && (isNamed || w.Own && c.sharesMembers(l.owner, w))
		})
	case "table":
		for _, name := range tableWriters[l.name] {
			found = append(found, c.callsOf(name)...)
		}
		if l.name == "globals" {
			keep("", func(w *write) bool { return w.Kind == sites.Global })
		}
	default:
		v := c.variableOf(l).origin()
		keep(v.name, func(w *write) bool {
			if w.Kind == sites.Variable {
				other := variable{w.file, w.Func, w.Name}.origin()
				return other == v || l.kind == "global" && other.fn == nil
			}
			return w.Kind == sites.Global && l.kind == "global"
		})
	}
	return found
}

func (c *code) callsOf(function string) []*write {
	return slices.DeleteFunc(slices.Clone(c.writesTo(function)), func(w *write) bool { return w.Kind != sites.Builtin })
}

// origin follows captures by reference, and global statements, to the variable that they share.
func (v variable) origin() variable {
	for v.fn != nil && slices.Contains(v.fn.Shared, v.name) {
		v.fn = v.fn.Outer
	}
	if v.fn != nil && slices.Contains(v.fn.Globals, v.name) {
		v.fn = nil
	}
	return v
}

// sharesMembers reports whether $this or self, in a statement, may have the properties that a class declares.
func (c *code) sharesMembers(owner string, w *write) bool {
	declared := c.class(owner)
	if declared == nil || w.class() == nil {
		return w.Func != nil && w.Func.Name == "" // a closure may be bound to anything
	}
	has := func(family []*class, member *sites.Class) bool {
		return slices.ContainsFunc(family, func(other *class) bool { return other.Class == member })
	}
	return has(c.lineage(declared), w.Func.Class) || has(c.lineage(&class{w.Func.Class, w.file}), declared.Class)
}

// declarationOf returns where a holder is declared, or first given a value.
func (c *code) declarationOf(l label) (place result.Place, ok bool) {
	at := func(f *file, span sites.Span) (result.Place, bool) {
		return f.place(f.line(span.Start), result.Declares), true
	}
	switch l.kind {
	case "property", "collection", "static-property":
		for _, declared := range c.lineage(c.class(l.owner)) {
			if span, ok := declared.Props[l.name]; ok {
				return at(declared.file, span)
			}
		}
	case "table":
	default:
		v := c.variableOf(l).origin()
		if v.file != nil {
			for _, static := range v.file.Statics {
				if static.Func == v.fn && static.Name == v.name {
					return at(v.file, static.Span)
				}
			}
			if v.fn != nil && slices.Contains(v.fn.Params, v.name) {
				return at(v.file, v.fn.Span)
			}
		}
		for _, w := range c.writesOf(l) {
			if w.How == sites.Assigns || w.How == sites.Resets {
				return at(w.file, w.Span)
			}
		}
	}
	return place, false
}

// activity is how often each site was passed during some jobs. Those that were only passed before have a zero.
type activity map[int]int

func activityBetween(first, last *census) activity {
	a := activity{}
	for id, passes := range last.passes {
		a[id] = passes - first.passes[id]
	}
	return a
}

// siteAround returns the innermost site that has a span, in the same function, or nil.
func (f *file) siteAround(span sites.Span) (found *site) {
	var fn *sites.Func
	for _, other := range f.Funcs {
		if within(span, other.Span) {
			fn = other
		}
	}
	for _, s := range f.sites {
		if s.kind != staticSite && s.fn == fn && within(span, s.Span) && (found == nil || within(s.Span, found.Span)) {
			found = s
		}
	}
	return found
}

// ran reports whether a statement may have run, and whether that is known.
func (a activity) ran(w *write) (may, known bool) {
	s := w.file.siteAround(w.Span)
	if s == nil {
		return w.Func != nil, false
	}
	return a[s.id] > 0, true
}

// throughReferences adds the writes to all that is made a reference to the holder, by a statement that may have run.
func (c *code) throughReferences(writes []*write, a activity) []*write {
	follow := func(name string, isAlias func(*write) bool) {
		for _, w := range c.writesTo(name) {
			if isAlias(w) && !slices.Contains(writes, w) {
				writes = append(writes, w)
			}
		}
	}
	for i := 0; i < len(writes); i++ {
		lender := writes[i]
		aliases := c.borrowersAt(lender.Port)
		if len(aliases) == 0 && lender.Alias.Kind == 0 || !a.mayHaveBound(lender) {
			continue
		}
		if alias := lender.Alias; alias.Kind == sites.Variable {
			aliases = []variable{{lender.file, lender.Func, alias.Name}}
		} else if alias.Kind != 0 {
			follow(alias.Name, func(w *write) bool {
				return w.Kind == alias.Kind && (!w.Own || !alias.Own || w.class() == lender.class())
			})
		}
		for _, alias := range aliases {
			follow(alias.name, func(w *write) bool {
				return w.Kind == sites.Variable && alias.origin() == variable{w.file, w.Func, w.Name}.origin()
			})
		}
	}
	return writes
}

// mayHaveBound is ran for a statement that lends. A parameter ends with its call, but any other reference may be older than the jobs.
func (a activity) mayHaveBound(lender *write) bool {
	if lender.Port.Function != "" && lender.Port.Position != sites.Returned {
		may, _ := a.ran(lender)
		return may
	}
	return a.mayEverHaveRun(lender)
}

func (a activity) mayEverHaveRun(w *write) bool {
	s := w.file.siteAround(w.Span)
	if s == nil {
		return true
	}
	_, hasEverRun := a[s.id]
	return hasEverRun
}

func (w *write) class() *sites.Class {
	if w.Func == nil {
		return nil
	}
	return w.Func.Class
}

// addersOf returns the statements that write most directly to some holders, among those that the jobs ran.
func (c *code) addersOf(a activity, labels ...label) (adders []*write) {
	for _, l := range labels {
		for _, w := range c.throughReferences(c.writesOf(l), a) {
			may, known := a.ran(w)
			isByNameAlone := w.Kind == sites.Property && !w.Own
			if l.kind == "table" && (l.name == "libxml errors" || l.name == "output buffers") { // any parse or echo adds, after this call
				may = a.mayEverHaveRun(w)
			}
			if !may || w.How == sites.Resets || isByNameAlone && !known {
				continue
			}
			if len(adders) > 0 && w.How < adders[0].How {
				adders = nil
			}
			if len(adders) == 0 || w.How == adders[0].How {
				adders = append(adders, w)
			}
		}
	}
	return adders
}

// placesOf returns a holder's declaration, its adding statements, and the project's nearest calls that led to them.
func (w *watcher) placesOf(g *growth, a activity) (places []result.Place) {
	add := func(place result.Place) {
		count := 0
		for _, other := range places {
			if other.File == place.File && other.Line == place.Line && other.Role != result.Declares {
				return
			} else if other.Role == place.Role {
				count++
			}
		}
		if count < mostPlaces {
			places = append(places, place)
		}
	}
	labels := append([]label{g.last().label}, g.links...)
	if place, ok := w.code.declarationOf(labels[0]); ok {
		add(place)
	}
	adders := w.addersTo(g.last(), w.code.addersOf(a, labels...))
	if g.links != nil && g.last().entries[0] > 0 { // a chain that hangs from an array may have nothing to do with what fills the array
		adders = append(w.code.addersOf(a, g.links...), adders...)
	}
	for _, adder := range adders {
		add(adder.file.place(adder.file.line(adder.At), result.Adds))
	}
	keeper := g
	if g.inside != nil {
		keeper = g.inside
		adders = w.addersTo(keeper.last(), w.code.addersOf(a, keeper.last().label))
	}
	for _, adder := range adders {
		for _, call := range w.trailOf(adder, keeper.last()).calls {
			add(call.place(result.Calls))
		}
	}
	if !slices.ContainsFunc(places, func(place result.Place) bool { return place.Role == result.Calls }) {
		for _, entry := range keeper.newEntries() {
			if entry == nil {
				continue
			}
			if f, line := w.code.locate(entry.owner); f != nil && f.inProject {
				add(f.place(line, result.Makes))
			}
		}
	}
	return places
}
