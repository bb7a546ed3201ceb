package measure

import (
	"math"
	"slices"
)

// When a site reports, and when a census is taken. These choose what is looked at and what it costs; trend.go judges.
const (
	firstLook = 3  // a site first reports at this pass
	fewJobs   = 50 // a shorter run gets no verdict, unless it ran out of memory
	// firstCensus begins the three quarters of the shortest run that are judged.
	firstCensus = fewJobs / 4
	// largeRise is a rise in memory that gets a census at once: a few such jobs may reach the limit.
	largeRise = 1 << 20
	// smallRise is one that brings the next census forward, after some that found nothing.
	smallRise = 64 << 10

	// Censuses come at these ratios of the jobs done: close while they take under cheapShare of the run, early until there are
	// enough to judge, wide once nothing is rising, and otherwise by the pace of memory. So all together cost a few times the last one.
	closeRatio, earlyRatio, unevenRatio, wideRatio, evenRatio = 1.1, 1.25, 1.5, 2.0, 3.0
	cheapShare                                                = 0.01
	cheapAnyway                                               = 150_000 // microseconds, by census.cost

	// A loop that passes this often for each pass of an outer one is the job, if the outer one proves too short.
	manyInside = 20
	// innerRest is how many times its passes so far a site runs before it reports again, once it is known to be inside the job.
	innerRest = 32
	// lookEvery keeps the count of jobs fresh, for progress and for a process that is killed.
	lookEvery = 250_000 // microseconds
)

// pass is a site's report.
type pass struct {
	reading
	count   int
	frames  []frame
	inFiber bool
}

// repeat is what is known of a site that may be the job.
type repeat struct {
	around     map[*site]meeting // the sites that it has been seen inside
	stretch    *stretch
	heard      int  // the number of its last report, among all of the process
	canSuspend bool // it is in a generator or a fiber
	reenters   bool // it has been seen inside itself
}

// stretch is the passes of one site that were reached by the same calls. The job is one of these.
type stretch struct {
	site         *site
	callers      []frame
	skipped      int // the site's passes before the stretch
	jobs         int
	isOver       bool
	isAtShutdown bool // it began after the script had ended

	first, last reading
	firstJobs   int

	outer       *site // the site around it that has repeated most meanwhile
	outerPasses int
	host        *stretch // a long one around it, even if that has not moved meanwhile
	isResting   bool     // it is inside the job

	censuses        []*census
	hasSuspects     bool
	risers          int // how many holders were among them
	needsCollecting bool

	// Where zvalens may not run the collector, it takes a census just after PHP has.
	cannotCollect    bool
	awaitsCollection bool
	cleanAt          int // the job of the last census with no garbage in it
}

// follow notes a pass and takes a census if one is due. It returns the passes until the site should report again.
func (w *watcher) follow(s *site, at pass) (countdown int, wanted []int, err error) {
	r := w.repeats[s]
	if r == nil {
		r = &repeat{around: map[*site]meeting{}}
		w.repeats[s] = r
	}
	r.canSuspend = r.canSuspend || at.inFiber || s.fn != nil && s.fn.Generator
	callers := callersOf(s, at.frames)
	w.reports++
	r.heard, r.reenters = w.reports, r.reenters || len(callers) < len(at.frames)-1
	st := r.stretch
	if st == nil || !slices.Equal(st.callers, callers) {
		st = w.beginStretch(s, r, callers, at)
	}
	sinceHeard, jobsBefore := at.clock-st.last.clock, st.jobs
	isJustCollected := st.awaitsCollection && at.collections > st.last.collections
	st.awaitsCollection = false
	st.jobs, st.last = at.count-st.skipped, at.reading

	each, unheard, err := w.findOuter(r, at)
	st.isResting = st.outer != nil && (st.outerPasses >= fewJobs || each < manyInside)
	if err != nil || st.isResting {
		return at.count * innerRest, nil, err
	}
	if jobsBefore == 0 && st.skipped > 0 { // a helper that many places call is looked at less and less
		return at.count, unheard, nil
	}
	due := w.nextCensus(st)
	isLarge := st.last.memory-st.memoryAtCensus() >= largeRise && st.jobs < fewJobs && st.outer == nil
	if st.jobs >= due || isLarge || isJustCollected {
		if wanted, err = w.takeCensus(st, isJustCollected); err != nil {
			return 0, nil, err
		}
		due = w.nextCensus(st)
	}
	if st.jobs >= firstCensus {
		w.progress.Store(&Progress{Jobs: st.jobs, Memory: st.last.memory})
	}
	countdown = min(due-st.jobs, max(st.jobs/4, min(st.jobs, fewJobs)))
	if jobsBefore > 0 {
		countdown = min(countdown, (st.jobs-jobsBefore)*lookEvery/max(sinceHeard, 1))
	}
	if isLarge || jobsBefore == 0 {
		countdown = 1
	}
	if st.cannotCollect {
		rest := st.cleanAt + (due-st.censuses[len(st.censuses)-1].jobs)*3/4 - st.jobs
		if st.awaitsCollection = rest <= 0; rest > 0 {
			countdown = min(countdown, rest)
		}
	}
	return max(1, countdown), append(wanted, unheard...), nil
}

