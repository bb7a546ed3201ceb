package report

import (
	"fmt"
	"io"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/cli/term"
)

var githubCommands = map[facts.Severity]string{facts.Error: "error", facts.Warning: "warning", facts.Information: "notice"}

// The escapes of workflow commands. Carriage returns are already spelled out.
var (
	githubMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// GitHub writes one workflow command for each finding, which GitHub Actions shows as an annotation.
func (r *Report) GitHub(w io.Writer) error {
	var out strings.Builder
	for _, f := range r.Findings {
		lines := []string{term.Escape(f.Message)}
		for _, note := range f.Related {
			lines = append(lines, r.note(note))
		}
		_, column := r.position(f.Path, f.Start)
		fmt.Fprintf(&out, "::%s file=%s,line=%d,col=%d,title=zvalens %s::%s\n", githubCommands[f.Severity],
			githubProperty.Replace(term.Escape(r.path(f.Path))), f.Line, column, f.Code,
			githubMessage.Replace(strings.Join(lines, "\n")))
	}
	_, err := io.WriteString(w, out.String())
	return err
}
