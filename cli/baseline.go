package cli

import (
	"context"
	"slices"

	"zvalens/analysis/facts"
	"zvalens/cli/term"
	"zvalens/workspace"
)

// chooseBaseline reads no baseline that the run does not need, so that a broken one can be set aside or written again.
func (j *job) chooseBaseline(options checkOptions) (err error) {
	if options.baseline != "" {
		j.project.UseBaseline(workspace.Abs(options.baseline))
	}
	switch {
	case options.noBaseline:
	case options.writeBaseline:
		if j.project.BaselineRoot != j.root { // or entries that only the wider view finds would be dropped
			j.context = append(j.context, j.project.BaselineRoot)
		}
	case options.baseline != "":
		j.project.Baseline, err = workspace.ReadBaseline(j.project.BaselinePath)
	default:
		err = j.project.ReadBaselines()
	}
	return err
}

// readInnerBaselines lets the projects inside a job's own accept findings too, unless a flag has set the baselines aside.
func (j *job) readInnerBaselines(options checkOptions) error {
	if options.noBaseline || options.writeBaseline || options.baseline != "" {
		return nil
	}
	for _, inner := range j.inner {
		if err := inner.ReadBaselines(); err != nil {
			return err
		}
	}
	return nil
}

// checked returns a test for the files whose findings the job knows. Those that are gone have none.
func (j *job) checked() func(path string) bool {
	asked, whole := j.asked(), j.coversProject()
	return func(path string) bool {
		if own := j.project.Of(path); path == own.ConfigPath() {
			return own == j.project && whole || own != j.project && asked(path)
		}
		return asked(path) && !slices.ContainsFunc(j.unread, func(e *workspace.ReadError) bool { return workspace.Within(e.Path, path) }) &&
			(workspace.IsPHP(path) || slices.Contains(j.files, path) || !workspace.Exists(path))
	}
}

// writeBaseline keeps what the baseline says of files that this run did not look at or could not read.
// An internal error may have cost a finding in any file, so after one it drops nothing.
func (a *app) writeBaseline(j *job, findings []facts.Finding) error {
	path, checked := j.project.BaselinePath, j.checked()
	if j.faults.lostChecks() != nil {
		a.tell("%s was left as it is.", a.shown(path))
		return nil
	}
	findings = slices.DeleteFunc(findings, func(f facts.Finding) bool { return !checked(f.Path) })
	_, release := holdSignals(context.Background())
	defer release()
	if err := workspace.UpdateBaseline(path, func(file string) bool { return j.faults == nil && checked(file) }, findings); err != nil {
		return err
	}
	a.tell("Accepted %s in %s.", term.Count(len(findings), "finding"), a.shown(path))
	return nil
}

func (a *app) tellStale(jobs []*job) {
	for _, j := range jobs {
		entries := "entries are"
		if j.stale == 1 {
			entries = "entry is"
		}
		if j.stale > 0 {
			a.tell("%d %s stale in %s: --write-baseline drops what is no longer found.", j.stale, entries, a.shown(j.project.BaselinePath))
		}
	}
}
