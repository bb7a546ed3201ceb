package interp

import (
	"maps"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/zend"
)

// Library models PHP's built-in functions and methods. A model borrows the arguments and returns an owned result.
type Library interface {
	// Has reports whether there is an exact model for a name in lower case.
	Has(name string) bool
	// Exactly runs that model. If there is none, or it cannot be exact, it returns false, having changed nothing.
	Exactly(memory *zend.Memory, runtime Runtime, c *Invocation) (heap.Value, bool)
	// ByEffect stands for any built-in, by what it may keep, call and return.
	ByEffect(memory *zend.Memory, runtime Runtime, c *Invocation) heap.Value
}

// intrinsic is a model that works on the engine's own state: frames, closures, generators and the collector.
type intrinsic func(m *Machine, c *Invocation) (heap.Value, bool)

var intrinsics = map[string]intrinsic{}

func addIntrinsics(family map[string]intrinsic) { maps.Copy(intrinsics, family) }

// Intrinsics lists the built-ins that the interpreter models itself.
func Intrinsics() []string { return slices.Sorted(maps.Keys(intrinsics)) }

func always(compute func(m *Machine, c *Invocation) heap.Value) intrinsic {
	return func(m *Machine, c *Invocation) (heap.Value, bool) { return compute(m, c), true }
}

func lower(s string) string { return strings.ToLower(s) }

// Raw returns an argument as it was passed, or Undef.
func (c *Invocation) Raw(i int) heap.Value {
	if i >= len(c.Args) {
		return heap.Value{}
	}
	return c.Args[i]
}

func (c *Invocation) nameOf(i int) string {
	if c.Names == nil {
		return ""
	}
	return c.Names[i]
}

// Arg returns the bare value of an argument, or Undef.
func (m *Machine) Arg(c *Invocation, i int) heap.Value { return m.Deref(c.Raw(i)) }

func (m *Machine) callBuiltin(c *Invocation) heap.Value {
	act, outer := m.Act, m.Act.Native
	placed := !c.Open && (c.placeNamed() || c.Name == "call_user_func" && c.Names[0] == "")
	m.fitArguments(c)
	act.Native = append(c.Args[:len(c.Args):len(c.Args)], heap.Nil)[:len(c.Args)]
	result, exact := heap.Nil, m.State.Flow != Running
	if !m.Assumes(LinksOnly) && !IsModel(act.Fn) && !exact {
		m.listProperties(c)
		m.noteInstalled(c)
		placed = placed && !m.takesDoubtedFloat(c)
	}
	if placed && !exact && c.fits() {
		if own := intrinsics[c.Name]; own != nil {
			result, exact = own(m, c)
		} else {
			result, exact = m.library.Exactly(&m.Memory, m, c)
		}
	}
	if !exact {
		result = m.library.ByEffect(&m.Memory, m, c)
	}
	act.Native = outer
	// What it throws has its arguments in the trace.
	if m.mayThrow && c == &act.call && m.State.Flow == Running && m.followsErrors() &&
		(m.expectsErrors() || builtins.Lookup(c.Name).Has(builtins.Throws)) {
		m.Hold(result) // so that the other path lets go of it
		m.ForkThrowFrom(c)
		result, m.mayThrow = m.takeHeld(result), false
	}
	m.dropInvocation(c)
	return result
}

// placeNamed moves named arguments to their positions, and reports false if that leaves a gap.
func (c *Invocation) placeNamed() bool {
	if c.Names == nil || c.Signature == nil {
		return c.Names == nil
	}
	placed := make([]heap.Value, len(c.Args))
	for i, name := range c.Names {
		at := i
		if name != "" {
			at = slices.IndexFunc(c.Signature.Params, func(p builtins.Param) bool { return p.Name == name })
		}
		if at < 0 || at >= len(placed) || placed[at].Kind != heap.Undef {
			return false
		}
		placed[at] = c.Args[i]
	}
	c.Args, c.Names = placed, nil
	return true
}

// fits reports whether a call has as many arguments as its function takes, which models rely on.
func (c *Invocation) fits() bool {
	if c.Signature == nil || c.invoked != nil {
		return true
	}
	params := c.Signature.Params
	if len(c.Args) < len(params) {
		return params[len(c.Args)].Optional || params[len(c.Args)].Variadic
	}
	return len(c.Args) == len(params) || len(params) > 0 && params[len(params)-1].Variadic
}
