package analysis

import "context"

// Wait is how many steps a request may spend on the whole program. A million take about a second.
type Wait int

// The waits.
const (
	Instant Wait = 6_000   // it does not even begin on the jobs, or on the rings of a long function
	Brief   Wait = 60_000  // enough for all of a small project
	Long    Wait = 800_000 // for a request that will not be made again
)

// stepsPerLook is what summing up one function costs, which looks at the context once.
const stepsPerLook = 32

// allowance is a context that ends after so many steps. Unlike a deadline, it gives the same result each time.
type allowance struct {
	context.Context
	steps int
}

func (a *allowance) Spend(steps int) { a.steps -= steps }

func (a *allowance) Err() error {
	if a.Spend(stepsPerLook); a.steps < 0 {
		return context.DeadlineExceeded
	}
	return a.Context.Err()
}

// Done is asked for only by work that would wait for another query, which no allowance covers.
func (a *allowance) Done() <-chan struct{} {
	a.steps = -1
	done := make(chan struct{})
	close(done)
	return done
}

// HasEnded looks at the context without spending any steps.
func (a *allowance) HasEnded() bool { return a.steps < 0 || a.Context.Err() != nil }

func hasEnded(ctx context.Context) bool {
	if a, ok := ctx.(*allowance); ok {
		return a.HasEnded()
	}
	return ctx.Err() != nil
}
