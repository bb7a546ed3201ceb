package report

import (
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"zvalens/analysis/check/explain"
	"zvalens/analysis/facts"
	"zvalens/cli/term"
)

var sarifLevels = map[facts.Severity]string{
	facts.Error: sarif.LevelError, facts.Warning: sarif.LevelWarning, facts.Information: sarif.LevelNote,
}

// sarifText keeps quoted code from being read as a link or a placeholder (SARIF 3.11.5 and 3.11.6).
// Only "](" can end a link's text, so lone brackets stay as they are for viewers that undo no escapes.
var sarifText = strings.NewReplacer("](", `\](`, "{", "{{", "}", "}}")

// SARIF writes the findings as a SARIF 2.1.0 log from the given version of zvalens.
func (r *Report) SARIF(w io.Writer, version string) error {
	driver := sarif.NewToolComponent().WithName("zvalens").WithVersion(version)
	topics := explain.All()
	for _, topic := range topics {
		driver.AddRule(sarif.NewReportingDescriptor().WithID(topic.Code).
			WithShortDescription(sarif.NewMultiformatMessageString().WithText(topic.Summary)).
			WithHelp(sarif.NewMultiformatMessageString().WithText(topic.Text()).WithMarkdown(topic.Markdown)).
			WithDefaultConfiguration(sarif.NewReportingConfiguration().WithLevel(sarifLevels[topic.Severity])))
	}
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(driver)).WithColumnKind("unicodeCodePoints").
		WithNewlineSequences([]string{"\r\n", "\n", "\r"})
	for _, f := range r.Findings {
		rule := slices.IndexFunc(topics, func(topic explain.Topic) bool { return topic.Code == f.Code })
		result := sarif.NewResult().WithRuleID(f.Code).WithRuleIndex(rule).WithLevel(sarifLevels[f.Severity]).
			WithMessage(sarifMessage(f.Message)).AddLocation(r.sarifLocation(f.Place))
		for i, note := range placed(f) {
			result.AddRelatedLocation(r.sarifLocation(note.Place).WithID(i + 1).WithMessage(sarifMessage(note.Text)))
		}
		run.Results = append(run.Results, result)
	}
	log := sarif.NewReport()
	log.AddRun(run)
	return term.WriteJSON(w, log)
}

func sarifMessage(text string) *sarif.Message {
	return sarif.NewMessage().WithText(sarifText.Replace(term.Escape(text)))
}

func (r *Report) sarifLocation(place facts.Place) *sarif.Location {
	startLine, startColumn := r.position(place.Path, place.Start)
	endLine, endColumn := r.position(place.Path, place.End)
	uri := url.URL{Path: r.path(place.Path)}
	return sarif.NewLocation().WithPhysicalLocation(sarif.NewPhysicalLocation().
		WithArtifactLocation(sarif.NewArtifactLocation().WithURI(uri.String())).
		WithRegion(sarif.NewRegion().WithStartLine(startLine).WithStartColumn(startColumn).
			WithEndLine(endLine).WithEndColumn(endColumn)))
}
