package interp

import (
	"maps"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
)

// native is an exact model of a built-in function. It borrows the arguments and returns an owned
// result. If it cannot be exact it returns false, having changed nothing, and the function's Effect applies.
type native func(m *Machine, c *invocation) (heap.Value, bool)

var natives = map[string]native{}

func register(family map[string]native) { maps.Copy(natives, family) }

// countingValues limits a model to PHP 7 and 8, where it was compared with the engine.
func countingValues(model native) native {
	return func(m *Machine, c *invocation) (heap.Value, bool) {
		if m.Boxed() {
			return heap.Nil, false
		}
		return model(m, c)
	}
}

func lower(s string) string { return strings.ToLower(s) }

// raw returns an argument as it was passed, or Undef.
func (c *invocation) raw(i int) heap.Value {
	if i >= len(c.args) {
		return heap.Value{}
	}
	return c.args[i]
}

// arg returns the bare value of an argument, or Undef.
func (m *Machine) arg(c *invocation, i int) heap.Value { return m.Deref(c.raw(i)) }

// placeNamed moves named arguments to their positions, and reports false if that leaves a gap.
func (c *invocation) placeNamed() bool {
	if c.names == nil || c.signature == nil {
		return c.names == nil
	}
	placed := make([]heap.Value, len(c.args))
	for i, name := range c.names {
		at := i
		if name != "" {
			at = slices.IndexFunc(c.signature.Params, func(p builtins.Param) bool { return p.Name == name })
		}
		if at < 0 || at >= len(placed) || placed[at].Kind != heap.Undef {
			return false
		}
		placed[at] = c.args[i]
	}
	c.args, c.names = placed, nil
	return true
}

// fits reports whether a call has as many arguments as its function takes, which models rely on.
func (c *invocation) fits() bool {
	if c.signature == nil {
		return true
	}
	params := c.signature.Params
	if len(c.args) < len(params) {
		return params[len(c.args)].Optional || params[len(c.args)].Variadic
	}
	return len(c.args) == len(params) || len(params) > 0 && params[len(params)-1].Variadic
}

func (m *Machine) callBuiltin(c *invocation) heap.Value {
	act, outer := m.act, m.act.native
	act.native = append(c.args[:len(c.args):len(c.args)], heap.Nil)[:len(c.args)]
	result, exact := heap.Nil, false
	if !m.Presume && !isModel(act.fn) {
		m.listProperties(c)
	}
	if model := natives[c.name]; model != nil && !c.open && c.placeNamed() && c.fits() {
		result, exact = model(m, c)
	}
	if !exact {
		result = m.applyEffect(c, builtins.Lookup(c.name))
	}
	act.native = outer
	m.dropInvocation(c)
	return result
}

// xdebugLevels is how many levels of nesting Xdebug asks for their properties.
const xdebugLevels = 3

// listProperties applies what dumping does to the objects that are dumped.
func (m *Machine) listProperties(c *invocation) {
	switch {
	case m.Engine.Since(8, 3):
	case strings.HasPrefix(c.name, "xdebug_debug_zval"):
		for i := range c.args {
			if match := dumpedName.FindStringSubmatch(m.arg(c, i).S); match != nil {
				if v, _ := m.Variable(match[1]); match[2] == "" {
					m.noteListed(v, xdebugLevels, false)
				} else {
					m.noteListed(v, 0, true)
				}
			}
		}
	case c.signature != nil && builtins.Lookup(c.name).Has(builtins.ListsProperties):
		for _, arg := range c.args {
			m.noteListed(arg, 0, true)
		}
	}
}
