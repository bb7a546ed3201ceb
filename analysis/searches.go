package analysis

import (
	"context"
	"fmt"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

type searchKey struct {
	root     *ir.Func
	engine   zend.Engine
	cleanUps bool
}

func (s *Snapshot) checker(ctx context.Context, engine zend.Engine) check.Pass {
	whole := s.wholeProgram(ctx, engine)
	pass := check.Pass{World: s.world(engine), Context: ctx, Project: s.project, Guard: survive, Holds: whole.Holds, Jobs: whole.Jobs}
	pass.TreeOf = func(code *ir.File) *syntax.File { return treeOf(ctx, code) }
	pass.Search = func(root *ir.Func, through ...*ir.Func) search.Found {
		return s.searched(ctx, pass, search.Query{Root: root, Through: through})
	}
	pass.CleanUps = func(root *ir.Func) search.Found {
		return s.searched(ctx, pass, search.Query{Root: root, CleanUps: true})
	}
	return pass
}

// searched runs a ring search, unless its result is known. Only a function's own search is asked for twice.
func (s *Snapshot) searched(ctx context.Context, pass check.Pass, query search.Query) (found search.Found) {
	if query.Through == nil && !pass.Holds.IsNominated(query.Root) {
		return found
	}
	key := searchKey{query.Root, pass.Engine, query.CleanUps}
	if known, ok := s.searches.Load(key); ok && query.Through == nil {
		return known.(search.Found)
	}
	if err := survive(func() error {
		found = search.Run(ctx, pass.World, pass.Holds, query)
		return nil
	}); err != nil {
		found = search.Found{Err: err}
	}
	if !hasEnded(ctx) && query.Through == nil {
		s.searches.Store(key, found)
	}
	return found
}

// summaryFaults returns the findings for internal errors in summaries. One costs the findings of every caller.
func summaryFaults(pass check.Pass) (findings []facts.Finding) {
	for _, fault := range pass.Holds.Faults() {
		findings = append(findings, pass.Incomplete(fault.Func, &facts.Fault{Cause: fmt.Sprint(fault.Cause), CostsCheck: true}).Finding)
	}
	return findings
}

// editsOf pairs the functions of some files with those that they replace, given that only bodies differ.
func (s *Snapshot) editsOf(files []*File) (edits []holds.Edit) {
	for _, after := range files {
		before := s.File(after.path)
		if before == after {
			continue
		}
		was, is := before.outline(), after.outline()
		for i, fn := range is.named {
			edits = append(edits, holds.Edit{Before: was.named[i], After: fn, Changed: was.bodies[was.named[i]] != is.bodies[fn]})
		}
	}
	return edits
}
