package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/cli/report"
	"zvalens/cli/term"
	"zvalens/workspace"
)

var formats = []string{"text", "json", "sarif", "github", "gitlab", "checkstyle"}

type checkOptions struct {
	format        string
	baseline      string
	noBaseline    bool
	writeBaseline bool
	fix           bool
	diff          *string // nil unless the flag was given
}

func (a *app) checkCommand() *cobra.Command {
	var options checkOptions
	var revision string
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Report memory that grows, leaking cycles and costly copies",
		Long: `Report memory that grows, leaking cycles and costly copies in files and folders,
or in the current folder. The project around them, marked by zvalens.toml or composer.json,
is read as well. Nothing is reported in vendor/ or in what .gitignore lists, unless you name it.

Exits 0 with no warning, 1 with warnings, and 2 when it could not run or an internal error cost a whole check.`,
		Example: "  zvalens check\n  zvalens check src --format sarif > zvalens.sarif\n  zvalens check --diff origin/main\n  zvalens check --write-baseline",
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("diff") {
				options.diff = &revision
			}
			return a.check(cmd.Context(), args, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.format, "format", "text", "output `FORMAT`: "+strings.Join(formats, ", "))
	flags.BoolVar(&options.fix, "fix", false, "apply the safe fixes to the files, and report what is left")
	flags.StringVar(&revision, "diff", "", "report only findings that touch lines changed since the Git revision `REF`")
	flags.StringVar(&options.baseline, "baseline", "", "`FILE` of accepted findings (default: the project's "+workspace.BaselineName+")")
	flags.BoolVar(&options.writeBaseline, "write-baseline", false, "accept the current findings: write them to the baseline")
	flags.BoolVar(&options.noBaseline, "no-baseline", false, "report the findings in the baseline too")
	return cmd
}

func (o checkOptions) validate() error {
	switch {
	case o.noBaseline && (o.writeBaseline || o.baseline != ""):
		return errors.New("--no-baseline cannot go with --baseline or --write-baseline")
	case o.writeBaseline && (o.fix || o.diff != nil):
		return errors.New("--write-baseline cannot go with --fix or --diff")
	}
	return oneOf("--format", o.format, formats...)
}

func (a *app) check(ctx context.Context, args []string, options checkOptions) error {
	if err := options.validate(); err != nil {
		return err
	}
	ctx, stop := collectInPauses(ctx)
	defer stop()
	jobs, err := a.loadForCheck(ctx, args, options)
	if err != nil {
		return err
	}
	r := report.Report{Dir: a.dir, File: func(path string) *analysis.File { return fileIn(jobs, path) }}
	var allFaults faults
	for _, j := range jobs {
		findings, err := a.checkJob(ctx, j, options)
		if err != nil {
			return err
		}
		r.Findings = append(r.Findings, findings...)
		allFaults.add(j.faults)
	}
	if !options.writeBaseline {
		r.Findings = append(slices.DeleteFunc(r.Findings, facts.Finding.IsLostCheck), allFaults.lostChecks()...)
		r.Sort()
		if err := a.writeReport(&r, options.format); err != nil {
			return err
		}
		if options.format == "text" {
			coverage, err := coverageOf(ctx, jobs)
			if err != nil {
				return err
			}
			a.tellTotals(&r, jobs, options)
			a.tellCoverage(coverage)
		}
	}
	a.tellFaults(allFaults, r.Findings)
	switch {
	case allFaults.lostChecks() != nil, slices.ContainsFunc(jobs, func(j *job) bool { return j.unwritten }):
		return exitCannotRun
	case r.Fails():
		return exitFindings
	}
	return nil
}

func (a *app) tellTotals(r *report.Report, jobs []*job, options checkOptions) {
	files := 0
	for _, j := range jobs {
		files += len(j.reported)
	}
	scope := term.Count(files, "PHP file")
	if options.diff != nil {
		scope = "the changed lines of " + scope
	}
	a.tell("%s in %s, on %s.", r.Summary(), scope, engines(jobs))
	a.tellStale(jobs)
}

