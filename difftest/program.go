package difftest

import (
	"maps"
	"slices"
	"strings"
)

// statement is PHP text around nested blocks: parts[0], blocks[0], parts[1] and so on.
// Declarations are statements too, with their members as a block, so that they shrink alike.
type statement struct {
	parts  []string
	blocks [][]statement
}

func simple(text string) statement { return statement{parts: []string{text}} }

func around(before string, block []statement, after string) statement {
	return statement{parts: []string{before, after}, blocks: [][]statement{block}}
}

// program is a generated entry script and the files beside it.
type program struct {
	statements []statement
	files      Sources
	envs       [][]string // the environment of each real run
}

func (p program) sources() Sources {
	sources := Sources{Entry: "<?php\n" + render(p.statements, "")}
	maps.Copy(sources, p.files)
	return sources
}

func render(block []statement, indent string) string {
	var text strings.Builder
	for _, s := range block {
		for i, part := range s.parts {
			if part = strings.TrimSpace(part); part != "" {
				text.WriteString(indent + part + "\n")
			}
			if i < len(s.blocks) {
				text.WriteString(render(s.blocks[i], indent+"    "))
			}
		}
	}
	return text.String()
}

// shrink returns a program that still fails, and from which no one statement can be taken.
func shrink(p program, fails func(program) bool) program {
	for {
		before := render(p.statements, "")
		p.statements = shrinkBlock(p.statements, func(block []statement) bool {
			return fails(program{block, p.files, p.envs})
		})
		if render(p.statements, "") == before {
			return p
		}
	}
}

// shrinkBlock works from the end, since later statements depend on earlier ones.
func shrinkBlock(block []statement, fails func([]statement) bool) []statement {
	replace := func(start, end int, with ...statement) []statement {
		return slices.Concat(block[:start], with, block[end:])
	}
	for size := (len(block) + 1) / 2; size > 0; size /= 2 {
		for end := len(block); end > 0; end -= size {
			if smaller := replace(max(end-size, 0), end); fails(smaller) {
				block = smaller
			}
		}
	}
	for i := len(block) - 1; i >= 0; i-- {
		s := statement{block[i].parts, slices.Clone(block[i].blocks)}
		if inner := slices.IndexFunc(s.blocks, func(b []statement) bool { return fails(replace(i, i+1, b...)) }); inner >= 0 {
			block = replace(i, i+1, s.blocks[inner]...)
			continue
		}
		for b := range s.blocks {
			s.blocks[b] = shrinkBlock(s.blocks[b], func(inner []statement) bool {
				s.blocks[b] = inner
				return fails(replace(i, i+1, s))
			})
		}
		block = replace(i, i+1, s)
	}
	return block
}
