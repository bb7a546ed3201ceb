package interp

import (
	"regexp"
	"strconv"

	"zvalens/analysis/heap"
	"zvalens/analysis/zend"
)

func xdebugDebugZval(m *Machine, c *Invocation) (heap.Value, bool) {
	if m.Assumes(LinksOnly) || m.observer != nil {
		return heap.Nil, true
	}
	for i := range c.Args {
		name := m.Arg(c, i).S
		var v heap.Value
		known, hidden := false, false
		if match := dumpedName.FindStringSubmatch(name); match != nil {
			v, known = m.Variable(match[1])
			for _, step := range dumpedStep.FindAllStringSubmatch(match[2], -1) {
				next := Step{step[1] != "", heap.Text(step[1] + step[2])}
				hidden = m.HidesCount(v, next)
				v, known = m.Follow(v, next)
			}
			// Xdebug copies what it finds at the end of a path in ways that differ by version.
			known = known && (match[2] == "" || m.Engine.Has(zend.DumpsAreKnown))
		}
		text, certain, _ := m.Dump(name, v, known)
		m.State.output = m.State.output.with(Line{Spot{m.Act.Fn, m.Act.PC}, text, certain && !hidden})
	}
	return heap.Nil, true
}

func debugZvalDump(m *Machine, c *Invocation) (heap.Value, bool) {
	if p, ok := m.policy.(*printing); ok && p.native {
		m.printNative(c.Args)
	}
	if !m.watching() {
		return heap.Nil, true
	}
	printed := Printed{Pos: m.Act.Fn.Code[m.Act.PC].Pos, Certain: !m.State.lost}
	for _, arg := range c.Args {
		p := m.Printer()
		printed.Text += p.Native(arg, m.handleOf)
		printed.Certain, printed.Doubts = printed.Certain && p.Certain, append(printed.Doubts, p.Doubts...)
	}
	m.State.trace.Printed = append(m.State.trace.Printed[:len(m.State.trace.Printed):len(m.State.trace.Printed)], printed)
	return heap.Nil, true
}

func (m *Machine) printNative(values []heap.Value) {
	for _, v := range values {
		p := m.Printer()
		p.OmitsPacking = true
		text := p.Native(v, func(heap.ID) string { return "0" })
		m.State.output = m.State.output.with(Line{Spot{m.Act.Fn, m.Act.PC}, text, p.Certain && !m.State.lost})
	}
}

func (m *Machine) handleOf(id heap.ID) string {
	if handle := m.Get(id).Handle; handle != 0 {
		return strconv.Itoa(int(handle))
	}
	return ""
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_\x80-\x{10ffff}][\w\x80-\x{10ffff}]*$`)
	dumpedName   = regexp.MustCompile(`^\$?([^-\[:$]+)((?:->\w+|\[\d+\]|\['\w*'\]|\["\w*"\])*)$`)
	dumpedStep   = regexp.MustCompile(`->(\w+)|\[['"]?(\w*)['"]?\]`)
)

func init() {
	addIntrinsics(map[string]intrinsic{"xdebug_debug_zval": xdebugDebugZval, "xdebug_debug_zval_stdout": xdebugDebugZval, "debug_zval_dump": debugZvalDump})
}
