package difftest

import (
	"regexp"
	"strconv"
	"strings"
)

const (
	blockMark          = "@block"
	maxExpressionDepth = 3
)

var (
	alternativesPattern = regexp.MustCompile(`\{\{(.*?)\}\}`)
	macroPattern        = regexp.MustCompile(`@(fresh|cond|int|params|args|[knuw])`)
	placeholderPattern  = regexp.MustCompile(`\$[A-Z]\b`)
	showPattern         = regexp.MustCompile(`@show\((\$\w+)\)`)
)

// A kind is the letter that starts a variable's name: array, object, string, integer or mixed.
// The property and the array key of that name hold that kind too.
var (
	weightedKinds = strings.Split("aaaooosim", "")
	poolSizes     = map[string]int{"a": 3, "o": 3, "s": 2, "i": 2, "m": 2}
	fixedKinds    = map[string]string{
		"$A": "a", "$B": "a", "$O": "o", "$P": "o", "$S": "s", "$T": "s", "$I": "i", "$J": "i", "$M": "m", "$N": "m",
	}
	freshValues = map[string]string{
		"a": "{{[]|[@n]|['@w', @n]|[[@n], 'key' => ['@w']]|[$i0]|[$i1, 'key' => '@w']}}",
		"o": "new Node",
		"s": `{{'@w'|''|'n' . $i0|"{$i1}th"}}`,
		"i": "@n",
		"m": "{{null|true|false|1.5|@n|'@w'}}",
	}
	conditions = []string{
		"$I > @n", "$I % 2", "$I === $J", "$A", "!$A", "count($A) > 1", "isset($A['@k'])", "empty($O->@k)",
		"$O === $P", "$S === $T", "strlen($S) > 3", "is_array($M)", "$M === null", "$M instanceof Node",
		"$I && $A", "$I < 3 || isset($O->o)",
	}
	// Each # is another integer. Any form may so meet any other's temporaries.
	integerForms = []string{
		"-(#)", "+(#)", "~(#)", "(int) (#)", "(int) !(#)", "(int) (bool) (#)", "(int) (string) (#)", "(int) (float) (#)", "@(#)",
		"(# + #)", "(# * # % 9)", "(# & #)", "(# <=> #)", "(int) (# < #)", "(int) (# && #)", "(int) (# or #)", "(int) (# xor #)",
		"(# ? # : #)", "(# ?: #)", "(@cond ? # : #)", "($A['none'][#] ?? #)", "($O?->none ?? #)", "(int) isset($A[#], $O->o)", "(int) empty($A[#])",
		"same(#)", "same(x: #)", "same(...[#])", "[$Z, #][1]", "['o' => $O, 'i' => #]['i']", "count([#, ...[$Z, #]])", "count((array) (#))",
		"match (#) { 0, # => #, default => # }", "(fn ($x) => $x + $I)(#)", "(function ($x, $y) { return $y; })($Z, #)", "strlen('n' . (#) . $S)",
		"($t = #)", "([, $t] = [$Z, #])[1]", "($O->keep($P)->i = #)", "($J %= 1 + (# & 7))", "(int) (same($Z) instanceof Node)", "(same(clone $O)->i = #)",
	}
	// No word has a letter that names a kind, so no part of a string can become such a key.
	words = []string{"text", "hue", "verb", "x", "Tex", "12", "key", " duet "}
)

// expand fills in a template. A placeholder means the same variable throughout it.
func (g *generator) expand(template string, depth int) statement {
	g.unique++
	kind := pick(g.rng, weightedKinds)
	text := g.macros(template, kind)
	bound := map[string]string{}
	text = placeholderPattern.ReplaceAllStringFunc(text, func(placeholder string) string {
		if bound[placeholder] == "" {
			bound[placeholder] = g.variable(placeholder, kind)
		}
		return bound[placeholder]
	})
	s := statement{parts: strings.Split(g.shows(text), blockMark)}
	for range len(s.parts) - 1 {
		s.blocks = append(s.blocks, g.block(depth+1))
	}
	return s
}

func (g *generator) variable(placeholder, kind string) string {
	if fixed, ok := fixedKinds[placeholder]; ok {
		kind = fixed
	} else if placeholder == "$Z" {
		kind = pick(g.rng, weightedKinds)
	}
	return "$" + kind + strconv.Itoa(g.rng.IntN(poolSizes[kind]))
}

func (g *generator) macros(text, kind string) string {
	return macroPattern.ReplaceAllStringFunc(g.alternatives(text), func(macro string) string {
		switch macro {
		case "@fresh":
			return g.macros(freshValues[kind], kind)
		case "@cond":
			return g.macros(pick(g.rng, conditions), kind)
		case "@int":
			return g.integer(kind, maxExpressionDepth)
		case "@params":
			return g.alternatives("{{||&}}" + strings.Join(g.variables, ", {{||&}}"))
		case "@args":
			return strings.Join(g.variables, ", ")
		case "@k":
			return kind
		case "@n":
			return strconv.Itoa(g.rng.IntN(9))
		case "@w":
			return pick(g.rng, words)
		}
		return strconv.Itoa(g.unique)
	})
}

func (g *generator) alternatives(text string) string {
	return alternativesPattern.ReplaceAllStringFunc(text, func(group string) string {
		return pick(g.rng, strings.Split(group[2:len(group)-2], "|"))
	})
}

func (g *generator) shows(text string) string {
	return showPattern.ReplaceAllStringFunc(text, func(show string) string {
		if g.open {
			return ""
		}
		return dumpCall(showPattern.FindStringSubmatch(show)[1])
	})
}

func (g *generator) integer(kind string, depth int) string {
	if depth == 0 || g.rng.IntN(4) == 0 {
		return g.macros("{{@n|$I|$J}}", kind)
	}
	parts := strings.Split(g.macros(pick(g.rng, integerForms), kind), "#")
	for i := range len(parts) - 1 {
		parts[i] += g.integer(kind, depth-1)
	}
	return strings.Join(parts, "")
}
