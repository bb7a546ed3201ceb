package present

import (
	"strings"

	"zvalens/analysis/facts"
)

// DefaultHintKinds has every kind of hint, and whether it is shown until the user chooses.
func DefaultHintKinds() map[facts.HintKind]bool {
	return map[facts.HintKind]bool{
		facts.HintCount: true, facts.HintCopy: true, facts.HintFree: true, facts.HintCycle: true,
		facts.HintCapture: true, facts.HintDestructor: true, facts.HintGrowth: true, facts.HintKept: true,
		facts.HintBare: false, facts.HintUncounted: false,
	}
}

// HintLabel joins the parts of a hint whose kinds are shown. It is empty when there are none.
func HintLabel(hint facts.Hint, shown map[facts.HintKind]bool) string {
	var parts []string
	for _, part := range hint.Parts {
		if shown[part.Kind] {
			parts = append(parts, Printable(part.Text))
		}
	}
	return strings.Join(parts, " · ")
}
