package measure

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/sites"
	"zvalens/measure/result"
	"zvalens/workspace"
)

// Report judges the run, and sets the project's static findings against it. No verdict depends on those.
func (r *Recording) Report(root string, findings []facts.Finding) *result.Report {
	report := &result.Report{
		Version: result.Version, Root: root, Ended: r.ended, ExitStatus: r.status, Findings: []result.Finding{}, Notes: r.notes(root),
	}
	var verdicts []verdict
	groups := map[string]int{}
	for _, w := range r.processes {
		verdicts = append(verdicts, w.judge())
	}
	excuseOneJobEach(verdicts)
	report.Verdict = overall(verdicts)
	for i := range verdicts {
		v := &verdicts[i]
		if v.isBystander && report.Verdict != result.Undecided {
			v.Process = v.watcher.withNoJob()
		}
		key := v.likeness()
		if groups[key] == 0 {
			groups[key] = len(groups) + 1
		}
		v.Group = groups[key]
	}
	for _, finding := range findings {
		place := result.Place{File: finding.Path, Line: finding.Line}
		finding = asPHPNames(finding)
		if workspace.Within(r.probeFolder, finding.Path) { // TMPDIR is in the project
			continue
		}
		if status := r.statusOf(finding, verdicts); status != "" {
			if f := r.code.fileAt(finding.Path); f != nil {
				place.Scope = f.place(finding.Line, "").Scope
			}
			report.Findings = append(report.Findings,
				result.Finding{Place: place, Code: finding.Code, Holder: strings.Join(finding.Holders, ", "), Status: status})
		}
	}
	for _, v := range verdicts {
		report.Processes = append(report.Processes, v.Process)
	}
	makeRelative(report)
	return report
}

// RealPath spells a path as PHP does, with no symbolic link in it.
func RealPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return workspace.Abs(real)
	}
	return path
}

func asPHPNames(finding facts.Finding) facts.Finding {
	finding.Path, finding.Related = RealPath(finding.Path), slices.Clone(finding.Related)
	for i := range finding.Related {
		finding.Related[i].Path = RealPath(finding.Related[i].Path)
	}
	return finding
}

func (v *verdict) likeness() string {
	var holders []string
	for _, h := range v.Holders {
		holders = append(holders, h.Holder)
	}
	slices.Sort(holders)
	var job result.Place
	if v.Job != nil {
		job = *v.Job
	}
	return fmt.Sprintln(v.Script, job.File, job.Line, v.Verdict, v.Reason, holders)
}

// excuseOneJobEach takes back the verdicts on many like processes that each ran one short loop to its end. Each of those
// is one job of its parent's, and what it gathered went with it.
func excuseOneJobEach(verdicts []verdict) {
	alike := map[string][]*verdict{}
	for i := range verdicts {
		v, w := &verdicts[i], verdicts[i].watcher
		if v.Job != nil && v.Jobs < manyPasses && v.OutOfMemory == nil && w.hasEnded && w.last.clock-w.first.clock < briefLife {
			alike[v.likeness()] = append(alike[v.likeness()], v)
		}
	}
	for _, group := range alike {
		for _, v := range group {
			if len(group) >= fewJobs {
				v.Process = v.watcher.withNoJob()
			}
		}
	}
}

// briefLife is the microseconds within which such a process ends. A server's many workers live longer.
const briefLife = 2_000_000

// overall gives the all-clear only if some process earned it, and no other stopped well into its jobs with no verdict.
// A supervisor or a helper process that repeats something a few times does not stand in its way.
func overall(verdicts []verdict) result.Verdict {
	some := func(test func(verdict) bool) bool { return slices.ContainsFunc(verdicts, test) }
	switch {
	case some(func(v verdict) bool { return v.Verdict == result.Grows }):
		return result.Grows
	case some(func(v verdict) bool { return v.Verdict == result.Undecided && !v.isBystander }):
		return result.Undecided
	case some(func(v verdict) bool { return v.Verdict == result.Steady }):
		return result.Steady
	}
	return result.Undecided
}

