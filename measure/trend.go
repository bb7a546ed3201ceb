package measure

import (
	"math"
	"slices"

	"zvalens/measure/result"
)

// flat is the trend of what has not grown enough to speak of.
const flat result.Trend = ""

const (
	// leastCensuses is how many a trend is read from. Fewer would too often rise by chance.
	leastCensuses = 6
	// leastGain is the fewest units that count as growth: two in each third of what is judged.
	leastGain = 6
	// leastDoubt is the fewest units that make an uneven rise worth a longer run.
	leastDoubt = 32
	// unseenTop is how far over the most that any census saw a buffer may go, before it is flushed.
	unseenTop = 1.25
)

// timeline is the job at which each census was taken. The first quarter of a run is left to warm-up, and is not judged.
type timeline struct {
	jobs []float64
	from int // the first census that is judged
}

func newTimeline(censuses []*census) timeline {
	var t timeline
	for i, c := range censuses {
		t.jobs = append(t.jobs, float64(c.jobs))
		if c.jobs <= censuses[len(censuses)-1].jobs/4 && i <= len(censuses)-leastCensuses {
			t.from = i
		}
	}
	return t
}

func (t timeline) span() float64 { return t.jobs[len(t.jobs)-1] - t.jobs[t.from] }

// floor returns, for each census, the least that a series is from then on: what is never given back.
func floor(series []float64) []float64 {
	low := slices.Clone(series)
	for i := len(low) - 2; i >= 0; i-- {
		low[i] = min(low[i], low[i+1])
	}
	return low
}

// rate returns what a series gains for good with each job.
func (t timeline) rate(series []float64) float64 {
	return (series[len(series)-1] - slices.Min(series[t.from:])) / t.span()
}

// slope is the rate of a series that may fall, or be noisy: the median of the slopes between all pairs of censuses.
func (t timeline) slope(series []float64) float64 {
	var slopes []float64
	for i := t.from; i < len(series); i++ {
		for j := i + 1; j < len(series); j++ {
			slopes = append(slopes, (series[j]-series[i])/(t.jobs[j]-t.jobs[i]))
		}
	}
	slices.Sort(slopes)
	return slopes[len(slopes)/2]
}

// scatter returns the width of the band about its slope in which the judged part of a series lies.
func (t timeline) scatter(series []float64) float64 {
	var offsets []float64
	for i, slope := t.from, t.slope(series); i < len(series); i++ {
		offsets = append(offsets, series[i]-slope*t.jobs[i])
	}
	return slices.Max(offsets) - slices.Min(offsets)
}

// isNoise reports whether a series has moved less by its slope than by its scatter.
func (t timeline) isNoise(series []float64) bool {
	return math.Abs(t.slope(series))*t.span() < t.scatter(series)
}

// shape is what trend asks of the judged part of a series.
type shape struct {
	gain     float64
	thirds   [3]float64 // the gain in each
	fall     float64    // the deepest
	leap     float64    // the most gained between two censuses
	leapJobs float64    // the jobs between those
	lastGain float64
	rises    int     // how many times the floor rose between two censuses
	pause    float64 // the most jobs for which it stood still, before it rose again
	lastRest float64 // the jobs since it last rose
}

func (t timeline) shapeOf(series []float64) (s shape) {
	low, peak := floor(series), series[t.from]
	third := t.span() / 3
	for i := t.from + 1; i < len(series); i++ {
		peak = max(peak, series[i])
		s.fall = max(s.fall, peak-series[i])
		gain, jobs := low[i]-low[i-1], t.jobs[i]-t.jobs[i-1]
		if gain == 0 {
			s.lastRest += jobs
			continue
		}
		s.gain, s.rises, s.pause, s.lastRest = s.gain+gain, s.rises+1, max(s.pause, s.lastRest), 0
		if s.lastGain = gain; gain > s.leap {
			s.leap, s.leapJobs = gain, jobs
		}
		for part := range s.thirds {
			start := t.jobs[t.from] + float64(part)*third
			s.thirds[part] += gain * max(0, min(t.jobs[i], start+third)-max(t.jobs[i-1], start)) / jobs
		}
	}
	return s
}

// trend tells steady growth from the other ways in which a size can go. The series is in units.
func (t timeline) trend(series []float64) result.Trend {
	s := t.shapeOf(series)
	// Growth that comes in bursts rests between them. A rest well past all earlier ones, in which more was due, is the end of it.
	hasStopped := s.lastRest > 2*s.pause && s.lastRest*s.gain/t.span() >= leastGain/2
	switch {
	case s.fall > 0 && (s.gain <= 2*s.fall || hasCycled(series, s.gain)):
		return t.ifLarge(series, result.Flushed)
	case s.lastRest == 0 && s.lastGain == s.leap && s.leap >= max(leastDoubt, t.span()/10) && s.rises < 3: // it may have only begun
		return result.Late
	case s.gain < leastGain || hasStopped || s.isOneEvent(t.span()):
		return t.ifLarge(series, result.Levelled)
	case hasCycled(series, s.gain): // the last few censuses may each have come at a later point of the cycle
		return result.Late
	case slices.Min(s.thirds[:]) >= s.gain/9 && !s.slows():
		return result.Growing
	case s.gain-s.leap < leastDoubt || s.thirds[2] < s.thirds[0]/8 && s.lastRest > s.pause:
		return t.ifLarge(series, result.Levelled)
	case s.thirds[2] < s.thirds[0]:
		return result.Slowing
	}
	return result.Late
}

// hasCycled reports whether a series has twice given back half of some gain, warm-up included, and ends about where it has been.
// Late censuses are far apart, and may all miss the low point of a buffer that is flushed.
func hasCycled(series []float64, gain float64) bool {
	falls, top, peak := 0, series[0], 0.0
	for i, size := range series[1:] {
		if top = max(top, size); top-size >= gain/2 && size < series[i] && (i+2 == len(series) || series[i+2] >= size) {
			falls, top, peak = falls+1, size, max(peak, top)
		}
	}
	return falls >= 2 && series[len(series)-1] <= unseenTop*peak
}

// isOneEvent reports whether a single leap, as when a class is loaded, is most of the gain and far more than its jobs' share.
func (s shape) isOneEvent(span float64) bool {
	return s.gain-s.leap < s.gain*min(1.0/4, (1-s.leapJobs/span)/2)
}

// slows reports whether the last third gained clearly less than the first, and less than chance explains.
func (s shape) slows() bool {
	burst := 1.0
	if s.pause > 0 {
		burst = s.gain / float64(s.rises)
	}
	first, last := s.thirds[0], s.thirds[2]
	return last < 0.7*first && first-last > 2*math.Sqrt(burst*(first+last))
}

func (timeline) ifLarge(series []float64, trend result.Trend) result.Trend {
	if slices.Max(series)-slices.Min(series) < leastDoubt {
		return flat
	}
	return trend
}

func isRising(trend result.Trend) bool {
	return trend == result.Growing || trend == result.Slowing || trend == result.Late
}
