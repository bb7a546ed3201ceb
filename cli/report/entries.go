package report

import (
	"cmp"
	"slices"

	"zvalens/analysis/facts"
)

// entry is what the text report shows as one: a finding, and the others of its shape.
type entry struct {
	facts.Finding
	alike []facts.Finding
}

// entries groups the sorted findings by shape, and puts the worst first.
func (r *Report) entries() []entry {
	findings := slices.Clone(r.Findings)
	slices.SortStableFunc(findings, func(a, b facts.Finding) int {
		return cmp.Or(cmp.Compare(b.Urgency, a.Urgency), b.Severity.Rank()-a.Severity.Rank())
	})
	type kind struct {
		shape, code string
		severity    facts.Severity
	}
	var entries []entry
	entryOf := map[kind]int{}
	for _, f := range findings {
		key := kind{f.Shape, f.Code, f.Severity}
		if i, seen := entryOf[key]; seen && f.Shape != "" {
			entries[i].alike = append(entries[i].alike, f)
		} else {
			entryOf[key], entries = len(entries), append(entries, entry{Finding: f})
		}
	}
	return entries
}