func (r *Recording) notes(root string) []string {
	notes := []string{}
	if r.refusal != "" {
		notes = append(notes, "A PHP process was not watched: "+r.refusal+".")
	}
	if slices.ContainsFunc(r.processes, func(w *watcher) bool { return w.isCrowded }) {
		notes = append(notes, fmt.Sprintf("Past %s paths to objects, growth is put down to a holder further up.", result.Number(mostNodes)))
	}
	if r.code.file(commandLineCode) == nil && slices.ContainsFunc(r.processes, func(w *watcher) bool { return w.script == "" }) {
		notes = append(notes, "Code that PHP read from standard input or a pipe was not watched.")
	}
	var unread []string
	for _, f := range r.code.order {
		if f.Unreadable {
			unread = append(unread, relative(root, f.path))
		}
	}
	if len(unread) > 1 {
		unread[0] += fmt.Sprintf(" and %d more", len(unread)-1)
	}
	if len(unread) > 0 {
		notes = append(notes, "Code that zvalens could not parse was not watched, nor what it includes: "+unread[0]+".")
	}
	return notes
}

// statusOf returns what the run says of a finding, or "" if it has nothing to say.
func (r *Recording) statusOf(finding facts.Finding, verdicts []verdict) result.Status {
	switch finding.Code {
	case facts.CodeCycle, facts.CodeCycleLeak:
		if slices.ContainsFunc(verdicts, func(v verdict) bool { return v.leavesGarbage() && r.code.reached(finding.Place, v.active) }) {
			return result.Garbaged
		}
		return ""
	case facts.CodeGrowth:
	default:
		return ""
	}
	status := result.NotReached
	if slices.ContainsFunc(r.processes, func(w *watcher) bool { return w.fault != "" }) {
		status = "" // it may have run unseen
	}
	for _, v := range verdicts {
		isIt := func(h result.Holder) bool { return isRising(h.Trend) && isAbout(finding, h) }
		switch {
		case !r.code.reached(finding.Place, v.watcher.passes):
		case slices.ContainsFunc(v.Holders, isIt):
			return result.Confirmed
		case v.active != nil && v.Verdict != result.Undecided && !slices.ContainsFunc(v.Others, isIt):
			status = result.Flat
		case status != result.Flat:
			status = result.Reached
		}
	}
	return status
}

func (v *verdict) leavesGarbage() bool {
	return v.Garbage.ValuesPerJob > 0 || !v.Garbage.Known && v.UnexplainedBytesPerJob > 0
}

// isAbout reports whether a finding names a holder, or is placed on one of its lines. The two halves spell some holders differently.
func isAbout(finding facts.Finding, h result.Holder) bool {
	return slices.Contains(finding.Holders, h.Holder) || slices.ContainsFunc(h.Places, func(own result.Place) bool {
		isAt := func(note facts.Note) bool { return note.Path == own.File && note.Line == own.Line }
		return isAt(facts.Note{Place: finding.Place}) || own.Role == result.Adds && slices.ContainsFunc(finding.Related, isAt)
	})
}

// reached reports whether the site nearest around a place was passed.
func (c *code) reached(place facts.Place, a activity) bool {
	f := c.fileAt(place.Path)
	if f == nil {
		return false
	}
	s := f.siteAround(sites.Span{Start: int32(place.Start), End: int32(place.Start + 1)})
	return s == nil || a[s.id] > 0
}

// fileAt returns the loaded file at a path that has no symbolic link in it, or nil.
func (c *code) fileAt(path string) *file {
	for _, f := range slices.Backward(c.order) {
		if f.path == path {
			return f
		}
	}
	return nil
}

func relative(root, path string) string {
	if workspace.Within(root, path) {
		return workspace.Rel(root, path)
	}
	return path
}

func makeRelative(report *result.Report) {
	shorten := func(place *result.Place) {
		if place != nil {
			place.File = relative(report.Root, place.File)
		}
	}
	for i := range report.Findings {
		shorten(&report.Findings[i].Place)
	}
	for i := range report.Processes {
		p := &report.Processes[i]
		p.Script = relative(report.Root, p.Script)
		shorten(p.Job)
		shorten(p.OutOfMemory)
		for j := range p.OtherLoops {
			shorten(&p.OtherLoops[j].Place)
		}
		for _, h := range slices.Concat(p.Holders, p.Others) {
			for j := range h.Places {
				shorten(&h.Places[j])
			}
		}
	}
}
