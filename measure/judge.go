package measure

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"zvalens/measure/result"
)

// mostOthers is how many holders that levelled off or were flushed are listed.
const mostOthers = 10

// verdict is a process's part of the report, with what the findings are compared to.
type verdict struct {
	result.Process
	watcher     *watcher
	active      activity // during the judged jobs
	isBystander bool     // it repeated too little to have been a worker
}

func (w *watcher) withNoJob() result.Process {
	return result.Process{
		PID: w.pid, Script: pathOf(w.script), PHP: w.php, Forked: w.forked, Verdict: result.NoJob, MemoryLimit: w.last.limit,
		Series: []result.Point{}, Holders: []result.Holder{}, Others: []result.Holder{},
	}
}

func (w *watcher) judge() (v verdict) {
	v = verdict{watcher: w, Process: w.withNoJob()}
	defer func() {
		if fault := recover(); fault != nil { // the other processes are still reported
			v.doubt("It could not be judged: internal error: %v.", fault)
		}
	}()
	if w.outOfMemory != nil {
		v.OutOfMemory = new(w.outOfMemory.place(""))
	}
	st, rivals := w.findJob()
	v.OtherLoops = w.risingLoops(rivals)
	if st != nil {
		v.Job, v.Jobs = new(st.site.place()), w.jobsOf(st)
	}
	switch {
	case st != nil && w.canJudge(st):
		v.judgeJob(st)
	case w.outOfMemory != nil:
		v.doubt("It ran out of memory before enough jobs had run to compare. One job may need more than the limit.")
	case st != nil:
		v.doubt("The run was too short to tell: give it some thousands of jobs.")
		v.isBystander = v.Jobs < fewJobs && len(st.suspects()) == 0
	}
	if w.fault != "" && v.Verdict != result.Grows {
		v.doubt("This process was not watched to its end: %s.", w.fault)
		v.isBystander = false
	}
	return v
}

func (w *watcher) risingLoops(stretches []*stretch) (loops []result.Loop) {
	for _, st := range stretches {
		if !w.canJudge(st) {
			continue
		}
		t := newTimeline(st.censuses)
		if used := measureMemory(st.censuses, t).used; t.trend(used) == result.Growing && t.slope(used) >= leastUnexplained {
			loops = append(loops, result.Loop{Place: st.site.place(), Passes: w.jobsOf(st), BytesPerPass: rounded(t.slope(used))})
		}
	}
	return loops
}

func (v *verdict) doubt(format string, args ...any) {
	v.Verdict, v.Reason = result.Undecided, fmt.Sprintf(format, args...)
}

func (v *verdict) judgeJob(st *stretch) {
	w, censuses := v.watcher, st.censuses
	if last := censuses[len(censuses)-1]; slices.Contains(slices.Collect(maps.Values(w.awaited)), last) && len(censuses) > leastCensuses {
		censuses = censuses[:len(censuses)-1] // the run ended before all its parts had come
	}
	if busy, idled := withoutIdling(censuses, w.code.sleeps()); idled {
		if censuses, v.Idled = busy, true; len(busy) < leastCensuses || busy[len(busy)-1].jobs < fewJobs {
			v.doubt("The run was too short to tell: the worker was idle for most of it.")
			return
		}
		v.Jobs = busy[len(busy)-1].jobs
	}
	t := newTimeline(censuses)
	last := censuses[len(censuses)-1]
	v.active = activityBetween(censuses[t.from], last)

	m := measureMemory(censuses, t)
	v.Garbage = m.garbage
	for i, c := range censuses {
		v.Series = append(v.Series, result.Point{Jobs: c.jobs, Bytes: int(m.used[i])})
	}
	growths := v.withoutAliases(w.code.findGrowth(censuses, t), t)
	unexplained := v.addHolders(growths, t, last, m)
	hasHolders := len(v.Holders) > 0

	switch {
	case hasHolders || m.trend == result.Growing && !m.mayBeGarbage:
		v.Verdict = result.Grows
	case m.mayBeGarbage:
		v.doubt("Memory rose, but that may be garbage. Run it for longer, so that PHP collects a few times.")
	case len(v.Others) > 0 && isRising(v.Others[0].Trend) || isRising(m.trend):
		v.doubt("Memory was still rising at the end, though not steadily. Run it for longer, to see whether it levels off.")
	case m.isHidden && w.outOfMemory == nil:
		v.doubt("No holder grew, but garbage may hide a rise. Run it for longer, so that PHP collects a few times.")
	case w.outOfMemory != nil:
		v.doubt("It ran out of memory, though nothing grew from job to job. One job may need more than the limit.")
	case st.outer != nil:
		v.Job, v.Jobs = new(st.outer.place()), st.outerPasses+1
		v.doubt("The run was too short to tell: give it more jobs. A loop inside them showed no growth.")
	default:
		v.Verdict = result.Steady
	}
	if hasHolders || isRising(m.trend) {
		v.UnexplainedBytesPerJob = rounded(unexplained)
		if !m.mayBeGarbage {
			v.BytesPerJob += unexplained
		}
	}
	if v.NativeBytesPerJob = rounded(m.native); m.native > 0 && !hasHolders {
		v.Verdict, v.Reason = result.Grows, ""
	} else if hasHolders {
		v.NativeBytesPerJob = 0 // a census of a growing heap takes some itself
	}
	if v.BytesPerJob = rounded(v.BytesPerJob); v.Verdict == result.Grows && v.BytesPerJob > 0 && v.MemoryLimit > 0 {
		v.JobsAtLimit = last.jobs + int(max(0, float64(v.MemoryLimit)-m.used[len(m.used)-1])/v.BytesPerJob)
	}
}

