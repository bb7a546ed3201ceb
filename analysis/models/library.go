// Package models has PHP's built-in functions and methods: exact models for the common ones, and the
// effect that package builtins gives for the rest. It sees the interpreter only as an interp.Runtime.
package models

import (
	"maps"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/zend"
)

var natives = map[string]native{}

func register(family map[string]native) { maps.Copy(natives, family) }

// countingValues limits a model to PHP 7 and 8, where it was compared with the engine.
func countingValues(model native) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) {
		if m.Boxed() {
			return heap.Nil, false
		}
		return model(m, c)
	}
}

func exactly(compute func(m machine, c *interp.Invocation) heap.Value) native {
	return func(m machine, c *interp.Invocation) (heap.Value, bool) { return compute(m, c), true }
}

// native is an exact model of a built-in function. It borrows the arguments and returns an owned
// result. If it cannot be exact it returns false, having changed nothing, and the function's Effect applies.
type native func(m machine, c *interp.Invocation) (heap.Value, bool)

// machine is the run that a model is called in.
type machine struct {
	*zend.Memory
	interp.Runtime
}

// Library is the interp.Library of these models.
type Library struct{}

func (Library) Has(name string) bool { return natives[name] != nil }

func (Library) Exactly(memory *zend.Memory, runtime interp.Runtime, c *interp.Invocation) (heap.Value, bool) {
	if model := longModels[c.Name]; model != nil && !runtime.Assumes(interp.Isolation) {
		if result, ok := model(machine{memory, runtime}, c); ok {
			return result, true
		}
	}
	if model := natives[c.Name]; model != nil {
		return model(machine{memory, runtime}, c)
	}
	return heap.Nil, false
}

func (Library) ByEffect(memory *zend.Memory, runtime interp.Runtime, c *interp.Invocation) heap.Value {
	m, entry := machine{memory, runtime}, builtins.Lookup(c.Name)
	result := m.applyEffect(c, entry)
	if entry.Has(builtins.Lists) {
		m.ExpectList(result)
	}
	return result
}
