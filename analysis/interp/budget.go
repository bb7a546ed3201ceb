package interp

import (
	"errors"

	"zvalens/analysis/ir"
)

// This file decides when a run must save steps, and when it must stop.

// ErrBudget says that a run was stopped, so nothing it saw holds for every path.
var ErrBudget = errors.New("it takes more steps than the analysis allows")

// Stopped is ErrBudget for a run that had finished with the first part of its root.
type Stopped struct {
	Before int32 // every path and pass had run the instructions before this one
}

func (Stopped) Error() string { return ErrBudget.Error() }
func (Stopped) Unwrap() error { return ErrBudget }

// Budget returns the steps that the run was given.
func (m *Machine) Budget() int { return m.limits.Steps }

// Spent reports whether the run should follow no more calls, and keep one path.
func (m *Machine) Spent() bool { return m.Work > m.limits.Steps || m.rationing.declined || m.hurries() }

// exhausted reports whether saving on calls and paths is not enough, so that loops must not settle.
func (m *Machine) exhausted() bool { return m.Work > 2*m.limits.Steps+hardStopSlack || m.hurries() }

// poll ends a run that is cancelled, or far past its budget.
func (m *Machine) poll() {
	m.nextPoll = m.Work + pollEvery
	if counted, ok := m.ctx.(interface{ Spend(steps int) }); ok {
		counted.Spend(pollEvery)
	}
	if err := m.ctx.Err(); err != nil {
		panic(abort{err})
	}
	if !m.looking && m.Work > 2*m.limits.Steps+m.slack+hardStopSlack {
		panic(abort{Stopped{m.firstUnfinished()}})
	}
}

// firstUnfinished returns the first instruction of the root that some path may still run.
func (m *Machine) firstUnfinished() int32 {
	if m.Root == nil {
		return 0
	}
	code, first := m.Root.Fn.Code, m.Root.hindmost
	for pc := int32(len(code)) - 1; pc >= first; pc-- {
		if code[pc].Op == ir.Loop {
			first = min(first, code[pc].C)
		}
	}
	return first
}

// rationing bounds a script that someone is waiting on. While known values decide all that it does, it
// has its whole budget. Once they do not, more steps buy little, and one include could take them all.
type rationing struct {
	steps    int // what is left to the script from then on; zero for no rationing
	begun    bool
	next     int  // the Work at which to look again
	trying   bool // a call or include of the root is under way, and can be taken back
	deadline int  // for that; zero until the run is no longer decided
	declined bool // it was taken back, and is now run as unseen code
}

type overrun struct{}

// ration comes between two instructions.
func (m *Machine) ration() {
	r := &m.rationing
	if r.next = m.Work + rationEvery; m.events == 0 {
		return
	}
	if !r.begun {
		r.begun, m.limits.Steps = true, min(m.limits.Steps, 2*m.Work+r.steps) // what it has built by now makes each later step dearer
		m.allowHaste(m.Work)
	}
	switch {
	case !r.trying:
	case r.deadline == 0:
		r.deadline = m.Work + min((m.limits.Steps-m.Work)/2, undecidedBudget+m.Work/8) // so that later calls get a share
	case (m.Work > r.deadline || m.hurries()) && !m.Act.evaluatesConstant():
		panic(overrun{})
	}
}

// evaluatesConstant reports whether a value that all paths will share is half made.
func (act *Activation) evaluatesConstant() bool {
	for ; act != nil; act = act.Parent {
		if act.constant {
			return true
		}
	}
	return false
}

// isWorthTrying reports whether an instruction of the root may run long. In a loop that known values
// decide, a copy of the state for each call would cost more than it could save.
func (m *Machine) isWorthTrying(in *ir.Instr) bool {
	entersCode := in.Op == ir.Include || in.Op == ir.Call && m.targetIn(in.B).Fn != nil
	return entersCode && !m.Spent() && (m.events > 0 || len(m.Act.Loops) == 0)
}

// try is step, but if the code that it enters overruns its share, that code is treated as unseen.
func (m *Machine) try(in *ir.Instr) {
	root, held, stamps, events := *m.Root, len(m.scratch), m.stamps, m.events
	before, call := m.ForkPath(), m.BeginCall()
	m.events = events
	inTime := m.stepsInTime(in)
	if m.EndCall(call); inTime {
		before.Discard()
		return
	}
	if m.stamps != stamps { // the observer has seen some paths of a call, and will not see the rest
		panic(abort{ErrBudget})
	}
	m.pools.freeFrames()
	*m.Root, m.Act, m.scratch, m.now = root, m.Root, m.scratch[:held], 0
	m.mayThrow, m.resuming, m.resumingThrown = false, false, false
	m.Use(before)
	m.rationing.declined = true
	m.step(in)
	m.rationing.declined = false
}

func (m *Machine) stepsInTime(in *ir.Instr) (inTime bool) {
	m.rationing.trying, m.rationing.deadline = true, 0
	defer func() {
		m.rationing.trying = false
		if stop := recover(); stop != nil && stop != (overrun{}) {
			panic(stop)
		}
	}()
	m.step(in)
	return true
}
