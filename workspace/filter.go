package workspace

import (
	"slices"
	"sync"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/ignore"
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

// Filter takes all the findings of one file. It drops those that a zvalens-ignore comment or the file's own zvalens.toml
// hides, and adds one for each comment that does nothing. file is nil when it could not be read.
func (r *Review) Filter(file *analysis.File, findings []facts.Finding) []facts.Finding {
	if file != nil {
		r.mu.Lock()
		r.filtered[file.Path()] = true
		r.mu.Unlock()
	}
	return slices.DeleteFunc(ignore.Filter(file, findings, r.isRuledOut), r.isOff)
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
