// Package wiring knows how an application is put together: what its container gives for a name and how long that is kept,
// what its facades stand for, who listens to what, and which workers call its code. It reads configuration, and runs nothing.
package wiring

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// Source is what a Wiring is read from.
type Source struct {
	Index   *index.Index
	Project *facts.Project
	IsOwn   func(*ir.File) bool // it is in no installed package
	IsTest  func(*ir.Func) bool
	Poll    func() // ends the reading if nobody waits for it any more
}

// Wiring never changes once it is read, and is as safe to share as its index. Every name that it takes or gives is in lower case.
type Wiring struct {
	files        *index.Index
	root         *ir.File // of two classes with one name, the nearer to it is meant
	project      *facts.Project
	isOwn        func(*ir.File) bool
	stubs        *stubSet
	bindings     map[string]*binding
	facades      map[string]string   // the name that each class stands for
	namesOf      map[string][]string // the other names that give each class
	listeners    map[string][]Callback
	fewValued    map[string][]string // by model: the attributes that it casts to an enum or a boolean
	tags         map[tagged][]string // methods
	alwaysShared []string            // the interfaces whose objects the framework shares
	sharesAll    string              // if the container keeps whatever it makes: the evidence
	booted       map[string]bool     // by Service.ID: those that are made before the first job
	flushed      map[string]bool     // and those that a sandbox forgets all the same
	asked        Words               // the packages that it would differ by
	rivals       []string            // the files whose classes a nearer root might mean instead
}

// binding is what a container is told of a name.
type binding struct {
	class     string // it makes an object of this class; or else
	target    string // it gives what it would for this name
	evidence  string // why it keeps the object, following the class's name: "is a singleton, bound in AppServiceProvider::register"
	isAtStart bool   // the object is there before the first job, whoever asks
}

type tagged struct{ class, tag string }

// Callback is code that a framework calls: a closure, or a method of a service.
type Callback struct {
	Closure  *ir.Func
	Captures map[string]string // the services that the closure has captured, by variable; "this" is one
	Service  string
	Method   string
}

// Service is what a container gives for a name.
type Service struct {
	ID       string       // equal for names that give the same object
	Class    *index.Class // nil if it is not in the workspace
	Evidence string       // why it is kept for the whole process; empty if each that asks gets its own
	IsStub   bool
}

// builder is a Wiring that is being read.
type builder struct {
	*Wiring
	*reader
	source  Source
	classes []*index.Class        // the user's own, without tests
	called  map[*index.Class]bool // those that have a tag of Symfony's
	atStart []string              // the names that are asked for before the first job
}

// Read works out the wiring of a project. It tells the index of each body that it looks into.
func Read(source Source) *Wiring {
	w := &Wiring{
		files: source.Index, root: &ir.File{Path: source.Project.Root + "/"}, project: source.Project, isOwn: source.IsOwn, bindings: map[string]*binding{}, facades: map[string]string{},
		listeners: map[string][]Callback{}, fewValued: map[string][]string{},
		tags: map[tagged][]string{}, booted: map[string]bool{}, flushed: map[string]bool{}, namesOf: map[string][]string{},
		asked: Words{}, rivals: source.Index.Rivals(),
	}
	b := &builder{Wiring: w, source: source, called: map[*index.Class]bool{}, reader: &reader{index: source.Index, isOwnFile: source.IsOwn, graphs: map[*ir.Func]*flow.Graph{}}}
	for _, file := range source.Index.Files() {
		for i := 0; i < len(file.Classes) && source.IsOwn(file); i++ {
			if source.Poll(); !source.IsTest(&ir.Func{File: file, Class: file.Classes[i]}) {
				b.classes = append(b.classes, source.Index.Link(file.Classes[i]))
			}
		}
	}
	for _, read := range []func(){b.readStubs, b.readSymfony, b.readLaravel, b.readMiddleware, b.readSettings, b.findBooted} {
		source.Poll()
		read()
	}
	return w
}

// In returns the same wiring, which looks up what it has yet to in another source. With the zero Source it holds on to no program.
func (w *Wiring) In(source Source) *Wiring {
	view := *w
	view.files, view.project, view.isOwn = source.Index, source.Project, source.IsOwn
	return &view
}

func (b *builder) isOwnCode(fn *ir.Func) bool { return b.source.IsOwn(fn.File) && !b.source.IsTest(fn) }

func (b *builder) requires(pkg string) bool {
	b.asked[pkg] = true
	return slices.Contains(b.project.Packages, pkg)
}

