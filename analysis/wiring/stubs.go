package wiring

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/stubs"
	"zvalens/analysis/syntax"
)

// stubSet is the built-in stubs and the project's own.
type stubSet struct {
	classes   []*stub
	services  map[string]*stub
	functions map[string]*ir.Func
	methods   map[string]bool // the names that some class has
	workers   []*Worker
	unused    []*ir.Func // the project's own workers whose packages it does not require
	deeds     map[*ir.Func]Deeds
	remedies  map[*ir.Func]string
	everyRow  []*ir.Func
	rows      map[string]*Rows
	events    []string // that some worker may announce, be it one that the project does not use
}

// stub is a class that stands for some of a library's.
type stub struct {
	class     *index.Class
	names     []string // one that ends in * stands for all that start so
	methods   map[string]*index.Method
	evidence  string
	forAbsent bool // it also stands for any class that is not installed
}

// Worker is a function of a stub whose loop calls the user's code, as a runtime's does.
type Worker struct {
	Func         *ir.Func
	Name         string // of the runtime
	Unit         string // what one job is called
	Sandbox      bool   // each job gets a clone of the container
	Resets       bool   // it resets services between jobs
	KeepsHandler bool   // it makes the object whose methods it calls before its loop
	handles      []selector
}

// selector chooses the methods that a worker calls.
type selector struct {
	extends, attributes, parameters []string
	tag                             string
	methods                         []string
	takesMessage                    bool
}

// As a model, a stub is always followed and appears in no message.
func compileStub(text []byte) *ir.File { return ir.Compile("", syntax.Parse(text)) }

var builtInStubs = sync.OnceValue(func() (files []*ir.File) {
	names, _ := fs.Glob(stubs.Files, "*.php")
	for _, name := range names {
		text, _ := stubs.Files.ReadFile(name) // it is compiled in
		files = append(files, compileStub(text))
	}
	return files
})

// readStubs puts the project's own first, so that they win.
func (b *builder) readStubs() {
	b.stubs = &stubSet{
		services: map[string]*stub{}, functions: map[string]*ir.Func{}, methods: map[string]bool{},
		deeds: map[*ir.Func]Deeds{}, remedies: map[*ir.Func]string{}, rows: map[string]*Rows{},
	}
	var files []*ir.File
	for _, text := range b.project.Stubs {
		files = append(files, compileStub(text))
	}
	for _, file := range append(files, builtInStubs()...) {
		for _, decl := range file.Classes {
			b.readStubClass(decl)
		}
		for _, fn := range file.Named {
			if settings := b.attribute(file, fn.Attributes, `zvalens\worker`); settings != nil {
				b.readWorker(fn, settings[0])
			} else if rows := b.attribute(file, fn.Attributes, `zvalens\rows`); rows != nil {
				b.readRows(fn, rows[0])
			} else if name := strings.ToLower(fn.Name); b.stubs.functions[name] == nil {
				b.stubs.functions[name] = fn
			}
		}
	}
	for _, file := range append(files, builtInStubs()...) {
		for _, fn := range file.Funcs {
			b.stubs.deeds[fn] = b.deedsOf(fn, nil)
			for _, args := range b.attribute(file, fn.Attributes, `zvalens\remedy`) {
				b.stubs.remedies[fn] = args.at("text", 0).text
			}
		}
	}
}

// RemedyOf returns what a warning is to advise for a holder that a function of a stub adds to, or "".
func (w *Wiring) RemedyOf(stub *ir.Func) string { return w.stubs.remedies[stub] }

// Deeds is what a function of a stub does that a run must not miss.
type Deeds struct {
	Keeps               bool     // it adds to a holder that no kernel resets
	KeepsUntilReset     bool     // it adds to any holder
	Removes             bool     // it replaces a holder, or takes something out of one
	RemovesFromArgument bool     // that holder is one of the user's, which it takes by reference
	Events              []string // that it announces by name
	Forwards            []string // the methods that it calls on an object of the class that it was called on
	AnnouncesObject     bool     // it announces its object or an argument
}

// DeedsOf returns those of a function or method of a stub.
func (w *Wiring) DeedsOf(stub *ir.Func) Deeds { return w.stubs.deeds[stub] }

func (b *builder) deedsOf(fn *ir.Func, callers []*ir.Func) (does Deeds) {
	scope := b.index.ScopeOf(fn)
	does.KeepsUntilReset = fn.Traits&ir.WritesArray != 0
	does.Keeps = does.KeepsUntilReset && (scope == nil || b.Resets(scope) == nil)
	for pc, in := range fn.Code {
		if in.Op == ir.Unset || in.Op == ir.Assign || in.Op == ir.Send {
			steps := fn.Steps(int32(pc))
			does.Removes = does.Removes || len(steps) > 0 && (in.Op == ir.Unset || steps[len(steps)-1].Op != ir.StepDim)
		}
	}
	does.RemovesFromArgument = does.Removes && len(fn.Params) > 0 && fn.Params[0].ByRef
	b.eachCallIn(fn, func(c call) {
		if c.name == `zvalens\announce` {
			does.Events, does.AnnouncesObject = append(does.Events, c.arg("", 0).name()), does.AnnouncesObject || c.arg("", 0).text == ""
		}
		name := c.receiver().asked
		if service, ok := c.chainedTo(); ok {
			if name = service.arg("", 0).name(); service.name == `zvalens\instance` {
				does.Forwards = append(does.Forwards, c.name)
			}
		}
		if callee := b.StubMethod(nil, name, c.name); callee != nil && !slices.Contains(callers, callee.Func) {
			inner := b.deedsOf(callee.Func, append(callers, fn))
			does.Keeps, does.Removes = does.Keeps || inner.Keeps, does.Removes || inner.Removes
			does.KeepsUntilReset = does.KeepsUntilReset || inner.KeepsUntilReset
		}
	})
	return does
}

