package interp

import (
	"slices"

	"zvalens/analysis/ir"
)

// Haste asks a run for counts to end soon, because someone is typing. What it shows is as true as
// what a whole run shows, but may say less.
type Haste struct {
	// After is the number of steps past which the run follows no call, keeps one path and passes once through
	// each loop. In a script they count from the first that known values do not decide.
	After int
	Began bool // set by the run; if not, it has shown all that a whole run would
}

func (m *Machine) hurries() bool { return m.Work > m.hurryAt }

// allowHaste starts the count of steps at some Work.
func (m *Machine) allowHaste(from int) {
	if m.haste != nil {
		m.hurryAt = from + m.haste.After
	}
}

// hurriesThrough reports whether an instruction starts a loop that gets one pass.
func (m *Machine) hurriesThrough(in *ir.Instr) bool {
	return in.Op == ir.Label && in.X == ir.StartsLoop && m.hurries()
}

// enterLastPass takes the paths at the start of a loop, and returns one that stands for all its passes.
func (m *Machine) enterLastPass(group []*State) []*State {
	act, top := m.Act, m.Act.PC
	end := top + int32(slices.IndexFunc(act.Fn.Code[top:], func(in ir.Instr) bool { return in.Op == ir.Loop && in.C == top }))
	l := act.loopAt(top, end)
	*l = Loop{Top: top, End: end}
	return m.widen(l, group)
}
