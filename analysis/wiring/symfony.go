package wiring

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// This file works out Symfony's services, from its configuration and from attributes.

const (
	resetTag       = "kernel.reset"
	listenerTag    = "kernel.event_listener"
	handlerTag     = "messenger.message_handler"
	injectionSpace = `symfony\component\dependencyinjection\attribute\`
	sharedService  = "is a service that the container shares"
)

var resettable = []string{`symfony\contracts\service\resetinterface`, `symfony\component\cache\resettableinterface`, `monolog\resettableinterface`}

func (b *builder) readSymfony() {
	definitions := slices.Concat(b.project.Services, b.readServiceFiles())
	// With no configuration in sight, as in a bundle, the services are what Symfony calls, what that is given, and what can be reset.
	isUnconfigured := definitions == nil && !b.requires("laravel/framework")
	if isUnconfigured {
		b.alwaysShared = slices.Clone(resettable[:2])
	}
	byClass := map[string][]facts.Service{}
	for _, s := range definitions {
		if s.Resource == "" && s.Alias == "" && !s.IsForInstances {
			byClass[s.Class] = append(byClass[s.Class], s)
		}
	}
	general := slices.DeleteFunc(slices.Clone(definitions), func(s facts.Service) bool { return s.Resource == "" && !s.IsForInstances })
	var classes []*index.Class
	for _, class := range b.classes {
		if class.IsAbstract() || class.Key[0] == '@' {
			continue
		}
		b.readEntryAttributes(class)
		classes = append(classes, class)
	}
	injected := b.findInjected(classes)
	var services []*index.Class
	for _, class := range classes {
		own := byClass[class.Key]
		if own == nil {
			own = b.definitionByFolder(class, general, injected[class])
		}
		// What a handler is given must be a service, even if the file that says so is a bundle's, and is not read.
		if own == nil && (injected[class] && !b.requires("laravel/framework") || isUnconfigured && slices.ContainsFunc(b.alwaysShared, class.Is)) {
			own = []facts.Service{{ID: class.Key}}
		}
		if own != nil {
			b.define(class, own, general)
			services = append(services, class)
		}
	}
	b.aliasInterfaces(services)
	for _, s := range definitions {
		if s.Alias != "" {
			b.bindings[s.ID] = &binding{target: s.Alias}
		}
	}
	for _, class := range services {
		b.decorate(class, byClass[class.Key])
	}
}

// covers reports whether a pattern, which starts at a folder, matches a file or a folder above it.
func covers(dir, pattern, file string) bool {
	base, rest := doublestar.SplitPattern(path.Clean(pattern))
	below, ok := strings.CutPrefix(file, path.Join(dir, base)+"/")
	return ok && (doublestar.MatchUnvalidated(rest, below) || doublestar.MatchUnvalidated(rest+"/**", below))
}

func isInFolderOf(s facts.Service, class *index.Class) bool {
	matches := func(pattern string) bool { return covers(s.Dir, pattern, class.Decl.File.Path) }
	return s.Resource != "" && strings.HasPrefix(class.Key, s.ID) && matches(s.Resource) && !slices.ContainsFunc(s.Except, matches)
}

// definitionByFolder returns the last definition of a folder of services that has a class. Such a folder has messages and
// values too: code makes those and no service asks for them, so the container drops them.
func (b *builder) definitionByFolder(class *index.Class, general []facts.Service, isInjected bool) []facts.Service {
	for _, s := range slices.Backward(general) {
		if !isInFolderOf(s, class) {
			continue
		}
		isExcluded := b.attribute(class.Decl.File, class.Decl.Attributes, injectionSpace+"exclude") != nil
		if isExcluded || class.Flags&syntax.Enum != 0 || !isInjected && b.isMadeByCode(class) {
			return nil
		}
		s.ID = class.Key
		return []facts.Service{s}
	}
	return nil
}

// define binds a class, and gives it its tags.
func (b *builder) define(class *index.Class, own, general []facts.Service) {
	for _, s := range own {
		bound := &binding{class: class.Key, evidence: sharedService, isAtStart: true}
		if b.bindings[s.ID] = bound; !s.IsManual {
			b.autoconfigure(class, bound)
		}
		if s.Unshared {
			bound.evidence = ""
		}
		for _, shared := range general {
			if shared.IsForInstances && class.Is(shared.Class) {
				s.Tags = slices.Concat(s.Tags, shared.Tags)
			}
		}
		for _, tag := range s.Tags {
			b.applyTag(class, tag)
		}
	}
}

func (b *builder) isMadeByCode(class *index.Class) bool {
	return slices.ContainsFunc(b.index.Callers(class.Key), func(fn *ir.Func) bool { return !b.source.IsTest(fn) })
}

// findInjected returns the classes that Symfony calls, and all that their constructors ask for by class.
func (b *builder) findInjected(classes []*index.Class) map[*index.Class]bool {
	injected := map[*index.Class]bool{}
	queue := slices.DeleteFunc(slices.Clone(classes), func(class *index.Class) bool { return !b.called[class] || b.isMadeByCode(class) })
	for ; len(queue) > 0; queue = queue[1:] {
		if class := queue[0]; b.isOwnClass(class) && !class.IsAbstract() && class.Flags&syntax.Enum == 0 && !injected[class] {
			injected[class] = true
			for _, name := range dependenciesOf(class) {
				queue = append(queue, b.classNamed(name))
			}
		}
	}
	return injected
}

func (b *builder) autoconfigure(class *index.Class, bound *binding) {
	if slices.ContainsFunc(resettable, class.Is) {
		b.tag(class, resetTag, "reset")
	}
	for _, name := range slices.Sorted(class.Ancestors()) {
		if ancestor := b.index.Class(name, class.Decl.File); b.isOwnClass(ancestor) {
			b.readTagAttributes(class, ancestor)
		}
	}
	for _, args := range b.attribute(class.Decl.File, class.Decl.Attributes, injectionSpace+"autoconfigure") {
		if args.get("shared").truth == heap.False {
			bound.evidence = ""
		}
	}
	for _, args := range b.attribute(class.Decl.File, class.Decl.Attributes, injectionSpace+"asalias") {
		if id := args.at("id", 0).name(); id != "" {
			b.bindings[id] = &binding{target: class.Key}
		}
	}
}

// readTagAttributes gives a class the tags that are written on it, or on a class or interface above it.
func (b *builder) readTagAttributes(class, on *index.Class) {
	for _, args := range b.attribute(on.Decl.File, on.Decl.Attributes, injectionSpace+"autoconfiguretag") {
		b.applyTag(class, tagOf(args.at("name", 0), args.at("attributes", 1)))
	}
	for _, args := range b.attribute(on.Decl.File, on.Decl.Attributes, injectionSpace+"autoconfigure") {
		for _, tag := range args.at("tags", 0).items() {
			if b.applyTag(class, tagOf(tag.get("name"), tag)); len(tag.entries) == 1 {
				b.applyTag(class, tagOf(tag.entries[0].key, tag.entries[0].value))
			}
			b.applyTag(class, facts.Tag{Name: tag.text})
		}
	}
}

func tagOf(name, attributes literal) facts.Tag {
	return facts.Tag{Name: name.text, Method: attributes.get("method").text, Event: attributes.get("event").text}
}

var tagsByAttribute = map[string]string{
	`symfony\component\messenger\attribute\asmessagehandler`:      handlerTag,
	`symfony\component\eventdispatcher\attribute\aseventlistener`: listenerTag,
	`symfony\component\scheduler\attribute\asperiodictask`:        "scheduler.task",
	`symfony\component\scheduler\attribute\ascrontask`:            "scheduler.task",
	`doctrine\bundle\doctrinebundle\attribute\asdoctrinelistener`: "doctrine.event_listener",
	`doctrine\bundle\doctrinebundle\attribute\asentitylistener`:   "doctrine.event_listener",
	`twig\attribute\astwigfilter`:                                 "twig.callback",
	`twig\attribute\astwigfunction`:                               "twig.callback",
}

var entryAttributes = slices.Sorted(maps.Keys(tagsByAttribute))

// readEntryAttributes finds who calls a class, by its interfaces and attributes. That holds whether its configuration is in sight or not.
func (b *builder) readEntryAttributes(class *index.Class) {
	file := class.Decl.File
	var methods []*ir.Func
	for _, fn := range class.Methods() {
		if fn.Attributes != nil {
			methods = append(methods, fn)
		}
	}
	for _, attribute := range entryAttributes {
		tag := tagsByAttribute[attribute]
		for _, args := range b.attribute(file, class.Decl.Attributes, attribute) {
			b.applyTag(class, facts.Tag{Name: tag, Method: args.get("method").text, Event: args.at("event", 0).text})
		}
		for _, fn := range methods {
			for _, args := range b.attribute(fn.File, fn.Attributes, attribute) {
				b.applyTag(class, facts.Tag{Name: tag, Method: fn.Name, Event: args.at("event", 0).text})
			}
		}
	}
	switch {
	case class.Is(`symfony\component\messenger\handler\messagehandlerinterface`):
		b.applyTag(class, facts.Tag{Name: handlerTag})
	case class.Is(`symfony\component\messenger\middleware\middlewareinterface`):
		b.called[class] = true
		b.tag(class, "messenger.middleware", "handle")
		b.listen("messenger.middleware", Callback{Service: class.Key, Method: "handle"})
	case class.Is(`twig\extension\abstractextension`):
		b.readTwigCallbacks(class)
	}
	b.readSubscriptions(class)
}

func (b *builder) applyTag(class *index.Class, tag facts.Tag) {
	method := strings.ToLower(strings.TrimPrefix(tag.Method, "?"))
	b.called[class] = true
	switch tag.Name {
	case resetTag:
		b.tag(class, tag.Name, cmp.Or(method, "reset"))
	case handlerTag, "scheduler.task", "twig.callback":
		b.tag(class, tag.Name, cmp.Or(method, "__invoke"))
	case listenerTag:
		named := "on" + strings.NewReplacer(".", "", "_", "").Replace(ir.KeyOf(ir.Unqualified(tag.Event)))
		if method == "" && class.Method(named) != nil {
			method = named
		}
		listener := Callback{Service: class.Key, Method: cmp.Or(method, "__invoke")}
		event := cmp.Or(ir.KeyOf(tag.Event), b.firstParameterOf(listener))
		if b.listen(event, listener); comesWithEachRequest(event) {
			b.tag(class, tag.Name, listener.Method)
		}
	case "doctrine.event_listener", "doctrine.orm.entity_listener":
		event := ir.KeyOf(tag.Event[strings.LastIndexByte(tag.Event, ':')+1:])
		if slices.Contains(flushEvents, event) {
			b.listen("doctrine.flush", b.callbackOf(literal{text: class.Key}, method, event, "__invoke"))
		}
	}
}

// flushEvents are those that Doctrine sends while it writes.
var flushEvents = strings.Fields("preflush onflush postflush prepersist postpersist preupdate postupdate preremove postremove")

// comesWithEachRequest is false for the events of a console command or of a Messenger worker, which no web server sends.
func comesWithEachRequest(event string) bool {
	return !strings.HasPrefix(event, `symfony\component\console\`) && !strings.HasPrefix(event, "console.") &&
		!strings.HasPrefix(event, `symfony\component\messenger\`)
}

// readSubscriptions reads getSubscribedEvents(), which Symfony's subscribers and Doctrine's both have.
func (b *builder) readSubscriptions(class *index.Class) {
	list := class.Method("getsubscribedevents")
	if list == nil || list.Func == nil {
		return
	}
	for _, entry := range b.returned(list.Func).entries {
		if entry.key.text == "" {
			b.applyTag(class, facts.Tag{Name: "doctrine.event_listener", Event: entry.value.text})
			continue
		}
		for _, listener := range entry.value.items() { // 'method', ['method', priority], or a list of those
			if method := listener.items()[0].text; method != "" {
				b.applyTag(class, facts.Tag{Name: listenerTag, Method: method, Event: entry.key.text})
			}
		}
	}
}

func (b *builder) readTwigCallbacks(extension *index.Class) {
	for _, fn := range extension.Decl.Methods {
		b.eachCallIn(fn, func(c call) {
			if callback := b.callbackOf(c.arg("callable", 1)); b.isOwnClass(b.Service(callback.Service).Class) {
				b.tag(b.Service(callback.Service).Class, "twig.callback", callback.Method)
			}
		}, `twig\twigfilter`, `twig\twigfunction`, `twig\twigtest`)
	}
}

// aliasInterfaces does as Symfony does for an interface of the application's that just one service implements.
func (b *builder) aliasInterfaces(services []*index.Class) {
	implementers := map[string][]*index.Class{}
	for _, class := range services {
		for name := range class.Ancestors() {
			implementers[name] = append(implementers[name], class)
		}
	}
	for name, classes := range implementers {
		if face := b.classNamed(name); len(classes) == 1 && b.bindings[name] == nil && b.isOwnClass(face) && face.Flags&syntax.Interface != 0 {
			b.bindings[name] = &binding{target: classes[0].Key}
		}
	}
}

// decorate has whoever asks for a service by an alias get its decorator. The class's own name still gives the inner one.
func (b *builder) decorate(class *index.Class, definitions []facts.Service) {
	var decorated []string
	for _, s := range definitions {
		if s.Decorates != "" {
			decorated = append(decorated, s.Decorates)
		}
	}
	for _, args := range b.attribute(class.Decl.File, class.Decl.Attributes, injectionSpace+"asdecorator") {
		decorated = append(decorated, args.at("decorates", 0).name())
	}
	if decorated == nil {
		return
	}
	for name, bound := range b.bindings {
		if bound.target != "" && (slices.Contains(decorated, name) || slices.Contains(decorated, bound.target)) {
			bound.target = class.Key
		}
	}
}

// readServiceFiles reads the PHP form of the configuration: a chain of calls that starts at services().
func (b *builder) readServiceFiles() (services []facts.Service) {
	for _, fn := range b.index.Callers("services") {
		if !b.isOwnCode(fn) || fn.Outer != fn.File.Main {
			continue
		}
		defined := map[int32]int{} // by the call that a later one is chained to: the position of its definition
		b.eachCallIn(fn, func(c call) {
			before, isChained := c.chainedTo()
			at, continues := defined[before.pc]
			if c.name == "services" {
				defined[c.pc] = -1
			} else if s, starts := b.startedBy(c); isChained && continues && starts {
				defined[c.pc], services = len(services), append(services, s)
			} else if isChained && continues {
				if defined[c.pc] = at; at >= 0 {
					b.continueWith(&services[at], c)
				}
			}
		})
	}
	return services
}

func (b *builder) startedBy(c call) (s facts.Service, starts bool) {
	s.ID = c.arg("id", 0).name()
	switch c.name {
	case "set":
		s.Class = cmp.Or(c.arg("class", 1).name(), s.ID)
	case "load":
		s.Dir, s.Resource = path.Dir(c.fn.File.Path), c.arg("resource", 1).text
	case "alias":
		s.Alias = c.arg("referencedId", 1).name()
	case "instanceof":
		s.Class, s.IsForInstances = s.ID, true
	default:
		return s, false
	}
	return s, true
}

func (b *builder) continueWith(s *facts.Service, c call) {
	switch c.name {
	case "tag":
		s.Tags = append(s.Tags, tagOf(c.arg("name", 0), c.arg("attributes", 1)))
	case "share":
		s.Unshared = c.arg("shared", 0).truth == heap.False
	case "autoconfigure":
		s.IsManual = c.arg("autoconfigured", 0).truth == heap.False
	case "decorate":
		s.Decorates = c.arg("id", 0).name()
	case "exclude":
		for _, glob := range c.arg("excludes", 0).items() {
			s.Except = append(s.Except, glob.text)
		}
	}
}
