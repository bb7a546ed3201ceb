package measure

import (
	"slices"

	"zvalens/analysis/sites"
)

// muchLonger is how many times longer than a job an idle pass is blocked. Load on a machine or a server stretches a job's own waits by less.
const muchLonger = 10

// interval is the passes between two censuses.
type interval struct {
	passes     int
	waitEach   float64 // microseconds by the clock for each pass, without those in which other programs had the processor
	sleepsEach float64 // calls of sleep() and its like
	gain       float64 // the units that all holders gained
	isAsleep   bool    // the passes waited for something, and hardly ran
	regulars   int     // how many other sites ran in at least a quarter as many passes
}

func intervalBetween(from, to *census, sleeps map[int]bool) interval {
	in := interval{passes: to.jobs - from.jobs}
	// One clock leaves out the probe's reports and the other the waits for a processor, so the lesser is nearer the truth.
	cpu, clock := to.time-from.time, min(to.clock-from.clock, to.unhindered-from.unhindered)
	in.waitEach = float64(clock) / float64(in.passes)
	in.isAsleep = 2*(to.waits-from.waits) >= in.passes && clock > 3*cpu
	in.gain = to.units() - from.units()
	for id, passes := range activityBetween(from, to) {
		if sleeps[id] {
			in.sleepsEach += float64(passes) / float64(in.passes)
		} else if 4*passes >= in.passes {
			in.regulars++
		}
	}
	return in
}

// sleeps returns the sites of the calls that only wait.
func (c *code) sleeps() map[int]bool {
	ids := map[int]bool{}
	for _, function := range sites.Sleepers {
		for _, call := range c.callsOf(function) {
			ids[call.site.id] = true
		}
	}
	return ids
}

// withoutIdling leaves out the passes in which a worker only polled an empty queue, or growth would seem to have stopped.
// Those run less code than jobs do and keep less, and yet they sleep more often or are blocked for much longer.
// It returns copies whose jobs are counted without them.
func withoutIdling(censuses []*census, sleeps map[int]bool) (busy []*census, idled bool) {
	intervals := make([]interval, len(censuses)-1)
	for i := range intervals {
		intervals[i] = intervalBetween(censuses[i], censuses[i+1], sleeps)
	}
	regulars := slices.MaxFunc(intervals, func(a, b interval) int { return a.regulars - b.regulars }).regulars
	var waits, naps, gains []float64
	for _, in := range intervals {
		if 10*in.regulars > 9*regulars {
			waits, naps, gains = append(waits, in.waitEach), append(naps, in.sleepsEach), append(gains, in.gain/float64(in.passes))
		}
	}
	slices.Sort(waits) // the least is often an error of the clocks
	isBusy := func(in interval) bool {
		keeps := in.gain >= max(leastGain, slices.Min(gains)/2*float64(in.passes))
		waitsMore := in.sleepsEach > max(0.5, 2*slices.Min(naps)) || in.waitEach > muchLonger*waits[len(waits)/2]
		return !in.isAsleep || 10*in.regulars > 9*regulars || !waitsMore || keeps
	}
	// The jobs begin and end somewhere inside an interval, which is left out too.
	first, last := slices.IndexFunc(intervals, isBusy), len(intervals)-1
	for !isBusy(intervals[last]) {
		last--
	}
	if first > 0 {
		first++
	}
	if last < len(intervals)-1 {
		last--
	}
	idlePasses := censuses[first].jobs - censuses[0].jobs
	for i := first; i <= last+1; i++ {
		if i > first && !isBusy(intervals[i-1]) {
			idlePasses += intervals[i-1].passes
			continue
		}
		shifted := *censuses[i]
		shifted.jobs -= idlePasses
		busy = append(busy, &shifted)
	}
	return busy, last < len(intervals)-1 || idlePasses > 0
}
