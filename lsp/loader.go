package lsp

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"go.lsp.dev/protocol"
	"golang.org/x/sync/errgroup"

	"zvalens/analysis"
	"zvalens/workspace"
)

const (
	// manyFiles is how many it takes to be worth a progress bar, and handing memory back afterwards.
	manyFiles    = 200
	diskSettling = 50 * time.Millisecond
)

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
	events map[string]bool // true where the path came or went, rather than changed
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

func (l *loader) changedOnDisk(path string, cameOrWent bool) {
	l.add(func(jobs *loaderJobs) { jobs.events[path] = jobs.events[path] || cameOrWent })
}

// takeJobs first lets a burst of events, such as a checkout, come in.
func (l *loader) takeJobs() loaderJobs {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.pending.events) > 0 {
		l.mu.Unlock()
		sleep(l.server.ctx, diskSettling)
		l.mu.Lock()
	}
	jobs := l.pending
	l.pending = newLoaderJobs()
	return jobs
}

// changesMembers reports whether an event may mean that there are other PHP files than were found.
func (l *loader) changesMembers(path string, cameOrWent bool) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return l.folders[path]
	case info.IsDir():
		return cameOrWent
	default:
		return workspace.IsPHP(path) && !l.members[path]
	}
}

func (l *loader) work() {
	jobs := l.takeJobs()
	for path, cameOrWent := range jobs.events {
		if l.members[path] || l.included[path] {
			jobs.reload[path] = true
		}
		jobs.rescan = jobs.rescan || l.changesMembers(path, cameOrWent)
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
	paths = slices.AppendSeq(slices.AppendSeq(paths, maps.Keys(l.loaded)), maps.Keys(l.included))
	changed := l.sync(paths, bar)
	l.server.markIndexed(roots)
	if changed >= manyFiles {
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
