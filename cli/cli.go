// Package cli is the zvalens command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"zvalens/analysis/zend"
	"zvalens/cli/term"
	"zvalens/workspace"
)

// exitStatus ends a command that has already said all it has to say.
type exitStatus int

const (
	exitFindings  exitStatus = 1
	exitCannotRun exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// app is one run of the program.
type app struct {
	version        string
	stdin          io.Reader
	stdout, stderr io.Writer
	dir            string // the working directory
	start          time.Time

	php        string
	opcache    *bool // nil unless the flag was given
	color      string
	cpuProfile string
}

// Run carries out a command line and returns the exit status.
func Run(ctx context.Context, version string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{version: version, stdin: stdin, stdout: stdout, stderr: stderr, dir: workspace.Abs("."), start: time.Now()}
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if a.cpuProfile != "" {
		pprof.StopCPUProfile()
	}
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	a.tell("zvalens: %s", a.explainError(err))
	return int(exitCannotRun)
}

func (a *app) rootCommand() *cobra.Command {
	var opcache, version bool
	root := &cobra.Command{
		Use:   "zvalens",
		Short: "zvalens shows what PHP does with memory: reference counts, copies, growth and leaking cycles.",
		Example: "  zvalens annotate worker.php\n" +
			"  zvalens check src\n" +
			"  zvalens graph worker.php:12 > heap.svg",
		SilenceErrors:              true,
		SilenceUsage:               true,
		DisableFlagsInUseLine:      true,
		SuggestionsMinimumDistance: 2,
		Args:                       cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if version {
				_, err := fmt.Fprintln(a.stdout, "zvalens", a.version)
				return err
			}
			return noSuchCommand(cmd, args)
		},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("opcache") {
				a.opcache = &opcache
			}
			if cmd.Flags().Changed("php") {
				if _, err := zend.NewEngine(a.php, opcache); err != nil {
					return err
				}
			}
			if err := oneOf("--color", a.color, "auto", "always", "never"); err != nil {
				return err
			}
			return a.startProfile()
		},
	}
	// Not cobra's own flag: wording that takes a template, which stops the linker from dropping unused methods.
	root.Flags().BoolVarP(&version, "version", "v", false, "print the version")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.StringVar(&a.php, "php", "", "assume PHP `X.Y` (default: zvalens.toml, composer.json, then "+zend.DefaultVersion+")")
	flags.BoolVar(&opcache, "opcache", false, "assume that OPcache is on")
	flags.StringVar(&a.color, "color", "auto", "`WHEN` to use colour: auto, always or never")
	flags.StringVar(&a.cpuProfile, "cpuprofile", "", "write a Go CPU profile to `FILE`")
	flags.Lookup("cpuprofile").Hidden = true
	root.AddCommand(a.annotateCommand(), a.checkCommand(), a.dumpCommand(), a.explainCommand(),
		a.graphCommand(), a.jobsCommand(), a.lspCommand(), a.measureCommand(), a.verifyCommand(), a.whyCommand())
	return root
}

func noSuchCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("name a command, such as annotate FILE or check (see zvalens --help)")
	}
	if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %s?", args[0], similar[0])
	}
	return fmt.Errorf("unknown command %q (see zvalens --help)", args[0])
}

// exactly demands n arguments, and says what they are when it gets another number.
func exactly(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("usage: zvalens %s (got %s)", cmd.Use, term.Count(len(args), "argument"))
		}
		return nil
	}
}

func oneOf(flag, value string, choices ...string) error {
	if !slices.Contains(choices, value) {
		return fmt.Errorf("unknown %s %q: choose one of %s", flag, value, strings.Join(choices, ", "))
	}
	return nil
}

func (a *app) startProfile() error {
	if a.cpuProfile == "" {
		return nil
	}
	file, err := os.Create(a.cpuProfile)
	if err != nil {
		return err
	}
	return pprof.StartCPUProfile(file)
}

// tell writes one line to stderr.
func (a *app) tell(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, term.Escape(fmt.Sprintf(format, args...))) // there is nowhere left to report a failure
}

// explainError spells an error with its path as the user would type it.
func (a *app) explainError(err error) string {
	if setting, ok := errors.AsType[*workspace.SettingError](err); ok {
		return (&workspace.SettingError{Path: a.shown(setting.Path), Line: setting.Line, Message: setting.Message}).Error()
	}
	if read, ok := errors.AsType[*workspace.ReadError](err); ok {
		return fmt.Sprintf("cannot read %s: %v", a.shown(read.Path), read.Err)
	}
	if write, ok := errors.AsType[*workspace.WriteError](err); ok {
		return fmt.Sprintf("cannot write %s: %v", a.shown(write.Path), write.Err)
	}
	return err.Error()
}

// shown spells a path for a message: relative if it is under the working directory.
func (a *app) shown(path string) string {
	if workspace.Within(a.dir, path) {
		return workspace.Rel(a.dir, path)
	}
	return path
}

func (a *app) painter() term.Painter {
	if a.color == "auto" {
		return term.Painter(term.IsTerminal(a.stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
	}
	return a.color == "always"
}

func (a *app) progress(label string) workspace.Progress {
	return term.Progress(a.stderr, label, a.start)
}
