package measure

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// insertion is text to put in. None has a line break, so every line keeps its number.
type insertion struct {
	at   int32
	text string
}

// rewrite returns the file with a countdown at each site, and with its includes sent through the probe.
func (f *file) rewrite() string {
	var added, wrapped []insertion
	for _, s := range f.sites {
		if s.kind == callSite { // the result is still a call's, which may be passed by reference
			wrapped = append(wrapped, insertion{s.Start, ` \Zvalens\Probe::first(`}, insertion{s.End, "," + s.isDue() + "&&" + s.pass() + ")"})
		} else {
			added = append(added, insertion{s.point.Offset, s.statement()})
		}
	}
	added = append(added, wrapped...) // where a call begins a statement, they go second
	for _, path := range f.Includes {
		added = append(added, insertion{path.Start, ` \Zvalens\Source::of(`}, insertion{path.End, ",__DIR__)"})
	}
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
	if s.point.Alone { // pass() returns false, so the statement that follows always runs, and is still one statement
		return "if(" + s.isDue() + "&&" + s.pass() + ");else "
	}
	return "if(" + s.isDue() + ")" + s.pass() + ";"
}

func (s *site) isDue() string { return fmt.Sprintf(`--\Zvalens\Probe::$left[%d]<1`, s.id) }

func (s *site) pass() string {
	locals := ""
	if s.repeats() {
		locals = `,\get_defined_vars()`
	}
	return fmt.Sprintf(`\Zvalens\Probe::pass(%d%s)`, s.id, locals)
}

// countdowns returns the number of a file's first site, and when each should first report, as Probe::addSites() takes them.
func (f *file) countdowns() (first int, list string) {
	passes := make([]int, len(f.sites))
	for i, s := range f.sites {
		if first = s.id - i; s.repeats() {
			passes[i] = firstLook
		}
	}
	return first, spell(passes)
}

// commandLineCode is PHP's name for the code of php -r.
const commandLineCode = "Command line code"

// mustComeFirst matches the statements that no other may precede.
var mustComeFirst = regexp.MustCompile(`(?i)\A(\s*declare\s*\([^)]*\)\s*;)*(\s*namespace[\s\w\\]*[;{])?`)

// rewriteCommandLine makes such code load the probe by itself, since PHP prepends no file to it.
func (c *code) rewriteCommandLine(text, prepend string) string {
	const opening = "<?php "
	f := c.load(commandLineCode, []byte(opening+text), true)
	first, countdowns := f.countdowns()
	text = f.rewritten[len(opening):]
	start := fmt.Sprintf(`require '%s';\Zvalens\Probe::addSites(%d,'%s');`, strings.ReplaceAll(prepend, "'", `\'`), first, countdowns)
	return insert(text, []insertion{{int32(len(mustComeFirst.FindString(text))), start}})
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
