package term

import (
	"io"
	"os"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// quietTime is how long a run may take before it shows a bar.
const quietTime = 500 * time.Millisecond

// Progress returns a callback that draws a bar once a run that began at start has grown long, and
// erases it at the last item. It is nil when w is not a terminal.
func Progress(w io.Writer, label string, start time.Time) func(done, total int) {
	if !IsTerminal(w) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	var screen *mpb.Progress
	var bar *mpb.Bar
	return func(done, total int) {
		if bar == nil {
			if done == total || time.Since(start) < quietTime {
				return
			}
			screen = mpb.New(mpb.WithOutput(w), mpb.WithWidth(32))
			bar = screen.AddBar(int64(total), mpb.BarRemoveOnComplete(),
				mpb.PrependDecorators(decor.Name(label)), mpb.AppendDecorators(decor.CountersNoUnit("(%d/%d)")))
		}
		if bar.SetCurrent(int64(done)); done == total {
			screen.Wait()
		}
	}
}
