package analysis

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/analysis/facts"
)

func TestAHeadIsShownWhole(t *testing.T) {
	for _, statement := range []string{
		"«if ($x)» { f(); }",
		"«if ((f($x)) /* ) */ )» (f)(); // )",
		"if (f()) { } «elseif ($x // :)\n)»  { }",
		"«for ($i = 0; $i < $x;)» { }",
		"«foreach ($x as [$k, $v])»: endforeach;",
		"«while ($x)» ;",
		"do { } «WHILE (($x))»;",
		"«switch ($x)» { }",
	} {
		text := "<?php function g($x) {\n" + statement + "\n}"
		want := text[strings.Index(text, "«")+len("«") : strings.Index(text, "»")]
		text = strings.NewReplacer("«", "", "»", "").Replace(text)
		place := open(t, text, "8.5").graph(strings.LastIndex(text, "$x")).Statement
		if got := text[place.Start:place.End]; got != want {
			t.Errorf("the head is %q, not %q", got, want)
		}
	}
}

func TestEachCountHasAnArrow(t *testing.T) {
	eachArchive(t, "views/*.txtar", func(t *testing.T, archive *txtar.Archive) {
		for _, version := range []string{"5.6", "8.5"} {
			s := open(t, string(archive.Files[0].Data), version)
			for line := 1; line <= s.file.LineCount(); line++ {
				if graph := s.graph(s.file.LineSpan(line).End); graph != nil {
					checkArrows(t, graph)
				}
			}
		}
	})
}

var exactCount = regexp.MustCompile(`^(?:n\+)?(\d+)$`)

func checkArrows(t *testing.T, graph *facts.Graph) {
	t.Helper()
	arrows := map[string]int{}
	isOpen := map[string]bool{}
	for _, node := range graph.Nodes {
		isOpen[node.ID] = strings.HasPrefix(node.Refcount, "n")
	}
	for _, edge := range graph.Edges {
		if strings.HasPrefix(edge.From, "growth") && isOpen[edge.To] {
			continue // the way from a job is one of the n
		}
		if times, err := strconv.Atoi(strings.TrimPrefix(strings.TrimPrefix(edge.Label, "key"), "×")); err == nil {
			arrows[edge.To] += times
		} else if edge.Label != "not counted" && edge.Label != "the caller's hold" {
			arrows[edge.To]++
		}
	}
	for _, node := range graph.Nodes {
		if count := exactCount.FindStringSubmatch(node.Refcount); count != nil && count[1] != strconv.Itoa(arrows[node.ID]) {
			t.Errorf("%s:%d on %s: %s has refcount %s and %d arrows",
				graph.Statement.Path, graph.Statement.Line, graph.Engine, node.Label, node.Refcount, arrows[node.ID])
		}
	}
}
