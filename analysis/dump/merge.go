package dump

import (
	"regexp"
	"strconv"
	"strings"
)

var counts = regexp.MustCompile(`refcount[=(](\d+)(?:\.\.(\d+))?`)

// Merge returns one text for two dumps of the same name on different paths. Counts that differ
// become ranges; from any other difference on, nothing is claimed.
func Merge(a, b string) string {
	if a == b {
		return a
	}
	if shape := counts.ReplaceAllString(a, "#"); shape == counts.ReplaceAllString(b, "#") {
		theirs := counts.FindAllStringSubmatch(b, -1)
		return counts.ReplaceAllStringFunc(a, func(text string) string {
			least, most := bounds(counts.FindStringSubmatch(text))
			if len(theirs) > 0 {
				low, high := bounds(theirs[0])
				least, most, theirs = min(least, low), max(most, high), theirs[1:]
			}
			return text[:len("refcount=")] + Count{Least: least, Most: most}.Number()
		})
	}
	same := 0
	for same < len(a) && same < len(b) && a[same] == b[same] {
		same++
	}
	return a[:strings.LastIndexAny(a[:same], " =(\n")+1] + "…"
}

func bounds(match []string) (least, most int) {
	least, _ = strconv.Atoi(match[1])
	most, _ = strconv.Atoi(match[2])
	return least, max(least, most)
}