func (w *watcher) beginStretch(s *site, r *repeat, callers []frame, at pass) *stretch {
	st := &stretch{site: s, callers: callers, first: at.reading, isAtShutdown: w.hasEnded}
	if old := r.stretch; old != nil {
		st.skipped, old.isOver = at.count-1, true
		if len(old.censuses) == 0 {
			w.stretches = slices.DeleteFunc(w.stretches, func(other *stretch) bool { return other == old })
		}
	}
	st.firstJobs = at.count - st.skipped
	r.stretch, w.stretches = st, append(w.stretches, st)
	return st
}

func (st *stretch) memoryAtCensus() int {
	if len(st.censuses) == 0 {
		return st.first.memory
	}
	return st.censuses[len(st.censuses)-1].memory
}

// nextCensus returns the job at which one is due.
func (w *watcher) nextCensus(st *stretch) int {
	if len(st.censuses) == 0 && w.isTooEarly(st) {
		return max(firstCensus, 2*st.jobs)
	} else if len(st.censuses) == 0 {
		return firstCensus
	}
	last := st.censuses[len(st.censuses)-1].jobs
	var ratio float64
	switch {
	case float64(w.censusCost-cheapAnyway) < cheapShare*float64(w.last.time-w.first.time):
		ratio = closeRatio
	case last < fewJobs || len(st.censuses) < leastCensuses:
		ratio = earlyRatio
	case !st.hasSuspects && st.last.memory-st.memoryAtCensus() < smallRise:
		ratio = wideRatio
	default:
		ratio = st.ratioByPace()
	}
	return last + max(firstCensus/2, int(float64(last)*(ratio-1)))
}

// ratioByPace spaces dear censuses by how memory has risen since the last, against how it rose before. At the same pace
// another would tell little, above all if that pace is one holder's own: beside a leak, a small cache can stop unseen.
// At half the pace a cache may have reached its cap, and must not be left to look like a leak.
func (st *stretch) ratioByPace() float64 {
	before, last := st.censuses[len(st.censuses)-2], st.censuses[len(st.censuses)-1]
	due := float64(last.memory-before.memory) / float64(last.jobs-before.jobs) * float64(st.jobs-last.jobs)
	rise := float64(st.last.memory - last.memory)
	switch isEven := due > 0 && math.Abs(rise-due) <= due/10; {
	case isEven && st.risers == 1:
		return evenRatio
	case isEven:
		return wideRatio
	case due > 0 && rise < due/2:
		return closeRatio
	}
	return unevenRatio
}

func (st *stretch) memoryRose() bool {
	n := len(st.censuses)
	return n > 1 && st.censuses[n-1].memory > st.censuses[n-2].memory
}

// thinned keeps a long run's censuses few, by dropping the one that is nearest in jobs to the one before.
func thinned(censuses []*census) []*census {
	const most = 48
	if len(censuses) < most {
		return censuses
	}
	nearest := 1
	for i := 2; i < len(censuses)-leastCensuses; i++ {
		if censuses[i].jobs-censuses[i-1].jobs < censuses[nearest].jobs-censuses[nearest-1].jobs {
			nearest = i
		}
	}
	if censuses[nearest].isClean && !censuses[nearest-1].isClean {
		nearest--
	}
	return slices.Delete(censuses, nearest, nearest+1)
}

// mostSuspects bounds the adding statements that are asked for their callers.
const mostSuspects = 32

// suspects returns the nodes that have grown at each of the last two censuses.
func (st *stretch) suspects() (found []*node) {
	n := len(st.censuses)
	if n < 3 {
		return nil
	}
	for i := range st.censuses[n-1].nodes {
		now := &st.censuses[n-1].nodes[i]
		if before := st.censuses[n-2].at(now.path).units(); now.units() > before && before > st.censuses[n-3].at(now.path).units() {
			found = append(found, now)
		}
	}
	return found
}

// noteSuspects keeps what the schedule needs of them. One whose owners multiply is only a part of another's entries.
func (st *stretch) noteSuspects(suspects []*node) {
	st.hasSuspects, st.risers = len(suspects) > 0 || st.memoryRose(), 0
	for _, n := range suspects {
		if n.owners <= st.censuses[len(st.censuses)-2].at(n.path).owners {
			st.risers++
		}
	}
}
