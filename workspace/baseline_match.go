package workspace

import (
	"slices"
	"strings"

	"zvalens/analysis/facts"
)

// This file pairs findings with the entries of a baseline. An edit or another release may move a finding, or spell its ring
// with the classes of another example. Each entry hides as many findings as it counts.

// likeness is one way in which a finding may be that of an entry.
type likeness struct {
	// part returns what the two must have in common, or false for one that this way does not apply to.
	part func(baselineKey) (baselineKey, bool)
	// byAliases compares the other subjects of a finding.
	byAliases bool
	// isSure is set where the entry is the finding's own, even if that has become too severe to be hidden.
	isSure bool
	// sharesRings lets an entry with no statement hide all the statements that close its ring: it cannot tell which it was for.
	sharesRings bool
	// moves is set where only the holders show that it is the same finding.
	moves bool
}

// The looser ways come later, so that none takes the entry that names another finding outright.
var inOneFile = []likeness{
	{part: func(k baselineKey) (baselineKey, bool) { return k, true }},
	{part: sameStatement, isSure: true},
	{part: sameSubject, sharesRings: true},
	{part: sameSubject, byAliases: true},
	{part: ringBy(func(holds []string) []string { return slices.Sorted(slices.Values(holds)) }), sharesRings: true},
	{part: ringBy(func(holds []string) []string { return holds[:1] })}, // another way back from the same property
	{part: movedStatement},
	{part: func(k baselineKey) (baselineKey, bool) { return problemOf(k, k.File), true }, moves: true},
}

var acrossFiles = likeness{part: func(k baselineKey) (baselineKey, bool) { return problemOf(k, ""), true }, moves: true}

func sameSubject(k baselineKey) (baselineKey, bool) {
	return baselineKey{File: k.File, Function: k.Function, Code: k.Code, Subject: k.Subject}, true
}

func sameStatement(k baselineKey) (baselineKey, bool) {
	k.Severity, k.Holders = "", ""
	return k, k.Statement != ""
}

func movedStatement(k baselineKey) (baselineKey, bool) {
	k.Function, k.Severity = "", ""
	return k, k.Statement != "" && k.Subject != ""
}

// problemOf is the same wherever a finding is placed, though a ring is then spelled from another of its objects.
func problemOf(k baselineKey, file string) baselineKey {
	if isRing(k.Code) {
		k.Code, k.Subject = facts.CodeCycle, strings.Join(slices.Sorted(slices.Values(partsOf(k.Subject))), " ")
	}
	return baselineKey{File: file, Code: k.Code, Subject: k.Subject}
}

// partsOf splits the spelling of a ring, and drops its last part, which is the first again.
func partsOf(ring string) []string {
	parts := strings.Split(ring, " → ")
	return parts[:len(parts)-1]
}

func isRing(code string) bool { return code == facts.CodeCycle || code == facts.CodeCycleLeak }

// ringBy compares the rings of a function by some of the properties, variables and captures in their spelling.
func ringBy(choose func(holds []string) []string) func(baselineKey) (baselineKey, bool) {
	return func(k baselineKey) (baselineKey, bool) {
		var holds []string
		for _, part := range partsOf(k.Subject) {
			if at := strings.IndexByte(part, '$'); at >= 0 {
				holds = append(holds, strings.TrimRight(part[at:], "[])"))
			}
		}
		if !isRing(k.Code) || holds == nil {
			return k, false
		}
		return baselineKey{File: k.File, Function: k.Function, Subject: strings.Join(choose(holds), " ")}, true
	}
}

// isOfClass reports whether a finding is about a property. A variable's name means nothing outside its function.
func isOfClass(finding facts.Finding) bool {
	return slices.ContainsFunc(finding.Holders, func(holder string) bool { return strings.Contains(holder, "::$") })
}

// covers is true of any severity for an entry that has none, as releases before 0.3.0 wrote them.
func (k baselineKey) covers(severity facts.Severity) bool {
	return k.Severity == "" || severity.Rank() <= k.Severity.Rank()
}

// matching notes which entries of a baseline the findings have taken.
type matching struct {
	*Baseline
	taken map[baselineKey]int
}

func (b *Baseline) matching() *matching { return &matching{b, map[baselineKey]int{}} }

// claim is a finding on its way to an entry.
type claim struct {
	facts.Finding
	key               baselineKey
	settled, accepted bool
}

func (m *matching) isFree(entry baselineKey) bool { return m.taken[entry] < m.counts[entry] }

// inTheirFiles pairs all the findings of some files with the entries for those files.
func (m *matching) inTheirFiles(findings []facts.Finding) []claim {
	claims, files := make([]claim, len(findings)), map[string]bool{}
	var entries []baselineKey
	for i, finding := range findings {
		claims[i] = claim{Finding: finding, key: m.key(finding)}
		if file := claims[i].key.File; !files[file] {
			files[file], entries = true, append(entries, m.index().byFile[file]...)
		}
	}
	for _, way := range inOneFile {
		m.pair(claims, entries, way)
	}
	return claims
}

// fromOtherFiles gives the findings that are left the entries which their own files no longer need.
// settle lets the findings of a file go first, and reports whether they are known.
func (m *matching) fromOtherFiles(claims []claim, settle func(path string) bool) {
	var entries []baselineKey
	seen := map[baselineKey]bool{}
	for _, c := range claims {
		problem := problemOf(c.key, "")
		if c.settled || !isOfClass(c.Finding) || seen[problem] {
			continue
		}
		seen[problem] = true
		for _, entry := range m.index().byProblem[problem] {
			if m.isFree(entry) && settle(m.pathOf(entry)) {
				entries = append(entries, entry)
			}
		}
	}
	m.pair(claims, entries, acrossFiles)
}

// pair goes in order, so that of more findings than were accepted, the later ones are new.
func (m *matching) pair(claims []claim, entries []baselineKey, way likeness) {
	free := map[baselineKey][]baselineKey{}
	for _, entry := range entries {
		if part, ok := way.part(entry); ok && m.isFree(entry) {
			free[part] = append(free[part], entry)
		}
	}
	for i := range claims {
		c := &claims[i]
		subjects := []string{c.Subject}
		if way.byAliases {
			subjects = c.Aliases
		}
		for _, subject := range subjects {
			key := c.key
			key.Subject = validText(subject)
			if part, ok := way.part(key); ok && !c.settled {
				m.take(c, free[part], way)
			}
		}
	}
}

func (m *matching) take(c *claim, entries []baselineKey, way likeness) {
	fits := func(entry baselineKey) bool {
		hasMoved := isOfClass(c.Finding) && (entry.Holders == "" || entry.Holders == c.key.Holders)
		return m.isFree(entry) && (way.isSure || entry.covers(c.Severity)) && (!way.moves || hasMoved)
	}
	if i := slices.IndexFunc(entries, fits); i >= 0 {
		m.taken[entries[i]]++
		c.settled, c.accepted = true, entries[i].covers(c.Severity)
	} else if way.sharesRings && isRing(c.Code) && isOfClass(c.Finding) {
		c.accepted = slices.ContainsFunc(entries, func(entry baselineKey) bool { return entry.Statement == "" })
		c.settled = c.accepted
	}
}
