package workspace

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/facts"
)

// A ring is spelled with the classes of one example of it, and another release or another implementation
// may give another example. This file finds the entry of such a ring, among those that name no finding.

func isRing(code string) bool { return code == facts.CodeCycle || code == facts.CodeCycleLeak }

func (b *Baseline) ringsIn(key baselineKey) []baselineKey {
	return b.rings()[baselineKey{File: key.File, Function: key.Function}]
}

func (b *Baseline) ringsByFunction() map[baselineKey][]baselineKey {
	rings := map[baselineKey][]baselineKey{}
	for key := range b.counts {
		if function := (baselineKey{File: key.File, Function: key.Function}); isRing(key.Code) {
			rings[function] = append(rings[function], key)
		}
	}
	for _, keys := range rings {
		slices.SortFunc(keys, func(x, y baselineKey) int {
			return cmp.Or(cmp.Compare(x.Subject, y.Subject), cmp.Compare(x.Code, y.Code))
		})
	}
	return rings
}

// holdsIn returns the properties, variables and captures in the spelling of a ring.
func holdsIn(subject string) (holds []string) {
	parts := strings.Split(subject, " → ")
	for _, part := range parts[:len(parts)-1] { // the last is the first again
		if at := strings.IndexByte(part, '$'); at >= 0 {
			holds = append(holds, strings.TrimRight(part[at:], "[])"))
		}
	}
	return holds
}

func hasSameHolds(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// startsAlike is true of two ways back to an object from the same property.
func startsAlike(a, b []string) bool { return len(b) > 0 && a[0] == b[0] }
