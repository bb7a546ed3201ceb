package workspace

import (
	"context"
	"slices"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

// Source gives a file that is not under review, with all its findings. The file is nil if those are not known.
type Source func(path string) (*analysis.File, []facts.Finding)

// SourceIn returns the Source of a snapshot's files, each on the engine that it is checked with.
func SourceIn(ctx context.Context, snapshot *analysis.Snapshot, engineOf func(path string) zend.Engine) Source {
	return func(path string) (*analysis.File, []facts.Finding) {
		findings, err := snapshot.Findings(ctx, path, engineOf(path))
		if err != nil {
			return nil, nil
		}
		return snapshot.File(path), findings
	}
}

// Shown takes all that Filter has kept of some files. It drops what a baseline accepts, and gives the rest the severities
// of zvalens.toml. others may be nil; without it, a finding that has moved from a file that was not filtered is new.
func (r *Review) Shown(findings []facts.Finding, others Source) (shown []facts.Finding) {
	accepted := make([]bool, len(findings))
	for b, indices := range r.byBaseline(findings) {
		var own []facts.Finding
		for _, i := range indices {
			own = append(own, findings[i])
		}
		if r.matchings[b] == nil {
			r.matchings[b] = b.matching()
		}
		claims := r.matchings[b].inTheirFiles(own)
		r.matchings[b].fromOtherFiles(claims, r.settler(r.matchings[b], others))
		for at, i := range indices {
			accepted[i] = accepted[i] || claims[at].accepted
		}
	}
	for i, finding := range findings {
		if !accepted[i] {
			shown = append(shown, r.project.Of(finding.Path).withSeverity(finding))
		}
	}
	return shown
}

// byBaseline lists the findings that each baseline may accept: those of the project apply to the projects inside it too.
func (r *Review) byBaseline(findings []facts.Finding) map[*Baseline][]int {
	indices := map[*Baseline][]int{}
	for i, finding := range findings {
		own := r.project.Of(finding.Path)
		for _, b := range slices.Concat([]*Baseline{r.project.Baseline, own.Baseline}, r.project.outerBaselines, own.outerBaselines) {
			if b != nil && !finding.IsLostCheck() && (indices[b] == nil || indices[b][len(indices[b])-1] != i) {
				indices[b] = append(indices[b], i)
			}
		}
	}
	return indices
}

// settler returns a function that has the findings of a file take their entries, and reports whether it knows them.
func (r *Review) settler(m *matching, others Source) func(path string) bool {
	known := map[string]bool{}
	return func(path string) bool {
		if _, asked := known[path]; asked {
			return known[path]
		}
		if known[path] = r.filtered[path] || !Exists(path); !known[path] && others != nil {
			file, findings := others(path)
			m.inTheirFiles(r.project.Review().Filter(file, findings))
			known[path] = file != nil
		}
		return known[path]
	}
}

// StaleEntries counts the accepted findings that were not met, in the files that were checked.
func (r *Review) StaleEntries(checked func(path string) bool) (stale int) {
	b := r.project.Baseline
	if b == nil || r.project.BaselineRoot != r.project.Root { // the wider project may show what this one cannot
		return 0
	}
	for key, count := range b.counts {
		if m := r.matchings[b]; m != nil {
			count -= m.taken[key]
		}
		if checked(b.pathOf(key)) {
			stale += count
		}
	}
	return stale
}
