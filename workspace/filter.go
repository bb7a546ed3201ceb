package workspace

import (
	"slices"

	"zvalens/analysis"
	"zvalens/analysis/facts"
)

// Filter turns all the findings of one file into those the user is shown: it applies zvalens-ignore
// comments, the severities of zvalens.toml and the baseline. file is nil when it could not be read.
func (p *Project) Filter(file *analysis.File, findings []facts.Finding) []facts.Finding {
	if len(findings) == 0 {
		return nil
	}
	suppressed := readSuppressions(file)
	var shown []facts.Finding
	for _, finding := range findings {
		level := p.config.severity[finding.Code]
		if level == severityOff || suppressed.covers(finding) || slices.ContainsFunc(p.config.rules, func(r ignoreRule) bool { return r.hides(finding) }) {
			continue
		}
		// What the analysis judged harmless stays a remark, however loud the rest of its code is made.
		mild := finding.Severity == facts.Information && (finding.Code == facts.CodeCycle || finding.Code == facts.CodeGrowth)
		if level != "" && !mild {
			finding.Severity = level
		}
		shown = append(shown, finding)
	}
	return p.Baseline.subtract(shown)
}
