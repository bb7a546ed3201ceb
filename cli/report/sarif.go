package report

import (
	"io"
	"net/url"
	"strings"

	"github.com/owenrumney/go-sarif/v2/sarif"

	"zvalens/analysis/check/explain"
	"zvalens/analysis/facts"
	"zvalens/cli/term"
)

var sarifLevels = map[facts.Severity]string{facts.Error: "error", facts.Warning: "warning", facts.Information: "note"}

// sarifText keeps quoted code from being read as a link or a placeholder (SARIF 3.11.5 and 3.11.6).
// Only "](" can end a link's text, so lone brackets stay as they are for viewers that undo no escapes.
var sarifText = strings.NewReplacer("](", `\](`, "{", "{{", "}", "}}")

// SARIF writes the findings as a SARIF 2.1.0 log from the given version of zvalens.
func (r *Report) SARIF(w io.Writer, version string) error {
	log, err := sarif.New(sarif.Version210)
	if err != nil {
		return err
	}
	run := sarif.NewRun(*sarif.NewTool(sarif.NewVersionedDriver("zvalens", version).WithLanguage("en"))).
		WithLanguage("en").WithColumnKind("unicodeCodePoints").
		WithNewlineSequences([]string{"\r\n", "\n", "\r"})
	for _, topic := range explain.All() {
		run.AddRule(topic.Code).WithDescription(topic.Summary).
			WithFullDescription(sarif.NewMultiformatMessageString(opening(topic))).
			WithHelp(sarif.NewMultiformatMessageString(topic.Text()).WithMarkdown(topic.Markdown)).
			WithDefaultConfiguration(sarif.NewReportingConfiguration().WithLevel(sarifLevels[topic.Severity]))
	}
	for _, f := range r.Findings {
		result := sarif.NewRuleResult(f.Code).WithLevel(sarifLevels[f.Severity]).WithMessage(sarifMessage(f.Message))
		result.AddLocation(r.sarifLocation(f.Place))
		for i, note := range placed(f) {
			result.AddRelatedLocation(r.sarifLocation(note.Place).WithId(i + 1).WithMessage(sarifMessage(note.Text)))
		}
		run.AddResult(result)
	}
	log.AddRun(run)
	return term.WriteJSON(w, log)
}

// opening returns the summary of a topic and the paragraph after it, on one line.
func opening(topic explain.Topic) string {
	paragraphs := strings.SplitN(topic.Markdown, "\n\n", 3)
	return strings.Join(strings.Fields(strings.Join(paragraphs[:min(2, len(paragraphs))], " ")), " ")
}

func sarifMessage(text string) *sarif.Message {
	return sarif.NewMessage().WithText(sarifText.Replace(term.Escape(text)))
}

func (r *Report) sarifLocation(place facts.Place) *sarif.Location {
	startLine, startColumn := r.position(place.Path, place.Start)
	endLine, endColumn := r.position(place.Path, place.End)
	if r.File(place.Path) == nil {
		startLine, endLine = place.Line, place.Line
	}
	uri := url.URL{Path: r.path(place.Path)}
	return sarif.NewLocation().WithPhysicalLocation(sarif.NewPhysicalLocation().
		WithArtifactLocation(sarif.NewArtifactLocation().WithUri(uri.String())).
		WithRegion(sarif.NewRegion().WithStartLine(startLine).WithStartColumn(startColumn).
			WithEndLine(endLine).WithEndColumn(endColumn)))
}
