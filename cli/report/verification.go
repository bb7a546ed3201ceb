package report

import (
	"fmt"
	"io"
	"strings"

	"zvalens/cli/term"
	"zvalens/cli/verify"
	"zvalens/workspace"
)

var statusStyles = map[verify.Status]term.Style{verify.Same: term.Green, verify.Different: term.Red, verify.Uncertain: term.Yellow}

// Verification is the outcome of running a file on real PHP.
type Verification struct {
	Dir     string // paths are shown relative to it
	Engine  string // what was predicted for
	Release string // what ran
	Pairs   []verify.Pair
	Run     verify.Run // without the dumps
}

// Text shows each prediction over the actual line, then the program's own output, then the totals.
func (v *Verification) Text(p term.Painter) string {
	var out strings.Builder
	counts := v.counts()
	for _, pair := range v.Pairs {
		place, predicted, actual := "elsewhere", "(no dump)", "(no dump)"
		if line := pair.Predicted; line != nil {
			place = fmt.Sprintf("%s:%d", term.Escape(workspace.Rel(v.Dir, line.Path)), line.Line)
			if predicted = term.Escape(line.Text); !line.Certain {
				predicted = "~ " + predicted
			}
		}
		if pair.Actual != nil {
			actual = term.Escape(*pair.Actual)
		}
		fmt.Fprintf(&out, "%s %s\n  predicted  %s\n  actual     %s\n",
			p.Paint(term.Bold, place+":"), p.Paint(statusStyles[pair.Status], string(pair.Status)), predicted, actual)
		if pair.Status == verify.Different && pair.Predicted != nil && pair.Actual != nil {
			fmt.Fprintf(&out, "%*s%s\n", len("  predicted  ")+term.Width(commonStart(predicted, actual)), "", p.Paint(term.Red, "^"))
		}
	}
	quote(&out, p, "The program's own output:", v.Run.Stdout)
	quote(&out, p, "Its error output:", v.Run.Stderr)
	fmt.Fprintf(&out, "\n%d same, %d different, %d uncertain. Predicted for %s, run on PHP %s.\n",
		counts[verify.Same], counts[verify.Different], counts[verify.Uncertain], v.Engine, term.Escape(v.Release))
	return out.String() + v.summary() + "\n"
}

func (v *Verification) counts() map[verify.Status]int {
	counts := map[verify.Status]int{}
	for _, pair := range v.Pairs {
		counts[pair.Status]++
	}
	return counts
}

// compared returns the number of lines on which a prediction could have been wrong.
func (v *Verification) compared() int { return len(v.Pairs) - v.counts()[verify.Uncertain] }

// summary stands on its own, so that an editor can show it. It reports agreement only for a run that ended well.
func (v *Verification) summary() string {
	noun := "lines"
	if len(v.Pairs) == 1 {
		noun = "line"
	}
	text := fmt.Sprintf("Compared %d of %d %s", v.compared(), len(v.Pairs), noun)
	switch different := v.counts()[verify.Different]; {
	case different > 0:
		text += fmt.Sprintf(": %d differed from real PHP", different)
	case v.compared() == 0:
		text += ": every prediction was uncertain, so nothing was verified"
	case v.Run.Status == 0:
		text += ": no difference from real PHP"
	}
	switch {
	case v.Run.Status < 0:
		return "The script failed: PHP was ended by a signal. " + text + "."
	case v.Run.Status > 0:
		return fmt.Sprintf("The script failed: it ended with status %d. %s.", v.Run.Status, text)
	default:
		return text + "."
	}
}

func quote(out *strings.Builder, p term.Painter, heading, text string) {
	if text == "" {
		return
	}
	fmt.Fprintf(out, "\n%s\n", p.Paint(term.Bold, heading))
	for line := range strings.Lines(text) {
		fmt.Fprintf(out, "  %s %s\n", p.Paint(term.Faint, "|"), term.Code(strings.TrimRight(line, "\r\n")))
	}
}

func commonStart(a, b string) string {
	for i, r := range a {
		if !strings.HasPrefix(b[i:], string(r)) {
			return a[:i]
		}
	}
	return a
}

type jsonPair struct {
	File      string        `json:"file,omitempty"`
	Line      int           `json:"line,omitempty"`
	Status    verify.Status `json:"status"`
	Predicted *string       `json:"predicted"`
	Actual    *string       `json:"actual"`
}

// JSON writes the same as an object.
func (v *Verification) JSON(w io.Writer) error {
	dumps := make([]jsonPair, len(v.Pairs))
	for i, pair := range v.Pairs {
		dumps[i].Status = pair.Status
		if line := pair.Predicted; line != nil {
			dumps[i].File, dumps[i].Line, dumps[i].Predicted = workspace.Rel(v.Dir, line.Path), line.Line, new(term.Escape(line.Text))
		}
		if pair.Actual != nil {
			dumps[i].Actual = new(term.Escape(*pair.Actual))
		}
	}
	return term.WriteJSON(w, struct {
		Engine   string     `json:"engine"`
		PHP      string     `json:"php"`
		Dumps    []jsonPair `json:"dumps"`
		Stdout   string     `json:"stdout"`
		Stderr   string     `json:"stderr"`
		Status   int        `json:"status"`
		Compared int        `json:"compared"`
		Summary  string     `json:"summary"`
	}{v.Engine, v.Release, dumps, v.Run.Stdout, v.Run.Stderr, v.Run.Status, v.compared(), v.summary()})
}
