package analysis

import (
	"bytes"
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/view"
	"zvalens/analysis/zend"
)

// revision is a snapshot's place in a run of edits that changed only function bodies.
type revision struct {
	serial  uint64
	changed []string // the functions whose bodies differ from the revision before
}

// maxHistory is how many edits a result may go unused and still be kept.
const maxHistory = 64

var serials atomic.Uint64

// historyWith returns the revisions of the snapshot that replaces some files in s.
func (s *Snapshot) historyWith(files []*File) []revision {
	next := revision{serial: serials.Add(1)}
	for _, f := range files {
		before := s.File(f.path)
		if before == nil || before != f && f.results != before.results || !slices.Equal(before.code.Unbinds, f.code.Unbinds) {
			return []revision{next}
		}
		names, ok := changedBodies(before, f)
		if !ok && before.frame() == f.frame() {
			names, ok = []string{topLevel}, true
		}
		if next.changed = append(next.changed, names...); !ok {
			return []revision{next}
		}
	}
	return append(slices.Clone(s.history[max(len(s.history)-maxHistory, 0):]), next)
}

// topLevel is the name under which the top-level code of any file counts as a body.
const topLevel = ""

// hashFrame hashes a file without its top-level statements, but for those that declare something.
func (f *File) hashFrame() uint64 {
	var ends []int32 // of declarations
	for _, fn := range f.code.Funcs[1:] {
		ends = append(ends, fn.End)
	}
	for _, class := range f.code.Classes {
		ends = append(ends, class.End)
	}
	slices.Sort(ends)
	var statements []ir.Instr
	defines := false
	for _, in := range f.code.Main.Code {
		if defines = defines || in.Op == ir.Define; in.Op != ir.Stmt {
			continue
		}
		if next, _ := slices.BinarySearch(ends, in.Pos+1); !defines && (next == len(ends) || ends[next] > in.A) {
			statements = append(statements, in)
		}
		defines = false
	}
	slices.SortFunc(statements, func(a, b ir.Instr) int { return int(a.Pos - b.Pos) })
	var frame maphash.Hash
	frame.SetSeed(seed)
	text, done := f.Text(), int32(0)
	for _, in := range statements {
		_, _ = frame.Write(bytes.TrimSpace(text[min(done, in.Pos):in.Pos]))
		done = max(done, in.A)
	}
	_, _ = frame.Write(bytes.TrimSpace(text[done:]))
	maphash.WriteComparable(&frame, len(ends))
	return frame.Sum64()
}

// results keeps what was found in the functions of a file across the edits of that file.
type results struct {
	mutex   sync.Mutex
	entries map[resultKey]result
	serial  uint64 // of the newest snapshot that was asked
	words   atomic.Pointer[wordMemory]
	answers map[any]any // which hold in that snapshot only
}

func (r *results) clear() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.entries, r.serial, r.answers = nil, 0, nil
}

// maxAnswers bounds the hovers that are kept of a file that is read for long without an edit.
const maxAnswers = 4096

// answered returns the answer that a snapshot has already given for a key.
func answered[T any](s *Snapshot, f *File, key any) (answer T, ok bool) {
	store := f.results
	store.mutex.Lock()
	defer store.mutex.Unlock()
	if store.serial < s.serial() || len(store.answers) > maxAnswers+3*len(f.code.Funcs) {
		store.serial, store.answers = max(store.serial, s.serial()), map[any]any{}
	}
	answer, ok = store.answers[key].(T)
	return answer, ok && store.serial == s.serial()
}

// reused is answered, but computes and keeps an answer that is missing.
func reused[T any](ctx context.Context, s *Snapshot, f *File, key any, compute func() T) T {
	answer, ok := answered[T](s, f, key)
	if ok {
		return answer
	}
	store := f.results
	answer = compute()
	store.mutex.Lock()
	defer store.mutex.Unlock()
	if store.serial == s.serial() && !hasEnded(ctx) {
		store.answers[key] = answer
	}
	return answer
}

type resultKey struct {
	body    uint64
	name    string
	engine  zend.Engine
	search  bool
	hurried bool
}

// result is the hints of a function, or the fact that a search of it found nothing.
type result struct {
	serial uint64
	uses   *interp.Uses
	start  int32
	hints  []view.StatementHint
}

// keyOf returns false for what is not kept: files that no editor has open.
func keyOf(fn *ir.Func, engine zend.Engine, search bool) (resultKey, bool) {
	f := fileOf(fn.File)
	if !f.watched.Load() {
		return resultKey{}, false
	}
	if fn == fn.File.Main { // its statements lie between the functions, so any edit of the file may move them
		return resultKey{maphash.Bytes(seed, f.Text()), "", engine, search, false}, true
	}
	return resultKey{f.outline().bodies[fn], fn.FullName(), engine, search, false}, true
}

// recall returns a result if nothing that it used has changed since.
func (s *Snapshot) recall(fn *ir.Func, key resultKey) (result, bool) {
	store := fileOf(fn.File).results
	store.mutex.Lock()
	defer store.mutex.Unlock()
	known, ok := store.entries[key]
	for i := len(s.history) - 1; ok && i >= 0; i-- {
		if s.history[i].serial == known.serial {
			known.serial = s.serial()
			store.entries[key] = known
			return known, true
		}
		ok = !slices.ContainsFunc(s.history[i].changed, known.uses.Has)
	}
	return result{}, false
}

func (s *Snapshot) serial() uint64 { return s.history[len(s.history)-1].serial }

func (s *Snapshot) keep(fn *ir.Func, key resultKey, r result) {
	store := fileOf(fn.File).results
	store.mutex.Lock()
	defer store.mutex.Unlock()
	if len(store.entries) > 3*len(fn.File.Funcs)+maxHistory || store.entries == nil {
		kept := map[resultKey]result{}
		for key, entry := range store.entries {
			if entry.serial+2 >= s.serial() || len(s.history) > 1 && entry.serial >= s.history[len(s.history)-2].serial {
				kept[key] = entry
			}
		}
		store.entries = kept
	}
	r.serial, r.start = s.serial(), fn.Start
	store.entries[key] = r
}

// hintsAt returns a copy of the hints, moved to where their function now starts.
func (r result) hintsAt(start int32) []view.StatementHint {
	hints := slices.Clone(r.hints)
	for i := range hints {
		hints[i].Start += start - r.start
		hints[i].End += start - r.start
		hints[i].Parts = slices.Clone(hints[i].Parts)
	}
	return hints
}
