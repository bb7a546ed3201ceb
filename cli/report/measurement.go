package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"zvalens/cli/term"
	"zvalens/measure/result"
)

// MeasuringStatus is the line of progress that a terminal shows.
func MeasuringStatus(processes, jobs, memory int) string {
	switch {
	case processes == 0:
		return " zvalens: waiting for PHP "
	case jobs == 0:
		return " zvalens: waiting for jobs "
	}
	return fmt.Sprintf(" zvalens: %s jobs, %s ", result.Number(jobs), result.Size(float64(memory)))
}

type measurement struct {
	*result.Report
	term.Painter
	out strings.Builder
}

// Measurement spells the report of a run.
func Measurement(r *result.Report, p term.Painter) string {
	m := &measurement{Report: r, Painter: p}
	var groups [][]result.Process
	idle := 0
	for _, process := range r.Processes {
		i := slices.IndexFunc(groups, func(group []result.Process) bool { return group[0].Group == process.Group })
		switch {
		case process.Verdict == result.NoJob:
			idle++
		case i < 0:
			groups = append(groups, []result.Process{process})
		default:
			groups[i] = append(groups[i], process)
		}
	}
	order := []result.Verdict{result.Grows, result.Undecided, result.Steady}
	slices.SortStableFunc(groups, func(a, b []result.Process) int {
		return slices.Index(order, a[0].Verdict) - slices.Index(order, b[0].Verdict)
	})
	for _, group := range groups {
		m.group(group)
	}
	switch {
	case len(groups) == 0:
		m.line("\nThe run was too short to tell: no loop or callback repeated often enough to be a job.")
	case idle == 1:
		m.line("\n1 other PHP process ran no jobs.")
	case idle > 1:
		m.line("\n%s other PHP processes ran no jobs.", result.Number(idle))
	}
	m.findings()
	for _, note := range r.Notes {
		m.line("%s", term.Escape(note))
	}
	if r.Ended == result.Exited && r.ExitStatus > 0 {
		m.line("The command exited with status %d.", r.ExitStatus)
	} else if r.Ended == result.Exited && r.ExitStatus < 0 {
		m.line("The command was ended by a signal.")
	}
	return m.out.String()
}

func (m *measurement) line(format string, args ...any) { fmt.Fprintf(&m.out, format+"\n", args...) }

func (m *measurement) where(place result.Place) string {
	return fmt.Sprintf("%s:%d", term.Escape(place.File), place.Line)
}

// group reports like processes by the one that did most jobs.
func (m *measurement) group(group []result.Process) {
	p := slices.MaxFunc(group, func(a, b result.Process) int { return a.Jobs - b.Jobs })
	m.line("")
	if len(m.Processes) > 1 {
		script := "PHP"
		if p.Script != "" {
			script = term.Escape(p.Script)
		}
		heading := fmt.Sprintf("%s, process %d:", script, p.PID)
		if len(group) > 1 {
			heading = fmt.Sprintf("%s, %d processes alike. The busiest, %d:", script, len(group), p.PID)
		}
		m.line("%s", m.Paint(term.Bold, heading))
	}
	m.headline(p)
	if p.Idled {
		m.line("A job is one pass of %s, leaving out the time in which it was idle.", m.where(*p.Job))
	} else if p.Job != nil {
		m.line("A job is one pass of %s.", m.where(*p.Job))
	}
	for _, h := range p.Holders {
		m.holder(h, h.Rate())
	}
	for _, h := range p.Others {
		switch h.Trend {
		case result.Slowing:
			m.holder(h, h.Gain()+", and slowing")
		case result.Late:
			m.holder(h, "rose towards the end")
		}
	}
	m.remainder(p)
	for _, loop := range p.OtherLoops {
		m.line("Outside the jobs, memory rose by %s in each of %s passes of %s.",
			result.Size(loop.BytesPerPass), result.Number(loop.Passes), m.where(loop.Place))
	}
	if p.Verdict == result.Steady {
		m.bounded(p.Others, result.Levelled, "Filled, then stayed level")
		m.bounded(p.Others, result.Flushed, "Filled, and emptied again")
	}
}

