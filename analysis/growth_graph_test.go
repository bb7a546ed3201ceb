package analysis_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/analysis/facts"
)

// arrowsOf words each edge, and fails unless the edges connect all the nodes.
func arrowsOf(t *testing.T, graph *facts.Graph) (arrows []string) {
	t.Helper()
	labels := map[string]string{}
	for _, node := range graph.Nodes {
		labels[node.ID] = node.Label
	}
	reached := map[string]bool{graph.Nodes[0].ID: true}
	for range graph.Edges {
		for _, e := range graph.Edges {
			if reached[e.From] || reached[e.To] {
				reached[e.From], reached[e.To] = true, true
			}
		}
	}
	for _, e := range graph.Edges {
		arrows = append(arrows, labels[e.From]+" |"+e.Label+"| "+labels[e.To])
	}
	if len(reached) != len(graph.Nodes) {
		t.Errorf("the drawing is in pieces:\n%s", strings.Join(arrows, "\n"))
	}
	return arrows
}

func TestWhatGrowsIsDrawnOnTheHeapItself(t *testing.T) {
	const bus = `class Bus { public array $all = []; function add($m) { $this->all[] = $m; } }
function work(Queue $q) { $bus = new Bus(); while ($m = $q->next()) { $bus->add($m); } }`
	for _, c := range []struct {
		source, at, once string
		want             []string
	}{
		{bus, "$this->all[]", "Bus", []string{"each job of the loop in work |$bus| Bus", "Bus |->all| array", "array |[] +1 each job| unknown"}},
		{`class Bus { public array $all = []; function add($m) { $this->all[] = $m; } }
$bus = new Bus(); while ($m = fgets(STDIN)) { $bus->add($m); }`, "$bus->add", "Bus",
			[]string{"each job of the loop in a.php |reaches| $bus", "$bus || Bus"}},
		{`class Memo { static $all = []; static function add($m) { self::$all[] = $m; } }`, "self::$all[]", "Memo::$all",
			[]string{"each call of Memo::add() |reaches| Memo::$all"}},
		{`class R { static $a = []; } while (true) { $j = $q->pop(); R::$a[] = $j; }`, "= $j; }", "R::$a",
			[]string{"R::$a |+1 each job| an entry"}},
		{`function add($m, $other) { static $all = []; $all[] = $m; }`, "$all[] = $m", "reference",
			[]string{"each call of add() |reaches| $all"}},
	} {
		snapshot, engine, _ := growthOf(t, c.source)
		graph, err := snapshot.Graph(t.Context(), "/a.php", strings.Index(growthPrelude+c.source, c.at), engine)
		if err != nil {
			t.Fatal(err)
		}
		arrows := arrowsOf(t, graph)
		for _, want := range c.want {
			if !slices.Contains(arrows, want) {
				t.Errorf("%s is not among\n%s", want, strings.Join(arrows, "\n"))
			}
		}
		if n := len(slices.DeleteFunc(graph.Nodes, func(node facts.GraphNode) bool { return node.Label != c.once })); n != 1 {
			t.Errorf("%s is drawn %d times in\n%s", c.once, n, strings.Join(arrows, "\n"))
		}
	}
}

func TestEachGrowthIsOneDrawing(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/workers.txtar")
	if err != nil {
		t.Fatal(err)
	}
	twins := regexp.MustCompile(`(?s)\{\{(.*?)\|(.*?)\}\}`)
	for _, worker := range archive.Files[1:] {
		t.Run(worker.Name, func(t *testing.T) {
			snapshot, engine, findings := growthOf(t, string(archive.Files[0].Data)+twins.ReplaceAllString(string(worker.Data), "$1"))
			for _, finding := range findings {
				graph, err := snapshot.Graph(t.Context(), "/a.php", finding.End, engine)
				if err != nil {
					t.Fatal(err)
				}
				arrows := strings.Join(arrowsOf(t, graph), "\n")
				if strings.Count(arrows, "+1 each") != 1 {
					t.Errorf("the gain is not drawn once:\n%s", arrows)
				}
			}
		})
	}
}
