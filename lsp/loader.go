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
// that are included.
type loader struct {
	server *server
	wake   signal

	mu      sync.Mutex
	pending loaderJobs

	// The rest belongs to the loader's goroutine.
	roots    []string
	trees    map[string]*tree    // by root
	members  map[string]bool     // of any tree
	folders  map[string]bool     // every folder above a member
	twins    map[string]string   // for an open document that is no member, the member that is the same file, if any
	seenOpen map[string]bool     // open documents that have been on disk
	vanished map[string]bool     // and no longer are
	includes map[string][]string // of each open document, when the files were last arranged
	wanted   map[string]bool     // the files of any root
	loaded   map[string]stamp
	read     map[string]*analysis.File // since the last commit; nil for a file that is gone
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

// work commits once, at its end, so that findings do not come and go with a half-read project.
func (l *loader) work() {
	jobs, s := l.takeJobs(), l.server
	if s.projects.baselineMoved(len(jobs.events) > 0) {
		s.rereadProjects()
	}
	l.heed(&jobs)
	open := s.openPaths()
	vanished, roots := l.findVanished(open, jobs.events), s.projects.roots(open)
	rescans := jobs.rescan || !slices.Equal(roots, l.roots) || !maps.Equal(vanished, l.vanished)
	l.vanished, l.read = vanished, map[string]*analysis.File{}
	for path := range jobs.reload {
		delete(l.loaded, path)
	}
	l.load(slices.Collect(maps.Keys(jobs.reload)), nil)
	if includes := l.includesOf(open); len(jobs.reload) > 0 || !maps.EqualFunc(includes, l.includes, slices.Equal) {
		l.includes = includes
		if !rescans && len(jobs.reload) > 0 {
			l.followMembers()
		}
		if !rescans || l.trees == nil { // what the open documents include need not wait for the first scan
			l.commit(open)
		}
	}
	if rescans {
		l.scan(roots, open)
	}
}

func (l *loader) includesOf(open []string) map[string][]string {
	includes := map[string][]string{}
	for _, path := range open {
		if file := l.file(path); file != nil {
			includes[path] = file.Includes()
		}
	}
	return includes
}

// scan brings the files in line with the folders.
func (l *loader) scan(roots, open []string) {
	bar := l.server.newProgress("Indexing PHP files")
	defer bar.end()
	if len(roots) > 0 && !slices.Equal(roots, l.roots) {
		bar.begin()
	}
	trees, failures, err := l.discover(roots)
	if err != nil {
		return
	}
	for _, failure := range failures {
		l.server.log(protocol.MessageTypeWarning, "not indexed: %v", failure)
	}
	l.roots, l.trees, l.members = roots, trees, map[string]bool{}
	for _, t := range trees {
		maps.Copy(l.members, t.members)
	}
	paths := slices.Collect(maps.Keys(l.members))
	l.folders = foldersAbove(paths)
	clear(l.twins)
	l.load(slices.AppendSeq(paths, maps.Keys(l.loaded)), bar)
	l.followMembers()
	changed := len(l.read)
	l.commit(open)
	for _, root := range roots {
		l.server.viewOfRoot(root, l.server.projects.around(root)).snapshot.Index()
	}
	l.server.markIndexed(roots)
	if changed >= manyFiles {
		debug.FreeOSMemory()
	}
}

// commit hands over what was read, and drops what no root wants any more.
func (l *loader) commit(open []string) {
	l.load(l.findTwins(open), nil)
	next, wanted := l.arrange(open), map[string]bool{}
	for _, paths := range next.byRoot {
		maps.Copy(wanted, paths)
	}
	for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(l.wanted)), maps.Keys(l.read)) {
		if !wanted[path] {
			l.read[path] = nil
			delete(l.loaded, path)
		}
	}
	if l.server.ctx.Err() == nil {
		l.server.commit(l.read, next)
	}
	l.wanted, l.read = wanted, map[string]*analysis.File{}
}

// file returns the newest that is known of a path, or nil.
func (l *loader) file(path string) *analysis.File {
	if file, ok := l.read[path]; ok {
		return file
	}
	return l.server.file(path)
}

// load reads those of some files that are not open and have changed.
func (l *loader) load(paths []string, bar *progress) {
	slices.Sort(paths)
	open := setOf(l.server.openPaths())
	var stale []string
	for _, path := range slices.Compact(paths) {
		if open[path] {
			continue
		}
		now, exists := stampOf(path)
		if then, isLoaded := l.loaded[path]; !exists {
			delete(l.loaded, path)
			l.read[path] = nil
		} else if !isLoaded || then != now {
			l.loaded[path] = now
			stale = append(stale, path)
		}
	}
	for i, file := range l.parse(stale, bar) {
		l.read[stale[i]] = file
	}
}

func stampOf(path string) (_ stamp, exists bool) {
	info, err := os.Stat(path)
	if err != nil || !isOnDisk(path) {
		return stamp{}, false
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}, true
}

// parse leaves one core to the open documents. A file that cannot be read comes back nil.
func (l *loader) parse(paths []string, bar *progress) []*analysis.File {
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
