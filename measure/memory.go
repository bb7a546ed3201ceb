package measure

import (
	"slices"

	"zvalens/measure/result"
)

const (
	// leastUnexplained is the bytes for each job under which a rise outside any holder is within the error of the sizes.
	leastUnexplained = 8
	// leastNative is the rise in resident memory, over the judged jobs, that caches such as SQLite's do not explain.
	leastNative = 4 << 20
)

// memory is how the whole process's memory went, beside what the census found.
type memory struct {
	used         []float64    // at each census, with arrays at their size on average
	missed       []float64    // what the census did not find, or if negative counted too often
	residual     float64      // its rate
	trend        result.Trend // and its trend, if the whole has risen too
	mayBeGarbage bool
	isHidden     bool // garbage comes and goes, and a rise could not be seen behind it
	native       float64
	garbage      result.Garbage
}

func measureMemory(censuses []*census, t timeline) memory {
	m := memoryIn(censuses, t)
	resident := seriesOf(censuses, func(c *census) int { return c.resident })
	if rise := t.rate(resident) - 2*max(0, t.rate(m.used)); rise*t.span() >= leastNative && t.trend(resident) == result.Growing {
		m.native = rise
	}
	judged := censuses[t.from:]
	m.garbage = garbageIn(judged)
	if last := judged[len(judged)-1]; last.freed < 0 && last.collectorIsOn && last.roots != judged[0].roots {
		m.allowForGarbage(censuses, t)
	}
	return m
}

func memoryIn(censuses []*census, t timeline) (m memory) {
	var missedUnits []float64
	for _, c := range censuses {
		_, spare := c.bytes()
		m.used, m.missed = append(m.used, float64(c.memory-spare)), append(m.missed, float64(c.missed()))
	}
	if !isLoadingMany(censuses, t) {
		m.missed = withoutLoading(m.missed, censuses, t)
	}
	for _, bytes := range m.missed {
		missedUnits = append(missedUnits, bytes/bytesPerUnit)
	}
	if m.residual = t.slope(m.missed); m.residual >= leastUnexplained && t.slope(m.used) >= leastUnexplained {
		m.trend = t.trend(missedUnits)
	}
	return m
}

// allowForGarbage goes by the clean censuses. Without those, it says whether garbage may be the rise, or may hide one.
func (m *memory) allowForGarbage(censuses []*census, t timeline) {
	collections := censuses[len(censuses)-1].collections - censuses[t.from].collections
	hasGarbage := m.garbage.ValuesPerJob > 0
	if clean := cleanAmong(censuses, t); clean != nil {
		cleanTime := timeline{jobs: seriesOf(clean, func(c *census) int { return c.jobs })}
		settled := memoryIn(clean, cleanTime)
		if m.residual, m.trend = settled.residual, settled.trend; cleanTime.isNoise(settled.missed) && !isRising(m.trend) {
			m.residual = 0
		}
		m.garbage.Known = true
	} else if isRising(m.trend) {
		m.mayBeGarbage = collections < 3 && (!m.garbage.Known || hasGarbage)
	} else if hasGarbage {
		m.isHidden = t.scatter(m.missed) >= leastUnexplained*t.span()
		if m.residual > 0 || t.isNoise(m.missed) {
			m.residual = 0
		}
	}
	if m.garbage.Known = m.garbage.Known && !m.mayBeGarbage && !m.isHidden; hasGarbage {
		for i, jobs := range t.jobs {
			m.missed[i] = m.residual * jobs
		}
	}
}

// cleanAmong returns the judged censuses that have no garbage in them, and the one before if they are few. It returns
// nil unless they cover a third of what is judged, and some two have no loading of files between them.
func cleanAmong(censuses []*census, t timeline) (clean []*census) {
	for i, c := range slices.Backward(censuses) {
		if c.isClean && (i >= t.from || len(clean) < 2) {
			clean = slices.Insert(clean, 0, c)
		}
	}
	for i := 1; i < len(clean); i++ {
		judgedJobs := float64(clean[len(clean)-1].jobs) - max(float64(clean[0].jobs), t.jobs[t.from])
		if 3*judgedJobs >= t.span() && (clean[i].files == clean[i-1].files || isLoadingMany(censuses, t)) {
			return clean
		}
	}
	return nil
}

// withoutLoading takes compiled code out of a series: where a file was loaded, it rises at its usual rate.
func withoutLoading(series []float64, censuses []*census, t timeline) []float64 {
	var rise, jobs float64
	for i := t.from + 1; i < len(series); i++ {
		if censuses[i].files == censuses[i-1].files {
			rise, jobs = rise+series[i]-series[i-1], jobs+t.jobs[i]-t.jobs[i-1]
		}
	}
	without := []float64{series[0]}
	for i := 1; i < len(series); i++ {
		step := series[i] - series[i-1]
		if censuses[i].files != censuses[i-1].files {
			step = min(step, rise/max(1, jobs)*(t.jobs[i]-t.jobs[i-1]))
		}
		without = append(without, without[i-1]+step)
	}
	return without
}
