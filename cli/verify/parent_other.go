//go:build unix && !linux

package verify

import "syscall"

// endWithParent has nothing to ask for on these systems.
func endWithParent(*syscall.SysProcAttr) {}
