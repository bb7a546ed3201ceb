package growth

import (
	"fmt"
	"slices"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/growth"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/jobs"
	"zvalens/analysis/syntax"
)

// Reported returns the growths that jobs have shown.
func Reported(pass check.Pass) (all []*growth.Growth) {
	for _, outcome := range pass.Jobs.Outcomes() {
		all = append(all, outcome.Growths...)
	}
	return all
}

// WhyGrowing gives the four facts of a holder that is reported.
func WhyGrowing(pass check.Pass, g *growth.Growth) facts.Why {
	write := pass.StatementOf(g.Write())
	why := facts.Why{Holder: g.FullName, Verdict: "It grows.", Lasts: []facts.Note{{Text: g.Lifetime}}}
	why.Gains = []facts.Note{{Place: write, Text: "It gains " + g.Entry + " each time." + newKeyOf(pass, g)}}
	if g.Job != nil {
		why.Repeats = []facts.Note{{Place: placeOfJob(pass, g.Job), Text: upper(g.Job.Where) + " comes to the write for each " + g.Job.Unit + "."}}
	} else {
		why.Verdict = "It would grow in a worker, but no job is seen to write to it."
		why.Repeats = []facts.Note{{Place: pass.StatementOf(g.Chain[0]), Text: "Each call of " + g.Chain[0].Func.ShortName() + "() comes to the write. " + nameTheJob}}
	}
	if why.Removal = []facts.Note{{Text: "Nothing that runs takes the entries out, or limits how many there are."}}; g.Prop != nil {
		why.Lasts[0].Place, why.Removal = pass.Place(g.Prop.File, g.Prop.Span), append(why.Removal, emptiersOf(pass, g.Prop)...)
	}
	return why
}

const nameTheJob = "If a worker calls it, name it under jobs in zvalens.toml."

// Why gives the four facts of a property, whether it is reported or not. It returns false if nothing adds to it.
// Each write takes some runs of jobs, so one with more than mostWrites gets a short answer.
func Why(pass check.Pass, prop *index.Prop, mostWrites int) (_ facts.Why, isAddedTo bool) {
	adders := pass.Jobs.AddersOf(prop)
	why := facts.Why{Holder: prop.Owner.Name + "::$" + prop.Name, Verdict: "It is not reported: no code is seen to add to it."}
	if why.Lasts = []facts.Note{lifetimeOf(pass, prop, nil)}; adders == nil && !prop.Type.MayHold() {
		return why, false
	}
	growths := Reported(pass)
	for _, adder := range adders {
		found, _ := pass.Jobs.Unattended(adder.Func) // a trial meets the same error
		growths = append(growths, found...)
	}
	if at := slices.IndexFunc(growths, func(g *growth.Growth) bool { return g.Prop != nil && g.Prop.Property == prop.Property }); at >= 0 {
		return WhyGrowing(pass, growths[at]), true
	}
	if len(adders) > mostWrites {
		why.Verdict = fmt.Sprintf("It is not reported. Code adds to it in %d places, and the command zvalens why gives the reason for each.", len(adders))
		return why, true
	}
	var furthest *growth.Trial
	for _, adder := range adders {
		if growth.Rebuilds(adder) && slices.ContainsFunc(adders, func(other interp.Spot) bool { return !growth.Rebuilds(other) }) {
			continue // it may be what trims the holder
		}
		trials, leading := pass.Jobs.Try(adder)
		if leading == 0 {
			why.Repeats = append(why.Repeats, facts.Note{Place: pass.StatementOf(adder), Text: "No job is seen to lead to this write. " + nameTheJob})
		} else if more := leading - len(trials); more > 0 {
			why.Repeats = append(why.Repeats, facts.Note{Place: pass.StatementOf(adder), Text: fmt.Sprintf("%d jobs may lead to this write. These are the nearest %d.", leading, len(trials))})
		}
		for _, trial := range trials {
			if tell(pass, &why, trial); furthest == nil || trial.Fate > furthest.Fate {
				furthest = &trial
			}
		}
	}
	if why.Lasts = []facts.Note{lifetimeOf(pass, prop, furthest)}; furthest != nil {
		why.Verdict = "It is not reported: " + reasonOf(*furthest) + "."
	} else if adders != nil {
		why.Verdict = "It is not reported: no job is seen to write to it."
	}
	why.Removal = append(why.Removal, emptiersOf(pass, prop)...)
	if why.Removal == nil && adders != nil {
		why.Removal = []facts.Note{{Text: "No code is seen to take anything out."}}
	}
	return why, adders != nil
}

// replaces reports whether a write gives a property a whole new value.
func replaces(write interp.Spot) bool {
	steps := write.Func.Steps(write.PC)
	return write.Func.Code[write.PC].Op == ir.Assign && len(steps) > 0 && steps[len(steps)-1].Op != ir.StepDim
}

