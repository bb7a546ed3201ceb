package interp

import (
	"fmt"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

// resourceText is the Meta of a resource: what a dump shows for it.
type resourceText struct {
	handle int
	kind   string
}

func (r resourceText) String() string {
	return fmt.Sprintf("resource(%d) of type (%s)", r.handle, r.kind)
}

// The CLI has opened three standard streams and their context before the script starts.
const firstResource = 5

const closedResource = "Unknown"

// fopen knows the streams that cannot fail to open.
func fopen(m *Machine, c *invocation) (heap.Value, bool) {
	if m.Presume {
		id, _ := m.New(heap.Plain, heap.TResource, 0)
		return heap.To(id), true
	}
	name := m.arg(c, 0).S
	if len(c.args) != 2 || !strings.HasPrefix(name, "php://") {
		return heap.Nil, false
	}
	id, cell := m.New(heap.Plain, heap.TResource, 0)
	if name != "php://memory" {
		m.st.resources = -1 // some open a second stream inside
	}
	if m.st.resources >= 0 && !m.st.foreign && len(m.st.included) == 0 && m.Engine.Since(7, 4) && !m.Engine.Since(8, 3) {
		cell.Meta = resourceText{firstResource + int(m.st.resources), "stream"}
		m.st.resources++
	}
	return heap.To(id), true
}

func fclose(m *Machine, c *invocation) (heap.Value, bool) {
	if cell := m.cell(c.raw(0)); cell != nil && cell.Types == heap.TResource {
		if text, ok := cell.Meta.(resourceText); ok && text.kind == closedResource {
			return heap.Nil, false
		} else if ok {
			m.Edit(m.arg(c, 0).ID).Meta = resourceText{text.handle, closedResource}
		}
		return heap.BoolValue(true), true
	}
	return heap.Nil, false
}

// namesIn lists the names that compact() is given, which may be nested in arrays.
func (m *Machine) namesIn(args []heap.Value, depth int) (names []heap.Value, ok bool) {
	for _, arg := range args {
		entries, isArray := m.entriesOf(arg)
		if v := m.Deref(arg); v.Kind == heap.String {
			names = append(names, v)
		} else if !isArray || depth > 2 || m.spent() {
			return nil, false
		}
		for _, e := range entries {
			inner, ok := m.namesIn([]heap.Value{e.slot.Value}, depth+1)
			if names = append(names, inner...); !ok {
				return nil, false
			}
		}
	}
	return names, true
}

func isResource(m *Machine, _ *invocation, v heap.Value) answer {
	if m.types(v)&heap.TResource == 0 {
		return no
	}
	if c := m.cell(v); c != nil && !c.Has(heap.Outside) {
		if text, ok := c.Meta.(resourceText); ok {
			return known(text.kind != closedResource)
		}
	}
	return maybe
}

func compact(m *Machine, c *invocation) (heap.Value, bool) {
	names, ok := m.namesIn(c.args, 0)
	if !ok {
		m.exposeScope(m.act, heap.Dynamic)
		return heap.Nil, false
	}
	id := m.NewArray()
	for _, name := range names {
		loc, found := m.findVariable(m.act, name.S)
		if found && m.At(loc).Kind != heap.Undef {
			v := m.Load(m.At(loc))
			if m.Boxed() { // PHP 5 copies the zval
				v = m.Retain(m.Deref(m.hold(v)))
			}
			m.Put(id, name, m.Own(v))
		} else if m.st.openVars || m.act.global {
			m.Edit(id).Flags |= heap.Open
		}
	}
	return heap.To(id), true
}

func extract(m *Machine, c *invocation) (heap.Value, bool) {
	entries, ok := m.entriesOf(c.raw(0))
	if !ok || len(c.args) > 1 || m.Boxed() {
		m.Expose(c.raw(0), heap.Dynamic)
		m.forgetScope(m.act, heap.Dynamic)
		return m.NewSymbol(heap.TInt), true
	}
	for _, e := range entries {
		if name := e.key.S; e.key.Kind == heap.String && name != "this" && variableName.MatchString(name) {
			m.Expose(e.key, heap.Dynamic) // the table of variables may count it
			m.set(m.variable(m.act, name), m.Load(e.slot.Value))
		}
	}
	return m.NewSymbol(heap.TInt), true
}

func collectCycles(m *Machine, _ *invocation) (heap.Value, bool) {
	if m.watching() {
		m.st.trace.Collected = m.Fork()
	}
	if !m.Presume {
		m.hideTables()
		if freed, certain := m.Collect(); certain {
			return heap.IntValue(int64(freed)), true
		}
	}
	return m.NewSymbol(heap.TInt), true
}

func switchCollector(disabled bool) native {
	return func(m *Machine, _ *invocation) (heap.Value, bool) {
		m.Collector.Disabled = disabled
		return heap.Nil, true
	}
}

func exactly(compute func(m *Machine, c *invocation) heap.Value) native {
	return func(m *Machine, c *invocation) (heap.Value, bool) { return compute(m, c), true }
}

func handleOf(class string) native {
	return func(m *Machine, _ *invocation) (heap.Value, bool) {
		if !m.Presume {
			return heap.Nil, false
		}
		return m.newObject(m.builtinClass(class)), true
	}
}

func init() {
	register(map[string]native{
		"fopen": fopen, "fclose": fclose, "is_resource": asking(isResource), "compact": compact, "extract": extract,
		"gc_collect_cycles": collectCycles, "gc_disable": switchCollector(true), "gc_enable": switchCollector(false),
		"curl_init": handleOf("curlhandle"), "curl_multi_init": handleOf("curlmultihandle"),
		"xml_parser_create": handleOf("xmlparser"), "xml_parser_create_ns": handleOf("xmlparser"),
		"gc_enabled": func(m *Machine, _ *invocation) (heap.Value, bool) {
			return heap.BoolValue(!m.Collector.Disabled), !m.st.foreign && !m.LostCells
		},
		"filter_var": func(m *Machine, c *invocation) (heap.Value, bool) {
			const filterCallback = 1024
			if filter, ok := m.intArg(c, 1, 0); len(c.args) > 2 && (!ok || filter == filterCallback) && m.types(c.args[2])&heap.TArray != 0 {
				return m.applyEffect(c, &builtins.Entry{Effect: builtins.Calls}), true
			}
			return heap.Nil, false
		},
		"define": func(m *Machine, c *invocation) (heap.Value, bool) {
			if m.arg(c, 0).Kind != heap.String || len(c.args) != 2 {
				return heap.Nil, false
			}
			m.exposeString(c.args[0])
			m.define(m.arg(c, 0).S, m.constantCopy(m.arg(c, 1), 0))
			return m.NewSymbol(heap.TBool), true
		},
		"func_get_args": exactly(func(m *Machine, _ *invocation) heap.Value {
			if m.act.argc == 0 {
				return m.emptyArray()
			}
			return heap.To(m.argumentsOf(m.act, false))
		}),
		"func_get_arg": func(m *Machine, c *invocation) (heap.Value, bool) {
			all := m.hold(heap.To(m.argumentsOf(m.act, false)))
			return m.Load(m.lookUp(all.ID, m.keyOf(c.raw(0)))), true
		},
		"func_num_args": func(m *Machine, _ *invocation) (heap.Value, bool) {
			return heap.IntValue(int64(m.act.argc)), m.act.argc >= 0
		},
		"get_defined_vars": func(m *Machine, _ *invocation) (heap.Value, bool) {
			m.eachVariable(m.act, func(_ string, loc heap.Loc) { m.Expose(m.At(loc), heap.Dynamic) })
			return heap.Nil, false
		},
		"debug_backtrace": func(m *Machine, _ *invocation) (heap.Value, bool) {
			for act := m.act; act != nil && !m.Presume; act = act.parent {
				m.Expose(m.At(heap.Loc{Cell: act.frame, At: ir.ThisSlot}), heap.Builtin)
			}
			if !m.Presume {
				m.Lose(m.backtrace(), heap.Builtin)
			}
			return heap.Nil, false
		},
		"enum::cases": exactly(func(m *Machine, c *invocation) heap.Value {
			id := m.NewArray()
			for i := range c.scope.Decl.Consts {
				if k := &c.scope.Decl.Consts[i]; k.IsCase {
					m.Append(id, m.enumCase(c.scope, k))
				}
			}
			return heap.To(id)
		}),
		"enum::from": exactly(enumFrom), "enum::tryfrom": exactly(enumFrom),
	})
}

// constantCopy copies arrays all the way down and without their references, as define() does.
func (m *Machine) constantCopy(v heap.Value, depth int) heap.Value {
	entries, ok := m.entriesOf(v)
	if !ok || m.cell(v).Has(heap.Immutable) || depth > 16 {
		if c := m.cell(v); c != nil && c.Types&heap.TArray != 0 && !c.Has(heap.Immutable) {
			m.Expose(v, heap.Builtin)
			return m.NewUnknown(c.Types, heap.Builtin)
		}
		return m.Retain(v)
	}
	id := m.NewArray()
	for _, e := range entries {
		m.Put(id, e.key, m.Own(m.constantCopy(m.Deref(e.slot.Value), depth+1)))
	}
	return heap.To(id)
}

func enumFrom(m *Machine, c *invocation) heap.Value {
	m.updateConstants(c.scope)
	wanted, sure := m.arg(c, 0), m.arg(c, 0).Known()
	for i := range c.scope.Decl.Consts {
		k := &c.scope.Decl.Consts[i]
		if !k.IsCase {
			continue
		}
		if sure = sure && k.Init.Value.Kind == wanted.Kind; sure && k.Init.Value.N == wanted.N && k.Init.Value.S == wanted.S {
			return m.enumCase(c.scope, k)
		}
	}
	switch {
	case sure && c.name == "enum::from":
		m.raise("valueerror")
	case !sure:
		m.foreignCode(heap.Builtin)
		return m.unknownOf(&ir.Type{Mask: heap.TObject | heap.TNull, Class: "self"}, c.scope, nil, heap.Builtin)
	}
	return heap.Nil
}
