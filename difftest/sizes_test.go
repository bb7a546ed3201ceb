package difftest

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

var otherPHPs = flag.String("phps", "php7.4,php,php8.5", "the PHP binaries, with commas between, that judge sizes and new values")

// onEachPHP runs a subtest for each of those. run takes a program and returns what it prints.
func onEachPHP(t *testing.T, test func(t *testing.T, engine zend.Engine, run func(program string) string)) {
	for binary := range strings.SplitSeq(*otherPHPs, ",") {
		t.Run(binary, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(binary); err != nil && os.Getenv("CI") == "true" {
				t.Fatal(err)
			} else if err != nil {
				t.Skip(err)
			}
			run := func(program string) string {
				command := exec.CommandContext(t.Context(), binary, "-n", "-d", "error_reporting=E_ERROR|E_PARSE", "-d", "memory_limit=1G")
				command.Stdin = strings.NewReader(program)
				out, err := command.Output()
				if err != nil {
					t.Fatalf("%s: %v: %s", binary, err, out[max(len(out)-400, 0):])
				}
				return string(out)
			}
			engine, err := engineNamed(run(`<?php echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION;`))
			if err != nil {
				t.Fatal(err)
			}
			test(t, engine, run)
		})
	}
}

// partsOf returns the lines of each section of an archive.
func partsOf(t *testing.T, path string) map[string][]string {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	parts := map[string][]string{}
	for _, file := range archive.Files {
		parts[file.Name] = splitLines(string(file.Data))
	}
	return parts
}

// A claim is one size that zvalens gives of a statement.
type claim int

const (
	copyHint claim = iota
	freedHint
	hoverFrees // of the statement's first variable, just before it
	hoverSize
)

var claimNames = [...]string{"copy", "freed", "hover, frees", "hover, size"}

// weighing is a statement around which PHP reads memory_get_usage().
type weighing struct {
	statement string
	claims    []claim
}

type sizeProgram struct {
	setup     string
	weighings []weighing
}

type sizeGenerator struct {
	generator
	parts map[string][]string
}

var sizeMacro = regexp.MustCompile(`@(n|m|few|many|v|k)\b`)

func (g *sizeGenerator) draw(section string) string {
	length := func(least, most float64) string {
		return strconv.Itoa(int(least * math.Pow(most/least, g.rng.Float64())))
	}
	return sizeMacro.ReplaceAllStringFunc(g.alternatives(pick(g.rng, g.parts[section])), func(macro string) string {
		switch macro {
		case "@v":
			return g.draw("values")
		case "@k":
			return g.draw("keys")
		case "@few":
			return length(5, 150)
		case "@many":
			return length(3000, 400_000)
		default:
			return length(20, 3000)
		}
	})
}

// program makes some values that may share parts, copies one, and then lets go of each.
func (g *sizeGenerator) program() (p sizeProgram) {
	names, arrays := []string{}, []string{}
	for i := range 1 + g.rng.IntN(4) {
		name := fmt.Sprint("$v", i)
		section := pick(g.rng, []string{"arrays", "arrays", "arrays", "arrays", "numbers", "strings", "objects", "objects"})
		text := g.draw(section)
		for len(arrays) == 0 && strings.Contains(text, "$B") {
			text = g.draw(section)
		}
		for isArray := strings.HasPrefix(text, "$A"); isArray && g.rng.IntN(3) == 0; {
			text += "\n" + g.draw("array changes")
		}
		earlier := name
		if len(arrays) > 0 {
			earlier = pick(g.rng, arrays)
		}
		if strings.HasPrefix(text, "$A") {
			arrays = append(arrays, name)
		}
		p.setup += strings.NewReplacer("$A", name, "$S", name, "$O", name, "$B", earlier).Replace(text) + "\n"
		names = append(names, name)
	}
	if len(arrays) > 0 { // taking out a key that it lacks copies an array, and changes nothing else
		p.setup += "$copy = " + pick(g.rng, arrays) + ";\n"
		p.weighings, names = append(p.weighings, weighing{"unset($copy['absent']);", []claim{copyHint}}), append(names, "$copy")
	}
	g.rng.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	for _, name := range names[1:] {
		p.weighings = append(p.weighings, weighing{"unset(" + name + ");", []claim{freedHint, hoverFrees}})
	}
	last := weighing{"unset(" + names[0] + ");", []claim{freedHint, hoverFrees, hoverSize}}
	if strings.Contains(p.setup, "= &$v") || strings.Contains(p.setup, "->y = $v") { // a ring keeps a part of it
		last.claims = last.claims[:2]
	}
	p.weighings = append(p.weighings, last)
	return p
}

