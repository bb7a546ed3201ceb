// Package growth reports holders that outlive a job and gain something in each one.
package growth

import (
	_ "embed"
	"slices"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/growth"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

//go:embed growth.md
var page string

// Check finds growth.
var Check = check.Check{
	Topics: []check.Topic{{Code: facts.CodeGrowth, Severity: facts.Warning, Markdown: page}},
	File:   reports,
}

func reports(pass check.Pass, file *ir.File) (reports []check.Report) {
	add := func(g *growth.Growth) {
		at := placeOf(pass, g)
		if at < 0 || g.Chain[at].Func.File != file {
			return
		}
		var report check.Report
		if err := pass.Guard(func() error { report = reportOf(pass, g, at); return nil }); err != nil {
			reports = append(reports, pass.Incomplete(g.Chain[at].Func, err))
		} else if !slices.ContainsFunc(reports, func(r check.Report) bool {
			return r.Place == report.Place || r.Subject == report.Subject && r.Function == report.Function
		}) {
			reports = append(reports, report)
		}
	}
	for _, outcome := range pass.Jobs.OutcomesIn(file) {
		for _, g := range outcome.Growths {
			add(g)
		}
		if outcome.Err != nil && outcome.Job.Func.File == file {
			reports = append(reports, incomplete(pass, outcome))
		}
	}
	for _, fn := range file.Funcs {
		var growths []*growth.Growth
		if err := pass.Guard(func() (err error) {
			growths, err = pass.Jobs.Unattended(fn)
			return err
		}); err != nil {
			reports = append(reports, pass.Incomplete(fn, err))
		}
		for _, g := range growths {
			add(g)
		}
	}
	return reports
}

// placeOf returns the last call towards the write that is in the user's own code, or -1.
func placeOf(pass check.Pass, g *growth.Growth) int {
	for at, spot := range slices.Backward(g.Chain) {
		if g.Job == nil || pass.Jobs.Reports(spot.Func.File) {
			return at
		}
	}
	return -1
}

// removerOf returns a write that takes something out of a holder, though the run did not come to it.
func removerOf(pass check.Pass, g *growth.Growth) (spot interp.Spot, found bool) {
	if g.Prop == nil {
		return spot, false
	}
	holder := pass.Holds.Holder(g.Prop)
	filters := slices.DeleteFunc(slices.Clone(holder.Writers), func(write holds.Access) bool { return !growth.Filters(interp.Spot{Func: write.Func, PC: write.PC}) })
	for _, write := range slices.Concat(holder.Removers, filters) {
		isOther := write.Class != nil && write.Func.Outer == nil && !write.Constructs() && write.Func != g.Write().Func
		if isOther && (!found || len(write.Func.Code) < len(spot.Func.Code)) { // the shortest does least besides
			spot, found = interp.Spot{Func: write.Func, PC: write.PC}, true
		}
	}
	return spot, found
}

func reportOf(pass check.Pass, g *growth.Growth, at int) check.Report {
	report := check.Report{Growth: g}
	report.Place, report.Code, report.Severity = pass.StatementOf(g.Chain[at]), facts.CodeGrowth, facts.Warning
	report.Function, report.Subject, report.Holders, report.Urgency = g.Chain[at].Func.FullName(), g.FullName, []string{g.FullName}, check.Grows
	if g.IsStubbed { // settings and baselines may name it without its namespace
		report.Aliases, report.Holders = []string{g.Holder}, append(report.Holders, g.Holder)
	}
	if g.Prop != nil {
		report.Classes = []string{g.Prop.Owner.Name}
		report.Related = append(report.Related, facts.Note{Place: pass.Place(g.Prop.File, g.Prop.Span), Text: g.Holder + " is declared here"})
	}
	report.Message = g.Holder + " gains " + g.Entry
	removal := ", and nothing removes it. "
	if remover, ok := removerOf(pass, g); ok {
		name := remover.Func.ShortName() + "()"
		report.Related = append(report.Related, facts.Note{Place: pass.StatementOf(remover), Text: name + " would remove it here"})
		if g.Job == nil {
			removal = ", and keeps it until " + name + " removes it. "
		}
	}
	switch {
	case g.Job != nil:
		report.Message += " for each " + g.Job.Unit + removal + g.Lifetime
		if g.Job.PC >= 0 {
			report.Related = append(report.Related, facts.Note{Place: placeOfJob(pass, g.Job), Text: "each " + g.Job.Unit + " starts here"})
		}
	case g.Always && g.IsStatic && pass.Jobs.ProjectOf(g.Chain[at].Func.File).IsLibrary:
		report.Message += " on each call of " + g.Chain[0].Func.ShortName() + "()" + removal + g.Lifetime
	default:
		report.Severity, report.Urgency = facts.Information, 0
		report.Message += " on each call of " + g.Chain[0].Func.ShortName() + "() with new input" + removal + g.Lifetime +
			" No job is seen to call it; in a worker it would grow."
		if g.NeedsSwitch {
			report.Message += " A static flag guards it, so that is only once some code has changed the flag."
		}
	}
	report.Message += newKeyOf(pass, g) + costOf(g) + " " + remedyFor(g)
	for i, spot := range g.Chain {
		note := facts.Note{Place: pass.StatementOf(spot), Text: "this adds the entry"}
		if i < len(g.Chain)-1 {
			callee := g.Chain[i+1].Func
			if note.Text = "this calls " + callee.ShortName() + "()"; callee.Outer != nil {
				note.Text = "this calls a closure of " + callee.ShortName()
			}
		}
		if i != at {
			report.Related = append(report.Related, note)
		}
	}
	return report
}
