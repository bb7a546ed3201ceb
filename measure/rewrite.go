package measure

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"zvalens/analysis/sites"
)

// insertion is text to put in. None has a line break, so every line keeps its number.
type insertion struct {
	at   int32
	text string
}

// rewrite returns the file with a countdown at each site, and with its includes sent through the probe.
func (f *file) rewrite() string {
	var added []insertion
	for _, s := range f.sites {
		added = append(added, insertion{s.point.Offset, s.statement()})
	}
	added = append(added, includeInsertions(f.File, 0)...)
	if len(f.HaltOffsets) > 0 { // the data is read from the file on disk, where nothing has moved
		const correction = "-%10d)"
		moved := len(f.HaltOffsets) * len("("+fmt.Sprintf(correction, 0))
		for _, a := range added {
			moved += len(a.text)
		}
		for _, use := range f.HaltOffsets {
			added = slices.Concat([]insertion{{use.End, fmt.Sprintf(correction, moved)}}, added, []insertion{{use.Start, "("}})
		}
	}
	return insert(string(f.text), added)
}

func (s *site) statement() string {
	if s.kind == staticSite {
		return fmt.Sprintf(`\Zvalens\Probe::$statics[%d]=&$%s;`, s.id, s.name)
	}
	locals := ""
	if s.repeats() {
		locals = `,\get_defined_vars()`
	}
	isDue, call := fmt.Sprintf(`--\Zvalens\Probe::$left[%d]<1`, s.id), fmt.Sprintf(`\Zvalens\Probe::pass(%d%s)`, s.id, locals)
	if s.point.Alone { // pass() returns false, so the statement that follows always runs, and is still one statement
		return "if(" + isDue + "&&" + call + ");else "
	}
	return "if(" + isDue + ")" + call + ";"
}

func includeInsertions(f *sites.File, shift int32) (added []insertion) {
	for _, path := range f.Includes {
		added = append(added, insertion{path.Start - shift, ` \Zvalens\Source::of(`}, insertion{path.End - shift, ",__DIR__)"})
	}
	return added
}

// rewriteIncludes is for the code of php -r, which has no file to hold a site.
func rewriteIncludes(code string) string {
	const opening = "<?php "
	return insert(code, includeInsertions(sites.Read([]byte(opening+code)), int32(len(opening))))
}

func insert(text string, added []insertion) string {
	slices.SortStableFunc(added, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	var out strings.Builder
	done := int32(0)
	for _, a := range added {
		out.WriteString(text[done:a.at])
		out.WriteString(a.text)
		done = a.at
	}
	return out.String() + text[done:]
}

var shebang = regexp.MustCompile(`\A(#![^\r\n]{3,})(\r?\n)<\?php\s`)

// withoutShebang moves the opening tag over a first line such as #!/usr/bin/env php, which PHP 7.4 skips only in the
// script that it has opened itself.
func withoutShebang(text string) string {
	const tag = "<?php"
	match := shebang.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	return fmt.Sprintf("%-*s%s%*s", len(match[1]), tag, match[2], len(tag), "") + text[len(match[0])-1:]
}