// Serves reports whether a project inside this one, which has all its settings, adds none that would change the wiring.
func (w *Wiring) Serves(inner *facts.Project) bool {
	outer := w.project
	return len(inner.Services) == len(outer.Services) && len(inner.Stubs) == len(outer.Stubs) &&
		len(inner.Jobs) == len(outer.Jobs) && len(inner.LongLived) == len(outer.LongLived) &&
		!slices.ContainsFunc(w.rivals, func(path string) bool { return strings.HasPrefix(path, inner.Root+"/") }) &&
		!slices.ContainsFunc(inner.Packages, func(name string) bool { return w.asked[name] && !slices.Contains(outer.Packages, name) })
}

func (b *builder) tag(class *index.Class, tag, method string) {
	key := tagged{class.Key, tag}
	if method = strings.ToLower(method); class.Method(method) != nil && !slices.Contains(b.tags[key], method) {
		b.tags[key] = append(b.tags[key], method)
	}
}

func (b *builder) listen(event string, callback Callback) {
	isKnown := slices.ContainsFunc(b.listeners[event], func(c Callback) bool {
		return c.Closure == callback.Closure && c.Service == callback.Service && c.Method == callback.Method
	})
	if event != "" && !isKnown && (callback.Closure != nil || callback.Service != "") {
		b.listeners[event] = append(b.listeners[event], callback)
	}
}

// callbackOf reads a closure, [$object, 'method'], 'Class@method', or the name of a class that has one of some methods.
func (b *builder) callbackOf(l literal, methods ...string) Callback {
	if l.closure != nil {
		captures := map[string]string{}
		for _, capture := range l.closure.Captures {
			captures[l.closure.VarName(capture.Inner)] = b.given(l.closure, capture.Inner).asked
		}
		if l.closure.Class != nil && !l.closure.IsStatic() {
			captures["this"] = l.closure.Class.Key
		}
		return Callback{Closure: l.closure, Captures: captures}
	}
	name, method, _ := strings.Cut(strings.Replace(l.name(), "::", "@", 1), "@")
	if owner := l.at("", 0); len(l.entries) == 2 {
		name, method = cmp.Or(owner.name(), owner.asked, owner.made), l.at("", 1).name()
	}
	name = cmp.Or(name, l.made, l.asked)
	if class := b.Service(name).Class; class != nil && method == "" {
		if at := slices.IndexFunc(methods, func(m string) bool { return class.Method(m) != nil }); at >= 0 {
			method = methods[at]
		}
	}
	if method == "" {
		return Callback{}
	}
	return Callback{Service: name, Method: method}
}

// firstParameterOf returns the class of the event that a callback asks for, or "".
func (b *builder) firstParameterOf(c Callback) string {
	if fn := b.CodeOf(c); fn != nil && len(fn.Params) > 0 {
		return classOfType(fn.Params[0].Type)
	}
	return ""
}

// CodeOf returns the function that a callback runs, or nil.
func (w *Wiring) CodeOf(c Callback) *ir.Func {
	if class := w.Service(c.Service).Class; c.Closure == nil && class != nil && class.Method(c.Method) != nil {
		return class.Method(c.Method).Func
	}
	return c.Closure
}

func (b *builder) readSettings() {
	matches := func(patterns []facts.Pattern, name string) bool {
		return slices.ContainsFunc(patterns, func(pattern facts.Pattern) bool { return pattern.MatchString(name) })
	}
	for _, class := range b.classes {
		for i := 0; i < len(class.Decl.Methods) && b.project.Jobs != nil; i++ {
			if fn := class.Decl.Methods[i]; matches(b.project.Jobs, class.Name+"::"+fn.Name) {
				b.tag(class, "zvalens.job", fn.Name)
			}
		}
	}
	if b.requires("hyperf/di") || b.requires("hyperf/framework") {
		b.sharesAll = "is kept by Hyperf's container"
	}
}

// Service returns what the container gives for a name. For one that it is not told of, that is a new object of the class.
func (w *Wiring) Service(name string) Service {
	return w.serviceOf(name, nil)
}

func (w *Wiring) serviceOf(name string, asking []string) Service {
	bound := w.bindings[name]
	if stub := w.stubs.services[name]; stub != nil && w.mayBeStubbed(name) && (bound == nil || !w.isOwnClass(w.classNamed(cmp.Or(bound.class, bound.target)))) {
		return Service{ID: stub.class.Key, Class: stub.class, Evidence: stub.evidence, IsStub: true}
	}
	service := Service{ID: name}
	switch {
	case name == "":
		return service
	case bound != nil && bound.target != "" && bound.target != name && !slices.Contains(asking, name):
		if service = w.serviceOf(bound.target, append(asking, name)); service.Evidence == "" && bound.evidence != "" {
			service.ID, service.Evidence = name, bound.evidence
		}
		return service
	case bound != nil:
		service.Class, service.Evidence = w.classNamed(cmp.Or(bound.class, name)), bound.evidence
	default:
		service.Class = w.classNamed(name)
	}
	if class := service.Class; class != nil && class.Decl != nil && class.Builtin == nil {
		if slices.ContainsFunc(w.project.LongLived, func(pattern facts.Pattern) bool { return pattern.MatchString(class.Name) }) {
			service.Evidence = "is long-lived, as zvalens.toml says"
		} else if bound == nil && (isProvider(class) || slices.ContainsFunc(w.alwaysShared, class.Is)) {
			service.Evidence = sharedService
		} else if bound == nil && w.sharesAll != "" && w.IsOnlyInjected(class) {
			service.Evidence = w.sharesAll
		}
	}
	return service
}

