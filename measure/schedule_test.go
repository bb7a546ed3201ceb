package measure

import (
	"math/rand/v2"
	"testing"

	"zvalens/measure/result"
)

// scheduled follows a worker like Laravel's, whose one holder has dear entries. It returns the share of the time that censuses take.
func scheduled(jobs int, entries func(job int) int) (result.Trend, float64) {
	const jobTime, entryBytes, censusTime, entryTime = 600, 5000, 8000, 22
	st, w := &stretch{}, &watcher{}
	var series []float64
	for st.jobs = firstCensus; st.jobs <= jobs; st.jobs += min(w.nextCensus(st)-st.jobs, max(st.jobs/4, fewJobs), lookEvery/jobTime) {
		st.last.memory, w.last.time = entryBytes*entries(st.jobs), jobTime*st.jobs
		if st.censuses == nil || st.jobs >= w.nextCensus(st) {
			st.censuses, series = append(st.censuses, &census{jobs: st.jobs, reading: st.last}), append(series, float64(entries(st.jobs)))
			st.hasSuspects, st.risers = st.memoryRose(), 1
			w.censusCost += censusTime + entryTime*entries(st.jobs)
		}
	}
	return newTimeline(st.censuses).trend(series), float64(w.censusCost) / float64(jobTime*jobs)
}

func TestAnEvenLeakTakesFewCensuses(t *testing.T) {
	for jobs := 15_000; jobs < 200_000; jobs += 1000 {
		if trend, share := scheduled(jobs, func(job int) int { return job }); trend != result.Growing || share > 0.07 {
			t.Fatalf("over %d jobs the trend is %q, and censuses take %.3f of the time", jobs, trend, share)
		}
	}
}

func TestALeakGrowsThoughItsLastCensusIsFarFromTheRest(t *testing.T) {
	for jobs := fewJobs; jobs < 3000; jobs++ {
		if trend, _ := scheduled(jobs, func(job int) int { return job }); trend != result.Growing {
			t.Fatalf("over %d jobs the trend is %q", jobs, trend)
		}
	}
}

func TestFewCensusesStillSeeACap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		limit := 5000 + r.IntN(30_000)
		kept, _ := scheduled(limit*4/3, func(job int) int { return min(job, limit) })
		emptied, _ := scheduled(limit*4/3, func(job int) int { return job % limit })
		if kept == result.Growing || emptied == result.Growing {
			t.Fatalf("with a cap of %d, a cache that stays full is %s, and one that is emptied is %s", limit, kept, emptied)
		}
	}
}
