//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

// restoreOwner matters when root, as in a container, replaces a user's file. Others may not give files away.
func restoreOwner(path string, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = os.Chown(path, int(stat.Uid), int(stat.Gid))
	}
}
