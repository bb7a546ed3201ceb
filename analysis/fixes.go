package analysis

import (
	"context"

	"zvalens/analysis/check/registry"
	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

// Fixes returns the changes to the code that remove a finding of this snapshot. Suppressing is not among them.
func (s *Snapshot) Fixes(finding facts.Finding, engine zend.Engine) (fixes []facts.Fix) {
	f := s.File(finding.Path)
	if f == nil {
		return nil
	}
	checker := s.checker(context.Background(), engine)
	for _, fn := range f.code.Funcs {
		if int(fn.Start) > finding.Start || int(fn.End) < finding.End {
			continue
		}
		for _, report := range reportsOf(checker, fn) {
			if report.Span == finding.Span && report.Subject == finding.Subject {
				_ = survive(func() error {
					fixes = registry.Fixes(checker, report)
					return nil
				})
			}
		}
	}
	return fixes
}
