package measure

import "zvalens/measure/result"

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
	native       float64
	garbage      result.Garbage
}

func measureMemory(censuses []*census, t timeline) (m memory) {
	var resident, missedUnits []float64
	for _, c := range censuses {
		_, spare := c.bytes()
		m.used, m.missed = append(m.used, float64(c.memory-spare)), append(m.missed, float64(c.missed()))
		resident = append(resident, float64(c.resident))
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
	if rise := t.rate(resident) - 2*max(0, t.rate(m.used)); rise*t.span() >= leastNative && t.trend(resident) == result.Growing {
		m.native = rise
	}
	judged := censuses[t.from:]
	m.garbage = garbageIn(judged)
	last := judged[len(judged)-1]
	if last.freed < 0 && last.collectorIsOn && last.roots != judged[0].roots { // garbage may be in the figures
		m.mayBeGarbage = isRising(m.trend) && last.collections-judged[0].collections < 3 && (!m.garbage.Known || m.garbage.ValuesPerJob > 0)
		m.garbage.Known = m.garbage.Known && !m.mayBeGarbage
		if m.garbage.ValuesPerJob > 0 && !isRising(m.trend) {
			m.residual = 0
		}
	}
	return m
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
