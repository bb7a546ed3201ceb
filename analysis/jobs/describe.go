package jobs

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/wiring"
)

// Growth is a holder that has gained something in each of several jobs, and given nothing back.
type Growth struct {
	Job       *Job          // nil if none is in sight
	Holder    string        // such as RateBus::$subscribers
	FullName  string        // the same with its namespace
	Prop      *index.Prop   // if it is a declared property
	Entry     string        // what it gains, such as "a closure that holds the Cart"
	Chain     []interp.Spot // the calls from the job down to the write
	Lifetime  string        // a sentence on why the holder lasts
	Way       []Step        // from what lasts down to the holder
	Always    bool          // each call adds an entry that is certainly new
	IsStubbed bool          // it is a stub's, which stands for a library's
	IsStatic  bool          // it is a static, a global or a table of the engine

	holder     holder
	site       heap.Site
	stakes     []holds.Stake
	links      []*index.Prop // the declared properties on the way
	static     interp.Static // that the way starts at
	isCallback bool          // the entry is a closure
}

// Write returns the instruction that adds the entry.
func (g *Growth) Write() interp.Spot { return g.Chain[len(g.Chain)-1] }

// Step is a value on the way to a holder, and how it holds the next.
type Step struct {
	Value, Edge string
	IsObject    bool // or else a call's variables, or the statics
	Made        []interp.Spot
}

// describe returns nil for what is no holder of a worker's: a driver's own, or what a loop gathers for the code after it.
func (m *runner) describe(r reading) *Growth {
	g := &Growth{Job: m.job, Chain: m.Chain(r.site), Entry: m.describeEntry(r), holder: r.holder, site: r.site, stakes: m.stakesOf(r)}
	g.isCallback = interp.IsClosure(m.CellOf(r.entry))
	for m.loop.fn.File.Path != "" && len(g.Chain) > 0 && g.Chain[0].Func != m.loop.fn || m.job != nil && m.job.triggers != nil && len(g.Chain) > 0 && g.Chain[0].Func == m.Root.Fn {
		g.Chain = g.Chain[1:]
	}
	if len(g.Chain) == 0 {
		return nil
	}
	write := g.Write()
	g.Always = r.table != "" || m.gains[r.site] && (appends(write) || m.certain[r.site]) || m.strings[r.holder]
	if r.table != "" {
		g.Holder, g.FullName, g.IsStatic = "PHP's list of "+r.table, r.table, true
		g.Lifetime = "PHP keeps that list until the process ends."
		return g
	}
	r.way = r.wayOrSlot()
	g.static = m.staticAt(r.way[0])
	// A reference and the insides of a built-in container go by the name of what holds them.
	way := slices.Clone(r.way)
	for len(way) > 1 && m.isInside(way[len(way)-1].Cell) {
		way = way[:len(way)-1]
	}
	for _, loc := range way {
		if !m.isInside(loc.Cell) {
			g.Way = append(g.Way, m.stepAt(loc, write))
		}
		if c := m.Get(loc.Cell); c.IsObject() && interp.ClassOf(c) != nil {
			name, _, _ := strings.Cut(c.Keys[loc.At].S, "\x00")
			if prop := interp.ClassOf(c).Prop(name, nil); prop != nil && prop.File.Path != "" {
				g.links = append(g.links, prop)
			}
		}
	}
	if !m.name(g, way[len(way)-1], write) {
		return nil
	}
	g.Lifetime = m.lifetime(g, way)
	return g
}

func appends(write interp.Spot) bool {
	steps := write.Func.Steps(write.PC)
	return write.Func.Code[write.PC].Op == ir.Call || len(steps) > 0 && steps[len(steps)-1].B == ir.None
}

func (m *runner) isInside(id heap.ID) bool {
	c := m.Get(id)
	class := interp.ClassOf(c)
	return c.Sort == heap.Wrapper || c.Sort == heap.Plain && (!c.IsObject() || class != nil && class.Builtin != nil && class.Key != "stdclass" && class.Key != "closure")
}

func (m *runner) frameAt(id heap.ID) *interp.Activation {
	for act := m.Act; act != nil; act = act.Parent {
		if act.Frame == id {
			return act
		}
	}
	return nil
}

