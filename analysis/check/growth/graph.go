package growth

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
)

// Draw adds to the heap at a statement the way from the job to the holder that grows there, or in a call made there.
func Draw(pass check.Pass, file *ir.File, graph *facts.Graph) {
	all := slices.DeleteFunc(reports(pass, file), func(r check.Report) bool { return r.Growth == nil })
	isHere := func(place facts.Place) bool {
		return place.Path == graph.Statement.Path && place.Span == graph.Statement.Span
	}
	leadsThere := func(spot interp.Spot) bool { return spot.Func.File == file && isHere(pass.StatementOf(spot)) }
	if at := slices.IndexFunc(all, func(r check.Report) bool { return isHere(r.Place) }); at >= 0 {
		job := wayOf(pass, all[at]).drawOn(graph)
		canvas{graph}.keepAround(job)
	} else if at := slices.IndexFunc(all, func(r check.Report) bool { return slices.ContainsFunc(r.Growth.Chain, leadsThere) }); at >= 0 {
		wayOf(pass, all[at]).drawOn(graph)
	}
}

// wayOf is all that the drawing reads of a growth.
func wayOf(pass check.Pass, report check.Report) way {
	g := report.Growth
	w := way{job: "each call of " + g.Chain[0].Func.ShortName() + "()", unit: "call", entry: g.Entry, adds: report.Place}
	if g.Job != nil {
		w.job, w.unit = "each "+g.Job.Unit+" of "+g.Job.Where, g.Job.Unit
	}
	next := stop{}
	for _, step := range g.Way {
		if step.IsObject {
			next.kind, next.label = facts.NodeObject, step.Value
			w.stops, next = append(w.stops, next), stop{}
		}
		next.via = nameIn(step.Edge)
		if last := len(step.Made) - 1; last >= 0 && step.Made[last].Func.File.Path != "" {
			next.made = pass.StatementOf(step.Made[last])
		}
	}
	next.kind, next.label = facts.NodeArray, g.Holder
	w.stops = append(w.stops, next)
	w.remark = fmt.Sprintf("%s gains %s for each %s.", g.Holder, g.Entry, w.unit)
	return w
}

// nameIn takes $all out of "The static $all of cached()", and leaves a bare name as it is.
func nameIn(phrase string) string {
	for word := range strings.FieldsSeq(phrase) {
		if strings.HasPrefix(phrase, "The ") && strings.HasPrefix(word, "$") {
			return word
		}
	}
	return phrase
}
