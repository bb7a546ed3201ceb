package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/scalar"
)

// namesIn lists the names that compact() is given, which may be nested in arrays.
func (m *Machine) namesIn(args []heap.Value, depth int) (names []heap.Value, ok bool) {
	for _, arg := range args {
		entries, isArray := m.EntriesOf(arg)
		if v := m.Deref(arg); v.Kind == heap.String {
			names = append(names, v)
		} else if !isArray || depth > maxNameDepth || m.Spent() {
			return nil, false
		}
		for _, e := range entries {
			inner, ok := m.namesIn([]heap.Value{e.Slot.Value}, depth+1)
			if names = append(names, inner...); !ok {
				return nil, false
			}
		}
	}
	return names, true
}

func compact(m *Machine, c *Invocation) (heap.Value, bool) {
	names, ok := m.namesIn(c.Args, 0)
	if !ok {
		m.exposeScope(m.Act, heap.Dynamic)
		return heap.Nil, false
	}
	id := m.NewArray()
	for _, name := range names {
		loc, found := m.findVariable(m.Act, name.S)
		if found && m.At(loc).Kind != heap.Undef {
			v := m.Load(m.At(loc))
			if m.Boxed() { // PHP 5 copies the zval
				v = m.Retain(m.Deref(m.Hold(v)))
			}
			m.Put(id, name, m.Own(v))
		} else if m.State.openVars || m.Act.global {
			m.Edit(id).Flags |= heap.Open
		}
	}
	return heap.To(id), true
}

func extract(m *Machine, c *Invocation) (heap.Value, bool) {
	entries, ok := m.EntriesOf(c.Raw(0))
	if !ok || len(c.Args) > 1 || m.Boxed() {
		m.Expose(c.Raw(0), heap.Dynamic)
		m.forgetScope(m.Act, heap.Dynamic)
		return m.NewSymbol(heap.TInt), true
	}
	for _, e := range entries {
		m.State.lost = m.State.lost || e.Key.S == "this" // whether it throws depends on the version
		if name := e.Key.S; e.Key.Kind == heap.String && name != "this" && variableName.MatchString(name) {
			m.Expose(e.Key, heap.Dynamic) // the table of variables may count it
			m.Write(m.variable(m.Act, name), m.Load(e.Slot.Value))
		}
	}
	return m.NewSymbol(heap.TInt), true
}

func init() {
	addIntrinsics(map[string]intrinsic{
		"compact": compact, "extract": extract,
		"func_get_args": always(func(m *Machine, _ *Invocation) heap.Value {
			if m.Act.argc == 0 {
				return m.EmptyArray()
			}
			return heap.To(m.argumentsOf(m.Act, false))
		}),
		"func_get_arg": func(m *Machine, c *Invocation) (heap.Value, bool) {
			all := m.Hold(heap.To(m.argumentsOf(m.Act, false)))
			return m.Load(m.LookUp(all.ID, m.KeyOf(c.Raw(0)))), true
		},
		"func_num_args": func(m *Machine, _ *Invocation) (heap.Value, bool) {
			return heap.IntValue(int64(m.Act.argc)), m.Act.argc >= 0
		},
		"get_defined_vars": func(m *Machine, _ *Invocation) (heap.Value, bool) {
			m.eachVariable(m.Act, func(_ string, loc heap.Loc) { m.Expose(m.At(loc), heap.Dynamic) })
			return heap.Nil, false
		},
		"debug_backtrace": debugBacktrace,
	})
}

func debugBacktrace(m *Machine, c *Invocation) (heap.Value, bool) {
	if m.Assumes(Isolation) {
		return m.framesUnderWay(m.Arg(c, 0), m.Arg(c, 1))
	}
	for act := m.Act; act != nil; act = act.Parent {
		m.Expose(m.At(heap.Loc{Cell: act.Frame, At: ir.ThisSlot}), heap.Builtin)
	}
	m.Lose(m.backtrace(), heap.Builtin)
	return heap.Nil, false
}

// framesUnderWay returns what debug_backtrace() holds of the calls that the run has made, if its arguments are known.
func (m *Machine) framesUnderWay(options, limit heap.Value) (heap.Value, bool) {
	const provideObject, ignoreArguments = 1, 2
	if options.Kind == heap.Undef {
		options = heap.IntValue(provideObject)
	}
	if !options.Known() || !limit.Known() || m.Assumes(NoTraces) {
		return heap.Nil, false
	}
	flags, _ := scalar.Int(options)
	trace := m.NewArray()
	for act := m.Act; act != nil && act.Fn.Traits&ir.IsScript == 0 && (limit.N == 0 || int64(m.Get(trace).Len) < limit.N); act = act.Parent {
		frame := m.NewArray()
		if this := m.At(heap.Loc{Cell: act.Frame, At: ir.ThisSlot}); flags&provideObject != 0 && this.ID != 0 {
			m.Put(frame, heap.Text("object"), m.Load(this))
		}
		if flags&ignoreArguments == 0 {
			m.Put(frame, heap.Text("args"), heap.To(m.argumentsOf(act, false)))
		}
		m.Edit(frame).Flags |= heap.Open
		if m.Append(trace, heap.To(frame)); act.Parent != nil && act.Parent.Native != nil { // the built-in that has called it
			m.Append(trace, m.NewUnknown(heap.TArray, heap.Builtin))
		}
	}
	m.Edit(trace).Flags |= heap.Open
	return heap.To(trace), true
}
