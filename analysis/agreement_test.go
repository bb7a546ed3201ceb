package analysis

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"zvalens/analysis/facts"
	"zvalens/difftest"
)

var (
	probeCall    = regexp.MustCompile(`xdebug_debug_zval\(((?:'\w+'(?:, )?)+)\);`)
	dumpedCount  = regexp.MustCompile(`^\w+: \((?:refcount=(\d+)|(\w+)), is_ref=([01])\)`)
	shownCount   = regexp.MustCompile(`^(&?)rc (n\+?|≥)?(\d*)(?:\.\.(\d+))?$`)
	compoundLine = regexp.MustCompile(`\b(if|else|for|foreach|while|switch)\b`)
)

func eachOracleCase(t *testing.T, folders []string, test func(t *testing.T, c difftest.OracleCase, others []*File)) {
	t.Helper()
	for _, folder := range folders {
		err := filepath.WalkDir(filepath.Join("../testdata/oracle", folder), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".txtar" {
				return err
			}
			c, err := difftest.ReadOracleCase(path)
			var others []*File
			for name, text := range c.Program {
				if name != difftest.Entry && name != "outside.php" {
					others = append(others, Parse("/"+name, []byte(text)))
				}
			}
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
				test(t, c, others)
				failOnFaults(t, path)
			})
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

// covers reports whether a count, as a hint or hover shows it, is true of a line that Xdebug printed.
func covers(shown, line string) bool {
	if counted, otherwise, isPartial := strings.Cut(shown, " or "); isPartial {
		return covers(counted, line) || covers(otherwise, line)
	}
	dumped := dumpedCount.FindStringSubmatch(line)
	parts := shownCount.FindStringSubmatch(shown)
	switch {
	case dumped == nil:
		return parts != nil && parts[2] != "" && parts[1] == "" // an unknown variable may not be set
	case parts == nil:
		return shown == dumped[2] || shown == "not counted" && (dumped[1] == "0" || dumped[2] != "") ||
			shown == "null" && strings.HasSuffix(line, "0)=NULL") || shown == "false" && strings.HasSuffix(line, "0)=FALSE")
	case parts[2] != "" && parts[1] == "" && (dumped[2] != "" || dumped[1] == "0" || dumped[3] == "1"):
		return true // an open count is that of a value, if the value is counted; Xdebug shows the reference's
	}
	actual, _ := strconv.Atoi(dumped[1])
	least, _ := strconv.Atoi(parts[3])
	most, _ := strconv.Atoi(parts[4])
	return (parts[1] == "&") == (dumped[3] == "1") && actual >= least && (parts[2] != "" || actual <= max(least, most))
}

// probe is one name in one xdebug_debug_zval() call.
type probe struct {
	name               string
	start, hover, call int // its statement, the name as a variable, and the call
}

// withHoverPoints puts an isset() before each dump, so that there is a variable to hover on at that moment.
func withHoverPoints(text string) (string, []probe) {
	var out strings.Builder
	var probes []probe
	at := 0
	for _, match := range probeCall.FindAllStringSubmatchIndex(text, -1) {
		if before := strings.TrimRight(text[:match[0]], " \t\n"); !strings.ContainsAny(before[len(before)-1:], ";{})") {
			continue
		}
		out.WriteString(text[at:match[0]])
		start, first := out.Len(), len(probes)
		out.WriteString("{ ")
		for name := range strings.SplitSeq(strings.ReplaceAll(text[match[2]:match[3]], "'", ""), ", ") {
			probes = append(probes, probe{name: name, start: start, hover: out.Len() + len("isset(")})
			out.WriteString("isset($" + name + "); ")
		}
		for i := first; i < len(probes); i++ {
			probes[i].call = out.Len()
		}
		out.WriteString(text[match[0]:match[1]] + " }")
		at = match[1]
	}
	return out.String() + text[at:], probes
}

// hintBefore returns the count that the statement just before a probe shows for its variable, or "".
func (s sample) hintBefore(p probe, hints []facts.Hint) string {
	end := len(strings.TrimRight(string(s.file.Text()[:p.start]), " \t\n"))
	line := s.file.LineSpan(s.file.Line(end))
	for _, hint := range hints {
		if hint.Offset != end || compoundLine.Match(s.file.Text()[line.Start:end]) {
			continue
		}
		for _, part := range hint.Parts {
			words := strings.Fields(part.Text)
			if names := slices.IndexFunc(words, func(w string) bool { return !strings.Contains(w, "$") }); slices.Contains(words[:names], "$"+p.name) {
				return strings.Join(words[names:], " ")
			}
		}
	}
	return ""
}

// TestViewsAgree checks, at each probe of the recorded cases, that the hint and the hover say what dump says,
// and what the engine printed. In a function they hold for any caller, so there the line must be within
// their bound, and within one of the hover's numbers for this file's calls.
func TestViewsAgree(t *testing.T) {
	checked := map[string]int{}
	eachOracleCase(t, []string{"exact", "more", "random", "open"}, func(t *testing.T, c difftest.OracleCase, others []*File) {
		text, probes := withHoverPoints(c.Program[difftest.Entry])
		for _, version := range slices.Sorted(maps.Keys(c.Runs)) {
			s := open(t, text, version, others...)
			dumped, hints := s.dump(), s.hints()
			for _, p := range probes {
				var lines []string
				isExact := true
				for i, line := range dumped {
					if line.Path != samplePath || line.Start != p.call || !strings.HasPrefix(line.Text, p.name+":") {
						continue
					}
					if isExact = isExact && line.Certain; line.Certain {
						lines = append(lines, line.Text)
					}
					for _, run := range c.Runs[version] {
						if len(run) == len(dumped) && strings.HasPrefix(run[i], p.name+":") {
							lines = append(lines, run[i])
						}
					}
				}
				if len(lines) > 0 {
					if err := s.agreesAt(p, slices.Compact(lines), isExact, s.hintBefore(p, hints), checked); err != nil {
						t.Errorf("%s, line %d, $%s: %v", version, s.file.Line(p.call), p.name, err)
					}
				}
			}
		}
	})
	t.Log(checked)
	if len(checked) != 4 {
		t.Errorf("some kind of comparison was never made: %v", checked)
	}
}

func (s sample) agreesAt(p probe, lines []string, isExact bool, hint string, checked map[string]int) error {
	hover := s.hover(p.hover)
	if hover == nil && (hint == "" || hint == "not counted") && s.file.code.FuncAt(int32(p.call)).Class != nil && !slices.ContainsFunc(lines, func(line string) bool {
		return !strings.Contains(line, ": (refcount=0, is_ref=0)=")
	}) {
		return nil // a method has none for a scalar that depends on its caller
	} else if hover == nil {
		return fmt.Errorf("no hover for %q", lines)
	}
	inScript := s.file.code.FuncAt(int32(p.call)) == s.file.code.Main
	if certain := !strings.HasPrefix(hover.Dump, "~ "); certain || inScript && isExact && len(lines) == 1 {
		if checked["dumps"]++; len(lines) != 1 || hover.Dump != lines[0] {
			return fmt.Errorf("the hover has %q for %q", hover.Dump, lines)
		}
	}
	if hint != "" {
		if checked["hints"]++; hint != hover.Count {
			return fmt.Errorf("the hint has %q and the hover %q", hint, hover.Count)
		}
	}
	for _, line := range lines {
		if hover.Count != "" {
			if checked["counts"]++; !covers(hover.Count, line) {
				return fmt.Errorf("the hover has %q for %q", hover.Count, line)
			}
		}
	}
	for _, call := range hover.Calls {
		// Calls from other functions are given for any caller of those, who may not be in this run.
		if s.file.code.FuncAt(int32(call.Start)) != s.file.code.Main {
			continue
		}
		if checked["calls"]++; !slices.ContainsFunc(lines, func(line string) bool { return covers(call.Text, line) }) {
			return fmt.Errorf("the hover has %q for the call on line %d, and the lines are %q", call.Text, call.Line, lines)
		}
	}
	return nil
}

// TestNativeDumps turns each probe of the recorded programs into a debug_zval_dump() call, and compares
// every hover that is given as certain with what real PHP prints.
func TestNativeDumps(t *testing.T) {
	version, certain, all := phpVersion(t), 0, 0
	eachOracleCase(t, []string{"exact", "more"}, func(t *testing.T, c difftest.OracleCase, others []*File) {
		if len(others) > 0 || c.Runs[version] == nil {
			return
		}
		calls := 0
		text := probeCall.ReplaceAllStringFunc(c.Program[difftest.Entry], func(call string) string {
			var dumps string
			for name := range strings.SplitSeq(strings.ReplaceAll(probeCall.FindStringSubmatch(call)[1], "'", ""), ", ") {
				calls++
				dumps += fmt.Sprintf(`if (isset($%s)) { echo "\0begin %d\0"; debug_zval_dump($%[1]s); echo "\0end"; } `, name, calls)
			}
			return "{ " + dumps + "}"
		})
		if strings.Contains(text, "xdebug_") {
			return
		}
		s := open(t, text, version)
		for _, printed := range regexp.MustCompile(`(?s)\x00begin (\d+)\x00(.*?)\n\x00end`).FindAllStringSubmatch(php(t, text), -1) {
			marker := `begin ` + printed[1] + `\0"; `
			hover := s.hover(strings.Index(text, marker) + len(marker))
			if all++; hover == nil || strings.HasPrefix(hover.Dump, "~ ") {
				continue
			}
			if certain++; hover.Dump != printed[2] {
				t.Errorf("line %d: the hover has\n%s\nand PHP %s prints\n%s", s.file.Line(hover.Start), hover.Dump, version, printed[2])
			}
		}
	})
	if t.Logf("%d of %d dumps are certain", certain, all); certain*2 <= all {
		t.Error("most dumps of programs with no unknown input should be certain")
	}
}
