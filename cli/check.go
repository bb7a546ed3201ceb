package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/cli/report"
	"zvalens/cli/term"
	"zvalens/workspace"
)

type checkOptions struct {
	format        string
	baseline      string
	noBaseline    bool
	writeBaseline bool
}

func (a *app) checkCommand() *cobra.Command {
	var options checkOptions
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Report leaking cycles and costly copies",
		Long: `Report leaking cycles and costly copies in files and folders, or in the current folder.
The project around them, marked by zvalens.toml or composer.json, is read as well.
Nothing is reported in vendor/ or in what .gitignore lists, unless you name it.

Exits 0 with no warning, 1 with warnings, and 2 when it could not run.`,
		Example: "  zvalens check\n  zvalens check src --format sarif > zvalens.sarif\n  zvalens check --write-baseline",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.check(cmd.Context(), args, options) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.format, "format", "text", "output `FORMAT`: text, json, sarif or github")
	flags.StringVar(&options.baseline, "baseline", "", "`FILE` of accepted findings (default: the project's "+workspace.BaselineName+")")
	flags.BoolVar(&options.writeBaseline, "write-baseline", false, "accept the current findings: write them to the baseline")
	flags.BoolVar(&options.noBaseline, "no-baseline", false, "report the findings in the baseline too")
	return cmd
}

func (a *app) check(ctx context.Context, args []string, options checkOptions) error {
	if err := oneOf("--format", options.format, "text", "json", "sarif", "github"); err != nil {
		return err
	}
	if options.noBaseline && (options.writeBaseline || options.baseline != "") {
		return errors.New("--no-baseline cannot go with --baseline or --write-baseline")
	}
	paceCollector(checkHeapFloor)
	if len(args) == 0 {
		if workspace.TooBroad(a.dir) {
			return fmt.Errorf("%s is not a project: name a folder to check, or . for all of this one", a.dir)
		}
		args = []string{"."}
	}
	jobs, err := a.plan(args)
	if err != nil {
		return err
	}
	for _, j := range jobs {
		if err := a.configure(j); err != nil {
			return err
		}
		if err := chooseBaseline(j.project, options); err != nil {
			return err
		}
	}

	r := report.Report{Dir: a.dir, File: func(path string) *analysis.File { return fileIn(jobs, path) }}
	done := map[string]bool{} // projects may nest
	for _, j := range jobs {
		if err := a.load(ctx, j); err != nil {
			return err
		}
		if !options.writeBaseline {
			j.reported = slices.DeleteFunc(j.reported, func(path string) bool { return done[path] })
		}
		for _, path := range j.reported {
			done[path] = true
		}
	}
	if len(done) == 0 && len(jobs[0].unread) > 0 {
		return jobs[0].unread[0]
	}
	for _, j := range jobs {
		findings, err := a.findings(ctx, j)
		if err == nil && options.writeBaseline {
			err = a.writeBaseline(j, findings)
		}
		if err != nil {
			return err
		}
		r.Findings = append(r.Findings, findings...)
	}
	if options.writeBaseline {
		return nil
	}

	r.Sort()
	if err := a.writeReport(&r, options.format); err != nil {
		return err
	}
	if options.format == "text" {
		a.tell("%s in %s, on %s.", r.Summary(), term.Count(len(done), "PHP file"), engines(jobs))
	}
	if r.Fails() {
		return exitFindings
	}
	return nil
}

func chooseBaseline(project *workspace.Project, options checkOptions) (err error) {
	if options.baseline != "" {
		project.BaselinePath = workspace.Abs(options.baseline)
		project.Baseline, err = workspace.ReadBaseline(project.BaselinePath)
		if options.writeBaseline && errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if options.noBaseline || options.writeBaseline {
		project.Baseline = nil
	}
	return err
}

// findings analyses the job's files on every core. Each has its own slot, so the order never varies.
func (a *app) findings(ctx context.Context, j *job) ([]facts.Finding, error) {
	byFile := make([][]facts.Finding, len(j.reported))
	err := workspace.Each(ctx, len(j.reported), a.progress("Checking"), func(i int) {
		path := j.reported[i]
		if found, err := j.snapshot.Findings(ctx, path, j.engine); err == nil { // Each reports cancellation
			byFile[i] = j.project.Filter(j.snapshot.File(path), found)
		}
	})
	findings := slices.Concat(byFile...)
	for _, failure := range j.unread {
		findings = append(findings, j.project.Filter(nil, []facts.Finding{failure.Finding()})...)
	}
	return findings, err
}

// writeBaseline keeps what the baseline says of files that this run did not look at or could not read.
func (a *app) writeBaseline(j *job, findings []facts.Finding) error {
	path := j.project.BaselinePath
	baseline, err := workspace.ReadBaseline(path)
	if errors.Is(err, fs.ErrNotExist) {
		baseline = workspace.NewBaseline(path)
	} else if err != nil {
		return err
	}
	asked := j.asked()
	unread := func(path string) bool {
		return slices.ContainsFunc(j.unread, func(e *workspace.ReadError) bool { return workspace.Within(e.Path, path) })
	}
	findings = slices.DeleteFunc(slices.Clone(findings), func(f facts.Finding) bool { return unread(f.Path) })
	baseline.Replace(func(path string) bool { return asked(path) && !unread(path) }, findings)
	if err := baseline.Write(); err != nil {
		return err
	}
	a.tell("Accepted %s in %s.", term.Count(len(findings), "finding"), a.shown(path))
	return nil
}

func (a *app) writeReport(r *report.Report, format string) error {
	switch {
	case format == "json":
		return r.JSON(a.stdout)
	case format == "sarif":
		return r.SARIF(a.stdout, a.version)
	case format == "github":
		return r.GitHub(a.stdout)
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
		names = append(names, j.engine.String())
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and ")
}
