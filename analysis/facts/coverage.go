package facts

import "fmt"

// Job is code that runs again and again in one process, and was checked for growth.
type Job struct {
	Place
	Name    string // such as "ImportPrices::handle()" or "the loop in Consumer::run"
	Unit    string // what one run is for, such as "message"
	Runtime string // what calls it, such as "Laravel's queue"
	Gap     *Note  // why it was checked only in part, at the call that stopped it; nil if it is complete
}

// Coverage says how much of a project the growth check has seen.
type Coverage struct {
	Jobs   []Job
	Advice []string // sentences on settings that match nothing, and on runtimes that no stub covers
}

// Partial returns how many jobs were checked only in part.
func (c Coverage) Partial() (n int) {
	for _, job := range c.Jobs {
		if job.Gap != nil {
			n++
		}
	}
	return n
}

// Summary says how many jobs were checked or, with none, how to name one.
func (c Coverage) Summary() string {
	jobs := fmt.Sprintf("%d jobs", len(c.Jobs))
	switch {
	case len(c.Jobs) == 0:
		return "No job was found, so growth in workers was not checked. Name the method that your worker calls under jobs in zvalens.toml."
	case len(c.Jobs) == 1 && c.Partial() == 1:
		return "1 job was checked for growth, but only in part: zvalens jobs says why."
	case len(c.Jobs) == 1:
		return "1 job was checked for growth."
	case c.Partial() > 0:
		return fmt.Sprintf("%s were checked for growth, %d only in part: zvalens jobs says why.", jobs, c.Partial())
	}
	return jobs + " were checked for growth."
}

// Why says whether a holder grows, by the four things that must be so if it does.
type Why struct {
	Holder                         string // with its namespace
	Verdict                        string // a sentence
	Lasts, Repeats, Gains, Removal []Note
}

// Facts yields each question that has an answer.
func (w Why) Facts(yield func(question string, answer []Note) bool) {
	questions := []string{"Does it last?", "Does a write to it repeat?", "Does the write add an entry?", "Does anything take entries out?"}
	for i, answer := range [][]Note{w.Lasts, w.Repeats, w.Gains, w.Removal} {
		if answer != nil && !yield(questions[i], answer) {
			return
		}
	}
}
