package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"zvalens/analysis/zend"
	"zvalens/cli/report"
	"zvalens/cli/verify"
)

type verifyOptions struct {
	binary  string
	format  string
	timeout time.Duration
}

func (a *app) verifyCommand() *cobra.Command {
	var options verifyOptions
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Run a file on your PHP and compare its dumps with the predicted ones",
		Long: `Run a file on your PHP, and show predicted beside actual for each xdebug_debug_zval() call.
This runs your code. It needs PHP with Xdebug, and
predicts for that PHP's version unless you pass --php. The last line says how
many lines were compared, and whether the script failed.

Exits 0 when every certain prediction held, 1 on a difference, and 2 when it could not compare.`,
		Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.verify(cmd.Context(), args[0], options) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.binary, "php-binary", "php", "the PHP to run, as a name or `PATH`")
	flags.StringVar(&options.format, "format", "text", "output `FORMAT`: text or json")
	flags.DurationVar(&options.timeout, "timeout", time.Minute, "stop the program after this `TIME`")
	return cmd
}

func (a *app) verify(ctx context.Context, arg string, options verifyOptions) error {
	if err := oneOf("--format", options.format, "text", "json"); err != nil {
		return err
	}
	j, file, err := a.loadFile(ctx, arg)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT) // so that PHP does not outlive us
	defer stop()
	php, err := verify.Find(ctx, options.binary, j.engine.OPcache())
	if err != nil {
		return err
	}
	engine := j.engine
	if a.php == "" {
		if engine, err = zend.NewEngine(php.Version(), engine.OPcache()); err != nil {
			return fmt.Errorf("there is no model of PHP %s: choose the nearest with --php", php.Version())
		}
	} else if a.php != php.Version() {
		a.tell("zvalens: predicting for PHP %s but running PHP %s, so a difference may be no mistake", a.php, php.Release)
	}
	predicted, err := j.snapshot.Dump(ctx, file.Path(), engine)
	if err != nil {
		return err
	}
	run, err := php.RunFile(ctx, file.Path(), options.timeout)
	if err != nil {
		return err
	}
	var actual []string
	actual, run.Stdout = verify.Split(run.Stdout, predicted)
	if len(predicted)+len(actual) == 0 {
		return nothingToCompare(a.shown(file.Path()), run)
	}

	result := report.Verification{Dir: a.dir, Engine: engine.String(), Release: php.Release, Run: run, Pairs: verify.Compare(predicted, actual)}
	if options.format == "json" {
		err = result.JSON(a.stdout)
	} else {
		_, err = io.WriteString(a.stdout, result.Text(a.painter()))
	}
	if err == nil && slices.ContainsFunc(result.Pairs, func(pair verify.Pair) bool { return pair.Status == verify.Different }) {
		return exitFindings
	}
	return err
}

func nothingToCompare(name string, run verify.Run) error {
	if run.Status != 0 {
		complaint, _, _ := strings.Cut(strings.TrimSpace(run.Stderr+"\n"+run.Stdout), "\n")
		return fmt.Errorf("%s failed with status %d before any dump: %s", name, run.Status, complaint)
	}
	return fmt.Errorf("%s dumps nothing: add a call such as xdebug_debug_zval('a') to compare $a", name)
}
