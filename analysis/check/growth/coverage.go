package growth

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/growth"
	"zvalens/analysis/jobs"
)

// Jobs lists those that were checked, in the order of their places.
func Jobs(pass check.Pass) (list []facts.Job) {
	failures := map[*jobs.Job]error{}
	for _, outcome := range pass.Jobs.Outcomes() {
		failures[outcome.Job] = outcome.Err
	}
	for _, job := range pass.Jobs.Jobs() {
		listed := facts.Job{Place: placeOfJob(pass, job), Name: job.Where, Unit: job.Unit, Runtime: job.Runtime()}
		if len(job.Methods) > 1 {
			names := make([]string, len(job.Methods))
			for i, method := range job.Methods {
				names[i] = method.Name + "()"
			}
			listed.Name = job.Class.Label() + "::" + strings.Join(names, ", ")
		} else if job.Class != nil {
			listed.Name = job.Class.Label() + "::" + job.Func.Name + "()"
		}
		if err := failures[job]; err != nil {
			listed.Gap = new(gapOf(pass, listed.Place, err))
		}
		list = append(list, listed)
	}
	slices.SortStableFunc(list, func(a, b facts.Job) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Start-b.Start) })
	return list
}

// gapOf says why a run is incomplete, at the call that stopped it if that is known.
func gapOf(pass check.Pass, place facts.Place, err error) facts.Note {
	if unseen, ok := errors.AsType[*growth.Unseen](err); ok && unseen.Call.Func.File.Path != "" {
		place = pass.StatementOf(unseen.Call)
	}
	return facts.Note{Place: place, Text: upper(err.Error()) + "."}
}

// upper begins a sentence. A name that begins with a small letter keeps it.
func upper(text string) string {
	if word, _, _ := strings.Cut(text, " "); strings.ContainsAny(word, "(:") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// incomplete is the finding for a job that was checked only in part.
func incomplete(pass check.Pass, outcome growth.Outcome) check.Report {
	report := pass.Incomplete(outcome.Job.Func, outcome.Err)
	if gap := gapOf(pass, report.Place, outcome.Err); gap.Place != report.Place {
		report.Related = []facts.Note{{Place: gap.Place, Text: "this call was not followed"}}
	}
	return report
}
