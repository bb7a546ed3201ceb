package growth

import (
	"slices"
	"strings"

	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/jobs"
	"zvalens/analysis/wiring"
)

// This file says how far the writes to one property get, for someone who asks why it is not reported.

// Fate is how far a write got in a run.
type Fate uint8

// The fates. Each has passed those before it.
const (
	Unreached Fate = iota // no path of the run comes to it
	NoGain                // its key is from a fixed set, or it happens only once
	Gone                  // what it adds is gone when the job ends
	Bounded               // later jobs take that out, or stop adding
	Gathered              // it grows, and the code means it to
	Grows
)

// Trial is a run of one job, or of the writer alone, towards a write.
type Trial struct {
	Job   *jobs.Job // nil if none leads there
	Write interp.Spot
	Fate  Fate
	Key   Source
	Lasts bool // the object that was written to was there before the job
	Err   error
}

// witness is what a run is asked to look out for.
type witness struct {
	write   interp.Spot
	towards map[*ir.Func]bool // the functions that lead there
	fate    Fate
	key     Source
	lasts   bool
}

func (w *witness) saw(fate Fate) { w.fate = max(w.fate, fate) }

// isWitnessed reports whether an entry was added by the statement of the write that a run looks out for.
func (m *runner) isWitnessed(g *gain) bool {
	write := m.witness.write
	return slices.ContainsFunc(m.Chain(g.site), func(spot interp.Spot) bool {
		return spot.Func == write.Func && spot.Func.StatementAt(spot.PC) == write.Func.StatementAt(write.PC)
	})
}

// witnessPass is told what one path has at the end of a pass.
func (m *runner) witnessPass(now *census) {
	now.hasChanged = true // a second pass tells a gain from a first use
	for _, g := range m.gains {
		if g.pass > 1 && m.isWitnessed(g) {
			m.witness.saw(Gone)
			m.witness.key = max(m.witness.key, g.key.source)
		}
	}
	for _, r := range now.readings {
		if m.pass > 1 && r.dates[m.pass-1] > 0 && r.dates[m.pass] > 0 && m.isWitnessed(r.newest) {
			m.witness.saw(Bounded)
		}
	}
}

// witnessGrowth is told of a reading that has grown to the end.
func (m *runner) witnessGrowth(r reading, g *Growth) {
	if m.isWitnessed(r.newest) {
		if m.witness.saw(Gathered); g != nil {
			m.witness.saw(Grows)
		}
	}
}

// Rebuilds reports whether a write gives a place a value that is made from what it had, as a filter or a merge does.
func Rebuilds(write interp.Spot) bool {
	return write.Func.Code[write.PC].Op == ir.Assign && isBuiltOnItself(write.Func, write.PC)
}

var shorteners = wiring.WordsOf("array_filter array_slice array_diff array_diff_key array_intersect_key")

// Filters is Rebuilds, by a built-in function that leaves entries out.
func Filters(write interp.Spot) bool {
	start, _ := flow.StatementAround(write.Func, write.PC)
	return Rebuilds(write) && slices.ContainsFunc(write.Func.Code[start:write.PC], func(in ir.Instr) bool {
		return in.Op == ir.InitCall && shorteners[write.Func.CalleeName(in)]
	})
}

// IsCalled reports whether the program, or a framework, is seen to call a function.
func (p *Program) IsCalled(fn *ir.Func) bool {
	w := p.WiringOf(fn.File)
	class := p.World.Index.ScopeOf(fn)
	return len(p.CallersOf(fn)) > 0 || slices.Contains(w.BetweenJobs(), fn) || p.nomineesOf(fn.File).hidden[fn] != nil || p.JobOf(fn, -1) != nil ||
		strings.HasPrefix(fn.Name, "__") || class != nil && slices.Contains(w.Resets(class), ir.KeyOf(fn.Name))
}

// AddersOf returns the statements that may add to a property, outside its own constructor.
func (p *Program) AddersOf(prop *index.Prop) (adders []interp.Spot) {
	accesses := slices.Clone(p.Holds.Holder(prop).Writers)
	for _, handling := range p.Holds.Handlings(prop) {
		accesses = append(accesses, handling.Access)
	}
	for _, a := range accesses {
		adds := a.Kind == holds.Extends || a.Kind == holds.Sets && (a.Func.Code[a.PC].Op == ir.Modify || a.Func.Code[a.PC].Op == ir.Assign && isBuiltOnItself(a.Func, a.PC))
		isStatic := a.Func.Code[a.PC].C == ir.None
		if spot := (interp.Spot{Func: a.Func, PC: a.PC}); adds && (isStatic || !a.Constructs()) && !p.IsTest(a.Func) && !slices.Contains(adders, spot) {
			adders = append(adders, spot)
		}
	}
	return adders
}

// Try runs the nearest few jobs that lead to a write, or else its function alone. It also returns how many jobs lead there.
func (p *Program) Try(write interp.Spot) (trials []Trial, leading int) {
	nearness := map[*ir.Func]int{}
	towards := p.withCallers([]*ir.Func{write.Func}, func(fn *ir.Func) bool {
		nearness[fn] = -len(nearness)
		return !p.IsTest(fn)
	}, p.nomineesOf(write.Func.File).hidden)
	for _, job := range slices.SortedStableFunc(slices.Values(p.Jobs()), func(a, b *jobs.Job) int { return nearness[b.Func] - nearness[a.Func] }) {
		if !p.leadsTo(job, write, towards) {
			continue
		} else if leading++; len(trials) == maxLoopsTried {
			continue
		}
		todo := plan{root: job.Func, loop: job.Loop, job: job}
		if job.Triggers != nil {
			todo.loop = callbackDriver(job.Triggers)
		} else if job.Loop == nil {
			todo, _ = planOf(job)
		}
		if todo.loop != nil {
			trials = append(trials, p.try(todo, write, towards))
		}
	}
	if fn := write.Func; trials == nil && fn.Outer == nil && fn.Name != "" && (fn.Class == nil || fn.Class.Key[0] != '@') {
		class := p.World.Index.ScopeOf(fn)
		l := driverOf(class, fn, false)
		trials = append(trials, p.try(plan{root: l.Func, loop: l, shared: class, leading: []*ir.Func{fn}, onlyWays: true}, write, towards))
	}
	return trials, leading
}

func (p *Program) leadsTo(job *jobs.Job, write interp.Spot, towards map[*ir.Func]bool) bool {
	return slices.ContainsFunc(job.Methods, func(fn *ir.Func) bool { return towards[fn] }) || write.Func == job.Func && job.Repeats(write.PC) ||
		slices.ContainsFunc(p.Holds.Calls(job.Func), func(call holds.Call) bool {
			return job.Repeats(call.PC) && slices.ContainsFunc(call.Targets, func(fn *ir.Func) bool { return towards[fn] })
		})
}

func (p *Program) try(todo plan, write interp.Spot, towards map[*ir.Func]bool) Trial {
	todo.witness = &witness{write: write, towards: towards}
	r, err := p.attempt(todo)
	if err == nil && r.undecided {
		err = errUndecided
	} else if err == nil && len(r.skipped) > 0 {
		err = &Unseen{r.skipped[0].at, r.skipped[0].callee}
	}
	return Trial{todo.job, write, todo.witness.fate, todo.witness.key, todo.witness.lasts, err}
}
