package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/analysis/syntax"
)

// ReadError says why a file or folder was not read.
type ReadError struct {
	Path string
	Err  error
}

func newReadError(path string, err error) *ReadError {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return &ReadError{Path: path, Err: err}
}

func (e *ReadError) Error() string { return e.Path + ": " + e.Err.Error() }

func (e *ReadError) Unwrap() error { return e.Err }

// Finding reports the failure among the findings, so that it reaches every output format.
func (e *ReadError) Finding() facts.Finding {
	return facts.Finding{
		Place:    facts.Place{Path: e.Path, Line: 1},
		Code:     facts.CodeIncomplete,
		Severity: facts.Information,
		Message:  "Not read: " + e.Err.Error() + ".",
	}
}

// ReadFile reads and parses one file. Its error is a *ReadError.
func ReadFile(path string) (*analysis.File, error) {
	text, err := readBytes(path)
	if err != nil {
		return nil, newReadError(path, err)
	}
	return Parse(path, text), nil
}

// Parse is analysis.Parse for a file that may be on disk, where PHP resolves the symbolic links in its path.
func Parse(path string, text []byte) *analysis.File {
	usesPath := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	if filepath.IsAbs(path) && slices.ContainsFunc([]string{"__DIR__", "__FILE__", "require", "include", "debug_zval"}, usesPath) {
		for link := path; link != Dir(link); link = Dir(link) {
			if info, err := os.Lstat(link); err != nil || info.Mode()&fs.ModeSymlink == 0 {
				continue
			}
			if target, err := filepath.EvalSymlinks(link); err == nil {
				return analysis.ParseLinked(path, link, Abs(target), text)
			}
		}
	}
	return analysis.Parse(path, text)
}

// readBytes looks before it opens: a pipe would block, and a huge file would fill memory.
func readBytes(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder, not a file")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > syntax.MaxFileSize:
		return nil, fmt.Errorf("its %d bytes are over the limit of %d MB for a file", info.Size(), syntax.MaxFileSize>>20)
	}
	return os.ReadFile(path)
}

// ReadText reads a text file as UTF-8, whichever byte order mark an editor or PowerShell gave it. Its error is a *ReadError.
func ReadText(path string) ([]byte, error) {
	text, err := readBytes(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, newReadError(path, err)
	}
	return text, nil
}