func (m *runner) stepAt(loc heap.Loc, write interp.Spot) Step {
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
		step.Edge, _, _ = m.staticWrittenBy(write)
	case interp.IsClosure(c):
		step.Value, step.Edge = "closure", "use $"+c.Keys[loc.At].S
	default:
		name, _, _ := strings.Cut(c.Keys[loc.At].S, "\x00")
		step.Value, step.Edge = "object", "->"+name
		if c.Class != nil {
			step.Value = c.Class.Label()
		}
	}
	return step
}

// name gives a growth the name of a slot, and reports whether it is one to tell of.
func (m *runner) name(g *Growth, loc heap.Loc, write interp.Spot) bool {
	c := m.Get(loc.Cell)
	switch act := m.frameAt(loc.Cell); {
	case act != nil && (act.Fn.VarName(loc.At) != "" || act.Fn != act.Fn.File.Main): // a script may not name a global itself
		g.Holder = "$" + act.Fn.VarName(loc.At)
		g.FullName = g.Holder
		return !interp.IsModel(act.Fn) && g.Holder != "$" && (act.Fn != m.loop.fn || !m.loop.isReadAfter(loc.At, ""))
	case c.Sort != heap.Plain:
		g.Holder, g.FullName, g.Prop = m.staticWrittenBy(write)
		g.IsStatic = true
		return g.Holder != ""
	case interp.IsClosure(c):
		g.Holder = "$" + c.Keys[loc.At].S
		g.FullName = g.Holder
		return true
	}
	property, _, _ := strings.Cut(c.Keys[loc.At].S, "\x00")
	g.Holder, g.FullName = "The property $"+property, "$"+property
	if class := interp.ClassOf(c); class != nil {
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
	return property != "" && !m.loop.isReadAfter(ir.None, property)
}

// staticWrittenBy names the static property, static variable or global in the statement of a write.
func (m *runner) staticWrittenBy(write interp.Spot) (short, full string, prop *index.Prop) {
	fn := write.Func
	start, end := statementAround(fn, write.PC)
	for pc := end - 1; pc >= start; pc-- {
		switch in := &fn.Code[pc]; {
		case in.Op == ir.StepStatic && ir.IsConst(in.B) && ir.IsConst(in.C):
			class := m.program.classNamedBy(fn, *in)
			if class != nil && class.Prop(fn.Const(in.C).S, nil) != nil {
				prop = class.Prop(fn.Const(in.C).S, nil)
				return prop.Owner.Label() + "::$" + prop.Name, prop.Owner.Name + "::$" + prop.Name, prop
			}
		case in.Op == ir.StepGlobal && ir.IsConst(in.B) && strings.HasPrefix(fn.Const(in.B).S, "_"): // a superglobal is the request's
			return "", "", nil
		case in.Op == ir.StepGlobal && ir.IsConst(in.B):
			return "The global $" + fn.Const(in.B).S, "$" + fn.Const(in.B).S, nil
		case in.Op >= ir.Read && in.Op <= ir.Send && isStaticVariable(fn, in.C):
			name := "$" + fn.VarName(in.C)
			if slices.ContainsFunc(fn.Code, func(bind ir.Instr) bool { return bind.Op == ir.Global && bind.B == in.C }) {
				return "The global " + name, name, nil
			}
			return "The static " + name + " of " + fn.ShortName() + "()", name, nil
		}
	}
	return "", "", nil
}

func (m *runner) lifetime(g *Growth, way []heap.Loc) string {
	if act := m.frameAt(way[0].Cell); act != nil && interp.IsModel(act.Fn) && len(way) > 1 && m.job != nil && m.job.class != nil {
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
	case subject != "It" && !owner.Has(heap.Symbolic) && m.job.loop != nil:
		return subject + " is made once, before " + m.job.Where + "."
	}
	return subject + " outlives " + strings.Replace(m.job.Where, "the loop", "each pass of the loop", 1) + "."
}

func (m *runner) describeEntry(r reading) string {
	c := m.CellOf(r.entry)
	switch {
	case m.strings[r.holder]:
		return "more text"
	case r.table != "":
		return "a callback"
	case interp.IsClosure(c):
		for _, slot := range c.Slots {
			if held := m.CellOf(slot.Value); held != nil && held.IsObject() && held.Class != nil && !interp.IsClosure(held) && !m.isOld(m.Deref(slot.Value).ID) {
				return "a closure that holds the " + held.Class.Label()
			}
		}
		return "a closure"
	case c == nil || !c.IsObject() || c.Class == nil || strings.Contains(c.Class.Label(), "@"):
		return "an entry"
	case m.At(r.loc) == r.entry:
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
