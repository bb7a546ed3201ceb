package report

import (
	"crypto/sha256"
	"fmt"
	"io"

	"zvalens/analysis/facts"
	"zvalens/cli/term"
)

var gitlabSeverities = map[facts.Severity]string{facts.Error: "critical", facts.Warning: "major", facts.Information: "info"}

type gitlabIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

// GitLab writes a Code Quality report. GitLab tells new findings from old by their fingerprints, so those leave out the line.
func (r *Report) GitLab(w io.Writer) error {
	issues, seen := []gitlabIssue{}, map[string]int{}
	for _, f := range r.Findings {
		identity := fmt.Sprintf("%q", []string{r.path(f.Path), f.Function, f.Code, f.Subject})
		seen[identity]++
		issue := gitlabIssue{
			Description: term.Escape(f.Message), CheckName: f.Code, Severity: gitlabSeverities[f.Severity],
			Fingerprint: fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, identity, seen[identity]))),
		}
		issue.Location.Path, issue.Location.Lines.Begin = r.path(f.Path), f.Line
		issues = append(issues, issue)
	}
	return term.WriteJSON(w, issues)
}