func (b *builder) readStubClass(decl *ir.Class) {
	s := &stub{class: b.index.Link(decl), names: []string{decl.Key}, methods: map[string]*index.Method{}}
	for _, args := range b.attribute(decl.File, decl.Attributes, `zvalens\standsfor`) {
		s.names, s.forAbsent = append(s.names, args.names()...), args.get("absent").truth == heap.True
	}
	for _, args := range b.attribute(decl.File, decl.Attributes, `zvalens\service`) {
		s.names, s.evidence = append(s.names, args.names()...), cmp.Or(args.get("lifetime").text, "is shared by the framework")
		for _, name := range append(args.names(), decl.Key) {
			b.stubs.services[name] = cmp.Or(b.stubs.services[name], s)
		}
		b.booted[decl.Key] = args.get("lazy").truth != heap.True
	}
	for i, fn := range decl.Methods {
		names := []string{decl.Keys[i]}
		for _, args := range b.attribute(decl.File, fn.Attributes, `zvalens\also`) {
			names = append(names, args.names()...)
		}
		for _, name := range names {
			s.methods[name], b.stubs.methods[name] = s.class.Method(decl.Keys[i]), true
		}
	}
	b.readTagAttributes(s.class, s.class)
	b.stubs.classes = append(b.stubs.classes, s)
}

func (b *builder) readWorker(fn *ir.Func, settings literal) {
	b.eachCallIn(fn, func(c call) {
		for _, event := range c.Args {
			b.stubs.events = append(b.stubs.events, b.read(event).name())
		}
	}, `zvalens\announce`, `zvalens\cleanup`)
	if packages := settings.get("packages").names(); packages != nil && !slices.ContainsFunc(packages, b.requires) {
		if !slices.Contains(builtInStubs(), fn.File) {
			b.stubs.unused = append(b.stubs.unused, fn)
		}
		return
	}
	worker := &Worker{Func: fn, Name: cmp.Or(settings.get("name").text, "the stub "+fn.ShortName()+"()"), Unit: cmp.Or(settings.at("unit", 0).text, "job"), Sandbox: settings.get("sandbox").truth == heap.True}
	b.eachCallIn(fn, func(call) { worker.Resets = true }, `zvalens\resetservices`)
	b.eachCallIn(fn, func(c call) { worker.KeepsHandler = fn.EndOfLoopsAround(c.pc) == c.pc }, `zvalens\handler`)
	for _, args := range b.attribute(fn.File, fn.Attributes, `zvalens\handles`) {
		worker.handles = append(worker.handles, selector{
			args.get("extends").names(), args.get("attribute").names(), args.get("parameter").names(),
			args.get("tag").text, args.get("methods").names(), args.get("message").truth == heap.True,
		})
	}
	b.stubs.workers = append(b.stubs.workers, worker)
}

// OwnWorkers returns those of the project's own stubs.
func (w *Wiring) OwnWorkers() []*Worker {
	return slices.DeleteFunc(slices.Clone(w.stubs.workers), func(worker *Worker) bool { return slices.Contains(builtInStubs(), worker.Func.File) })
}

// UnusedWorkers returns those of the project's own stubs that are for packages which it does not require.
func (w *Wiring) UnusedWorkers() []*ir.Func { return w.stubs.unused }

// isHandled reports whether a worker of this project calls the methods that have a tag.
func (b *builder) isHandled(tag string) bool {
	return slices.ContainsFunc(b.stubs.workers, func(w *Worker) bool {
		return slices.ContainsFunc(w.handles, func(s selector) bool { return s.tag == tag })
	})
}

func (s *stub) hasName(name string) bool {
	return slices.ContainsFunc(s.names, func(own string) bool {
		start, isPattern := strings.CutSuffix(own, "*")
		return name == own || isPattern && strings.HasPrefix(name, start)
	})
}

// StubMethod returns the method of a stub that stands for a class's, or nil. The class may be nil if it is known only by name.
func (w *Wiring) StubMethod(class *index.Class, className, method string) *index.Method {
	if !w.stubs.methods[method] {
		return nil
	}
	for _, s := range w.stubs.classes {
		if s.methods[method] != nil && w.standsFor(s, class, className) {
			return s.methods[method]
		}
	}
	return nil
}

