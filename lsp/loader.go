package lsp

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"
	"golang.org/x/sync/errgroup"

	"zvalens/analysis"
	"zvalens/workspace"
)

// manyFiles is how many it takes to be worth a progress bar, and handing memory back afterwards.
const manyFiles = 200

// loader keeps the files that are not open as they are on disk: those of the workspace, and those
// that open documents include.
type loader struct {
	server *server
	wake   signal

	mu      sync.Mutex
	pending loaderJobs

	// The rest belongs to the loader's goroutine.
	roots    []string
	members  map[string]bool   // the PHP files under roots
	folders  map[string]bool   // every folder above a member
	included map[string]bool   // by open documents, directly or not
	twins    map[string]string // for an open document that is no member, the member that is the same file, if any
	loaded   map[string]stamp
}

type loaderJobs struct {
	rescan bool
	reload map[string]bool
	events map[string]bool
}

// stamp tells whether a file has changed since it was read.
type stamp struct{ size, modified int64 }

func newLoader(s *server) *loader {
	return &loader{server: s, wake: newSignal(), pending: newLoaderJobs(), twins: map[string]string{}, loaded: map[string]stamp{}}
}

func newLoaderJobs() loaderJobs {
	return loaderJobs{reload: map[string]bool{}, events: map[string]bool{}}
}

func (l *loader) add(job func(*loaderJobs)) {
	l.mu.Lock()
	job(&l.pending)
	l.mu.Unlock()
	l.wake.raise()
}

func (l *loader) rescan()            { l.add(func(jobs *loaderJobs) { jobs.rescan = true }) }
func (l *loader) reload(path string) { l.add(func(jobs *loaderJobs) { jobs.reload[path] = true }) }

func (l *loader) changedOnDisk(paths []string) {
	l.add(func(jobs *loaderJobs) {
		for _, path := range paths {
			jobs.events[path] = true
		}
	})
}

func (l *loader) work() {
	l.mu.Lock()
	jobs := l.pending
	l.pending = newLoaderJobs()
	l.mu.Unlock()

	for path := range jobs.events {
		info, err := os.Stat(path)
		isFile := err == nil && !info.IsDir()
		if l.members[path] || l.included[path] {
			jobs.reload[path] = true
		}
		if isFile && workspace.IsPHP(path) && !l.members[path] || err == nil && !isFile || l.folders[path] {
			jobs.rescan = true
		}
	}
	for path := range jobs.reload {
		delete(l.loaded, path)
	}
	l.followDocuments()
	l.sync(slices.Collect(maps.Keys(jobs.reload)), nil)
	if roots := l.server.projects.roots(l.server.openPaths()); jobs.rescan || !slices.Equal(roots, l.roots) {
		l.scan(roots)
	}
	l.followDocuments()
}

// scan brings the snapshot in line with the folders. It changes the snapshot once, at the end,
// so that findings do not come and go with a half-read project.
func (l *loader) scan(roots []string) {
	bar := l.server.newProgress("Indexing PHP files")
	defer bar.end()
	if len(roots) > 0 && !slices.Equal(roots, l.roots) {
		bar.begin()
	}
	paths, failures, err := workspace.Discover(l.server.ctx, roots...)
	if err != nil {
		return
	}
	for _, failure := range failures {
		l.server.log(protocol.MessageTypeWarning, "not indexed: %v", failure)
	}
	l.roots, l.members, l.folders = roots, map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		l.members[path] = true
		for dir := workspace.Dir(path); !l.folders[dir]; dir = workspace.Dir(dir) {
			l.folders[dir] = true
		}
	}
	clear(l.twins)
	l.findTwins()
	for path := range l.loaded {
		if !l.members[path] {
			paths = append(paths, path)
		}
	}
	if l.sync(paths, bar) >= manyFiles {
		debug.FreeOSMemory()
	}
}

// followDocuments loads what the open documents need, and drops what they no longer do.
func (l *loader) followDocuments() {
	l.sync(l.findTwins(), nil)
	for {
		before := l.included
		l.included = includedBy(l.server.currentSnapshot(), l.server.openPaths())
		if maps.Equal(before, l.included) {
			return
		}
		l.sync(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(l.included)), nil)
	}
}

func includedBy(snapshot *analysis.Snapshot, paths []string) map[string]bool {
	included := map[string]bool{}
	for i := 0; i < len(paths); i++ {
		file := snapshot.File(paths[i])
		if file == nil {
			continue
		}
		for _, target := range file.Includes() {
			if isOnDisk(target) && !included[target] {
				included[target] = true
				paths = append(paths, target)
			}
		}
	}
	return included
}

// findTwins notes the members that are open under another name, through a link or in another
// letter case: the buffer has to win over those too. It returns the ones that came or went.
func (l *loader) findTwins() (changed []string) {
	open := l.server.openPaths()
	for path, twin := range l.twins {
		if !slices.Contains(open, path) {
			delete(l.twins, path)
			changed = append(changed, twin)
		}
	}
	for _, path := range open {
		if _, known := l.twins[path]; !known && !l.members[path] && isOnDisk(path) {
			l.twins[path] = l.twinOf(path)
			changed = append(changed, l.twins[path])
		}
	}
	return changed
}

func (l *loader) twinOf(path string) string {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	opened, err := os.Stat(real)
	if err != nil {
		return ""
	}
	for member := range l.members {
		if strings.EqualFold(filepath.Base(member), filepath.Base(real)) {
			if info, err := os.Stat(member); err == nil && os.SameFile(info, opened) {
				return member
			}
		}
	}
	return ""
}

// sync reads or drops the files at paths as needed, and returns how many changed.
func (l *loader) sync(paths []string, bar *progress) int {
	slices.Sort(paths)
	open, twins := l.server.openPaths(), slices.Collect(maps.Values(l.twins))
	var stale, gone []string
	for _, path := range slices.Compact(paths) {
		if slices.Contains(open, path) {
			continue
		}
		now, exists := stamp{}, false
		if l.included[path] || l.members[path] && !slices.Contains(twins, path) {
			now, exists = stampOf(path)
		}
		if then, isLoaded := l.loaded[path]; !exists {
			delete(l.loaded, path)
			gone = append(gone, path)
		} else if !isLoaded || then != now {
			l.loaded[path] = now
			stale = append(stale, path)
		}
	}
	var files []*analysis.File
	for i, file := range l.read(stale, bar) {
		if file == nil {
			gone = append(gone, stale[i])
		} else {
			files = append(files, file)
		}
	}
	return l.server.commit(files, gone)
}

func stampOf(path string) (_ stamp, exists bool) {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}, false
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}, true
}

// read leaves one core to the open documents. A file that cannot be read comes back nil.
func (l *loader) read(paths []string, bar *progress) []*analysis.File {
	bar.expect(len(paths))
	files := make([]*analysis.File, len(paths))
	var readers errgroup.Group
	readers.SetLimit(max(1, runtime.GOMAXPROCS(0)-1))
	for i := 0; i < len(paths) && l.server.ctx.Err() == nil; i++ {
		readers.Go(func() error {
			defer bar.advance()
			return l.server.guard("reading "+paths[i], func() {
				var err error
				if files[i], err = workspace.ReadFile(paths[i]); err != nil && !errors.Is(err, fs.ErrNotExist) {
					l.server.log(protocol.MessageTypeWarning, "not indexed: %v", err)
				}
			})
		})
	}
	_ = readers.Wait() // guard has logged it
	return files
}
