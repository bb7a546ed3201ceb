package present

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/measure/result"
)

// CodeMeasured is the code of a result of `zvalens measure` among an editor's problems. No check gives it.
const CodeMeasured = "measured"

// MeasuredLine is where a place of a report is now.
type MeasuredLine struct {
	facts.Place
	Role result.Role
}

// MeasuredHint is the part of a hint on a line that was seen to add.
func MeasuredHint(bytesPerJob float64) facts.HintPart {
	return facts.HintPart{Kind: facts.HintGrowth, Text: "+" + result.Size(bytesPerJob) + "/job measured"}
}

// MeasuredFinding places a holder at the first of its lines.
func MeasuredFinding(h result.Holder, lines []MeasuredLine) facts.Finding {
	message := fmt.Sprintf("%s grew in a measured run: %s.", h.Label, h.Rate())
	if path := h.KeptBy(); path != "" {
		message += " It is kept by " + path + "."
	}
	return facts.Finding{Place: lines[0].Place, Code: CodeMeasured, Severity: facts.Warning, Message: message, Related: notesOn(lines[1:])}
}

// Confirmed returns a growth finding with what a run has shown of it.
func Confirmed(finding facts.Finding, h result.Holder) facts.Finding {
	finding.Message = fmt.Sprintf("Confirmed by a measured run: %s. %s", h.Rate(), finding.Message)
	if finding.Severity == facts.Information {
		finding.Severity = facts.Warning
	}
	return finding
}

// MeasuredNotes are what a hover says of a holder.
func MeasuredNotes(h result.Holder, lines []MeasuredLine) []facts.Note {
	notes := []facts.Note{{Text: h.Rate()}}
	if path := h.KeptBy(); path != "" {
		notes = append(notes, facts.Note{Text: "kept by " + path})
	}
	return append(notes, notesOn(lines)...)
}

var roleWords = map[result.Role]string{
	result.Adds: "a statement that adds to it", result.Calls: "a call that leads to the growth",
	result.Makes: "a closure that it keeps", result.Declares: "its declaration",
}

func notesOn(lines []MeasuredLine) (notes []facts.Note) {
	for _, line := range lines {
		if words := roleWords[line.Role]; words != "" {
			notes = append(notes, facts.Note{Place: line.Place, Text: words})
		}
	}
	return notes
}

var identifiers = regexp.MustCompile(`[\w[:^ascii:]]+`)

// Names reports whether some code, such as $this->log[$id], has the name of a holder in it.
func Names(code string, h result.Holder) bool {
	return len(h.Path) > 0 && slices.Contains(identifiers.FindAllString(code, -1), strings.TrimPrefix(h.Path[len(h.Path)-1].Name, "$"))
}

// MeasuredGraph draws the path from a root to a holder. Its last edge was made at adds.
func MeasuredGraph(h result.Holder, statement, adds facts.Place) *facts.Graph {
	graph := &facts.Graph{Statement: statement, Engine: "Measured", Remark: Printable(h.Label + ": " + h.Rate() + ".")}
	for i, step := range h.Path {
		node := facts.GraphNode{ID: strconv.Itoa(i), Kind: facts.NodeObject, Label: result.Short(cmp.Or(step.Owner, "the script"))}
		edge := facts.GraphEdge{From: node.ID, To: strconv.Itoa(i + 1), Label: step.Name}
		switch {
		case i == 0:
			node.Kind, node.Label, edge.Label = facts.NodeVariable, result.Short(step.String()), ""
		case step.Kind == result.Property:
			edge.Label = "->" + strings.TrimPrefix(step.Name, "$")
		case step.Kind == result.This: // its owner is the object that it leads to
			node.Label = "Closure"
		}
		if step.Element {
			edge.Label += "[…]"
		}
		if i == len(h.Path)-1 {
			edge.Made = adds
		}
		graph.Nodes, graph.Edges = append(graph.Nodes, node), append(graph.Edges, edge)
	}
	graph.Nodes = append(graph.Nodes, facts.GraphNode{ID: strconv.Itoa(len(h.Path)), Kind: facts.NodeArray, Label: h.Gain(), Selected: true})
	for _, point := range h.Series {
		graph.Series = append(graph.Series, facts.SizeAfter{Jobs: point.Jobs, Bytes: point.Bytes, Size: result.Size(float64(point.Bytes))})
	}
	return graph
}

// RunSummary says in a few sentences what a run showed, and what of that is not marked in the code.
func RunSummary(report *result.Report, shown, hidden []result.Holder) string {
	sentences := []string{outcomeOf(report)}
	if len(shown) > 0 {
		sentences = append(sentences, "What grows: "+labelsOf(shown)+".")
	}
	if len(hidden) > 0 {
		sentences = append(sentences, "Not marked, because its code has been edited or is not here: "+labelsOf(hidden)+".")
	}
	if report.Ended == result.Exited && report.ExitStatus > 0 {
		sentences = append(sentences, fmt.Sprintf("The command exited with status %d.", report.ExitStatus))
	}
	return Printable(strings.Join(append(sentences, report.Notes...), " "))
}

// outcomeOf speaks of the busiest process among those that have the verdict of the run.
func outcomeOf(report *result.Report) string {
	deciding := slices.DeleteFunc(slices.Clone(report.Processes), func(p result.Process) bool { return p.Verdict != report.Verdict })
	if len(deciding) == 0 {
		return "The run was too short to tell: nothing repeated often enough to be a job."
	}
	p := slices.MaxFunc(deciding, func(a, b result.Process) int { return a.Jobs - b.Jobs })
	if p.Verdict == result.Steady {
		return "Nothing grew in " + result.Number(p.Jobs) + " jobs."
	} else if p.Verdict != result.Grows {
		return p.Reason
	}
	outcome := fmt.Sprintf("Memory rose by %s for each of %s jobs.", result.Size(p.BytesPerJob+p.NativeBytesPerJob), result.Number(p.Jobs))
	if unexplained := p.UnexplainedBytesPerJob + p.NativeBytesPerJob; unexplained >= 1 {
		outcome += " Of that, " + result.Size(unexplained) + " is in no holder that PHP code can see."
	}
	return outcome
}

func labelsOf(holders []result.Holder) string {
	const most = 3
	var labels []string
	for _, h := range holders[:min(most, len(holders))] {
		labels = append(labels, h.Label)
	}
	if len(holders) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(labels, ", "), len(holders)-most)
	}
	return strings.Join(labels, ", ")
}
