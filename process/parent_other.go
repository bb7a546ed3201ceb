//go:build unix && !linux

package process

import "syscall"

// endWithParent has nothing to ask for on these systems.
func endWithParent(*syscall.SysProcAttr) {}
