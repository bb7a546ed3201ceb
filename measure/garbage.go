package measure

import (
	"slices"

	"zvalens/measure/result"
)

// mayCollect reports whether to run the cycle collector before a census, which tells garbage from a leak that no root leads to.
// PHP may run it at any time. Even so it is left alone until the census and PHP's own figure move apart, and always if it
// is off, or if it could call a destructor of the project's.
func (w *watcher) mayCollect(st *stretch) (bool, error) {
	if n := len(st.censuses); n > 1 && !st.needsCollecting {
		rise := st.censuses[n-1].missed() - st.censuses[n-2].missed()
		st.needsCollecting = rise > 0 || rise < -smallRise
	}
	if !st.needsCollecting || !st.last.collectorIsOn {
		return false, nil
	}
	files, err := w.link.ask("destructors")
	if err != nil {
		return false, err
	}
	st.cannotCollect = slices.ContainsFunc(files[1:], func(name string) bool { f := w.fileNamed(name); return f == nil || f.inProject })
	return !st.cannotCollect, nil
}

func garbageIn(censuses []*census) result.Garbage {
	first, last := censuses[0], censuses[len(censuses)-1]
	g := result.Garbage{
		Known:        last.freed >= 0 || last.collections > first.collections || last.missed() <= first.missed(),
		ValuesPerJob: rounded(float64(last.swept-first.swept) / float64(last.jobs-first.jobs)),
		CollectorOff: !slices.ContainsFunc(censuses, func(c *census) bool { return c.collectorIsOn }),
	}
	freed, jobs := 0, 0
	for i, c := range censuses[1:] {
		before := censuses[i]
		if before.freed >= 0 && c.freed >= 0 && c.collections-before.collections <= 1 { // PHP has not collected between them
			freed, jobs = freed+c.freed, jobs+c.jobs-before.jobs
		}
	}
	if g.ValuesPerJob > 0 {
		g.BytesPerJob = rounded(float64(freed) / float64(max(1, jobs)))
	}
	return g
}
