package memo

import "sync/atomic"

// Trace is what a result rests on. It does not hold the result. A reader that records nothing gives the nil Trace.
type Trace struct {
	reads  atomic.Pointer[reads] // those of a later result replace them, if that comes out the same
	number uint32
	spared atomic.Uint32 // the last revision in which it has changed nothing for its readers; most are asked of many times
}

type reads struct {
	Reads
	Result
	born    uint64
	verdict atomic.Uint64 // the serial of the last check, and in the lowest bits how much had changed by then
}

const changeBits = 2

// Result describes the value that a trace is for.
type Result struct {
	// IsPortable says that it has no pointer into the code and no position, so that it outlasts a move.
	IsPortable bool
	// A value with a Source stops a change if it comes out with the same Digest. One that is not portable lets Redeclared
	// through all the same, since its readers may have followed its pointers.
	Source Source
	Digest uint64
}

// Source works a result out again.
type Source interface {
	// Again returns its trace in the reader's revision, or nil if there is no such result any more.
	Again(r *Reader) *Trace
}

// Asking is a Source that asks for the result, after any others that it needs for that, or for nothing if there is none any more.
type Asking func(r *Reader)

// Again implements Source.
func (ask Asking) Again(r *Reader) *Trace {
	parts := r.Collect(Declarations, func() { ask(r) }).parts
	if len(parts) == 0 {
		return nil
	}
	return parts[len(parts)-1]
}

var (
	traces atomic.Uint32
	// differing stands for the reads of a result that has come out otherwise.
	differing = &reads{}
)

// Seal returns the trace of a result that has just been worked out.
func (r *Reader) Seal(read Reads, result Result) *Trace {
	if !r.Records() {
		return nil
	}
	read.parts = distinct(read.parts)
	sealed := &reads{Reads: read, Result: result, born: r.revision.serial}
	sealed.verdict.Store(sealed.born << changeBits)
	t := &Trace{number: traces.Add(1)}
	t.reads.Store(sealed)
	return t
}

// Holds reports whether a result of this line of revisions is right in the reader's. It may work out again those that it rests on.
func (r *Reader) Holds(t *Trace) bool { return t == nil || r.check(t.reads.Load()) == Unchanged }

// checksPerPoll take about as long as the work between two other looks at the context.
const checksPerPoll = 32

// check returns how much has changed for a result since it was worked out.
func (r *Reader) check(s *reads) Change {
	now, verdict := r.revision.serial, s.verdict.Load()
	then, change := verdict>>changeBits, Change(verdict&(1<<changeBits-1))
	switch {
	case s == differing:
		return Rewritten
	case then == now:
		return change
	case s.born == now:
		return Unchanged
	case then > now || r.checking[s]: // a later revision has been here, or the result has come to rest on itself
		return Redeclared
	}
	if r.checked++; r.checked%checksPerPoll == 0 {
		r.Poll()
	}
	if change = max(change, r.revision.changeIn(s.inputs, then)); change < Rewritten && len(s.parts) > 0 {
		change = max(change, r.checkParts(s))
	}
	if change == Moved && s.IsPortable {
		change = Unchanged
	}
	s.verdict.CompareAndSwap(verdict, now<<changeBits|uint64(change))
	return change
}

func (r *Reader) checkParts(s *reads) (most Change) {
	if r.checking == nil {
		r.checking = map[*reads]bool{}
	}
	r.checking[s] = true
	defer delete(r.checking, s)
	now := uint32(r.revision.serial)
	for _, part := range s.parts {
		if part.spared.Load() == now {
			continue
		}
		change := r.checkPart(part)
		if most = max(most, change); most >= Rewritten {
			break
		} else if change == Unchanged {
			part.spared.Store(now)
		}
	}
	return most
}

// checkPart returns how much has changed for those who took a result.
func (r *Reader) checkPart(t *Trace) Change {
	s := t.reads.Load()
	change := r.check(s)
	switch {
	case s.Source == nil || r.checking[s]:
		return change
	case change <= Moved:
		return Unchanged
	case change == Redeclared && !s.IsPortable:
		return change
	}
	now := differing
	if again := r.again(s); again != nil && again.reads.Load().Digest == s.Digest {
		now = again.reads.Load()
	}
	if r.revision.isHead() {
		t.reads.CompareAndSwap(s, now)
	}
	if now == differing {
		return Rewritten
	}
	return Unchanged
}

func (r *Reader) again(s *reads) (t *Trace) {
	r.checking[s] = true
	defer delete(r.checking, s)
	r.Collect(Declarations, func() { t = s.Source.Again(r) }) // the query under way has not read it
	if r.HasEnded() {
		r.Poll()
	}
	return t
}
