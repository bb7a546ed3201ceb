package analysis

import (
	"context"
	"fmt"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/memo"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

type searchKey struct {
	root     index.FuncKey
	engine   zend.Engine
	cleanUps bool
	through  uint64 // a digest
}

var searches = memo.Query[searchKey, search.Found]{IsFleeting: func(key searchKey) bool { return key.root.IsFleeting() }}

func (s *Snapshot) checker(ctx context.Context, engine zend.Engine) check.Pass {
	whole := s.wholeProgram(ctx, engine)
	files := whole.Holds.Index
	pass := check.Pass{World: worldOf(files, engine), Context: ctx, Project: s.project, Guard: survive, Holds: whole.Holds, Jobs: whole.Jobs}
	pass.TreeOf = func(code *ir.File) *syntax.File {
		files.ReadText(code)
		return treeOf(ctx, code)
	}
	pass.Search = func(root *ir.Func, through ...*ir.Func) search.Found {
		return searched(pass, search.Query{Root: root, Through: through})
	}
	pass.CleanUps = func(root *ir.Func) search.Found {
		return searched(pass, search.Query{Root: root, CleanUps: true})
	}
	return pass
}

// searched runs a ring search, unless its result is known.
func searched(pass check.Pass, query search.Query) search.Found {
	run := func() (found search.Found) {
		if err := survive(func() error {
			found = search.Run(pass.Context, pass.World, pass.Holds, query)
			return nil
		}); err != nil {
			return search.Found{Err: err}
		}
		return found
	}
	key := searchKey{root: index.KeyOf(query.Root), engine: pass.Engine, cleanUps: query.CleanUps}
	if query.Through != nil && !pass.Holds.Reader.Records() { // one pass asks only once
		return run()
	} else if query.Through != nil {
		key.through = index.Digest(query.Through)
	} else if !pass.Holds.IsNominated(query.Root) {
		return search.Found{}
	} else if cause := pass.Holds.FaultOf(query.Root); cause != nil {
		return search.Found{Err: &facts.Fault{Cause: fmt.Sprint(cause)}}
	}
	return index.Remember(pass.Holds.Reader, pass.Index, &searches, key, run)
}

// summaryFaults returns the findings for internal errors in summaries.
func summaryFaults(pass check.Pass) (findings []facts.Finding) {
	for _, fault := range pass.Holds.Faults() {
		findings = append(findings, pass.Incomplete(fault.Func, &facts.Fault{Cause: fmt.Sprint(fault.Cause), CostsCheck: fault.IsFatal}).Finding)
	}
	return findings
}
