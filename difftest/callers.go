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
	bodyStatements = 10
	callerCount    = 8
	probe          = `echo __LINE__, ' '; xdebug_debug_zval("%s");`
)

var (
	placePattern = regexp.MustCompile(`\$([aosim]\d)\b(->[aosim]\b|\['[aosim]'\])?`)
	typeNames    = map[string]string{"a": "array", "o": "Node", "s": "string", "i": "int", "m": "mixed"}
)

// parameter is one of the core variables, handed in by the caller.
type parameter struct {
	name  string
	byRef bool
}

func (p parameter) kind() string { return p.name[1:2] }

// generateCalled returns a method, and callers that give it arguments which overlap in many ways.
// Each dump in the method follows the number of its line, since the callers take different paths.
func generateCalled(seed uint64, families []family) program {
	g := &generator{rng: rand.New(rand.NewPCG(seed, 1)), open: true, anyCaller: true}
	g.choose(families)
	var parameters []parameter
	var declared []string
	var body []statement
	for _, s := range g.setup() {
		name := variablePattern.FindString(s.parts[0])
		switch role := g.rng.IntN(6); {
		case !placePattern.MatchString(name) || role == 0:
			body = append(body, s)
		case role == 1 && name[1] == 'o':
			body = append(body, simple(name+" = $this;"))
		default:
			p := parameter{name, role == 2}
			parameters = append(parameters, p)
			declared = append(declared, g.alternatives("{{|"+typeNames[p.kind()]+" }}")+map[bool]string{true: "&"}[p.byRef]+name)
		}
	}
	for range bodyStatements {
		body = g.appendProbed(body, g.expand(g.template(0), 0), 0)
	}
	main := []statement{around("class Main extends Node { function run("+strings.Join(declared, ", ")+") {", body, "} }")}
	for range callerCount {
		main = append(main, g.caller(parameters))
	}
	return g.probedProgram(main)
}

// generateProbed returns a script that is probed like the method of generateCalled, and whose first statement is unknown.
func generateProbed(seed uint64, families []family) program {
	g := &generator{rng: rand.New(rand.NewPCG(seed, 2)), open: true, anyCaller: true}
	g.choose(families)
	main := append([]statement{simple("if (getenv('F0')) { echo ''; }")}, g.setup()...)
	for range bodyStatements {
		main = g.appendProbed(main, g.expand(g.template(0), 0), 0)
	}
	return g.probedProgram(main)
}

func (g *generator) probedProgram(main []statement) program {
	p := program{files: Sources{}, envs: [][]string{nil}}
	for _, f := range g.chosen {
		maps.Copy(p.files, f.files)
	}
	p.statements = append(g.declarations(render(main, "")), main...)
	return p
}

// caller links some values, but binds no element or property by reference unless it passes it so.
func (g *generator) caller(parameters []parameter) statement {
	var block []statement
	for _, template := range g.core.setup {
		block = append(block, g.expand(template, 0))
	}
	block = append(block, simple(g.alternatives("$main = new Main; {{|$o0 = $main;|$o0 = $o1 = $main;|$main->o = $o0;}}")))
	for range g.rng.IntN(6) {
		block = append(block, g.expand(pick(g.rng, []string{"$O->@k = $X;", "$A['@k'] = $X;", "$A[] = $Z;", "$M = $Z;", "$main->@k = $X;"}), 0))
	}
	var arguments []string
	for _, p := range parameters {
		argument := g.variable("$X", p.kind())
		switch choice := g.rng.IntN(4); {
		case choice > 0:
		case p.byRef:
			place := g.alternatives("{{$main->|$o0->}}") + p.kind()
			block, argument = append(block, simple(place+" = "+argument+";")), place
		default:
			argument = g.macros("@fresh", p.kind())
		}
		arguments = append(arguments, argument)
	}
	// An object that is passed as a reference to its own property can turn to null under the method.
	block = append(block, simple("try { @$main->run("+strings.Join(arguments, ", ")+"); } catch (Error) {}"))
	return around("(function () {", block, "})();")
}

// countProbes returns a dump for each variable, element and property that a statement names.
func (g *generator) countProbes(s statement) []statement {
	var names []string
	for _, match := range placePattern.FindAllStringSubmatch(strings.Join(s.parts, " "), -1) {
		names = append(names, match[1], match[1]+match[2])
	}
	names = append(names, pick(g.rng, g.variables)[1:])
	slices.Sort(names)
	var probes []statement
	for _, name := range slices.Compact(names) {
		text := fmt.Sprintf(probe, name)
		if strings.Contains(name, "->") { // Xdebug shows no count for a declared property
			text = fmt.Sprintf("$read = $%s ?? null; "+probe+" unset($read);", name, "read")
		}
		probes = append(probes, simple(text))
	}
	return probes
}
