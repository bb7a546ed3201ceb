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
	residual     float64      // the bytes for each job that the census missed, or if negative counted too often
	trend        result.Trend // of what it missed
	mayBeGarbage bool
	native       float64
	garbage      result.Garbage
}

func measureMemory(censuses []*census, t timeline) (m memory) {
	var missed, missedUnits, resident []float64
	for _, c := range censuses {
		found, spare := c.bytes()
		m.used, missed = append(m.used, float64(c.memory-spare)), append(missed, float64(c.memory-found))
		missedUnits, resident = append(missedUnits, float64(c.memory-found)/bytesPerUnit), append(resident, float64(c.peakResident))
	}
	m.residual = t.slope(missed)
	if m.residual >= leastUnexplained && t.slope(m.used) >= leastUnexplained {
		m.trend = t.trend(missedUnits)
	}
	if rise := t.rate(resident) - 2*max(0, t.rate(m.used)); rise*t.span() >= leastNative && t.trend(resident) == result.Growing {
		m.native = rise
	}
	judged := censuses[t.from:]
	m.garbage = garbageIn(judged)
	last := judged[len(judged)-1]
	m.mayBeGarbage = last.freed < 0 && last.collectorIsOn && last.collections-judged[0].collections < 3 && last.roots > judged[0].roots
	return m
}

func garbageIn(censuses []*census) result.Garbage {
	last := censuses[len(censuses)-1]
	g := result.Garbage{CollectorOff: !slices.ContainsFunc(censuses, func(c *census) bool { return c.collectorIsOn })}
	g.Known = last.freed >= 0 || last.collections > censuses[0].collections
	g.ValuesPerJob = rounded(float64(last.swept-censuses[0].swept) / float64(last.jobs-censuses[0].jobs))
	freed, jobs := 0, 0
	for i, c := range censuses[1:] {
		if c.freed >= 0 && c.collections-censuses[i].collections <= 1 { // PHP has not collected by itself in between
			freed, jobs = freed+c.freed, jobs+c.jobs-censuses[i].jobs
		}
	}
	if g.ValuesPerJob > 0 {
		g.BytesPerJob = rounded(float64(freed) / float64(max(1, jobs)))
	}
	return g
}
