package analysis

import (
	"context"
	"sync"
)

// answers keeps what one snapshot has told an editor about a file, since editors ask again at each scroll.
// The edits of the file share it, so that a later snapshot lets go of all of it.
type answers struct {
	mutex  sync.Mutex
	serial uint64 // of the newest snapshot that was asked
	byKey  map[any]any
	shown  map[wordsKey]wordMemory
}

func (a *answers) clear() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.serial, a.byKey, a.shown = 0, nil, nil
}

// maxAnswers bounds the hovers that are kept of a file that is read for long without an edit.
const maxAnswers = 4096

// answered returns the answer that a snapshot has already given for a key.
func answered[T any](s *Snapshot, f *File, key any) (answer T, ok bool) {
	store := f.answers
	store.mutex.Lock()
	defer store.mutex.Unlock()
	if store.serial < s.serial || len(store.byKey) > maxAnswers+3*len(f.code.Funcs) {
		store.serial, store.byKey = max(store.serial, s.serial), map[any]any{}
	}
	answer, ok = store.byKey[key].(T)
	return answer, ok && store.serial == s.serial
}

// reused is answered, but computes and keeps an answer that is missing.
func reused[T any](ctx context.Context, s *Snapshot, f *File, key any, compute func() T) T {
	answer, ok := answered[T](s, f, key)
	if ok {
		return answer
	}
	store := f.answers
	answer = compute()
	store.mutex.Lock()
	defer store.mutex.Unlock()
	if store.serial == s.serial && !hasEnded(ctx) {
		store.byKey[key] = answer
	}
	return answer
}
