package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
	"github.com/rogpeppe/go-internal/lockedfile"
)

// WriteError says why a file was not written.
type WriteError struct {
	Path string
	Err  error
}

func (e *WriteError) Error() string { return e.Path + ": " + e.Err.Error() }

func (e *WriteError) Unwrap() error { return e.Err }

func newWriteError(path string, err error) *WriteError {
	return &WriteError{Path: path, Err: newReadError(path, err).Err}
}

// Rewrite replaces the text of a file in one step, unless that is no longer what was read.
func Rewrite(path string, before, after []byte) error {
	now, err := readBytes(path)
	if err == nil && !bytes.Equal(now, before) {
		err = errors.New("it changed while it was being checked")
	}
	if err == nil {
		err = replaceFile(path, after)
	}
	if err != nil {
		return newWriteError(path, err)
	}
	return nil
}

// replaceFile writes in one step, so that a crash leaves the old text whole. Links, mode and owner stay.
func replaceFile(path string, text []byte) error {
	path, err := linkTarget(path)
	if err != nil {
		return err
	}
	old, err := os.Stat(path)
	isNew := err != nil
	if !isNew && old.Mode().Perm()&0o222 == 0 {
		return errors.New("it is read-only")
	}
	if err := atomic.WriteFile(path, bytes.NewReader(text)); err != nil {
		return err
	}
	if isNew {
		return os.Chmod(path, 0o644) // it began as a private temporary file
	}
	restoreOwner(path, old)
	return nil
}

// maxLinks is how many symbolic links Linux follows for one path.
const maxLinks = 40

// linkTarget returns the file that writing to a path would reach, which need not exist. It makes its folder.
func linkTarget(path string) (string, error) {
	for range maxLinks {
		real, err := filepath.EvalSymlinks(path)
		if !errors.Is(err, fs.ErrNotExist) {
			return real, err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return "", err
		}
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return filepath.Join(dir, filepath.Base(path)), nil // a file that is not there yet is no link
		}
		target, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		path = join(dir, target)
	}
	return "", errors.New("too many links")
}

// lock waits until no other process is updating a file. The lock is a file beside it, there only while it is held.
func lock(path string) (unlock func(), err error) {
	if path, err = linkTarget(path); err != nil {
		return nil, err
	}
	path += ".lock"
	for {
		file, err := lockedfile.Edit(path)
		if err != nil {
			return nil, err
		}
		held, err := file.Stat()
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return func() {
				stillOpen := os.Remove(path) != nil // Windows removes only a file that nobody has open
				if file.Close(); stillOpen {
					os.Remove(path)
				}
			}, nil
		}
		file.Close() // the last holder removed it while this one waited
	}
}
