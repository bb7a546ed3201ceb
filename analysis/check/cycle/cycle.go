// Package cycle reports the rings that a search finds.
package cycle

import (
	_ "embed"
	"errors"
	"slices"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
)

var (
	//go:embed cycle-leak.md
	leakPage string
	//go:embed cycle.md
	cyclePage string
)

// Check finds cycle and cycle-leak.
var Check = check.Check{
	Topics: []check.Topic{
		{Code: facts.CodeCycleLeak, Severity: facts.Warning, Markdown: leakPage},
		{Code: facts.CodeCycle, Severity: facts.Warning, Markdown: cyclePage},
	},
	Function: func(pass check.Pass, fn *ir.Func) []check.Report { return checker{pass}.reports(fn) },
	Fixes:    func(pass check.Pass, report check.Report) []facts.Fix { return checker{pass}.fixes(report) },
}

var errCallersUndecided = errors.New("it makes a ring, and seeing whether its callers cut that takes more steps than the analysis allows")

type checker struct{ check.Pass }

func (c checker) reports(fn *ir.Func) (reports []check.Report) {
	found := c.Search(fn)
	inDoubt := false
	if len(found.Rings) > 1 {
		c.Search = remembered(c.Search)
	}
	for _, ring := range found.Rings {
		if ring.Inherited || c.isCalleesOwn(ring) || isCutUnderTheSameCondition(ring, found.Cuts) {
			continue
		}
		byConstructors, byOthers := c.rewritersOf(ring)
		if fate := c.fateOf(fn, ring, byConstructors, byOthers); fate == allCut || fate == seemCut {
			inDoubt = inDoubt || fate == seemCut
			continue
		}
		if byOthers {
			ring = c.withCleanUp(fn, ring)
		}
		report := c.ringReport(fn, ring)
		i := slices.IndexFunc(reports, func(r check.Report) bool { return r.Closed == report.Closed || isSameRing(r.Ring, ring) })
		if i < 0 {
			reports = append(reports, report)
		} else if ring.Lost && !reports[i].Ring.Lost {
			reports[i] = report
		}
	}
	if len(reports) == 0 {
		reports = c.halves(fn)
	}
	if inDoubt && found.Err == nil {
		reports = append(reports, c.Incomplete(fn, errCallersUndecided))
	}
	return reports
}

func (c checker) withCleanUp(fn *ir.Func, ring *search.Ring) *search.Ring {
	for _, same := range c.CleanUps(fn).Rings {
		if slices.Equal(same.Closer, ring.Closer) {
			return same
		}
	}
	return ring
}
