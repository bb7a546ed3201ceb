package difftest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

const (
	mainStatements     = 18
	familiesPerProgram = 3 // few, so that their constructs meet often
	maxNesting         = 2
	unknownStatements  = 3
	openRuns           = 6
)

var (
	variablePattern = regexp.MustCompile(`\$\w+`)
	setupPattern    = regexp.MustCompile(`^(\$\w+) = `)
	declaredPattern = regexp.MustCompile(`(?:function|class|interface|trait|enum|const) &?(\w+)`)
)

// generator writes one program. A variable keeps one type, so the program raises no warning.
type generator struct {
	rng       *rand.Rand
	open      bool
	core      family
	unknown   family
	chosen    []family // core among them
	variables []string // set throughout the program, with their $
	unique    int
	anyCaller bool // it writes a function body, probed at every depth
}

// generate returns the program of a seed. An open program depends on its environment and on
// functions that the analysis cannot see.
func generate(seed uint64, families []family, open bool) program {
	g := &generator{rng: rand.New(rand.NewPCG(seed, 0)), open: open}
	g.choose(families)
	p := program{files: Sources{}, envs: [][]string{nil}}
	if open {
		p.envs = g.environments()
		maps.Copy(p.files, g.unknown.files)
	}
	for _, f := range g.chosen {
		maps.Copy(p.files, f.files)
	}
	main := g.inScope(slices.Concat(g.setup(), g.body()))
	p.statements = append(g.declarations(render(main, "")), main...)
	return p
}

func (g *generator) choose(families []family) {
	var optional []family
	for _, f := range families {
		switch {
		case f.name == coreFamily:
			g.core = f
		case f.name == unknownFamily:
			g.unknown = f
		case f.name != dynamicFamily || g.open:
			optional = append(optional, f)
		}
	}
	g.chosen = []family{g.core}
	for _, i := range g.rng.Perm(len(optional))[:min(1+g.rng.IntN(familiesPerProgram), len(optional))] {
		g.chosen = append(g.chosen, optional[i])
	}
}

func (g *generator) environments() [][]string {
	envs := [][]string{{"F0=0", "F1=0", "F2=0", "KEEP=0", "N=0"}, {"F0=1", "F1=1", "F2=1", "KEEP=1", "N=3"}}
	for len(envs) < openRuns {
		envs = append(envs, strings.Fields(g.alternatives("F0={{0|1}} F1={{0|1}} F2={{0|1}} KEEP={{0|1}} N={{0|1|2|5}}")))
	}
	return envs
}

func (g *generator) setup() []statement {
	var block []statement
	for _, f := range g.chosen {
		for _, template := range f.setup {
			if match := setupPattern.FindStringSubmatch(template); match != nil {
				g.variables = append(g.variables, match[1])
			}
			block = append(block, g.expand(template, 0))
		}
	}
	return block
}

func (g *generator) body() []statement {
	var unknownAt []int
	if g.open {
		unknownAt = g.rng.Perm(mainStatements)[:unknownStatements]
	}
	var block []statement
	for i := range mainStatements {
		template := g.template(0)
		if slices.Contains(unknownAt, i) {
			template = pick(g.rng, g.unknown.statements)
		}
		block = g.appendProbed(block, g.expand(template, 0), 0)
	}
	for range 3 {
		block = append(block, simple(dumpCall(pick(g.rng, g.variables))))
	}
	return block
}

func (g *generator) block(depth int) []statement {
	var block []statement
	for range 1 + g.rng.IntN(2) {
		block = g.appendProbed(block, g.expand(g.template(depth), depth), depth)
	}
	return block
}

// appendProbed adds a statement and, most times, a dump of a variable that it names. The runs of
// an open program are compared line by line, so it dumps only where every run passes once.
func (g *generator) appendProbed(block []statement, s statement, depth int) []statement {
	block = append(block, s)
	if g.anyCaller {
		return append(block, g.countProbes(s)...)
	}
	named := slices.DeleteFunc(variablePattern.FindAllString(strings.Join(s.parts, " "), -1), func(name string) bool {
		return !slices.Contains(g.variables, name)
	})
	if len(named) == 0 || g.open && depth > 0 || g.rng.IntN(4) == 0 {
		return block
	}
	return append(block, simple(dumpCall(pick(g.rng, named))))
}

func (g *generator) template(depth int) string {
	for {
		f := g.core
		if g.rng.IntN(3) > 0 {
			f = pick(g.rng, g.chosen)
		}
		if template := pick(g.rng, f.statements); depth < maxNesting || !strings.Contains(template, blockMark) {
			return template
		}
	}
}

// inScope makes a block the script itself, or the body of a function, method or closure.
func (g *generator) inScope(block []statement) []statement {
	switch g.rng.IntN(6) {
	case 0, 1:
		return []statement{around("function main() {", block, "} main();")}
	case 2:
		return []statement{around("class Main { function run() {", block, "} } (new Main)->run();")}
	case 3:
		return []statement{around("(function () {", block, "})();")}
	}
	return block
}

// declarations returns those that text needs, directly or through one another.
func (g *generator) declarations(text string) []statement {
	var needed []statement
	for _, f := range slices.Backward(g.chosen) {
		for _, declaration := range slices.Backward(f.declarations) {
			if !strings.Contains(text, declaredPattern.FindStringSubmatch(declaration)[1]) {
				continue
			}
			text += declaration
			needed = append(needed, declarationStatement(g.shows(g.alternatives(declaration))))
		}
	}
	slices.Reverse(needed)
	return needed
}

func declarationStatement(text string) statement {
	lines := splitLines(text)
	if len(lines) == 1 {
		return simple(text)
	}
	var members []statement
	for _, line := range lines[1 : len(lines)-1] {
		members = append(members, simple(line))
	}
	return around(lines[0], members, lines[len(lines)-1])
}

func dumpCall(variable string) string {
	return fmt.Sprintf("xdebug_debug_zval('%s');", strings.TrimPrefix(variable, "$"))
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }
