package term

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// quietTime is how long a run may take before it shows a bar.
const quietTime = 500 * time.Millisecond

// Progress returns a callback that draws a bar once a run that began at start has grown long, and
// erases it at the last item. It is nil when w is not a terminal.
func Progress(w io.Writer, label string, start time.Time) func(done, total int) {
	if !IsTerminal(w) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	var bar *progressbar.ProgressBar
	return func(done, total int) {
		if bar == nil {
			if done == total || time.Since(start) < quietTime {
				return
			}
			bar = progressbar.NewOptions(total,
				progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label), progressbar.OptionShowCount(),
				progressbar.OptionSetWidth(30), progressbar.OptionSetPredictTime(false),
				progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		_ = bar.Set(done) // a bar that cannot be drawn is no reason to stop
	}
}
