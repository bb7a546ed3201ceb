// Package measure runs a command with a probe in each PHP process that it starts, and reports which holders grew.
//
// The probe (probe/) sends each file here as PHP includes it, and gets it back with a countdown at each site: a loop,
// a function or an adding statement. When one runs out, the process asks what to do, and a watcher decides whether
// that site is the job and whether to take a census. All judging is done here, after the run.
package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"zvalens/measure/result"
	"zvalens/process"
)

const (
	// patience is how long a command may take to stop, before it is told more firmly.
	patience = 10 * time.Second
	// pollEvery is how often progress is shown, and a stopping command is looked at.
	pollEvery = 100 * time.Millisecond
)

var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}

// Options say what to run.
type Options struct {
	Command        []string
	Dir            string // where to run it; empty for here
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	For            time.Duration          // stop the command after this long, unless it is zero
	InProject      func(path string) bool // whether a file is the user's own, and not a library's
	Progress       func(Progress)         // may be nil
}

// Progress is how far the busiest process has come.
type Progress struct{ Processes, Jobs, Memory int }

// Recording is what the probes sent during one run.
type Recording struct {
	code        *code
	processes   []*watcher
	probeFolder string
	ended       result.Ending
	status      int
	refusal     string // why some PHP could not be watched
}

// Run runs the command until it ends, the time is up or zvalens is interrupted.
func Run(ctx context.Context, options Options) (*Recording, error) {
	server, err := listen(newCode(options.InProject))
	if err != nil {
		return nil, fmt.Errorf("cannot listen on the loopback interface for PHP's reports: %w", err)
	}
	defer server.close()
	signals := make(chan os.Signal, 4)
	for _, kind := range slices.Concat(stopSignals, process.UserSignals) {
		if kind != syscall.SIGHUP || !signal.Ignored(kind) { // under nohup the command must ignore it too
			signal.Notify(signals, kind)
		}
	}
	defer signal.Stop(signals)
	probe, err := install(server.address(), server.secret)
	if err != nil {
		return nil, fmt.Errorf("cannot write the probe to a temporary folder (TMPDIR chooses it): %w", err)
	}
	defer probe.remove()

	cmd := probe.command(ctx, options.Command, server.code)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = options.Dir, options.Stdin, options.Stdout, options.Stderr
	s := supervisor{cmd: cmd, server: server, ended: result.Exited}
	if s.hearsTerminal, err = process.Attach(cmd); err == nil {
		err = cmd.Start()
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("cannot find %s: install it, or give its full path", options.Command[0])
	} else if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", options.Command[0], err)
	}
	s.wait(options, signals)

	r := &Recording{code: server.code, processes: server.close(), ended: s.ended, status: cmd.ProcessState.ExitCode()}
	r.refusal, r.probeFolder = probe.refusal(), RealPath(probe.dir)
	switch {
	case len(r.processes) > 0:
		return r, nil
	case r.refusal != "":
		return nil, fmt.Errorf("cannot watch the PHP that %s started: %s", options.Command[0], r.refusal)
	}
	return nil, fmt.Errorf("%s started no PHP script that could be watched (%s). If it should have, see that PHP runs here as this user, "+
		"without -n or -r, that it keeps the variable PHP_INI_SCAN_DIR, and that open_basedir lets it read %s",
		options.Command[0], cmd.ProcessState, os.TempDir())
}

// supervisor waits for a command, and stops it when asked.
type supervisor struct {
	cmd           *exec.Cmd
	server        *server
	hearsTerminal bool
	ended         result.Ending
}

func (s *supervisor) wait(options Options, signals <-chan os.Signal) {
	exited := make(chan struct{})
	go func() {
		_ = s.cmd.Wait() // its status is reported, and is no error of ours
		close(exited)
	}()
	var timeIsUp, tooSlow <-chan time.Time
	if options.For > 0 {
		timeIsUp = time.After(options.For)
	}
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	firmer := os.Signal(syscall.SIGTERM)
	for {
		select {
		case <-exited:
			if s.ended != result.Exited {
				s.stopStragglers(signals)
			}
			return
		case <-poll.C:
			if options.Progress != nil {
				options.Progress(s.server.progress())
			}
		case heard := <-signals:
			if heard != os.Interrupt && heard != syscall.SIGQUIT || !s.hearsTerminal {
				s.signal(heard)
			}
			if s.ended == result.Exited && slices.Contains(stopSignals, heard) {
				s.ended, tooSlow = result.Interrupted, time.After(patience)
			}
		case <-timeIsUp:
			s.signal(firmer)
			s.ended, firmer, tooSlow = result.TimeIsUp, os.Kill, time.After(patience)
		case <-tooSlow:
			s.signal(firmer)
			firmer, tooSlow = os.Kill, time.After(patience)
		}
	}
}

func (s *supervisor) signal(signal os.Signal) {
	_ = process.Signal(s.cmd, signal) // it may have just ended
}

// stopStragglers ends the PHP processes that a stopped command has left, as a shell leaves its children.
func (s *supervisor) stopStragglers(signals <-chan os.Signal) {
	s.server.signal(syscall.SIGTERM)
	for deadline := time.Now().Add(patience); s.server.progress().Processes > 0 && time.Now().Before(deadline) && len(signals) == 0; {
		time.Sleep(pollEvery)
	}
	s.server.signal(os.Kill)
}
