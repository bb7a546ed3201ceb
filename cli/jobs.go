package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"zvalens/analysis/facts"
	"zvalens/cli/report"
)

func (a *app) jobsCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "jobs [PATH...]",
		Short: "List the code that is checked for growth, and what calls it",
		Long: `List the jobs in files and folders, or in the current folder. A job is code that runs again
and again in one process: a worker's loop, a handler that a framework calls, or a loop over rows.
For one that was checked only in part, it names the call that stopped the analysis.`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.listJobs(cmd.Context(), args, format) },
	}
	cmd.Flags().StringVar(&format, "format", "text", "output `FORMAT`: text or json")
	return cmd
}

func (a *app) listJobs(ctx context.Context, args []string, format string) error {
	if err := oneOf("--format", format, "text", "json"); err != nil {
		return err
	}
	projects, err := a.loadForCheck(ctx, args, checkOptions{noBaseline: true})
	if err != nil {
		return err
	}
	coverage, err := coverageOf(ctx, projects)
	if err != nil {
		return err
	}
	var met faults
	for _, j := range projects {
		if err := j.addJobFaults(ctx); err != nil {
			return err
		}
		met.add(j.faults)
	}
	r := report.Report{Dir: a.dir}
	if format == "json" {
		err = r.JobsJSON(a.stdout, coverage.Jobs)
	} else if err = r.Jobs(a.stdout, coverage.Jobs); err == nil {
		a.tellCoverage(coverage)
	}
	a.tellFaults(met, nil)
	return err
}

// coverageOf keeps the jobs that are in the files which were asked for.
func coverageOf(ctx context.Context, projects []*job) (all facts.Coverage, _ error) {
	for _, j := range projects {
		coverage, err := j.snapshot.Coverage(ctx, j.engines()[0])
		if err != nil {
			return all, err
		}
		asked := map[string]bool{}
		for _, path := range j.reported {
			asked[path] = true
		}
		all.Jobs = append(all.Jobs, slices.DeleteFunc(coverage.Jobs, func(found facts.Job) bool { return !asked[found.Path] })...)
		all.Advice = append(all.Advice, coverage.Advice...)
	}
	return all, nil
}

func (a *app) tellCoverage(coverage facts.Coverage) {
	for _, advice := range coverage.Advice {
		a.tell("%s", advice)
	}
	a.tell("%s", coverage.Summary())
}
