package workspace

import (
	"cmp"
	"slices"
	"sync"

	"zvalens/analysis"
	"zvalens/analysis/facts"
)

// Review filters the findings of a project's files, each once, and notes which rules and baseline
// entries that takes. It is safe for concurrent use.
type Review struct {
	project *Project

	mu        sync.Mutex
	ruleCodes [][]string // for each rule, the codes of the findings that have its holder or class
	matched   map[baselineKey]int
}

// Review starts a review.
func (p *Project) Review() *Review {
	return &Review{project: p, ruleCodes: make([][]string, len(p.config.rules)), matched: map[baselineKey]int{}}
}

// Filter is a review of one file.
func (p *Project) Filter(file *analysis.File, findings []facts.Finding) []facts.Finding {
	return p.Review().Filter(file, findings)
}

// Filter turns all the findings of one file into those the user is shown: it applies zvalens-ignore
// comments, the rules and severities of zvalens.toml and the baseline, and adds a finding for each
// comment that does nothing. file is nil when it could not be read.
func (r *Review) Filter(file *analysis.File, findings []facts.Finding) []facts.Finding {
	comments, fullyAnalysed := readSuppressions(file), true
	var shown []facts.Finding
	for _, finding := range findings {
		fullyAnalysed = fullyAnalysed && finding.Code != facts.CodeSyntax && finding.Code != facts.CodeIncomplete
		hidden := r.isRuledOut(finding)
		for i := range comments {
			if s := &comments[i]; s.code == finding.Code && s.isWellFormed() && s.reaches(file, finding.Place) {
				s.used, hidden = true, true
			}
		}
		if !hidden {
			shown = append(shown, finding)
		}
	}
	shown = append(shown, unusedComments(file, comments, shown, fullyAnalysed)...)
	slices.SortStableFunc(shown, func(a, b facts.Finding) int { return cmp.Compare(a.Start, b.Start) })
	return r.unaccepted(r.project.withSeverities(shown))
}

func (r *Review) isRuledOut(finding facts.Finding) (hidden bool) {
	for i, rule := range r.project.config.rules {
		if !rule.describes(finding) {
			continue
		}
		hidden = hidden || rule.code == finding.Code
		r.mu.Lock()
		if !slices.Contains(r.ruleCodes[i], finding.Code) {
			r.ruleCodes[i] = append(r.ruleCodes[i], finding.Code)
		}
		r.mu.Unlock()
	}
	return hidden
}

func (p *Project) withSeverities(findings []facts.Finding) (shown []facts.Finding) {
	for _, finding := range findings {
		level := p.config.severity[finding.Code]
		if level == severityOff {
			continue
		}
		// What the analysis judged harmless stays a remark, however loud the rest of its code is made.
		mild := finding.Severity == facts.Information && (finding.Code == facts.CodeCycle || finding.Code == facts.CodeGrowth)
		if level != "" && !mild {
			finding.Severity = level
		}
		shown = append(shown, finding)
	}
	return shown
}

// unaccepted drops the findings of one file that a baseline accepts. Of more than were accepted, the later ones are new.
func (r *Review) unaccepted(findings []facts.Finding) []facts.Finding {
	r.mu.Lock()
	defer r.mu.Unlock()
	accepted := make([]bool, len(findings))
	if b := r.project.Baseline; b != nil {
		b.mark(findings, accepted, r.matched)
	}
	for _, b := range r.project.outerBaselines {
		b.mark(findings, accepted, map[baselineKey]int{})
	}
	var rest []facts.Finding
	for i, finding := range findings {
		if !accepted[i] {
			rest = append(rest, finding)
		}
	}
	return rest
}

// StaleEntries counts the accepted findings that were not met, in the files that were checked.
func (r *Review) StaleEntries(checked func(path string) bool) (stale int) {
	b := r.project.Baseline
	if b == nil || r.project.BaselineRoot != r.project.Root { // the wider project may show what this one cannot
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, count := range b.counts {
		if checked(b.pathOf(key)) {
			stale += max(count-r.matched[key], 0)
		}
	}
	return stale
}
