package growth

import (
	"cmp"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/jobs"
	"zvalens/analysis/memo"
	"zvalens/analysis/syntax"
	"zvalens/analysis/wiring"
)

// Growth is a holder that has gained something in each of several jobs, and given nothing back.
type Growth struct {
	Job         *jobs.Job   // nil if none is in sight
	Holder      string      // such as RateBus::$subscribers
	FullName    string      // the same with its namespace
	Prop        *index.Prop // if it is a declared property
	Entry       string      // what it gains, such as "a closure that holds the Cart"
	Kind        Kind
	Bytes       int64         // the least that an entry takes, or zero if that is not known
	Source      Source        // of its keys, if it is a Map
	Step        int           // which step of the write's place has that key, or -1
	Remedy      string        // a sentence, if a stub gives one
	Chain       []interp.Spot // the calls from the job down to the write
	Lifetime    string        // a sentence on why the holder lasts
	Way         []Step        // from what lasts down to the holder
	Always      bool          // each call adds an entry that is certainly new
	NeedsSwitch bool          // it stays flat while the statics that are declared true or false keep those values
	IsStubbed   bool          // it is a stub's, which stands for a library's
	IsStatic    bool          // it is a static, a global or a table of the engine

	isFrameworks bool // a stub says that a framework keeps it by the way
	stakes       []holds.Stake
	links        []*index.Prop // the declared properties on the way
	static       interp.Static // that the way starts at
}

// Kind is the way in which a holder grows.
type Kind uint8

// The kinds.
const (
	History   Kind = iota // it is appended to
	Listeners             // with callbacks
	Map                   // it gets new keys
	Buckets               // and an array under each, which is emptied again
	Text
	Chain // each object holds the one before
	Table // of the engine
)

// Write returns the instruction that adds the entry.
func (g *Growth) Write() interp.Spot { return g.Chain[len(g.Chain)-1] }

// Step is a value on the way to a holder, and how it holds the next.
type Step struct {
	Value, Edge string
	IsObject    bool // or else a call's variables, or the statics
	Made        []interp.Spot
}

// describe returns nil for what is no holder of a worker's: a driver's own, or what a loop gathers for the code after it.
func (m *runner) describe(r reading) (g *Growth) {
	m.facts.Reader.At(memo.Everything, func() { g = m.growthOf(r) }) // it looks at code that the run has not come to
	return g
}

func (m *runner) growthOf(r reading) *Growth {
	full := r.place.way()
	g := &Growth{
		Job: m.job, Chain: m.Chain(r.newest.site), Kind: m.kindOf(r), Source: r.newest.key.source, Step: r.newest.step,
		Remedy: r.newest.remedy,
	}
	for _, s := range m.stakesOf(full) {
		g.stakes = append(g.stakes, s.Stake)
	}
	for len(g.Chain) > 0 && (!interp.IsModel(m.loop.Func) && g.Chain[0].Func != m.loop.Func || m.job != nil && m.job.Triggers != nil && g.Chain[0].Func == m.root) {
		g.Chain = g.Chain[1:]
	}
	if len(g.Chain) == 0 {
		return nil
	}
	g.Entry, g.Always = m.describeEntry(r), !m.sometimes[r.trail] && (g.Kind != Map && g.Kind != Buckets || g.Source == FromCounter)
	if table := m.engineTableAt(full); table != "" {
		g.Holder, g.FullName, g.IsStatic, g.Kind = "PHP's list of "+table, table, true, Table
		g.Lifetime = "PHP keeps that list until the process ends."
		return m.unlessMeant(g)
	}
	g.static = m.staticAt(full)
	// A reference and the insides of a built-in container go by the name of what holds them.
	way := full
	for len(way) > 1 && m.isInside(way[len(way)-1].Cell) {
		way = way[:len(way)-1]
	}
	for _, loc := range way {
		if !m.isInside(loc.Cell) {
			g.Way = append(g.Way, m.stepAt(loc, g.static))
		}
		if c := m.Get(loc.Cell); c.IsObject() && interp.ClassOf(c) != nil {
			if prop := interp.ClassOf(c).Prop(propertyAt(c, loc.At), nil); prop != nil && prop.File.Path != "" {
				g.links = append(g.links, prop)
			}
		}
	}
	if !m.name(g, way[len(way)-1]) || m.isGathered(way) || isImport(m.job) && !m.program.isByproduct(g) || m.mayBeDrainedAtYield(g) {
		return nil
	}
	if g.Lifetime = m.lifetime(g, way); !g.IsStubbed && m.pass == passes && m.Engine.HasSizes() {
		g.Bytes = m.leastBytes(r)
	}
	return m.unlessMeant(g)
}

