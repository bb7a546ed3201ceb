package report

import (
	"io"

	"zvalens/analysis/facts"
	"zvalens/cli/term"
)

type jsonFinding struct {
	File     string         `json:"file"`
	Line     int            `json:"line"`
	Column   int            `json:"column"`
	Code     string         `json:"code"`
	Severity facts.Severity `json:"severity"`
	Message  string         `json:"message"`
	Related  []jsonNote     `json:"related"`
}

type jsonNote struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// JSON writes the findings as an array.
func (r *Report) JSON(w io.Writer) error {
	findings := []jsonFinding{}
	for _, f := range r.Findings {
		related := []jsonNote{}
		for _, note := range placed(f) {
			related = append(related, jsonNote{r.path(note.Path), note.Line, term.Escape(note.Text)})
		}
		_, column := r.position(f.Path, f.Start)
		findings = append(findings, jsonFinding{r.path(f.Path), f.Line, column, f.Code, f.Severity, term.Escape(f.Message), related})
	}
	return term.WriteJSON(w, findings)
}