// measured returns the program as PHP runs it: it prints by how much each weighed statement changes the memory in use.
func (p sizeProgram) measured() string {
	text := p.setup
	for _, w := range p.weighings {
		text += "$before = memory_get_usage(); " + w.statement + " $after = memory_get_usage(); echo abs($after - $before), ' ';\n"
	}
	return text + "gc_collect_cycles(); echo \"\\n\";\n"
}

type sizeScore struct{ all, close, bounded, missing int }

func (s *sizeScore) judge(t *testing.T, claimed facts.Size, real int64, what string) {
	t.Helper()
	ratio := float64(claimed.Bytes) / float64(max(real, 1))
	switch {
	case real <= zend.Notable && claimed.Bytes <= zend.Notable:
		return
	case ratio >= 0.9 && ratio <= 1.1:
		s.close++
	case claimed.Bytes == 0:
		s.missing++
	case claimed.AtLeast && ratio < 1:
		s.bounded++
	case ratio <= 0.5 || ratio >= 2 || claimed.AtLeast:
		t.Errorf("%s (%d), but PHP takes %d: %s", claimed, claimed.Bytes, real, what)
	}
	if s.all++; *showDoubts && (ratio < 0.9 || ratio > 1.1) {
		t.Logf("%s (%d), and PHP takes %d: %s", claimed, claimed.Bytes, real, what)
	}
}

// TestGeneratedSizes compares the sizes in hints and hovers with memory_get_usage(). Of those over a kilobyte, 95% must be within
// a tenth, and one that is not given counts against that. None may be out by a factor of two, and no lower bound may be too high.
func TestGeneratedSizes(t *testing.T) {
	parts := partsOf(t, "sizes.txtar")
	prelude := "<?php\n" + strings.Join(parts["declarations"], "\n") + "\n"
	programs, batch := make([]sizeProgram, cmp.Or(*seedCount, 120)), prelude
	for i := range programs {
		g := sizeGenerator{generator{rng: rand.New(rand.NewPCG(*firstSeed+uint64(i), 3))}, parts}
		programs[i] = g.program()
		batch += programs[i].measured()
	}
	onEachPHP(t, func(t *testing.T, engine zend.Engine, run func(string) string) {
		var s sizeScore
		for i, line := range splitLines(run(batch)) {
			p, changes := programs[i], strings.Fields(line)
			for j, sizes := range claimedSizes(t, prelude, p, engine) {
				real, _ := strconv.ParseInt(changes[j], 10, 64)
				for _, c := range p.weighings[j].claims {
					what := fmt.Sprintf("seed %d, %s of %s\n%s", *firstSeed+uint64(i), claimNames[c], p.weighings[j].statement, p.setup)
					s.judge(t, sizes[c], real, what)
				}
			}
		}
		share := 100 * float64(s.close) / float64(max(s.all, 1))
		t.Logf("%s: %.1f%% of %d sizes are within a tenth; %d are lower bounds, %d are not given, and %d are further out",
			engine, share, s.all, s.bounded, s.missing, s.all-s.close-s.bounded-s.missing)
		if share < 95 {
			t.Error("under 95% of the sizes are within a tenth")
		}
	})
}

// claimedSizes returns, for each weighing, what zvalens says of the program as a script.
func claimedSizes(t *testing.T, prelude string, p sizeProgram, engine zend.Engine) (sizes [][len(claimNames)]facts.Size) {
	t.Helper()
	text := prelude + p.setup
	var hovers, ends []int
	for _, w := range p.weighings {
		hovers = append(hovers, len(text)+len("isset("))
		text += "isset(" + anyVariable.FindString(w.statement) + "); " + w.statement
		ends, text = append(ends, len(text)), text+"\n"
	}
	snapshot := snapshotOf(Sources{Entry: text})
	hints, err := snapshot.Hints(t.Context(), "/"+Entry, facts.Span{End: len(text)}, engine)
	if err != nil {
		t.Fatal(err)
	}
	sizes = make([][len(claimNames)]facts.Size, len(p.weighings))
	for i, w := range p.weighings {
		if at := slices.IndexFunc(hints, func(h facts.Hint) bool { return h.Offset == ends[i] }); at >= 0 {
			for _, part := range hints[at].Parts {
				switch part.Kind {
				case facts.HintCopy:
					sizes[i][copyHint] = part.Size
				case facts.HintFree:
					sizes[i][freedHint] = part.Size
				}
			}
		}
		if !slices.Contains(w.claims, hoverFrees) {
			continue
		}
		if hover, err := snapshot.Hover(t.Context(), "/"+Entry, hovers[i], engine); err != nil {
			t.Fatal(err)
		} else if hover != nil {
			sizes[i][hoverFrees], sizes[i][hoverSize] = hover.Frees, hover.Size
		}
	}
	return sizes
}

var anyVariable = regexp.MustCompile(`\$\w+`)
