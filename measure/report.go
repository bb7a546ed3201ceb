package measure

import (
	"fmt"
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
		v := w.judge()
		key := v.likeness()
		if groups[key] == 0 {
			groups[key] = len(groups) + 1
		}
		v.Group = groups[key]
		verdicts = append(verdicts, v)
	}
	report.Verdict = overall(verdicts)
	for _, finding := range findings {
		if status := r.statusOf(finding, verdicts); status != "" {
			place := result.Place{File: finding.Path, Line: finding.Line}
			if f := r.code.fileAt(finding.Path); f != nil {
				place = f.place(finding.Line, "")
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
		notes = append(notes, "Loops, and the files included from there, were not watched in code that zvalens could not parse: "+unread[0]+".")
	}
	return notes
}

// statusOf returns what the run says of a finding, or "" if it has nothing to say.
func (r *Recording) statusOf(finding facts.Finding, verdicts []verdict) result.Status {
	places := []facts.Place{finding.Place}
	for _, note := range finding.Related {
		places = append(places, note.Place)
	}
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
	for _, v := range verdicts {
		switch {
		case slices.ContainsFunc(v.Holders, func(h result.Holder) bool { return isSameHolder(h, finding.Holders, places) }):
			return result.Confirmed
		case !r.code.reached(finding.Place, v.watcher.passes):
		case v.active != nil && v.Verdict != result.Undecided &&
			!slices.ContainsFunc(v.Others, func(h result.Holder) bool { return isRising(h.Trend) && isSameHolder(h, finding.Holders, places) }):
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

func isSameHolder(h result.Holder, names []string, places []facts.Place) bool {
	return slices.Contains(names, h.Holder) || slices.ContainsFunc(h.Places, func(own result.Place) bool {
		return own.Role != result.Calls && slices.ContainsFunc(places, func(p facts.Place) bool { return p.Path == own.File && p.Line == own.Line })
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
