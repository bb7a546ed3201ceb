// Package verify runs a file on real PHP and compares its dumps with the predicted ones.
package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"zvalens/process"
)

// outputLimit is how much of each of a program's streams is kept before it is stopped.
const outputLimit = 64 << 20

const (
	probeMarker = "zvalens-probe"
	probeCode   = `echo "\n` + probeMarker + ` ", PHP_VERSION, " ", (int) extension_loaded("xdebug"), " ", (int) extension_loaded("Zend OPcache");`
	probeTime   = 20 * time.Second
)

// PHP is an installed PHP with Xdebug.
type PHP struct {
	Release  string // such as 8.2.7
	binary   string
	settings []string
}

// Run is what a program did.
type Run struct {
	Stdout, Stderr string
	Status         int
}

// Find checks that a PHP binary has what a comparison needs, and says what to install if not.
func Find(ctx context.Context, binary string, opcache bool) (*PHP, error) {
	path, err := exec.LookPath(binary)
	if err != nil {
		return nil, fmt.Errorf("cannot find %s: install PHP and Xdebug (on Debian or Ubuntu, apt install php-cli php-xdebug), or name a PHP with --php-binary", binary)
	}
	php := &PHP{binary: path, settings: append(slices.Clip(settings), "opcache.enable_cli=0")}
	if opcache {
		php.settings = slices.Concat(settings, opcacheSettings)
	}
	hasXdebug, hasOPcache, err := php.probe(ctx)
	if err == nil && (!hasXdebug || opcache && !hasOPcache) { // they may be installed, and only switched off
		if opcache && !hasOPcache {
			php.settings = append(php.settings, "zend_extension=opcache")
		}
		if !hasXdebug {
			php.settings = append(php.settings, "zend_extension=xdebug")
		}
		hasXdebug, hasOPcache, err = php.probe(ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case !hasXdebug:
		return nil, fmt.Errorf("PHP %s at %s has no Xdebug: install it (apt install php-xdebug, or pecl install xdebug)", php.Release, path)
	case opcache && !hasOPcache:
		return nil, fmt.Errorf("PHP %s at %s has no OPcache: install it (apt install php-opcache), or pass --opcache=false", php.Release, path)
	}
	return php, nil
}

// Version returns the major and minor version, such as 8.2.
func (php *PHP) Version() string {
	major, rest, _ := strings.Cut(php.Release, ".")
	minor, _, _ := strings.Cut(rest, ".")
	return major + "." + minor
}

// RunFile runs a file untouched, with no input. Any code loaded beside it would shift what it dumps.
func (php *PHP) RunFile(ctx context.Context, path string, timeout time.Duration) (Run, error) {
	return php.run(ctx, timeout, "-f", path)
}

func (php *PHP) probe(ctx context.Context) (hasXdebug, hasOPcache bool, err error) {
	run, err := php.run(ctx, probeTime, "-r", probeCode)
	if err != nil {
		return false, false, err
	}
	_, answer, _ := strings.Cut(run.Stdout, "\n"+probeMarker+" ") // start-up warnings may come first
	fields := strings.Fields(answer)
	if len(fields) < 3 {
		return false, false, fmt.Errorf("%s does not answer as PHP's command line does: name another with --php-binary", php.binary)
	}
	php.Release = fields[0]
	return fields[1] == "1", fields[2] == "1", nil
}

func (php *PHP) run(ctx context.Context, timeout time.Duration, args ...string) (Run, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("PHP was stopped after %s: allow more with --timeout", timeout))
	defer cancel()

	var flags []string
	for _, setting := range php.settings {
		flags = append(flags, "-d", setting)
	}
	stdout, stderr := &limitedBuffer{stop: stop}, &limitedBuffer{stop: stop}
	cmd := exec.CommandContext(ctx, php.binary, append(flags, args...)...)
	cmd.Env = append(os.Environ(), "XDEBUG_MODE=off") // the variable wins over the setting
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.WaitDelay = time.Second // a child of the program may keep the pipes open
	if err := process.Contain(cmd); err != nil {
		return Run{}, fmt.Errorf("cannot start PHP so that it can be stopped: %w", err)
	}
	err := cmd.Run()
	if cause := context.Cause(ctx); cause != nil {
		return Run{}, cause
	}
	if cmd.ProcessState == nil {
		return Run{}, fmt.Errorf("cannot start PHP: %w", err)
	}
	return Run{Stdout: stdout.kept.String(), Stderr: stderr.kept.String(), Status: cmd.ProcessState.ExitCode()}, nil
}

var errTooMuchOutput = errors.New("PHP was stopped after 64 MB of output")

type limitedBuffer struct {
	kept bytes.Buffer
	stop context.CancelCauseFunc
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.kept.Len()+len(p) > outputLimit {
		b.stop(errTooMuchOutput)
		return 0, errTooMuchOutput
	}
	return b.kept.Write(p)
}
