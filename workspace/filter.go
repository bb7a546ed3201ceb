package workspace

import (
	"cmp"
	"slices"
	"sync"

	"zvalens/analysis"
	"zvalens/analysis/facts"
)

// Review turns the findings of a project's files, each once, into those the user is shown, and notes which rules and
// baseline entries that takes. Files may go through Filter at the same time; all else comes after, on one goroutine.
type Review struct {
	project *Project

	mu        sync.Mutex
	ruleCodes map[*ignoreRule][]string // the codes of the findings that have the rule's holder or class
	filtered  map[string]bool          // by path
	matchings map[*Baseline]*matching
}

// Review starts a review.
func (p *Project) Review() *Review {
	return &Review{project: p, ruleCodes: map[*ignoreRule][]string{}, filtered: map[string]bool{}, matchings: map[*Baseline]*matching{}}
}

// Filter is a review of one file, with no look at any other.
func (p *Project) Filter(file *analysis.File, findings []facts.Finding) []facts.Finding {
	r := p.Review()
	return r.Shown(r.Filter(file, findings), nil)
}

// Filter takes all the findings of one file. It drops those that a zvalens-ignore comment or the file's own zvalens.toml
// hides, and adds one for each comment that does nothing. file is nil when it could not be read.
func (r *Review) Filter(file *analysis.File, findings []facts.Finding) []facts.Finding {
	comments, fullyAnalysed := readSuppressions(file), true
	var kept []facts.Finding
	for _, finding := range findings {
		fullyAnalysed = fullyAnalysed && finding.Code != facts.CodeSyntax && finding.Code != facts.CodeIncomplete
		hidden := r.isRuledOut(finding)
		for i := range comments {
			if s := &comments[i]; s.code == finding.Code && s.isWellFormed() && s.reaches(file, finding.Place) {
				s.used, hidden = true, true
			}
		}
		if !hidden || finding.IsLostCheck() {
			kept = append(kept, finding)
		}
	}
	if file != nil {
		r.mu.Lock()
		r.filtered[file.Path()] = true
		r.mu.Unlock()
	}
	kept = append(kept, unusedComments(file, comments, kept, fullyAnalysed)...)
	slices.SortStableFunc(kept, func(a, b facts.Finding) int { return cmp.Compare(a.Start, b.Start) })
	return slices.DeleteFunc(kept, r.isOff)
}

func (r *Review) isRuledOut(finding facts.Finding) (hidden bool) {
	rules := r.project.Of(finding.Path).config.rules
	for i := range rules {
		rule := &rules[i]
		if !rule.describes(finding) {
			continue
		}
		hidden = hidden || rule.code == finding.Code
		r.mu.Lock()
		if !slices.Contains(r.ruleCodes[rule], finding.Code) {
			r.ruleCodes[rule] = append(r.ruleCodes[rule], finding.Code)
		}
		r.mu.Unlock()
	}
	return hidden
}

func (r *Review) isOff(finding facts.Finding) bool {
	return r.project.Of(finding.Path).config.severity[finding.Code] == severityOff && !finding.IsLostCheck()
}

func (p *Project) withSeverity(finding facts.Finding) facts.Finding {
	// What the analysis judged harmless stays a remark, however loud the rest of its code is made.
	mild := finding.Severity == facts.Information && (finding.Code == facts.CodeCycle || finding.Code == facts.CodeGrowth)
	if level := p.config.severity[finding.Code]; level != "" && !mild && !finding.IsLostCheck() {
		finding.Severity = level
	}
	return finding
}
