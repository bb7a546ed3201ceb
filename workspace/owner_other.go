//go:build !unix

package workspace

import "io/fs"

func restoreOwner(string, fs.FileInfo) {}