func (w *Wiring) standsFor(s *stub, class *index.Class, className string) bool {
	if class == nil {
		return s.hasName(className) || s.forAbsent && strings.Contains(className, `\`) && w.stubs.services[className] == nil
	}
	for name := range class.Ancestors() {
		if s.hasName(name) && (class == s.class || w.mayBeStubbed(name)) {
			return true
		}
	}
	return false
}

// mayBeStubbed is false for a class of the user's own, and for one that merely has a name such as Log, by which a facade is also known.
func (w *Wiring) mayBeStubbed(name string) bool {
	class := w.classNamed(name)
	return class == nil || class.Is(facadeSpace+"facade") && !strings.Contains(name, `\`) || !w.isOwnClass(class) && (strings.Contains(name, `\`) || w.stubs.services[name] == nil)
}

// HasStub reports whether a stub stands for a class.
func (w *Wiring) HasStub(class *index.Class) bool {
	return slices.ContainsFunc(w.stubs.classes, func(s *stub) bool { return w.standsFor(s, class, "") })
}

// StubsNamed returns the methods of all stubs that have a name.
func (w *Wiring) StubsNamed(name string) (methods []*index.Method) {
	for _, s := range w.stubs.classes {
		if s.methods[name] != nil {
			methods = append(methods, s.methods[name])
		}
	}
	return methods
}

// StubRemovers returns those of them that take something out of a holder.
func (w *Wiring) StubRemovers(name string) []*index.Method {
	return slices.DeleteFunc(w.StubsNamed(name), func(method *index.Method) bool { return !w.stubs.deeds[method.Func].Removes })
}

// KeepsInEngine reports whether a method of a built-in class that has a name may add to one of PHP's own lists.
func (w *Wiring) KeepsInEngine(method string) bool {
	return w.stubs.methods[method] && slices.ContainsFunc(w.stubs.classes, func(s *stub) bool {
		return s.methods[method] != nil && !strings.Contains(s.class.Key, `\`) && w.stubs.deeds[s.methods[method].Func].Keeps
	})
}

// HasStubNamed reports whether any stub has a method of a name.
func (w *Wiring) HasStubNamed(method string) bool { return w.stubs.methods[method] }

// StubFunction returns the function of a stub that has a name, or nil.
func (w *Wiring) StubFunction(name string) *ir.Func { return w.stubs.functions[name] }

// IsStub reports whether a class, which may be nil, is one of a stub.
func IsStub(class *index.Class) bool {
	return class != nil && class.Builtin == nil && class.Decl != nil && class.Decl.File.Path == ""
}

// Entry is a method that a worker calls for each job.
type Entry struct {
	Func         *ir.Func
	TakesMessage bool // its first argument is the job's input, whatever its class
}

// EntriesOf returns the first worker that calls methods of a class, and those methods.
func (w *Wiring) EntriesOf(class *index.Class) (worker *Worker, entries []Entry) {
	for _, worker := range w.stubs.workers {
		for _, s := range worker.handles {
			for _, fn := range w.selected(class, s) {
				if fn.Code != nil && fn.Flags&syntax.Damaged == 0 && !slices.ContainsFunc(entries, func(e Entry) bool { return e.Func == fn }) {
					entries = append(entries, Entry{fn, s.takesMessage})
				}
			}
		}
		if entries != nil {
			return worker, entries
		}
	}
	return nil, nil
}

func (w *Wiring) selected(class *index.Class, s selector) (methods []*ir.Func) {
	has := func(attributes []ir.Attribute) bool {
		return slices.ContainsFunc(attributes, func(a ir.Attribute) bool { return slices.Contains(s.attributes, a.Key) })
	}
	named := s.methods
	if s.tag != "" {
		named = w.tags[tagged{class.Key, s.tag}]
	}
	if s.extends != nil && !slices.ContainsFunc(s.extends, class.Is) || named != nil && s.tag == "" && class.IsAbstract() {
		return nil
	}
	for _, name := range named {
		if method := class.Method(name); method != nil && method.Func != nil && w.isOwn(method.Func.File) && (s.attributes == nil || has(class.Decl.Attributes)) {
			methods = append(methods, method.Func)
		}
	}
	if named != nil || s.tag != "" {
		return methods
	}
	for _, fn := range class.Decl.Methods {
		isCallable := fn.Flags&(syntax.Private|syntax.Protected|syntax.Static) == 0 && (!strings.HasPrefix(fn.Name, "__") || strings.EqualFold(fn.Name, "__invoke"))
		if isCallable && (s.attributes == nil || has(fn.Attributes) || has(class.Decl.Attributes)) && (s.parameters == nil || w.takesOneOf(fn, s.parameters)) {
			methods = append(methods, fn)
		}
	}
	return methods
}

// takesOneOf looks at the first parameter.
func (w *Wiring) takesOneOf(fn *ir.Func, classes []string) bool {
	if len(fn.Params) == 0 || classOfType(fn.Params[0].Type) == "" {
		return false
	}
	class := w.files.Class(fn.Params[0].Type.Class, fn.File)
	return slices.Contains(classes, fn.Params[0].Type.Class) || class != nil && slices.ContainsFunc(classes, class.Is)
}
