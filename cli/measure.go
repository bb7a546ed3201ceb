package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"zvalens/analysis/facts"
	"zvalens/cli/report"
	"zvalens/cli/term"
	"zvalens/measure"
	"zvalens/measure/result"
	"zvalens/workspace"
)

type measureOptions struct {
	duration time.Duration
	format   string
	output   string
}

func (a *app) measureCommand() *cobra.Command {
	var options measureOptions
	cmd := &cobra.Command{
		Use:   "measure [--for TIME] [--format text|json] [--output FILE] -- COMMAND...",
		Short: "Run a worker, and name what grows in it and the line that adds to it",
		Long: `Run a command, watch each PHP process that it starts, and name what grows from job to job.
It needs PHP 7.4 or later, and no extension or change to your code. The command keeps its own
input and output. The report comes on standard error when the command ends, or at Ctrl-C.

Exits 1 if something grows, 0 if the run was long enough to tell that nothing does, and 2 otherwise.`,
		Example: "  zvalens measure -- php artisan queue:work --stop-when-empty\n" +
			"  zvalens measure --for 5m -- bin/console messenger:consume async\n" +
			"  zvalens measure --format json --output memory.json -- php worker.php",
		DisableFlagsInUseLine: true,
		RunE:                  func(cmd *cobra.Command, args []string) error { return a.measure(cmd.Context(), args, options) },
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // the command has flags of its own
	flags.DurationVar(&options.duration, "for", 0, "stop the command after this `TIME`, such as 90s or 10m")
	flags.StringVar(&options.format, "format", "text", "output `FORMAT`: text or json")
	flags.StringVar(&options.output, "output", "", "write the report to `FILE`")
	return cmd
}

func (a *app) measure(ctx context.Context, command []string, options measureOptions) error {
	switch {
	case len(command) == 0:
		return errors.New("name the command to run, as in: zvalens measure -- php worker.php")
	case options.duration < 0:
		return errors.New("--for needs a time above zero, such as 90s")
	}
	if err := oneOf("--format", options.format, "text", "json"); err != nil {
		return err
	}
	if err := canWrite(options.output); err != nil { // before the run, which may be long
		return err
	}
	a.dir = measure.RealPath(a.dir)
	jobs, err := a.plan([]string{measure.RealPath(a.folderOf(command))})
	if err != nil {
		return err
	}
	j := jobs[0]
	if err := a.configure(j); err != nil {
		return err
	}
	paceServer() // the command waits for each file to be parsed
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	awaitFindings := a.checkMeanwhile(ctx, j)

	status := term.NewStatusLine(a.stderr)
	recording, err := measure.Run(ctx, measure.Options{
		Command: command, Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr, For: options.duration,
		InProject: ownFiles(ctx, j),
		Progress:  func(p measure.Progress) { status.Show(report.MeasuringStatus(p.Processes, p.Jobs, p.Memory)) },
	})
	status.Close()
	if err != nil {
		return err
	}
	findings, err := awaitFindings()
	r := recording.Report(a.dir, findings)
	if err != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("The run is not compared with the findings of zvalens check: %s.", a.explainError(err)))
	}
	if err := a.writeMeasurement(r, options); err != nil {
		return err
	}
	switch r.Verdict {
	case result.Grows:
		return exitFindings
	case result.Steady:
		return nil
	}
	return exitCannotRun
}

// folderOf returns a folder of the project that a command runs: the working directory, unless that is in no project
// and the scripts that the command names are in one, or are all elsewhere.
func (a *app) folderOf(command []string) string {
	folder := a.dir
	if _, isMarked := workspace.FindRoot(folder); isMarked {
		return folder
	}
	for _, word := range command {
		path := workspace.Abs(word)
		if !workspace.Exists(path) {
			continue
		}
		switch _, isMarked := workspace.FindRoot(workspace.Dir(path)); {
		case isMarked: // artisan and bin/console have no extension
			return workspace.Dir(path)
		case !workspace.IsPHP(path):
		case workspace.Within(a.dir, path) && !workspace.TooBroad(a.dir):
			return a.dir
		default:
			folder = workspace.Dir(path)
		}
	}
	return folder
}

// ownFiles returns a test of whether a file that PHP has loaded is the user's own. Outside the project, that is one to which
// the project has a link, or one that another project does not take for a library.
func ownFiles(ctx context.Context, j *job) func(path string) bool {
	linked := sync.OnceValue(func() map[string]bool {
		targets := map[string]bool{}
		if !workspace.TooBroad(j.root) {
			paths, _, _ := workspace.Discover(ctx, j.root) // the check says what could not be read
			for _, path := range paths {
				if j.project.Reports(path) {
					targets[measure.RealPath(path)] = true
				}
			}
		}
		return targets
	})
	var projects sync.Map
	return func(path string) bool {
		if workspace.Within(j.root, path) {
			return j.project.Reports(path)
		}
		root := outermostRoot(workspace.Dir(path))
		if root == "" {
			return linked()[path]
		}
		other, isOpen := projects.Load(root)
		if !isOpen {
			other, _ = workspace.OpenSettings(root) // its defaults will do
			projects.Store(root, other)
		}
		return other.(*workspace.Project).Reports(path)
	}
}

// outermostRoot looks past the composer.json of a library's part, or returns "" if a folder is in no project.
func outermostRoot(dir string) string {
	if !filepath.IsAbs(dir) { // in a phar
		return ""
	}
	root, isMarked := workspace.FindRoot(dir)
	if !isMarked {
		return ""
	}
	return cmp.Or(outermostRoot(workspace.Dir(root)), root)
}

// checkMeanwhile checks the whole project while the command runs, and says nothing: the terminal is the command's.
func (a *app) checkMeanwhile(ctx context.Context, j *job) (await func() ([]facts.Finding, error)) {
	quiet := *a
	quiet.stderr = io.Discard
	j.folders = []string{j.root}
	var findings []facts.Finding
	done := make(chan error, 1)
	go func() {
		if workspace.TooBroad(j.root) {
			done <- fmt.Errorf("%s is not a project", j.root)
			return
		}
		err := quiet.load(ctx, j)
		if err == nil {
			findings, err = j.findingsIn(ctx, j.reported, j.project.Review(), nil)
		}
		done <- err
	}()
	return func() ([]facts.Finding, error) {
		interrupted, stop := signal.NotifyContext(ctx, os.Interrupt) // a large project may take longer than the run did
		defer stop()
		select {
		case err := <-done:
			return findings, err
		case <-interrupted.Done():
			return nil, errors.New("it was interrupted")
		}
	}
}

// canWrite tries a file without changing it.
func canWrite(path string) error {
	if path == "" {
		return nil
	}
	existed := workspace.Exists(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return &workspace.WriteError{Path: workspace.Abs(path), Err: errors.Unwrap(err)}
	}
	if file.Close(); !existed {
		return os.Remove(path)
	}
	return nil
}

func (a *app) writeMeasurement(r *result.Report, options measureOptions) error {
	var text bytes.Buffer
	if options.format == "json" {
		if err := term.WriteJSON(&text, r); err != nil {
			return err
		}
	} else {
		onStderr := *a
		onStderr.stdout = a.stderr
		text.WriteString(report.Measurement(r, onStderr.painter() && options.output == ""))
	}
	if options.output == "" {
		_, err := text.WriteTo(a.stderr)
		return err
	}
	if err := os.WriteFile(options.output, text.Bytes(), 0o600); err != nil {
		return &workspace.WriteError{Path: workspace.Abs(options.output), Err: errors.Unwrap(err)}
	}
	return nil
}
