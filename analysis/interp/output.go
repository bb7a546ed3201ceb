package interp

import (
	"context"
	"slices"

	"zvalens/analysis/dump"
	"zvalens/analysis/ir"
)

// Line is what xdebug_debug_zval() prints for one name.
type Line struct {
	Spot
	Text    string
	Certain bool
}

// Output runs a file as the entry script and returns its dumps.
func Output(ctx context.Context, world World, file *ir.File) ([]Line, error) {
	return printed(ctx, world, file, false)
}

// NativeOutput is Output for debug_zval_dump(), by which a PHP with no Xdebug can judge the analysis.
// Every object has the number 0, and no array is marked as packed.
func NativeOutput(ctx context.Context, world World, file *ir.File) ([]Line, error) {
	return printed(ctx, world, file, true)
}

func printed(ctx context.Context, world World, file *ir.File, native bool) (lines []Line, err error) {
	policy := &printing{native: native}
	err = Run(ctx, world, file.Main, policy)
	lines = policy.lines
	for i := range lines {
		lines[i].Certain = lines[i].Certain && err == nil
	}
	return lines, err
}

// printing is the policy for counts, and keeps what the script printed.
type printing struct {
	counts
	native bool
	lines  []Line
}

func (p *printing) Stop() {
	if p.anyEnded || p.State == nil {
		p.lines = p.finished.lines()
		return
	}
	p.lines = p.State.output.lines() // it never ends, or was stopped: the lines of one path, with no claim
	for i := range p.lines {
		p.lines[i].Certain = false
	}
}

// output is the lines that a path has printed, last first. Paths share what they printed before they parted.
type output struct {
	Line
	before *output
	count  int
}

func (o *output) with(line Line) *output { return &output{line, o, o.size() + 1} }

func (o *output) size() int {
	if o == nil {
		return 0
	}
	return o.count
}

func (o *output) lines() []Line { return o.since(nil) }

func (o *output) since(shared *output) []Line {
	var lines []Line
	for ; o != shared; o = o.before {
		lines = append(lines, o.Line)
	}
	slices.Reverse(lines)
	return lines
}

// joinOutput returns lines that hold for both. A line is certain only if both print it, and the same.
func joinOutput(a, b *output) *output {
	x, y := a, b
	for x != y {
		if x.size() >= y.size() {
			x = x.before
		} else {
			y = y.before
		}
	}
	joined, ours, theirs := x, a.since(x), b.since(x)
	if len(ours) < len(theirs) {
		ours, theirs = theirs, ours
	}
	// The shorter list is matched against the start and the end of the longer.
	head, tail := 0, 0
	for tail < len(theirs) && ours[len(ours)-1-tail].Spot == theirs[len(theirs)-1-tail].Spot {
		tail++
	}
	for head < len(theirs)-tail && ours[head].Spot == theirs[head].Spot {
		head++
	}
	for i, line := range ours {
		other := Line{Text: line.Text}
		if i < head {
			other = theirs[i]
		} else if i >= len(ours)-tail {
			other = theirs[i-len(ours)+len(theirs)]
		}
		line.Certain = line.Certain && other.Certain && line.Text == other.Text
		line.Text = dump.Merge(line.Text, other.Text)
		joined = joined.with(line)
	}
	return joined
}