func reasonOf(t growth.Trial) string {
	switch {
	case t.Fate == growth.NoGain:
		return "no write adds a new entry each time"
	case t.Fate == growth.Gone:
		return "what is added does not stay"
	case t.Fate == growth.Bounded:
		return "its size is bounded"
	case t.Fate == growth.Gathered:
		return "the loop gathers it on purpose"
	case t.Job == nil:
		return "no job is seen to write to it"
	case t.Fate == growth.Unreached:
		return "no job was seen to come to a write"
	}
	return "a closer look at the job found a guard or a clean-up, or could not rule one out"
}

// tell adds what one run has shown.
func tell(pass check.Pass, why *facts.Why, t growth.Trial) {
	add := func(notes *[]facts.Note, place facts.Place, text string) {
		if note := (facts.Note{Place: place, Text: text}); !slices.Contains(*notes, note) {
			*notes = append(*notes, note)
		}
	}
	write := pass.StatementOf(t.Write)
	if t.Job != nil && t.Fate == growth.Unreached {
		add(&why.Repeats, placeOfJob(pass, t.Job), upper(t.Job.Where)+" may lead to the write, but no path that was followed came to it.")
	} else if t.Job != nil {
		add(&why.Repeats, placeOfJob(pass, t.Job), upper(t.Job.Where)+" comes to the write for each "+t.Job.Unit+".")
	}
	if t.Err != nil {
		gap := gapOf(pass, write, t.Err)
		add(&why.Repeats, gap.Place, gap.Text)
	}
	switch {
	case t.Fate == growth.NoGain:
		add(&why.Gains, write, "This adds nothing after the first time: its key is not seen to be new, or a test lets it happen only once.")
	case t.Fate > growth.NoGain && t.Key != 0:
		add(&why.Gains, write, "This adds an entry each time. Its key "+sources[t.Key]+".")
	case t.Fate > growth.NoGain:
		add(&why.Gains, write, "This adds an entry each time.")
	}
	switch t.Fate {
	case growth.Gone:
		add(&why.Removal, write, "These entries do not pile up: they are taken out or cut off, or their object dies.")
	case growth.Bounded:
		add(&why.Removal, write, "Once there are many, later calls take entries out or stop adding.")
	case growth.Gathered:
		add(&why.Removal, write, "The entries stay, but other code uses them, so they are taken to be what the loop is for.")
	}
}

func lifetimeOf(pass check.Pass, prop *index.Prop, furthest *growth.Trial) facts.Note {
	note, owner := facts.Note{Place: pass.Place(prop.File, prop.Span)}, prop.Owner
	switch evidence := pass.Jobs.LifetimeOf(owner).Evidence; {
	case prop.Flags&syntax.Static != 0:
		note.Text = "It is static, so it lasts as long as the process."
	case evidence != "":
		note.Text = "The " + owner.Label() + " " + evidence + "."
	case furthest != nil && furthest.Job != nil && (furthest.Lasts || furthest.Fate >= growth.Bounded):
		note.Text = "The " + owner.Label() + " is kept from one " + furthest.Job.Unit + " to the next, in " + furthest.Job.Where + "."
	default:
		note.Text = "No container, static or loop is seen to keep the " + owner.Label() + ". If it outlives a job, name it under long-lived in zvalens.toml."
	}
	return note
}

// emptiersOf lists each function that takes something out of a property, and first those that nothing calls.
func emptiersOf(pass check.Pass, prop *index.Prop) (notes []facts.Note) {
	accesses := slices.Concat(pass.Holds.Holder(prop).Removers, pass.Holds.Holder(prop).Writers)
	for _, handling := range pass.Holds.Handlings(prop) {
		accesses = append(accesses, handling.Access)
	}
	var listed []holds.Access
	for _, a := range accesses {
		write := interp.Spot{Func: a.Func, PC: a.PC}
		mayTrim := a.Removes() || growth.Rebuilds(write) || a.Kind == holds.Sets && !a.IsLazy && replaces(write)
		if !mayTrim || a.Constructs() || slices.ContainsFunc(listed, func(other holds.Access) bool { return other.Func == a.Func }) {
			continue
		}
		text := a.Func.ShortName() + "() can take entries out"
		if !a.Removes() {
			text = a.Func.ShortName() + "() replaces what it holds"
		}
		at := len(notes)
		if listed = append(listed, a); a.Func.Name != "" && !pass.Jobs.IsCalled(a.Func) {
			text, at = text+", but nothing calls it", 0
		}
		notes = slices.Insert(notes, at, facts.Note{Place: pass.StatementOf(write), Text: text + "."})
	}
	return notes
}

func placeOfJob(pass check.Pass, job *jobs.Job) facts.Place {
	if job.PC < 0 {
		return pass.Place(job.Func.File, job.Func.NameSpan)
	}
	return pass.StatementOf(interp.Spot{Func: job.Func, PC: job.PC + 1})
}
