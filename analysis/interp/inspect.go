package interp

import (
	"regexp"
	"strconv"

	"zvalens/analysis/dump"
	"zvalens/analysis/heap"
)

// Step is one step of a path to a value: an element or a property.
type Step struct {
	IsProp bool
	Key    heap.Value
}

// Variable returns what a variable of the running function holds, and whether that is known.
func (m *Machine) Variable(name string) (heap.Value, bool) {
	loc, found := m.findVariable(m.act, name)
	if !found {
		return heap.Value{}, !m.st.openVars && !m.act.global
	}
	return m.At(loc), m.At(loc).Kind != heap.Undef || !m.st.openVars && (!m.act.global || !m.st.foreign || !m.mayBeSet(loc))
}

// StaticProperty returns what a static property holds, if the path has used it.
func (m *Machine) StaticProperty(class, name string) (heap.Value, bool) {
	if owner, _ := m.classNamed(lower(class)); owner != nil && owner.Prop(name, nil) != nil {
		if id, ok := m.holders[owner.Prop(name, nil)]; ok && m.At(heap.Loc{Cell: id}).Kind != heap.Undef && m.st.foreign == m.Get(id).Has(heap.Outside) {
			return m.At(heap.Loc{Cell: id}), true
		}
	}
	return heap.Value{}, false
}

// Follow returns what a step from a value holds, without running or assuming anything.
// It reports false if that is not known.
func (m *Machine) Follow(v heap.Value, step Step) (heap.Value, bool) {
	c, key := m.cell(v), m.keyOf(step.Key)
	if c == nil || c.IsObject() != step.IsProp {
		return heap.Value{}, false
	}
	if step.IsProp {
		key = m.Deref(step.Key)
		if class := classOf(c); class != nil && class.Prop(key.S, m.act.scope) != nil {
			key = class.Prop(key.S, m.act.scope).Key
		}
		if table := m.tableOf(c); table != nil {
			c = table
		}
	}
	if at := c.Find(key); at >= 0 && c.Slots[at].Kind != heap.Undef {
		return c.Slots[at].Value, true
	}
	return heap.Value{}, false
}

// HidesCount reports whether Xdebug prints refcount=0 for a step from a value, whatever the count is.
// It does for a declared property since PHP 7, where it sees a pointer to the slot.
func (m *Machine) HidesCount(v heap.Value, step Step) bool {
	c := m.cell(v)
	return step.IsProp && !m.Boxed() && c != nil && classOf(c) != nil && classOf(c).Prop(m.Deref(step.Key).S, m.act.scope) != nil
}

// Stored returns what a write of this statement put in its place, if that is still there.
func (m *Machine) Stored(store Store) (heap.Value, bool) {
	holder := m.Get(store.Loc.Cell)
	if store.Partial || holder == nil || store.Loc.At < 0 || int(store.Loc.At) >= len(holder.Slots) {
		return heap.Value{}, false
	}
	slot := holder.Slots[store.Loc.At]
	return slot.Value, slot.Kind != heap.Undef && slot.ID == store.New && !store.Removed
}

// Printer returns a printer for the current heap.
func (m *Machine) Printer() *dump.Printer {
	return &dump.Printer{Memory: &m.Memory, Describe: m.describe}
}

// Dump returns the line that xdebug_debug_zval() prints for a value under a name.
func (m *Machine) Dump(name string, v heap.Value, known bool) (text string, certain bool, doubts []heap.Doubt) {
	switch {
	case !known || m.st.lost:
		return name + ": ‹unknown›", false, nil
	case v.Kind == heap.Undef:
		return name + ": no such symbol", true, nil
	}
	p := m.Printer()
	text = name + ": " + p.Xdebug(v)
	m.Work += len(text) / 32
	return text, p.Certain, p.Doubts
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_\x80-\x{10ffff}][\w\x80-\x{10ffff}]*$`)
	dumpedName   = regexp.MustCompile(`^\$?([^-\[:$]+)((?:->\w+|\[\d+\]|\['\w*'\]|\["\w*"\])*)$`)
	dumpedStep   = regexp.MustCompile(`->(\w+)|\[['"]?(\w*)['"]?\]`)
)

func xdebugDebugZval(m *Machine, c *invocation) (heap.Value, bool) {
	if m.Presume || m.observer != nil {
		return heap.Nil, true
	}
	for i := range c.args {
		name := m.arg(c, i).S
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
			known = known && (match[2] == "" || m.Engine.Since(7, 4))
		}
		text, certain, _ := m.Dump(name, v, known)
		m.st.output = m.st.output.with(Line{Spot{m.act.fn, m.act.pc}, text, certain && !hidden})
	}
	return heap.Nil, true
}

func debugZvalDump(m *Machine, c *invocation) (heap.Value, bool) {
	if !m.watching() {
		return heap.Nil, true
	}
	printed := Printed{Pos: m.act.fn.Code[m.act.pc].Pos, Certain: !m.st.lost}
	for _, arg := range c.args {
		p := m.Printer()
		printed.Text += p.Native(arg, m.handleOf)
		printed.Certain, printed.Doubts = printed.Certain && p.Certain, append(printed.Doubts, p.Doubts...)
	}
	m.st.trace.Printed = append(m.st.trace.Printed[:len(m.st.trace.Printed):len(m.st.trace.Printed)], printed)
	return heap.Nil, true
}

func (m *Machine) handleOf(id heap.ID) string {
	if handle := m.Get(id).Handle; handle != 0 {
		return strconv.Itoa(int(handle))
	}
	return ""
}

func init() {
	register(map[string]native{"xdebug_debug_zval": xdebugDebugZval, "xdebug_debug_zval_stdout": xdebugDebugZval, "debug_zval_dump": debugZvalDump})
}
