package process

import (
	"os"
	"os/exec"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// UserSignals are none on Windows.
var UserSignals []os.Signal

// Contain makes all that a command starts end with this program. An editor cancels by terminating it, which no handler sees.
func Contain(*exec.Cmd) error { return joinJob() }

// Attach is Contain for a command that may use the console, where it hears Ctrl-C by itself.
func Attach(cmd *exec.Cmd) (hearsTerminal bool, err error) { return true, Contain(cmd) }

// Signal ends a command: Windows has no gentler way.
func Signal(cmd *exec.Cmd, _ os.Signal) error { return cmd.Process.Kill() }

// joinJob puts this process in a job that its children inherit. Windows closes the job's only handle
// when this process ends, and then ends the rest.
var joinJob = sync.OnceValue(func() error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	return windows.AssignProcessToJobObject(job, windows.CurrentProcess())
})
