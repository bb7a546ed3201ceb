package workspace

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"zvalens/analysis"
)

// Progress is told how many items are done. Calls never overlap, and done only grows.
type Progress func(done, total int)

// Each calls work for 0 to total-1 on every core, until the context is cancelled, which is its only error.
// progress may be nil.
func Each(ctx context.Context, total int, progress Progress, work func(i int)) error {
	var (
		workers sync.WaitGroup
		next    atomic.Int64
		mu      sync.Mutex
		done    int
	)
	for range min(runtime.GOMAXPROCS(0), total) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < total && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				work(i)
				if progress != nil {
					mu.Lock()
					done++
					progress(done, total)
					mu.Unlock()
				}
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}

// Load reads and parses files on every core, and returns them in the order of paths, with the reasons
// for those it could not read. A file that has vanished is in neither list. The only error is the context's.
func Load(ctx context.Context, paths []string, progress Progress) ([]*analysis.File, []*ReadError, error) {
	files := make([]*analysis.File, len(paths))
	errs := make([]error, len(paths))
	if err := Each(ctx, len(paths), progress, func(i int) { files[i], errs[i] = ReadFile(paths[i]) }); err != nil {
		return nil, nil, err
	}
	var failures []*ReadError
	for _, err := range errs {
		if failure, ok := errors.AsType[*ReadError](err); ok && !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, failure)
		}
	}
	return slices.DeleteFunc(files, func(f *analysis.File) bool { return f == nil }), failures, nil
}

// WithIncludes adds to a snapshot the files that those at paths include, and what they include in turn.
// One that cannot be read is left out, which makes its include uncertain. The only error is the context's.
func WithIncludes(ctx context.Context, snapshot *analysis.Snapshot, paths ...string) (*analysis.Snapshot, error) {
	seen := map[string]bool{}
	for len(paths) > 0 {
		var included, missing []string
		for _, path := range paths {
			file := snapshot.File(path)
			if file == nil {
				continue
			}
			for _, target := range file.Includes() {
				if seen[target] {
					continue
				}
				seen[target] = true
				included = append(included, target)
				if snapshot.File(target) == nil {
					missing = append(missing, target)
				}
			}
		}
		files, _, err := Load(ctx, missing, nil)
		if err != nil {
			return nil, err
		}
		if len(files) > 0 {
			snapshot = snapshot.With(files...)
		}
		paths = included
	}
	return snapshot, nil
}
