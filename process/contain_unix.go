//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// UserSignals are those to which a program gives its own meaning, such as to pause or to reload.
var UserSignals = []os.Signal{syscall.SIGUSR1, syscall.SIGUSR2}

// Contain makes cancelling a command end all that it has started: PHP may be behind a wrapper script.
func Contain(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return Signal(cmd, os.Kill) }
	return nil
}

// Attach is Contain for a command that may use the terminal. If zvalens is in the foreground of one, the command stays
// there with it, and hears Ctrl-C by itself.
func Attach(cmd *exec.Cmd) (hearsTerminal bool, err error) {
	err = Contain(cmd)
	if terminal, err := os.Open("/dev/tty"); err == nil {
		defer terminal.Close()
		group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
		cmd.SysProcAttr.Setpgid = err != nil || int32(group) != int32(syscall.Getpgrp())
	}
	return !cmd.SysProcAttr.Setpgid, err
}

// Signal signals a command, and what it has started if that is in a group of its own.
func Signal(cmd *exec.Cmd, signal os.Signal) error {
	if cmd.SysProcAttr.Setpgid {
		return syscall.Kill(-cmd.Process.Pid, signal.(syscall.Signal))
	}
	return cmd.Process.Signal(signal)
}
