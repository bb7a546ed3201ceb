package process

import "syscall"

// endWithParent covers the one way to stop this program that it cannot catch.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
