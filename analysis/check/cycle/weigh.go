package cycle

import (
	"slices"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/search"
)

// Weigh ranks a ring by what it costs. One that lasts as long as the process would anyway costs nothing; one that each job makes costs most.
func Weigh(pass check.Pass, report *check.Report) {
	ring := report.Ring
	if ring == nil {
		return
	}
	if ring.Destructor != nil || ring.Resource {
		report.Urgency = check.DelaysCleanUp
	}
	for _, edge := range ring.Edges {
		if lifetime := pass.Jobs.LifetimeOf(edge.Class); lifetime.Evidence != "" && edge.From == search.FromObject && !ring.Lost {
			report.Severity, report.Urgency = facts.Information, 0
			report.Message = report.Subject + ". The " + edge.Class.Label() + " " + lifetime.Evidence + ", so the ring keeps nothing that would otherwise be freed."
			return
		}
	}
	closer := ring.Closer[0]
	isLazy := !ring.Lost && slices.ContainsFunc(ring.Edges, func(e search.Edge) bool { return e.OfThis }) && !closer.Func.IsConstructor()
	if job := pass.Jobs.JobOf(closer.Func, closer.PC); job != nil && report.Severity != facts.Information && !isLazy {
		report.Urgency = check.MadeInEachJob
		report.Message += " One is made for each " + job.Unit + ", by " + job.Where + "."
	}
}