func (m *runner) unlessMeant(g *Growth) *Growth {
	if m.isMeant != nil && m.isMeant(g) {
		return nil
	}
	return g
}

// leastBytes counts an entry's place in its array, and what only that holds.
func (m *runner) leastBytes(r reading) int64 {
	switch c := m.CellOf(r.entry); {
	case r.kind == Text || r.kind == Chain && c == nil:
		return 0
	case r.kind == Chain:
		return m.OwnSize(c).Bytes
	}
	return m.Engine.ElementBytes(false) + // keys that count upwards make a list too
		m.Weigh(r.entry).Freed.Bytes
}

func (m *runner) kindOf(r reading) Kind {
	switch c := m.CellOf(r.entry); {
	case r.kind != History:
		return r.kind
	case interp.IsClosure(c):
		return Listeners
	case !r.newest.key.isNew():
		return History
	case c != nil && !c.IsObject() && !c.Has(heap.Open|heap.Immutable) && c.Len == 0:
		return Buckets
	}
	return Map
}

// engineTableAt returns the name of the engine's list that a way leads to, such as "error handlers", or "".
func (m *runner) engineTableAt(way []heap.Loc) string {
	owner := m.Get(way[0].Cell)
	if class := interp.ClassOf(owner); class == nil || class.Key != wiring.Engine {
		return ""
	}
	return strings.ReplaceAll(propertyAt(owner, way[0].At), "_", " ")
}

func (m *runner) isInside(id heap.ID) bool {
	c := m.Get(id)
	class := interp.ClassOf(c)
	return c.Sort == heap.Wrapper || c.Sort == heap.Plain && (!c.IsObject() || class != nil && class.Builtin != nil && class.Key != "stdclass" && class.Key != "closure")
}

func (m *runner) frameAt(id heap.ID) *interp.Activation {
	for act := m.Running(); act != nil; act = act.Parent {
		if act.Frame == id {
			return act
		}
	}
	return nil
}

func (m *runner) stepAt(loc heap.Loc, static interp.Static) Step {
	c := m.Get(loc.Cell)
	step := Step{IsObject: c.IsObject()}
	if slot := c.Slots[loc.At]; !slot.Found {
		step.Made = m.Chain(slot.Made)
	}
	switch act := m.frameAt(loc.Cell); {
	case act != nil:
		if step.Value, step.Edge = act.Fn.ShortName(), "$"+act.Fn.VarName(loc.At); interp.IsModel(act.Fn) {
			step.Edge = "$this"
		}
	case c.Sort != heap.Plain:
		step.Value = "the process"
		step.Edge, _, _ = staticName(static)
	case interp.IsClosure(c):
		step.Value, step.Edge = "closure", "use $"+c.Keys[loc.At].S
	default:
		step.Value, step.Edge = "object", "->"+propertyAt(c, loc.At)
		if c.Class != nil {
			step.Value = c.Class.Label()
		}
	}
	return step
}

