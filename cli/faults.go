package cli

import (
	"context"
	"slices"

	"zvalens/analysis/facts"
	"zvalens/cli/term"
)

// faults are the findings of a run that tell of an internal error, whether or not something hides them.
type faults []facts.Finding

// add takes a lost check once, though every file tells of it.
func (f *faults) add(findings []facts.Finding) {
	for _, finding := range findings {
		if finding.Fault != nil && !slices.ContainsFunc(*f, func(known facts.Finding) bool { return isSameFault(known, finding) }) {
			*f = append(*f, finding)
		}
	}
}

func isSameFault(a, b facts.Finding) bool {
	return a.Fault != nil && b.Fault != nil && *a.Fault == *b.Fault && (a.IsLostCheck() || a.Place == b.Place)
}

// lostChecks returns them as errors, so that no format shows a pass.
func (f faults) lostChecks() (lost []facts.Finding) {
	for _, finding := range f {
		if finding.IsLostCheck() {
			finding.Severity = facts.Error
			lost = append(lost, finding)
		}
	}
	return lost
}

// addJobFaults takes in those of the jobs in files that were not asked for, which may cost findings in the files that were.
func (j *job) addJobFaults(ctx context.Context) error {
	for _, engine := range j.engines() {
		found, err := j.snapshot.JobFaults(ctx, engine)
		if err != nil {
			return err
		}
		j.faults.add(found)
	}
	return nil
}

// tellFaults names those that the report does not show, and ends the output with their number.
func (a *app) tellFaults(all faults, shown []facts.Finding) {
	for _, fault := range all {
		if !slices.ContainsFunc(shown, func(f facts.Finding) bool { return isSameFault(f, fault) }) {
			a.tell("zvalens: %s:%d: %s", a.shown(fault.Path), fault.Line, fault.Message)
		}
	}
	if count := term.Count(len(all), "internal error"); all.lostChecks() != nil {
		a.tell("%s: a whole check did not run.", count)
	} else if len(all) > 0 {
		a.tell("%s: some code was not checked.", count)
	}
}
