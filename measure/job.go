package measure

import "slices"

const (
	// leastStartUp is the CPU time, in microseconds, under which the rest of a process is too short to compare a loop with.
	leastStartUp = 10_000
	// manyPasses is more than the loops make with which a framework starts: over its providers, commands and routes.
	manyPasses = 1000
)

// jobsOf returns how many passes a stretch made in all.
func (w *watcher) jobsOf(st *stretch) int {
	if st.isOver {
		return st.jobs
	}
	return max(st.jobs, w.passes[st.site.id]-st.skipped)
}

// overAll scales what was counted between a stretch's first report and its last to all of its passes.
func (w *watcher) overAll(st *stretch, counted int) float64 {
	return float64(counted) / float64(max(1, st.jobs-st.firstJobs)) * float64(w.jobsOf(st))
}

func (w *watcher) timeOf(st *stretch) float64 { return w.overAll(st, st.last.time-st.first.time) }

func (w *watcher) canJudge(st *stretch) bool {
	if w.outOfMemory != nil {
		return len(st.censuses) >= leastCensuses/2
	}
	return w.jobsOf(st) >= fewJobs && len(st.censuses) >= leastCensuses
}

// isLong reports whether a stretch repeated often enough to be the job, and not as part of another's passes.
func (w *watcher) isLong(st *stretch) bool {
	return !w.isInner(st) && (w.canJudge(st) || w.jobsOf(st) >= fewJobs && st.jobs > st.firstJobs)
}

func (w *watcher) isInner(st *stretch) bool {
	return st.outer != nil && (st.isResting || w.canJudge(w.repeats[st.outer].stretch)) ||
		st.host != nil && w.timeOf(st) < w.timeOf(st.host)/2
}

// findJob returns the stretch that is the process's work, which may be too short to judge, or nil if there is none.
// Its rivals are the others that were long enough.
func (w *watcher) findJob() (job *stretch, rivals []*stretch) {
	var long, short []*stretch
	for _, st := range w.stretches {
		if w.isLong(st) {
			long = append(long, st)
		} else if !w.isInner(st) && st.jobs > st.firstJobs {
			short = append(short, st)
		}
	}
	elsewhere := w.timeOutside(long)
	isStartUp := func(st *stretch) bool { return w.isStartUp(st, elsewhere) }
	long = slices.DeleteFunc(long, isStartUp)
	candidates := long
	if len(long) == 0 {
		candidates = slices.DeleteFunc(short, isStartUp)
	}
	slices.SortStableFunc(candidates, func(a, b *stretch) int { return a.last.time - b.last.time })
	for _, st := range candidates {
		if job == nil || w.outweighs(st, job) {
			job = st
		}
	}
	return job, slices.DeleteFunc(long, func(st *stretch) bool { return st == job })
}

// timeOutside returns the CPU time that the process has spent outside some stretches.
func (w *watcher) timeOutside(stretches []*stretch) float64 {
	time := float64(w.last.time - w.first.time)
	for _, st := range stretches {
		time -= w.timeOf(st)
	}
	return time
}

// isTooEarly reports whether a stretch would be start-up, or a part of one job, even at five times its length.
// A census now would then hardly be judged.
func (w *watcher) isTooEarly(st *stretch) bool {
	const longer = 5
	long := slices.DeleteFunc(slices.Clone(w.stretches), func(other *stretch) bool { return other != st && !w.isLong(other) })
	return st.host != nil && longer*w.timeOf(st) < w.timeOf(st.host) ||
		longer*st.jobs < manyPasses && (st.isLoading() || st.isBrief(longer*w.timeOf(st), w.timeOutside(long)))
}

// isStartUp reports whether a loop only prepared for the work. One of many passes did only if the program went on to do much more.
func (w *watcher) isStartUp(st *stretch, elsewhere float64) bool {
	timeAfter := w.last.time - st.first.time - int(w.timeOf(st))
	filesAfter := w.files - st.first.files - int(w.overAll(st, st.last.files-st.first.files))
	switch {
	case filesAfter > w.jobsOf(st)/2:
		return true
	case w.jobsOf(st) < manyPasses:
		return st.isLoading() || st.isBrief(w.timeOf(st), elsewhere)
	}
	return timeAfter > leastStartUp && w.timeOf(st) < elsewhere/10
}

func (st *stretch) isLoading() bool { return st.last.files-st.first.files > st.jobs/2 }

// isBrief compares a loop's time with the rest of the process's. A foreach ends with its list, so more is asked of it.
func (st *stretch) isBrief(time, elsewhere float64) bool {
	return elsewhere > leastStartUp && (time < elsewhere/10 || time < elsewhere && st.site.kind == foreachSite)
}

// outweighs chooses between two loops that ran one after the other. One that fills a table comes before the jobs, one that
// prints results is a foreach after them, and both do less in a pass.
func (w *watcher) outweighs(later, earlier *stretch) bool {
	isHeavier := func(a, b *stretch) bool {
		return w.timeOf(a) > w.timeOf(b) && w.timeOf(a)/float64(w.jobsOf(a)) > 2*w.timeOf(b)/float64(w.jobsOf(b))
	}
	switch {
	case later.isAtShutdown && later.site.kind != loopSite: // a buffer is being flushed; only an event loop begins its work then
		return false
	case isHeavier(earlier, later):
		return false
	case isHeavier(later, earlier):
		return true
	}
	return later.site.kind == loopSite || earlier.site.kind != loopSite
}
