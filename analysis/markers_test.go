package analysis

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"zvalens/analysis/facts"
)

var update = flag.Bool("update", false, "rewrite the answers in testdata")

func eachArchive(t *testing.T, pattern string, test func(t *testing.T, archive *txtar.Archive)) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, archive)
			failOnFaults(t, path)
			if *update {
				if err := os.WriteFile(path, txtar.Format(archive), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func expect(t *testing.T, section *txtar.File, got string) {
	t.Helper()
	if *update {
		section.Data = []byte(got)
	} else if diff := cmp.Diff(string(section.Data), got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", section.Name, diff)
	}
}

// TestMarkers answers the queries in testdata/views. testdata/README.md gives the format.
func TestMarkers(t *testing.T) {
	eachArchive(t, "views/*.txtar", func(t *testing.T, archive *txtar.Archive) {
		text := string(archive.Files[0].Data)
		for i := range archive.Files[1:] {
			section := &archive.Files[i+1]
			query, rest, _ := strings.Cut(section.Name, " ")
			version, marker, _ := strings.Cut(rest, " ")
			s := open(t, text, version)
			switch query {
			case "hints":
				expect(t, section, s.describeHints())
			case "findings":
				expect(t, section, describeFindings(s.findings()))
			case "hover":
				expect(t, section, describeHover(s.hover(s.offsetOf(marker))))
			case "graph":
				expect(t, section, describeGraph(s.graph(s.offsetOf(marker))))
			default:
				t.Errorf("unknown query %q", section.Name)
			}
		}
	})
}

// offsetOf finds a piece of the text in which ^ marks the cursor.
func (s sample) offsetOf(marker string) int {
	s.t.Helper()
	text, piece := string(s.file.Text()), strings.Replace(marker, "^", "", 1)
	if strings.Count(text, piece) != 1 || piece == marker {
		s.t.Fatalf("%q must have a ^ and occur once", marker)
	}
	return strings.Index(text, piece) + strings.Index(marker, "^")
}

func (s sample) describeHints() string {
	var out strings.Builder
	hints := s.hintsByLine()
	for _, line := range slices.Sorted(maps.Keys(hints)) {
		span := s.file.LineSpan(line)
		fmt.Fprintf(&out, "%-3d %-52s %s\n", line, strings.TrimSpace(string(s.file.Text()[span.Start:span.End])), hints[line])
	}
	return out.String()
}

func describeNotes(out *strings.Builder, heading string, notes []facts.Note) {
	for _, note := range notes {
		fmt.Fprintf(out, "%s%s%s\n", heading, note.Text, when(note.Line > 0, fmt.Sprintf(" (line %d)", note.Line)))
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func describeFindings(findings []facts.Finding) string {
	var out strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&out, "%d %s %s: %s\n", f.Line, f.Severity, f.Code, f.Message)
		describeNotes(&out, "    ", f.Related)
	}
	return out.String()
}

func describeHover(h *facts.Hover) string {
	if h == nil {
		return "none\n"
	}
	var out strings.Builder
	heading := slices.DeleteFunc([]string{h.Subject, h.Type, h.Count, when(h.MayBeScalar, "or a number"), when(h.InRing, "in a ring")}, func(s string) bool { return s == "" })
	fmt.Fprintln(&out, strings.Join(heading, " · "))
	if h.Lead.Text != "" {
		describeNotes(&out, "", []facts.Note{h.Lead})
	}
	fmt.Fprint(&out, when(h.Dump != "" && !h.IsDumpBlank, h.Dump+"\n"), when(h.Why != "", h.Why+"\n"), when(h.Memory != "", h.Memory+"\n"))
	describeNotes(&out, "held by ", h.Holders)
	describeNotes(&out, "may also be held by ", h.Others)
	describeNotes(&out, "uncertain because ", h.Doubts)
	describeNotes(&out, "called: ", h.Calls)
	if p := h.Property; p != nil {
		fmt.Fprintln(&out, p.Holds)
		if p.Lifetime.Text != "" {
			describeNotes(&out, "", []facts.Note{p.Lifetime})
		}
		describeNotes(&out, "filled by ", p.Fillers)
		describeNotes(&out, "emptied by ", p.Emptiers)
	}
	return out.String()
}

// describeGraph lists the nodes, numbered in order, each with the edges that leave it.
func describeGraph(g *facts.Graph) string {
	if g == nil {
		return "none\n"
	}
	var out strings.Builder
	fmt.Fprintf(&out, "after line %d%s\n", g.Statement.Line, when(g.Remark != "", ": "+g.Remark))
	names := map[string]string{}
	for i, n := range g.Nodes {
		names[n.ID] = n.Label + when(n.Kind != facts.NodeVariable, fmt.Sprint("#", i))
	}
	for _, n := range g.Nodes {
		fmt.Fprint(&out, n.Kind, " ", names[n.ID], when(n.Refcount != "", " refcount "+n.Refcount), when(n.IsRef, " is_ref"), when(n.InRing, " ring"),
			when(n.Garbage, " garbage"), when(n.Changed, " changed"), when(n.Uncertain, " uncertain"), when(n.Selected, " selected"), "\n")
		for _, e := range g.Edges {
			if e.From == n.ID {
				fmt.Fprint(&out, "    ", when(e.Label != "", e.Label+" "), "→ ", names[e.To], when(e.Made.Line > 0, fmt.Sprint(" line ", e.Made.Line)),
					when(e.InRing, " ring"), when(e.Changed, " changed"), when(e.Uncertain, " uncertain"), "\n")
			}
		}
	}
	for _, step := range g.Collector {
		fmt.Fprintf(&out, "%s: %s\n", step.Stage, step.Text)
		for _, n := range g.Nodes {
			if count, ok := step.Count[n.ID]; ok {
				fmt.Fprintln(&out, strings.TrimRight("    "+names[n.ID]+" "+count+" "+step.Marks[n.ID], " "))
			}
		}
	}
	return out.String()
}
