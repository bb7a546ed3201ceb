package models

import (
	"regexp"
	resyntax "regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// This file runs regular expressions with Go's engine, on the patterns and subjects where it agrees with PCRE.

const maxPatternText = 256 // of a pattern and of a subject; past it PCRE may meet its own limits

var (
	// sharedSyntax has no back-references, look-around, named groups, inline flags or repeated groups.
	sharedSyntax = regexp.MustCompile(`^(?:\\[dDwWsSbBnrt!-/:-@\[-_{-~]|\(\?:|\([^?*\\()]|\{\d{1,2}(?:,\d{0,2})?\}|[^\\({])*$`)
	repeatedPart = regexp.MustCompile(`\)[*+{]|\[[.=]|\[\[:[<>]|\\[<>]|^\[:|[^\[]\[:`)
	groupOpening = regexp.MustCompile(`\(([\\()])`)
)

// compilePCRE returns the Go form of a delimited pattern, if the two mean the same on a subject.
func compilePCRE(pattern, subject string) (re *regexp.Regexp, mayBeEmpty bool) {
	if len(pattern) < 2 || len(pattern) > maxPatternText || len(subject) > maxPatternText || !isASCII(pattern+subject) ||
		!strings.Contains("/#~!@%", pattern[:1]) || strings.ContainsAny(pattern+subject, "\x00\v\x1c\x1d\x1e\x1f") {
		return nil, false
	}
	end := strings.LastIndexByte(pattern, pattern[0])
	if end == 0 {
		return nil, false
	}
	body, flags := pattern[1:end], pattern[end+1:]
	unescaped := strings.NewReplacer(`\\`, "", `\`+pattern[:1], "").Replace(body)
	if strings.Contains(unescaped, pattern[:1]) || strings.Trim(flags, "isuD") != "" || repeatedPart.MatchString(body) ||
		!sharedSyntax.MatchString(groupOpening.ReplaceAllString(groupOpening.ReplaceAllString(body, "(.$1"), "(.$1")) ||
		strings.Contains(body, "$") && strings.HasSuffix(subject, "\n") || strings.Contains(subject, "\r") {
		return nil, false
	}
	for _, flag := range "is" {
		if strings.ContainsRune(flags, flag) {
			body = "(?" + string(flag) + ")" + body
		}
	}
	tree, err := resyntax.Parse(body, resyntax.Perl)
	if err != nil {
		return nil, false
	}
	re, _ = regexp.Compile(body)
	return re, matchesEmpty(tree)
}

func matchesEmpty(re *resyntax.Regexp) bool {
	switch re.Op {
	case resyntax.OpLiteral, resyntax.OpCharClass, resyntax.OpAnyChar, resyntax.OpAnyCharNotNL:
		return false
	case resyntax.OpConcat, resyntax.OpCapture, resyntax.OpPlus:
		return !slices.ContainsFunc(re.Sub, func(sub *resyntax.Regexp) bool { return !matchesEmpty(sub) })
	case resyntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, matchesEmpty)
	case resyntax.OpRepeat:
		return re.Min == 0 || matchesEmpty(re.Sub[0])
	default:
		return true
	}
}

// matches returns the offsets of the groups in the first match, or in all. The engines step over empty
// matches differently, so all are found only for a pattern that has none.
func (m machine) matches(pattern, subject heap.Value, all bool) ([][]int, bool) {
	if pattern.Kind != heap.String || subject.Kind != heap.String || m.Assumes(interp.LinksOnly) || m.Spent() || !m.Engine.Has(zend.BuiltinSharingIsKnown) {
		return nil, false
	}
	m.Work += 32 + min(len(pattern.S)+len(subject.S), maxPatternText)
	re, mayBeEmpty := compilePCRE(pattern.S, subject.S)
	if re == nil || all && mayBeEmpty {
		return nil, false
	}
	m.ExposeString(pattern) // the cache of compiled patterns may keep it
	if all {
		return re.FindAllStringSubmatchIndex(subject.S, -1), true
	}
	return re.FindAllStringSubmatchIndex(subject.S, 1), true
}

// groupsOf returns the text of each group, without those at the end that took no part.
func groupsOf(subject string, match []int) []string {
	for len(match) > 0 && match[len(match)-1] < 0 {
		match = match[:len(match)-2]
	}
	var groups []string
	for span := range slices.Chunk(match, 2) {
		groups = append(groups, subject[max(span[0], 0):max(span[1], 0)])
	}
	return groups
}

func pregMatch(m machine, c *interp.Invocation) (heap.Value, bool) {
	subject := m.Arg(c, 1)
	if len(c.Args) > 3 || len(c.Args) == 3 && c.Args[2].Kind != heap.Ref {
		return heap.Nil, false
	}
	found, ok := m.matches(m.Arg(c, 0), subject, false)
	if ok && len(c.Args) == 3 {
		m.Write(m.Temporary(m.Retain(c.Args[2])), m.listOfTexts(groupsOf(subject.S, slices.Concat(found...)), heap.Value{}, internsShort))
	}
	return heap.IntValue(int64(len(found))), ok
}

// substitute returns, owned, a subject with each match replaced by what with gives for its groups.
func (m machine) substitute(subject heap.Value, found [][]int, with func(groups []string) (string, bool)) heap.Value {
	if len(found) == 0 {
		return m.Retain(subject)
	}
	var text strings.Builder
	done, sure := 0, true
	for _, match := range found {
		part, known := with(groupsOf(subject.S, match))
		if sure = sure && known && text.Len()+len(part) <= scalar.MaxString; sure {
			text.WriteString(subject.S[done:match[0]] + part)
		}
		done = match[1]
	}
	if !sure {
		return m.UnknownString()
	}
	return m.NewString(text.String() + subject.S[done:])
}

var groupReference = regexp.MustCompile(`[$\\]\d\d?|\$\{\d\d?\}`)

func pregReplace(m machine, c *interp.Invocation) (heap.Value, bool) {
	args, ok := m.shaped(c, "sss")
	if !ok || len(args[1].S) > maxPatternText || strings.Contains(groupReference.ReplaceAllString(args[1].S, ""), `\`) {
		return heap.Nil, false
	}
	found, ok := m.matches(args[0], args[2], true)
	if !ok {
		return heap.Nil, false
	}
	return m.substitute(args[2], found, func(groups []string) (string, bool) {
		return groupReference.ReplaceAllStringFunc(args[1].S, func(reference string) string {
			if n, _ := strconv.Atoi(strings.Trim(reference, `$\{}`)); n < len(groups) {
				return groups[n]
			}
			return ""
		}), true
	}), true
}

func pregReplaceCallback(m machine, c *interp.Invocation) (heap.Value, bool) {
	found, ok := m.matches(m.Arg(c, 0), m.Arg(c, 2), true)
	if !ok || len(c.Args) != 3 {
		return heap.Nil, false
	}
	return m.substitute(m.Arg(c, 2), found, func(groups []string) (string, bool) {
		list := m.listOfTexts(groups, heap.Value{}, internsShort)
		result := m.CallValue(c.Args[1], list)
		m.Release(list)
		text := m.ToString(result)
		m.Release(result)
		m.Drop(text)
		return text.S, text.Kind == heap.String
	}), true
}

func pregSplit(m machine, c *interp.Invocation) (heap.Value, bool) {
	subject := m.Arg(c, 1)
	found, ok := m.matches(m.Arg(c, 0), subject, true)
	if !ok || len(c.Args) != 2 {
		return heap.Nil, false
	}
	var parts []string
	done := 0
	for _, match := range found {
		parts, done = append(parts, subject.S[done:match[0]]), match[1]
	}
	return m.listOfTexts(append(parts, subject.S[done:]), subject, sameIfUnchanged|internsShort), true
}

func init() {
	register(map[string]native{
		"preg_match": pregMatch, "preg_replace": pregReplace, "preg_replace_callback": pregReplaceCallback, "preg_split": pregSplit,
	})
}
