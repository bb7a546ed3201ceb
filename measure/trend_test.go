package measure

import (
	"math/rand/v2"
	"testing"

	"zvalens/measure/result"
)

// sampled takes censuses as a long run does: close together at first, and then far apart.
func sampled(r *rand.Rand, size func(job int) int) result.Trend {
	var censuses []*census
	var series []float64
	for job, last := firstCensus, 15_000+r.IntN(50_000); job < last; {
		censuses, series = append(censuses, &census{jobs: job}), append(series, float64(size(job)))
		ratio := closeRatio
		if job > 2500 {
			ratio = []float64{earlyRatio, unevenRatio, wideRatio}[r.IntN(3)]
		}
		job += max(firstCensus/2, int(float64(job)*(ratio-1)))
	}
	return newTimeline(censuses).trend(series)
}

func TestACacheThatIsEmptiedAtItsCapDoesNotGrow(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		limit := 200 + r.IntN(1000)
		if sampled(r, func(job int) int { return job % limit }) == result.Growing {
			t.Fatalf("a cache with a cap of %d is said to grow", limit)
		}
	}
}

func TestALeakGrowsBesideABufferThatIsFlushed(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		limit := 200 + r.IntN(1000)
		if trend := sampled(r, func(job int) int { return job%limit + job/2 }); !isRising(trend) {
			t.Fatalf("beside a cap of %d, the trend is %q", limit, trend)
		}
	}
}