func (a *app) loadForCheck(ctx context.Context, args []string, options checkOptions) ([]*job, error) {
	if len(args) == 0 {
		if workspace.TooBroad(a.dir) {
			return nil, fmt.Errorf("%s is not a project: name a folder to check, or . for all of this one", a.dir)
		}
		args = []string{"."}
	}
	jobs, err := a.plan(args)
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		err := a.configure(j)
		if err == nil {
			err = j.chooseBaseline(options)
		}
		if err == nil && options.diff != nil {
			err = j.readChanges(ctx, *options.diff)
		}
		if err != nil {
			return nil, err
		}
	}
	done := map[string]bool{} // projects may nest
	for _, j := range jobs {
		if err := a.load(ctx, j); err != nil {
			return nil, err
		}
		if !options.writeBaseline {
			j.reported = slices.DeleteFunc(j.reported, func(path string) bool { return done[path] })
		}
		for _, path := range j.reported {
			done[path] = true
		}
		if err := a.configureInner(ctx, j); err != nil {
			return nil, err
		}
		if err := j.readInnerBaselines(options); err != nil {
			return nil, err
		}
	}
	if len(done) == 0 && len(jobs[0].unread) > 0 {
		return nil, jobs[0].unread[0]
	}
	return jobs, nil
}

func (a *app) checkJob(ctx context.Context, j *job, options checkOptions) ([]facts.Finding, error) {
	if options.fix {
		if err := a.fix(ctx, j); err != nil {
			return nil, err
		}
	}
	review := j.project.Review()
	findings, met, err := j.analyse(ctx, j.reported, review, a.progress("Checking"))
	if err != nil {
		return nil, err
	}
	j.faults = met
	if err := j.addJobFaults(ctx); err != nil {
		return nil, err
	}
	for _, failure := range j.unread {
		findings = append(findings, review.Filter(nil, []facts.Finding{failure.Finding()})...)
	}
	findings = append(findings, review.UnusedRules(j.project, j.coversProject() && j.faults == nil)...)
	for _, inner := range j.inner { // the settings around it may exclude some of its files
		findings = append(findings, review.UnusedRules(inner, false)...)
	}
	if options.writeBaseline {
		return nil, a.writeBaseline(j, findings)
	}
	findings = j.shown(ctx, review, findings)
	if j.faults == nil {
		j.stale = review.StaleEntries(j.checked())
	}
	return j.inChangedLines(findings), ctx.Err()
}

// findingsIn returns the findings of some files that the user is to see.
func (j *job) findingsIn(ctx context.Context, paths []string, review *workspace.Review, progress workspace.Progress) ([]facts.Finding, error) {
	findings, _, err := j.analyse(ctx, paths, review, progress)
	if err != nil {
		return nil, err
	}
	return j.shown(ctx, review, findings), ctx.Err()
}

func (j *job) shown(ctx context.Context, review *workspace.Review, findings []facts.Finding) []facts.Finding {
	return review.Shown(findings, workspace.SourceIn(ctx, j.snapshot, j.engineOf))
}

// analyse filters the findings of files, on every core. Each has its own slot, so the order never varies.
func (j *job) analyse(
	ctx context.Context, paths []string, review *workspace.Review, progress workspace.Progress,
) (kept []facts.Finding, met faults, _ error) {
	found, filtered := make([][]facts.Finding, len(paths)), make([][]facts.Finding, len(paths))
	// One core begins on the jobs, much of which cannot be shared, and another joins it once the files are begun.
	err := workspace.Each(ctx, len(paths), progress, func(i int) {
		engine := j.engineOf(paths[i])
		if i == 0 {
			j.snapshot.RunJobs(ctx, engine)
		}
		j.snapshot.BeginFindings(ctx, paths[i], engine)
		if i == len(paths)-1 {
			j.snapshot.RunJobs(ctx, engine)
		}
	})
	if err == nil {
		err = workspace.Each(ctx, len(paths), nil, func(i int) {
			found[i], _ = j.snapshot.Findings(ctx, paths[i], j.engineOf(paths[i])) // Each reports cancellation
			filtered[i] = review.Filter(j.snapshot.File(paths[i]), found[i])
		})
	}
	met.add(slices.Concat(found...))
	return slices.Concat(filtered...), met, err
}

func (a *app) writeReport(r *report.Report, format string) error {
	switch {
	case format == "json":
		return r.JSON(a.stdout)
	case format == "sarif":
		return r.SARIF(a.stdout, a.version)
	case format == "github":
		return r.GitHub(a.stdout)
	case format == "gitlab":
		return r.GitLab(a.stdout)
	case format == "checkstyle":
		return r.Checkstyle(a.stdout, a.version)
	case term.IsTerminal(a.stdout) || bool(a.painter()):
		return r.Frames(a.stdout, a.painter())
	}
	return r.Lines(a.stdout)
}

func fileIn(jobs []*job, path string) *analysis.File {
	for _, j := range jobs {
		if file := j.snapshot.File(path); file != nil {
			return file
		}
	}
	return nil
}

func engines(jobs []*job) string {
	var names []string
	for _, j := range jobs {
		for _, engine := range j.engines() {
			names = append(names, engine.String())
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and ")
}
