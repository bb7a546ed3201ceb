package wiring

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// This file reads what a Laravel application tells its container, its dispatcher and its router.

const (
	serviceProvider = `illuminate\support\serviceprovider`
	facadeSpace     = `illuminate\support\facades\`
	queueEvents     = `illuminate\queue\events\`
)

// isProvider goes by the framework's base classes, whose own parent is not known where it is not installed.
func isProvider(class *index.Class) bool {
	if class == nil {
		return false
	}
	for ancestor := range class.Ancestors() {
		if ancestor == serviceProvider || strings.HasPrefix(ancestor, `illuminate\foundation\support\providers\`) {
			return true
		}
	}
	return false
}

func isFacade(class, name string) bool { return class == facadeSpace+name || class == name }

func (b *builder) readLaravel() {
	b.alwaysShared = append(b.alwaysShared, `illuminate\contracts\events\dispatcher`, `illuminate\database\connectioninterface`)
	for _, class := range b.classes {
		b.readLaravelClass(class)
	}
	b.readBindings()
	b.readLaravelListeners()
	b.readOctaneSettings()
	if b.isHandled(routeTag) {
		b.readRoutes()
	}
}

func (b *builder) readLaravelClass(class *index.Class) {
	file := class.Decl.File
	if b.attribute(file, class.Decl.Attributes, `illuminate\container\attributes\singleton`) != nil {
		b.bindings[class.Key] = &binding{evidence: "is a singleton, by its attribute"}
	}
	for _, args := range b.attribute(file, class.Decl.Attributes, `illuminate\container\attributes\bind`) {
		if bound := cmp.Or(b.bindings[class.Key], &binding{}); args.at("environments", 1).isUnknown() {
			bound.target, b.bindings[class.Key] = args.at("concrete", 0).name(), bound
		}
	}
	for _, args := range b.attribute(file, class.Decl.Attributes, `illuminate\database\eloquent\attributes\observedby`) {
		b.observe(class.Key, args.at("classes", 0))
	}
	if accessor := class.Method("getfacadeaccessor"); accessor != nil && accessor.Func != nil && class.Is(facadeSpace+"facade") {
		b.facades[class.Key] = b.returned(accessor.Func).name()
	}
	if handle := class.Method("handle"); handle != nil && handle.Func != nil && len(handle.Func.Params) >= 2 && classOfType(handle.Func.Params[1].Type) == "closure" {
		for _, method := range []string{"handle", "terminate"} {
			b.listen("laravel.middleware", b.callbackOf(literal{text: class.Key}, method))
		}
	}
	b.readCasts(class)
	if !isProvider(class) {
		return
	}
	where := class.Label()
	b.bindings[class.Key] = &binding{evidence: "is a service provider", isAtStart: true}
	b.bindAll(b.property(class, "bindings"), "")
	b.bindAll(b.property(class, "singletons"), "is a singleton, listed in "+where)
	for _, entry := range b.property(class, "listen").entries {
		b.listenAll(entry.key.name(), entry.value)
	}
	for _, entry := range b.property(class, "observers").entries {
		b.observe(entry.key.name(), entry.value)
	}
	for _, name := range b.property(class, "subscribe").names() {
		b.subscribe(name)
	}
	b.readBoot(class)
}

func (b *builder) readCasts(model *index.Class) {
	casts := b.property(model, "casts").entries
	if method := model.Method("casts"); method != nil && method.Func != nil {
		casts = slices.Concat(casts, b.returned(method.Func).entries)
	}
	for _, cast := range casts {
		class := b.classNamed(cast.value.name())
		if class != nil && class.Method("get") != nil && class.Method("get").Func != nil { // a cast of the user's
			class = b.classNamed(classOfType(class.Method("get").Func.Returns))
		}
		if strings.HasPrefix(cast.value.text, "bool") || class != nil && class.Flags&syntax.Enum != 0 {
			b.fewValued[model.Key] = append(b.fewValued[model.Key], cast.key.text)
		}
	}
}

// HasFewValues reports whether a property that a class does not declare is known to have one of a few values.
func (w *Wiring) HasFewValues(class *index.Class, property string) bool {
	return class != nil && slices.Contains(w.fewValued[class.Key], property)
}

// readBoot finds what a provider asks the container for at once, and not in a closure that may never run.
func (b *builder) readBoot(provider *index.Class) {
	for _, fn := range provider.Decl.Methods {
		for i := 0; i < len(fn.Params) && strings.EqualFold(fn.Name, "boot"); i++ {
			b.atStart = append(b.atStart, classOfType(fn.Params[i].Type))
		}
		b.eachCallIn(fn, func(c call) { b.atStart = append(b.atStart, b.result(c).asked, b.facades[c.static()]) })
	}
}

func (b *builder) bindAll(list literal, evidence string) {
	for _, entry := range list.entries {
		b.bind(cmp.Or(entry.key.name(), entry.value.name()), entry.value, evidence)
	}
}

// bind takes a name, an object or a factory.
func (b *builder) bind(name string, to literal, evidence string) {
	if factory := to.closure; factory != nil {
		if to = b.returned(factory); to.isUnknown() {
			to.made = classOfType(factory.Returns)
		}
	}
	if name != "" {
		b.bindings[name] = &binding{class: to.made, target: cmp.Or(to.name(), to.asked), evidence: evidence}
	}
}

// isToContainer is false for a call of a method that only has the name of one of the container's.
func (b *builder) isToContainer(c call) bool {
	isContainer := func(class string) bool {
		return strings.HasPrefix(class, `illuminate\`) && (strings.HasSuffix(class, `\container`) || strings.HasSuffix(class, `\application`))
	}
	if before, isChained := c.chainedTo(); isChained {
		return before.name == "app" || isContainer(before.static()) || b.isToContainer(before)
	}
	receiver := c.receiver()
	return isFacade(c.static(), "app") || isContainer(cmp.Or(receiver.asked, receiver.made)) ||
		c.start().Op == ir.InitMethod && receiver.isUnknown() && (isProvider(c.scope()) || c.fn == c.fn.File.Main)
}

func (b *builder) readBindings() {
	bindWith := func(evidence string) func(call) {
		return func(c call) {
			name, to := c.arg("abstract", 0), c.arg("concrete", 1)
			if name.closure != nil {
				name, to = literal{text: classOfType(name.closure.Returns)}, name
			}
			if !b.isToContainer(c) || strings.HasSuffix(c.name, "if") && b.bindings[name.name()] != nil {
				return
			}
			if b.bind(name.name(), to, ""); evidence != "" && name.text != "" {
				b.bindings[name.name()].evidence, b.bindings[name.name()].isAtStart = evidence+c.fn.ShortName(), c.name == "instance"
			}
		}
	}
	// The application's providers run after those of packages, and a name is taken to be shared if any of them shares it.
	for _, wanted := range []func(*ir.Func) bool{func(fn *ir.Func) bool { return !b.source.IsOwn(fn.File) && isProvider(b.index.ClassIn(fn, "self")) }, b.isOwnCode} {
		b.eachCall(wanted, bindWith(""), "bind", "bindif", "scoped", "scopedif")
		b.eachCall(wanted, bindWith("is a singleton, bound in "), "singleton", "singletonif", "instance")
		b.eachCall(wanted, func(c call) {
			if b.isToContainer(c) {
				b.bind(c.arg("alias", 1).name(), c.arg("abstract", 0), "")
			}
		}, "alias")
	}
	b.eachCall(b.isOwnCode, func(c call) { b.bindAll(c.arg("bindings", 0), "") }, "withbindings", "withscopedsingletons")
	b.eachCall(b.isOwnCode, func(c call) { b.bindAll(c.arg("singletons", 0), "is a singleton, listed in "+c.fn.ShortName()) }, "withsingletons")
	b.eachCall(b.isOwnCode, func(c call) {
		if bound := b.bindings[c.arg("abstract", 0).name()]; bound != nil {
			bound.evidence = ""
		}
	}, "forgetinstance")
}

func (b *builder) listenAll(event string, listeners literal) {
	if len(listeners.entries) == 2 && b.Service(listeners.at("", 1).name()).Class == nil && listeners.at("", 1).text != "" { // [Class, 'method']
		listeners = literal{entries: []pair{{value: listeners}}}
	}
	for _, listener := range listeners.items() {
		b.listen(event, b.callbackOf(listener, "handle", "__invoke"))
	}
}

var modelEvents = strings.Fields("saving saved creating created updating updated deleting deleted")

// observe has a model announce itself to every method of its observers that a write may call.
func (b *builder) observe(model string, observers literal) {
	for _, observer := range observers.items() {
		for _, event := range modelEvents {
			b.listen(model, b.callbackOf(observer, event))
		}
	}
}

func (b *builder) subscribe(name string) {
	class := b.Service(name).Class
	if class == nil || class.Method("subscribe") == nil || class.Method("subscribe").Func == nil {
		return
	}
	for _, entry := range b.returned(class.Method("subscribe").Func).entries {
		b.listen(entry.key.name(), Callback{Service: name, Method: entry.value.name()})
	}
}

var queueHooks = map[string]string{"before": queueEvents + "jobprocessing", "after": queueEvents + "jobprocessed", "looping": queueEvents + "looping"}

func (b *builder) readLaravelListeners() {
	b.eachCall(b.isOwnCode, func(c call) {
		events, listener := c.arg("events", 0), c.arg("listener", 1)
		if events.closure != nil {
			b.listen(b.firstParameterOf(Callback{Closure: events.closure}), b.callbackOf(events))
		}
		for _, event := range events.names() {
			b.listenAll(event, listener)
		}
	}, "listen")
	b.eachCall(b.isOwnCode, func(c call) {
		if isFacade(c.static(), "event") {
			b.subscribe(c.arg("subscriber", 0).name())
		}
	}, "subscribe")
	b.eachCall(b.isOwnCode, func(c call) {
		if isFacade(c.static(), "queue") || c.start().Op == ir.InitMethod && isProvider(c.scope()) {
			b.listen(queueHooks[c.name], b.callbackOf(c.arg("callback", 0), "__invoke"))
		}
	}, "before", "after", "looping")
	b.eachCall(b.isOwnCode, func(c call) { b.listen("laravel.terminating", b.callbackOf(c.arg("callback", 0), "__invoke")) }, "terminating")
	b.eachCall(b.isOwnCode, func(c call) { b.observe(c.static(), c.arg("classes", 0)) }, "observe")
	b.discoverListeners()
}

// discoverListeners does as Laravel does: a method that starts with "handle" listens to the class of its parameter. A queued one is a job of its own.
func (b *builder) discoverListeners() {
	for _, class := range b.classes {
		for i, fn := range class.Decl.Methods {
			name := class.Decl.Keys[i]
			if (strings.HasPrefix(name, "handle") || name == "__invoke") && fn.Flags&(syntax.Private|syntax.Protected) == 0 && len(fn.Params) == 1 &&
				b.requires("laravel/framework") || strings.HasPrefix(b.firstParameterOf(Callback{Closure: fn}), queueEvents) {
				b.listen(b.firstParameterOf(Callback{Closure: fn}), Callback{Service: class.Key, Method: name})
			}
		}
	}
	for event, callbacks := range b.listeners {
		b.listeners[event] = slices.DeleteFunc(callbacks, func(c Callback) bool {
			class := b.Service(c.Service).Class
			return class != nil && class.Is(`illuminate\contracts\queue\shouldqueue`)
		})
	}
}

// readOctaneSettings reads the file from which Octane takes them.
func (b *builder) readOctaneSettings() {
	for _, file := range b.index.FilesNamed("octane.php") {
		if !strings.HasSuffix(file.Path, "/config/octane.php") || !b.source.IsOwn(file) {
			continue
		}
		settings := b.returned(file.Main)
		b.atStart = append(b.atStart, settings.get("warm").names()...)
		for _, name := range settings.get("flush").names() {
			b.flushed[b.Service(name).ID] = true
		}
		for _, entry := range settings.get("listeners").entries {
			b.listenAll(entry.key.name(), entry.value)
		}
	}
}

const routeTag = "laravel.route"

var resourceActions = strings.Fields("index create store show edit update destroy")

func (b *builder) readRoutes() {
	isRouted := func(c call) bool {
		for ok := true; ok; c, ok = c.chainedTo() {
			if isFacade(c.static(), "route") || c.receiver().asked == `illuminate\routing\router` {
				return true
			}
		}
		return false
	}
	route := func(action Callback) {
		if class := b.Service(action.Service).Class; class != nil {
			b.tag(class, routeTag, action.Method)
		}
	}
	b.eachCall(b.isOwnCode, func(c call) {
		if !isRouted(c) {
			return
		}
		action := c.arg("action", len(c.Args)-1)
		route(b.callbackOf(action, "__invoke"))
		route(Callback{Service: b.controllerAround(c.fn), Method: action.name()})
	}, "get", "post", "put", "patch", "delete", "options", "any", "match", "fallback")
	b.eachCall(b.isOwnCode, func(c call) {
		for i := 0; i < len(resourceActions) && isRouted(c); i++ {
			route(Callback{Service: c.arg("controller", 1).name(), Method: resourceActions[i]})
		}
	}, "resource", "apiresource", "singleton", "apisingleton")
}

// controllerAround returns the class of the Route::controller(...)->group() that a closure is given to, or "".
func (b *builder) controllerAround(fn *ir.Func) (controller string) {
	if fn.Outer == nil {
		return ""
	}
	b.eachCallIn(fn.Outer, func(group call) {
		for c, ok := group, group.arg("callback", 0).closure == fn; ok && controller == ""; c, ok = c.chainedTo() {
			if c.name == "controller" {
				controller = c.arg("controller", 0).name()
			}
		}
	}, "group")
	if controller == "" {
		return b.controllerAround(fn.Outer)
	}
	return controller
}
