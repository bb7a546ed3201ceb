package measure

import (
	"bytes"
	"go/token"
	"slices"
	"strings"
	"sync"

	"zvalens/analysis/sites"
	"zvalens/workspace"
)

// code is the files that the processes have loaded. They share it, so a site has one number in all of them.
type code struct {
	inProject func(path string) bool

	mutex     sync.RWMutex
	files     map[string]*file // the latest text of each, by the name that PHP gives it
	order     []*file
	sites     []*site
	classes   map[string]*class // by name in lower case
	borrowers map[sites.Port][]variable
	writes    map[string][]*write // by the name that they write to
}

type file struct {
	*sites.File
	name      string // as PHP spells it
	path      string // as the workspace does
	inProject bool
	text      []byte
	lines     *token.File
	sites     []*site
	rewritten string
}

type class struct {
	*sites.Class
	file *file
}

type write struct {
	sites.Write
	file *file
	site *site // nil if it is not counted
}

type siteKind uint8

const (
	loopSite siteKind = iota
	foreachSite
	functionSite
	writeSite
	callSite   // a write that is counted where it stands in an expression
	staticSite // not counted: it only numbers a static variable
)

// site is a point in the code at which the probe counts.
type site struct {
	sites.Span
	id          int
	kind        siteKind
	file        *file
	fn          *sites.Func // the one that it is in, or is; nil at the top level
	point       sites.Point
	name        string // of a static variable
	first, last int    // its lines
}

func (s *site) repeats() bool { return s.kind <= functionSite }

func newCode(inProject func(string) bool) *code {
	return &code{
		inProject: inProject, files: map[string]*file{}, classes: map[string]*class{},
		borrowers: map[sites.Port][]variable{}, writes: map[string][]*write{},
	}
}

// load returns the file with that name and text, which it reads if it is new.
func (c *code) load(name string, text []byte, isScript bool) *file {
	if f := c.file(name); f != nil && bytes.Equal(f.text, text) {
		return f
	}
	f := &file{File: sites.Read(text), name: name, path: pathOf(name), text: text}
	f.inProject = isScript || c.inProject(f.path)
	f.lines = token.NewFileSet().AddFile(name, 1, len(text))
	f.lines.SetLinesForContent(bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte(" \n")), []byte("\r"), []byte("\n")))

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if other := c.files[name]; other != nil && bytes.Equal(other.text, text) { // another process has sent it meanwhile
		return other
	}
	c.files[name], c.order = f, append(c.order, f)
	for _, declared := range f.Classes {
		if declared.Name != "" {
			c.classes[strings.ToLower(declared.Name)] = &class{declared, f}
		}
	}
	for _, b := range f.Borrowers {
		if b.Function != "" {
			c.borrowers[b.Port] = append(c.borrowers[b.Port], variable{f, b.Func, b.Name})
		}
	}
	c.addSites(f)
	f.rewritten = f.rewrite()
	return f
}

func pathOf(name string) string {
	if strings.Contains(name, "://") || name == "" || name == commandLineCode {
		return name
	}
	return workspace.Abs(name)
}

func (c *code) addSites(f *file) {
	add := func(kind siteKind, span sites.Span, fn *sites.Func, point sites.Point) *site {
		s := &site{Span: span, id: len(c.sites), kind: kind, file: f, fn: fn, point: point}
		s.first, s.last = f.line(span.Start), f.line(span.End-1)
		c.sites, f.sites = append(c.sites, s), append(f.sites, s)
		return s
	}
	// A function is the job when an extension runs the loop. The project's own are enough for that, and each site costs time.
	for _, fn := range f.Funcs {
		if fn.Entry.Offset > 0 && f.inProject {
			add(functionSite, fn.Span, fn, fn.Entry)
		}
	}
	for _, loop := range f.Loops {
		if loop.Head.Offset > 0 && loop.Foreach {
			add(foreachSite, loop.Span, loop.Func, loop.Head)
		} else if loop.Head.Offset > 0 {
			add(loopSite, loop.Span, loop.Func, loop.Head)
		}
	}
	counted := map[sites.Span]*site{}
	for _, w := range f.Writes {
		if w.IsCall {
			counted[w.Span] = add(callSite, w.Span, w.Func, sites.Point{})
		} else if w.How == sites.Appends && w.Before.Offset > 0 && counted[w.Span] == nil && !f.isLocal(w) {
			counted[w.Span] = add(writeSite, w.Span, w.Func, w.Before)
		}
	}
	for _, w := range f.Writes {
		c.writes[w.Name] = append(c.writes[w.Name], &write{w, f, counted[w.Span]})
	}
	for _, static := range f.Statics {
		if static.After.Offset > 0 && static.Func != nil && static.Func.Name != "" { // the census reads a closure's through the closure
			add(staticSite, static.Span, static.Func, static.After).name = static.Name
		}
	}
}

func (c *code) file(name string) *file {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.files[name]
}

func (c *code) site(id int) *site {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.sites[id]
}

func (c *code) writesTo(name string) []*write {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.writes[name]
}

func (c *code) borrowersAt(port sites.Port) []variable {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.borrowers[port]
}

func (f *file) line(offset int32) int { return f.lines.Line(f.lines.Pos(int(offset))) }

// isLocal reports whether a write is to a variable that no other function can see.
func (f *file) isLocal(w sites.Write) bool {
	isAlias := func(other sites.Write) bool { return other.Func == w.Func && other.Alias == w.Target }
	return w.Kind == sites.Variable && w.Func != nil && !f.isStatic(w.Func, w.Name) &&
		!slices.Contains(w.Func.Globals, w.Name) && f.borrower(w) == nil && !slices.ContainsFunc(f.Writes, isAlias)
}

// borrower returns how the variable that a statement writes to is bound to another function's, or nil.
func (f *file) borrower(w sites.Write) *sites.Borrower {
	for i, b := range f.Borrowers {
		if w.Kind == sites.Variable && b.Func == w.Func && b.Name == w.Name {
			return &f.Borrowers[i]
		}
	}
	return nil
}

func (f *file) isStatic(fn *sites.Func, name string) bool {
	return slices.ContainsFunc(f.Statics, func(s sites.Static) bool { return s.Func == fn && s.Name == name })
}

// funcAt returns the innermost function that has a line, or nil.
func (f *file) funcAt(line int) *sites.Func {
	for _, fn := range slices.Backward(f.Funcs) {
		if f.line(fn.Start) <= line && line <= f.line(fn.End-1) {
			return fn
		}
	}
	return nil
}

func within(inner, outer sites.Span) bool {
	return outer.Start <= inner.Start && inner.End <= outer.End
}