// addHolders describes what grew, and returns the bytes for each job that none of it explains.
func (v *verdict) addHolders(growths []*growth, t timeline, last *census, m memory) (unexplained float64) {
	// If a hidden table takes no memory, its calls were miscounted. But a holder that was weighed too heavy may cover that up.
	isCovered := m.residual < 0 && slices.ContainsFunc(growths, func(g *growth) bool { return !g.isHidden() && g.trend == result.Growing })
	growths = slices.DeleteFunc(growths, func(g *growth) bool { return g.isHidden() && m.trend == flat && !isCovered })
	fit := fitSizes(growths, t, m)
	var all []result.Holder
	for _, g := range growths {
		all = append(all, v.describe(g, t, last, fit))
	}
	slices.SortStableFunc(all, func(a, b result.Holder) int {
		return cmp.Or(cmp.Compare(b.BytesPerJob, a.BytesPerJob), cmp.Compare(lastBytes(b), lastBytes(a)), cmp.Compare(a.Holder, b.Holder))
	})
	for _, h := range all {
		if v.BytesPerJob += h.BytesPerJob; h.Trend == result.Growing {
			v.Holders = append(v.Holders, h)
		} else if isRising(h.Trend) || len(v.Others) < mostOthers {
			v.Others = append(v.Others, h)
		}
	}
	return fit.unexplained
}

func lastBytes(h result.Holder) int { return h.Series[len(h.Series)-1].Bytes }

func (v *verdict) describe(g *growth, t timeline, last *census, fit correction) result.Holder {
	entry, counts := g.entries(t)
	h := result.Holder{Trend: g.trend, Entry: entry, Path: v.watcher.code.pathTo(g.last(), last), Places: []result.Place{}}
	step := h.Path[len(h.Path)-1]
	h.Kind, h.Holder = step.Kind, step.String()
	h.Label = result.Short(h.Holder)
	h.Places = append(h.Places, v.watcher.placesOf(g, v.active)...)

	bytes := fit.bytesOf(g, entry, counts)
	for i := range bytes {
		h.Series = append(h.Series, result.Point{Jobs: int(t.jobs[i]), Entries: int(counts[i]), Bytes: int(bytes[i])})
	}
	if isRising(g.trend) {
		h.EntriesPerJob, h.BytesPerJob = rounded(t.rate(counts)), rounded(t.rate(bytes))
	}
	return h
}

// rounded keeps three significant digits, and at least the whole number.
func rounded(x float64) float64 {
	if x <= 0 {
		return 0
	}
	scale := math.Pow(10, max(0, 2-math.Floor(math.Log10(x))))
	return math.Round(x*scale) / scale
}