// name gives a growth the name of a slot, and reports whether it is one to tell of.
func (m *runner) name(g *Growth, loc heap.Loc) bool {
	c := m.Get(loc.Cell)
	switch act := m.frameAt(loc.Cell); {
	case act != nil && (act.Fn.VarName(loc.At) != "" || act.Fn != act.Fn.File.Main): // a script may not name a global itself
		g.Holder = "$" + act.Fn.VarName(loc.At)
		g.FullName = g.Holder
		return !interp.IsModel(act.Fn) && g.Holder != "$"
	case c.Sort != heap.Plain:
		g.Holder, g.FullName, g.Prop = staticName(g.static)
		g.IsStatic = true
		return g.Holder != ""
	case interp.IsClosure(c):
		g.Holder = "$" + c.Keys[loc.At].S
		g.FullName = g.Holder
		return true
	}
	property := propertyAt(c, loc.At)
	g.Holder, g.FullName = "The property $"+property, "$"+property
	if class := interp.ClassOf(c); class != nil {
		g.isFrameworks = m.wiring.HasStub(class) && (g.Kind == Listeners || g.Remedy != "")
		if g.Prop = class.Prop(property, nil); wiring.IsStub(class) {
			g.Prop, g.IsStubbed = nil, true
		} else if g.Prop != nil && g.Prop.File.Path == "" { // the inside of a built-in parent
			g.Holder, g.FullName, g.Prop = "The "+class.Label(), class.Name, nil
			return true
		} else if g.Prop != nil {
			class = g.Prop.Owner
		}
		g.Holder, g.FullName = class.Label()+"::$"+property, class.Name+"::$"+property
	}
	return property != ""
}

func staticName(static interp.Static) (short, full string, prop *index.Prop) {
	switch name := "$" + static.Name; {
	case static.Prop != nil:
		return static.Prop.Owner.Label() + "::" + name, static.Prop.Owner.Name + "::" + name, static.Prop
	case static.Name == "" || syntax.IsSuperglobal(static.Name): // that is the request's
		return "", "", nil
	case static.Func != nil:
		return "The static " + name + " of " + static.Func.ShortName() + "()", name, nil
	default:
		return "The global " + name, name, nil
	}
}

func (m *runner) lifetime(g *Growth, way []heap.Loc) string {
	if act := m.frameAt(way[0].Cell); act != nil && interp.IsModel(act.Fn) && len(way) > 1 && m.job != nil && m.job.Class != nil {
		way = way[1:] // the object that a driver has made
	}
	first, owner := m.Get(way[0].Cell), m.Get(way[len(way)-1].Cell)
	subject := "It"
	if owner.IsObject() && owner.Class != nil && !interp.IsClosure(owner) {
		subject = "The " + owner.Class.Label()
	}
	switch class := interp.ClassOf(first); {
	case first.Sort == heap.Holder && len(way) == 1:
		return "It lasts as long as the process."
	case first.Sort == heap.Holder:
		g.IsStatic = true
		return subject + " is held by a static, and so lasts as long as the process."
	case class != nil:
		evidence := cmp.Or(m.evidence[way[0].Cell], "outlives the job")
		if first == owner {
			return subject + " " + evidence + "."
		}
		return subject + " is held by the " + class.Label() + ", which " + evidence + "."
	case m.job == nil:
		return subject + " outlives the call."
	case subject != "It" && !owner.Has(heap.Symbolic) && m.job.Loop != nil:
		return subject + " is made once, before " + m.job.Where + "."
	}
	return subject + " outlives " + strings.Replace(m.job.Where, "the loop", "each pass of the loop", 1) + "."
}

func (m *runner) describeEntry(r reading) string {
	c := m.CellOf(r.entry)
	switch {
	case r.kind == Text:
		return "more text"
	case interp.IsClosure(c):
		for _, slot := range c.Slots {
			if held := m.CellOf(slot.Value); held != nil && held.IsObject() && held.Class != nil && !interp.IsClosure(held) && m.Deref(slot.Value).ID > m.began.cell {
				return "a closure that holds the " + held.Class.Label()
			}
		}
		return "a closure"
	case c == nil || !c.IsObject() || c.Class == nil || strings.Contains(c.Class.Label(), "@"):
		return "an entry"
	case r.kind == Chain:
		return article(c.Class.Label()) + " that holds the one before"
	}
	return article(c.Class.Label())
}

func article(noun string) string {
	if strings.ContainsRune("AEIOaeio", rune(noun[0])) {
		return "an " + noun
	}
	return "a " + noun
}
