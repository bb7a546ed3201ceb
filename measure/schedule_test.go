package measure

import "testing"

// Memory has risen by 1,000 bytes for each of 1,000 jobs, and the censuses have been dear.
func TestDearCensusesAreSpacedByThePaceOfMemory(t *testing.T) {
	for since, want := range map[int]int{1000: 2000, 700: 1500, 3000: 1500, 0: 1250} {
		st := &stretch{jobs: 1200, hasSuspects: true, last: reading{memory: 1000*1000 + 200*since}}
		for jobs := 100; jobs <= 1000; jobs += 100 {
			st.censuses = append(st.censuses, &census{jobs: jobs, reading: reading{memory: 1000 * jobs}})
		}
		w := &watcher{censusCost: 1_000_000, last: reading{time: 1_000_000}}
		if got := w.nextCensus(st); got != want {
			t.Errorf("at %d bytes for each job since, the next is at job %d, want %d", since, got, want)
		}
	}
}
