package report

import (
	"fmt"
	"io"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/cli/term"
)

// Jobs writes a line for each, with the reason under one that is incomplete.
func (r *Report) Jobs(w io.Writer, jobs []facts.Job) error {
	var out strings.Builder
	for _, job := range jobs {
		fmt.Fprintf(&out, "%s: %s\n", r.where(job.Place), term.Escape(fmt.Sprintf("%s, run for each %s by %s", job.Name, job.Unit, job.Runtime)))
		if job.Gap != nil {
			fmt.Fprintf(&out, "    incomplete: %s\n", r.note(*job.Gap))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

type jsonJob struct {
	File      string    `json:"file"`
	Line      int       `json:"line"`
	Name      string    `json:"name"`
	Unit      string    `json:"unit"`
	Runtime   string    `json:"runtime"`
	Complete  bool      `json:"complete"`
	StoppedAt *jsonNote `json:"stoppedAt,omitempty"`
}

// JobsJSON writes them as an array.
func (r *Report) JobsJSON(w io.Writer, jobs []facts.Job) error {
	list := []jsonJob{}
	for _, job := range jobs {
		listed := jsonJob{r.path(job.Path), job.Line, term.Escape(job.Name), job.Unit, job.Runtime, job.Gap == nil, nil}
		if job.Gap != nil {
			listed.StoppedAt = &jsonNote{r.path(job.Gap.Path), job.Gap.Line, term.Escape(job.Gap.Text)}
		}
		list = append(list, listed)
	}
	return term.WriteJSON(w, list)
}

// Why writes the verdict on each holder, and the facts that it rests on.
func (r *Report) Why(w io.Writer, p term.Painter, answers []facts.Why) error {
	var parts []string
	for _, why := range answers {
		var out strings.Builder
		fmt.Fprintf(&out, "%s\n%s\n", p.Paint(term.Bold, term.Escape(why.Holder)), term.Escape(why.Verdict))
		for question, notes := range why.Facts {
			fmt.Fprintf(&out, "\n%s\n", p.Paint(term.Bold, question))
			for _, note := range notes {
				fmt.Fprintf(&out, "    %s\n", r.note(note))
			}
		}
		parts = append(parts, out.String())
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}