func (m *measurement) headline(p result.Process) {
	jobs := result.Number(p.Jobs) + " jobs"
	switch {
	case p.Verdict == result.Steady:
		m.line("%s; %s", jobs, m.Paint(term.Green, "nothing grows."))
	case p.Verdict == result.Undecided && p.Job == nil:
		m.line("%s", m.Paint(term.Yellow, term.Escape(p.Reason)))
	case p.Verdict == result.Undecided:
		m.line("%s. %s", jobs, m.Paint(term.Yellow, term.Escape(p.Reason)))
	case p.JobsAtLimit > 0 && p.OutOfMemory == nil:
		scale := math.Pow(10, max(0, math.Floor(math.Log10(float64(p.JobsAtLimit)))-1))
		m.line("%s; memory rose by %s for each. At that rate the %s limit is reached after about %s.", jobs, result.Size(p.BytesPerJob),
			result.Size(float64(p.MemoryLimit)), result.Number(int(math.Round(float64(p.JobsAtLimit)/scale)*scale)))
	default:
		m.line("%s; memory rose by %s for each.", jobs, result.Size(p.BytesPerJob+p.NativeBytesPerJob))
	}
	if p.OutOfMemory != nil {
		m.line("The %s memory limit was exhausted at %s.", result.Size(float64(p.MemoryLimit)), m.where(*p.OutOfMemory))
	}
}

func (m *measurement) holder(h result.Holder, gain string) {
	m.line("\n%s   %s", m.Paint(term.Bold, term.Escape(h.Label)), term.Escape(gain))
	headings := map[result.Role]string{result.Adds: "added at", result.Calls: "called at", result.Makes: "made at"}
	if !slices.ContainsFunc(h.Places, func(place result.Place) bool { return place.Role == result.Adds }) {
		headings[result.Declares] = "declared"
	}
	for _, place := range h.Places {
		if heading := headings[place.Role]; heading != "" {
			m.line("  %-9s %s", heading, m.Paint(term.Cyan, m.where(place)))
		}
	}
	if path := h.KeptBy(); path != "" {
		m.line("  %-9s %s", "kept by", term.Escape(path))
	}
}

func (m *measurement) remainder(p result.Process) {
	switch {
	case p.UnexplainedBytesPerJob >= 1 && len(p.Holders) > 0:
		m.line("%s for each job is in no holder that PHP code can see.", result.Size(p.UnexplainedBytesPerJob))
	case p.UnexplainedBytesPerJob >= 1:
		m.line("%s for each job is unexplained: it is in no holder that PHP code can see, so look at resources and extensions.",
			result.Size(p.UnexplainedBytesPerJob))
	case len(p.Holders) > 0 && !p.Garbage.Known && !p.Garbage.CollectorOff:
		m.line("Garbage may hide a further rise, so the sizes are rough. Run it for longer, so that PHP collects a few times.")
	case len(p.Holders) > 0:
		m.line("No part of the rise is unexplained.")
	}
	if p.NativeBytesPerJob > 0 {
		m.line("%s for each job is unexplained, and outside PHP's own memory and its limit: an extension or a C library keeps it.",
			result.Size(p.NativeBytesPerJob))
	}
	switch g := p.Garbage; {
	case g.CollectorOff && p.UnexplainedBytesPerJob > 0:
		m.line("The cycle collector is off, so that may be garbage in rings, which nothing frees.")
	case !g.Known && p.UnexplainedBytesPerJob > 0:
		m.line("That may be garbage that waits for the collector, which zvalens does not run where your code has destructors.")
	case g.BytesPerJob > 0:
		m.line("Each job leaves %s of garbage for the collector.", result.Size(g.BytesPerJob))
	case g.ValuesPerJob > 0:
		m.line("Each job leaves %g values of garbage for the collector.", g.ValuesPerJob)
	}
}

func (m *measurement) bounded(others []result.Holder, trend result.Trend, heading string) {
	const most = 3
	var labels []string
	for _, h := range others {
		if h.Trend == trend && len(labels) < most && !slices.Contains(labels, term.Escape(h.Label)) {
			labels = append(labels, term.Escape(h.Label))
		}
	}
	if len(labels) > 0 {
		m.line("%s: %s.", heading, strings.Join(labels, ", "))
	}
}

var findingWords = []struct {
	status result.Status
	words  string
}{
	{result.Confirmed, "confirmed"},
	{result.Flat, "stayed flat"},
	{result.Reached, "no verdict"},
	{result.NotReached, "never reached"},
	{result.Garbaged, "makes garbage"},
}

func (m *measurement) findings() {
	if len(m.Findings) > 0 {
		m.line("\nFindings of zvalens check, in this run:")
	}
	for _, kind := range findingWords {
		for _, f := range m.Findings {
			if f.Status == kind.status {
				m.line("  %-13s  %s  %s  %s", kind.words, m.where(f.Place), f.Code, term.Escape(result.Short(f.Holder)))
			}
		}
	}
}
