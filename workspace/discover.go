package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// skippedFolders never hold a project's PHP, and can be huge.
var skippedFolders = []string{".git", ".hg", ".svn", "node_modules"}

// IsPHP reports whether a file's name marks it as PHP.
func IsPHP(path string) bool {
	ext := filepath.Ext(path)
	return strings.EqualFold(ext, ".php") || strings.EqualFold(ext, ".phtml") || strings.EqualFold(ext, ".inc")
}

// Discover lists, sorted, the PHP files under folders, vendor/ included, and the folders it could not
// read. It follows symbolic links, and lists a file once: under its own name if that is among the folders.
// The only error is the context's.
func Discover(ctx context.Context, folders ...string) ([]string, []*ReadError, error) {
	w := walker{ctx: ctx, seen: map[string]bool{}}
	for _, folder := range folders {
		if real, err := filepath.EvalSymlinks(folder); err != nil {
			w.fail(folder, err)
		} else {
			w.tops = append(w.tops, Abs(real))
			w.walk(folder, Abs(real))
		}
	}
	// Links wait until now, so that real names win. Following one may find more.
	for i := 0; i < len(w.links); i++ {
		w.follow(w.links[i])
	}
	slices.Sort(w.files)
	return w.files, w.failures, ctx.Err()
}

// IsPlainlyUnder reports whether Discover would come to a file from a folder without following a link.
func IsPlainlyUnder(folder, file string) bool {
	rel, inside := below(folder, file)
	info, err := os.Lstat(file)
	isSkipped := func(name string) bool { return slices.Contains(skippedFolders, name) }
	return inside && err == nil && info.Mode().IsRegular() && !slices.ContainsFunc(strings.Split(rel, "/"), isSkipped) &&
		realPath(file) == join(realPath(folder), rel)
}

type walker struct {
	ctx      context.Context
	tops     []string
	seen     map[string]bool // by real path
	links    []string
	files    []string
	failures []*ReadError
}

func (w *walker) walk(dir, real string) {
	if w.ctx.Err() != nil || !w.firstVisit(real) {
		return
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.fail(dir, err)
	}
	dir, real = strings.TrimSuffix(dir, "/")+"/", strings.TrimSuffix(real, "/")+"/"
	for _, entry := range entries {
		switch name := entry.Name(); {
		case slices.Contains(skippedFolders, name):
		case entry.IsDir():
			w.walk(dir+name, real+name)
		case entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0: // a Windows junction is irregular
			w.links = append(w.links, dir+name)
		case entry.Type().IsRegular() && IsPHP(name) && w.firstVisit(real+name):
			w.files = append(w.files, dir+name)
		}
	}
}

func (w *walker) follow(link string) {
	real, err := filepath.EvalSymlinks(link)
	if err != nil {
		return // it dangles or loops, so there is nothing behind it to miss
	}
	real = Abs(real)
	switch info, err := os.Stat(real); {
	case err != nil:
		w.fail(link, err)
	case info.IsDir():
		leadsUp := slices.ContainsFunc(w.tops, func(top string) bool { return Within(real, top) })
		if !leadsUp && !TooBroad(real) {
			w.walk(link, real)
		}
	case info.Mode().IsRegular() && IsPHP(link) && w.firstVisit(real):
		w.files = append(w.files, link)
	}
}

func (w *walker) firstVisit(real string) bool {
	first := !w.seen[real]
	w.seen[real] = true
	return first
}

func (w *walker) fail(path string, err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		w.failures = append(w.failures, newReadError(path, err))
	}
}
