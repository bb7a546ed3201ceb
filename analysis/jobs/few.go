package jobs

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// This file recognises the values that are made from a job's input and still come from a small set.

// hasFewResults reports whether a call gives a value from such a set, whatever its other arguments are.
func (m *runner) hasFewResults(c *interp.Invocation, given []taint) bool {
	number := func(i int) (int64, bool) { return m.Arg(c, i).N, m.Arg(c, i).Kind == heap.Int }
	switch c.Name {
	case "date", "gmdate", "datetime::format", "datetimeimmutable::format", "datetimeinterface::format":
		const endlessParts = "YyoXxUuvcr" // without one of these, the text of a date comes round again
		return m.Arg(c, 0).S != "" && !strings.ContainsAny(m.Arg(c, 0).S, endlessParts)
	case "substr", "mb_substr":
		start, _ := number(1)
		length, _ := number(2)
		return length > 0 && length <= maxFewCharacters || start < 0 && start >= -maxFewCharacters
	case "rand", "mt_rand", "random_int":
		low, hasLow := number(0)
		high, hasHigh := number(1)
		return hasLow && hasHigh && high >= low && uint64(high-low) < maxFewNumbers
	case "min":
		return len(c.Args) > 1 && slices.Contains(given, 0)
	}
	return false
}

// isCharacter reports whether a step takes one out of a string.
func (m *runner) isCharacter(of heap.Value, step ir.Instr) bool {
	return step.Op == ir.StepDim && of.Kind != heap.Undef && m.Probably(of, heap.TString)
}

// wasFound reports whether this path has found a key in a table that is no input, and so is one of its entries.
func (m *runner) wasFound(key heap.Value) bool {
	return slices.ContainsFunc(m.lookUps[key.N], func(answer heap.Value) bool { return m.Truth(answer) == interp.Yes })
}
