package verify

import (
	"regexp"
	"slices"
	"strings"

	"zvalens/analysis/facts"
)

// Split takes the lines that xdebug_debug_zval() printed out of a program's output. A dump may follow
// other output on its line, and then only the predicted names can tell where it starts.
func Split(stdout string, predicted []facts.DumpLine) (dumps []string, rest string) {
	afterName := regexp.MustCompile(`: (?:\((?:refcount=\d+|interned|immutable), is_ref=[01]\)=|no such symbol\n$)`)
	lastWord := regexp.MustCompile(`\S*$`)
	var names []string
	for _, line := range predicted {
		names = append(names, nameOf(line.Text))
	}
	longestFirst := slices.Compact(slices.Sorted(slices.Values(names)))
	slices.SortStableFunc(longestFirst, func(a, b string) int { return len(b) - len(a) })

	var other strings.Builder
	for line := range strings.Lines(stdout) {
		at := afterName.FindStringIndex(line)
		if at == nil {
			other.WriteString(line)
			continue
		}
		head := line[:at[0]]
		endsHead := func(name string) bool { return strings.HasSuffix(head, name) }
		name := lastWord.FindString(head)
		switch known := slices.IndexFunc(longestFirst, endsHead); {
		case known >= 0 && longestFirst[known] == head:
			name = head
		case len(dumps) < len(names) && endsHead(names[len(dumps)]):
			name = names[len(dumps)]
		case known >= 0:
			name = longestFirst[known]
		}
		start := len(head) - len(name)
		other.WriteString(line[:start])
		dumps = append(dumps, strings.TrimSuffix(line[start:], "\n"))
	}
	return dumps, other.String()
}

func nameOf(dump string) string {
	name, _, _ := strings.Cut(dump, ": ")
	return name
}
