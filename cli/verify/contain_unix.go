//go:build unix

package verify

import (
	"os/exec"
	"syscall"
)

// contain makes cancelling a command end all that it has started: PHP may be behind a wrapper script.
func contain(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return nil
}