func (w *Wiring) classNamed(name string) *index.Class { return w.files.Class(name, w.root) }

func (w *Wiring) isOwnClass(class *index.Class) bool {
	return class != nil && class.Decl != nil && w.isOwn(class.Decl.File)
}

// IsOnlyInjected tells a service from a message, a model or a request, which code makes or a library gives its behaviour.
func (w *Wiring) IsOnlyInjected(class *index.Class) bool {
	if !w.isOwnClass(class) || class.IsAbstract() || class.Flags&syntax.Enum != 0 || class.Incomplete || len(w.files.Callers(class.Key)) > 0 {
		return false
	}
	return !slices.ContainsFunc(class.Methods(), func(fn *ir.Func) bool { return !w.isOwn(fn.File) })
}

// IsBound reports whether the container is told of a name.
func (w *Wiring) IsBound(name string) bool {
	return w.bindings[name] != nil || w.stubs.services[name] != nil
}

// SharedAs returns a name under which the container keeps an object of a class for the whole process, if there is one.
func (w *Wiring) SharedAs(class *index.Class) (Service, bool) {
	for _, name := range append([]string{class.Key}, w.namesOf[class.Key]...) {
		if service := w.Service(name); service.Evidence != "" && service.Class == class {
			return service, true
		}
	}
	return Service{}, false
}

// SurvivesSandbox reports whether a shared service lasts where each job gets a clone of the container.
func (w *Wiring) SurvivesSandbox(service Service) bool {
	return w.booted[service.ID] && !w.flushed[service.ID]
}

// findBooted follows the constructors of what is asked for before the first job.
func (b *builder) findBooted() {
	for _, name := range slices.Sorted(maps.Keys(b.bindings)) {
		if class := b.Service(name).Class; class != nil && class.Key != name {
			b.namesOf[class.Key] = append(b.namesOf[class.Key], name)
		}
		if b.bindings[name].isAtStart {
			b.atStart = append(b.atStart, name)
		}
	}
	for ; len(b.atStart) > 0; b.atStart = b.atStart[1:] {
		service := b.Service(b.atStart[0])
		if b.booted[service.ID] {
			continue
		}
		b.booted[service.ID] = true
		b.atStart = append(b.atStart, dependenciesOf(service.Class)...)
	}
}

// dependenciesOf returns the classes that the constructor of a class, which may be nil, asks for.
func dependenciesOf(class *index.Class) (names []string) {
	if class != nil && class.Constructor() != nil && class.Constructor().Func != nil {
		for _, param := range class.Constructor().Func.Params {
			names = append(names, classOfType(param.Type))
		}
	}
	return names
}

// Facade returns the name of the service that the static calls of a class go to, or "".
func (w *Wiring) Facade(class string) string {
	if stub := w.stubs.services[class]; stub != nil && stub.class.Key != class && w.mayBeStubbed(class) {
		return class
	}
	return w.facades[class]
}

// IsOwnFacade reports whether a class is a facade of the user's.
func (w *Wiring) IsOwnFacade(class string) bool { return w.facades[class] != "" }

// BetweenJobs returns what any worker calls between two jobs.
func (w *Wiring) BetweenJobs() (code []*ir.Func) {
	for _, event := range w.stubs.events {
		for _, listener := range w.listeners[event] {
			if fn := w.CodeOf(listener); fn != nil {
				code = append(code, fn)
			}
		}
	}
	return code
}

// Listeners returns what is called when an event is announced.
func (w *Wiring) Listeners(event string) []Callback { return w.listeners[event] }

// Resets returns the methods of a service that a kernel calls between jobs.
func (w *Wiring) Resets(class *index.Class) []string {
	if methods := w.tags[tagged{class.Key, resetTag}]; methods != nil || w.isOwnClass(class) || !slices.ContainsFunc(resettable, class.Is) {
		return methods
	}
	return []string{"reset"} // a bundle tags its own
}

// IsReset reports whether a method is the one by which a class lets a kernel reset it.
func IsReset(class *index.Class, method *ir.Func) bool {
	return strings.EqualFold(method.Name, "reset") && slices.ContainsFunc(resettable, class.Is)
}
