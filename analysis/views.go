package analysis

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"zvalens/analysis/check/growth"
	"zvalens/analysis/check/registry"
	"zvalens/analysis/facts"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/view"
	"zvalens/analysis/zend"
)

// writesInHover is how many writes to a property a hover waits for, to say why it does not grow.
const writesInHover = 8

// Hover describes what is at an offset, or returns nil. The caller must not change it.
func (s *Snapshot) Hover(ctx context.Context, path string, offset int, engine zend.Engine) (*facts.Hover, error) {
	f := s.File(path)
	if f == nil {
		return nil, ctx.Err()
	}
	tree, err := f.awaitTree(ctx)
	if err != nil {
		return nil, err
	}
	subject, ok := view.SubjectAt(f.code, tree, f.Text(), int32(offset))
	declaration, isDeclared := view.DeclarationAt(f.code, f.Text(), offset)
	if !ok && !isDeclared {
		return nil, ctx.Err()
	}
	key := hoverKey{declaration.Span, engine}
	if ok {
		key.subject = subject.Span()
	}
	return reused(ctx, s, f, key, func() (hover *facts.Hover) {
		if ok {
			hover = s.hoverOf(ctx, subject, engine)
		}
		if isDeclared {
			_ = survive(func() error { // the fault is logged, and a promoted parameter keeps its own hover
				if declared := declaration.Describe(s.world(engine), s.wholeProgram(ctx, engine)); hover == nil || declared == nil {
					hover = cmp.Or(hover, declared)
				} else {
					hover.Property = declared.Property
				}
				if pass := s.checker(ctx, engine); hover != nil && hover.Property != nil {
					if why, isAddedTo := growth.Why(pass, declaration.Prop(pass.World), writesInHover); isAddedTo {
						hover.Property.Growth = &why
					}
				}
				return nil
			})
		}
		return hover
	}), ctx.Err()
}

type hoverKey struct {
	subject facts.Span
	engine  zend.Engine
}

type callsKey struct {
	root   *ir.Func
	engine zend.Engine
}

func (s *Snapshot) hoverOf(ctx context.Context, subject view.Subject, engine zend.Engine) (hover *facts.Hover) {
	world := s.world(engine)
	if err := survive(func() (err error) {
		hover, err = view.Hover(ctx, world, s.wholeProgram(ctx, engine), subject)
		return err
	}); err != nil {
		return subject.Incomplete(world, err)
	}
	if hover == nil || hover.Dump == "" && hover.Property == nil { // it is meant as a scalar, whoever calls
		return hover
	}
	for _, root := range subject.Roots() {
		if calls := s.callsFrom(ctx, root, engine); calls != nil {
			hover.Calls = calls.AddTo(hover.Calls, subject)
		}
	}
	if hover.Legend != "" && !slices.ContainsFunc(hover.Calls, func(call facts.Note) bool { return call.Text != hover.Count }) {
		hover.Calls = nil // they only repeat the title
	}
	return hover
}

// callsFrom returns nil for a root that cannot be run to its end, which its own hints say.
func (s *Snapshot) callsFrom(ctx context.Context, root *ir.Func, engine zend.Engine) *view.CallCounts {
	f := fileOf(root.File)
	return reused(ctx, s, f, callsKey{root, engine}, func() (calls *view.CallCounts) {
		_ = survive(func() (err error) {
			calls, err = view.CountCalls(ctx, s.world(engine), root, treeOf(ctx, f.code))
			return err
		})
		return calls
	})
}

// Dump runs the file as the entry script and returns what its xdebug_debug_zval() calls would print.
func (s *Snapshot) Dump(ctx context.Context, path string, engine zend.Engine) ([]facts.DumpLine, error) {
	f := s.File(path)
	if f == nil {
		return nil, ctx.Err()
	}
	world := s.world(engine)
	var lines []interp.Line
	err := survive(func() (err error) {
		lines, err = interp.Output(ctx, world, f.code)
		return err
	})
	dumps := make([]facts.DumpLine, 0, len(lines))
	places := map[interp.Spot]facts.Place{}
	for _, line := range lines {
		if _, ok := places[line.Spot]; !ok {
			in := line.Func.Code[line.PC]
			places[line.Spot] = world.Place(line.Func.File, syntax.Span{Start: in.Pos, End: in.Pos + int32(in.Len)})
		}
		dumps = append(dumps, facts.DumpLine{Place: places[line.Spot], Text: line.Text, Certain: line.Certain})
	}
	if err != nil {
		dumps = append(dumps, facts.DumpLine{Place: facts.Place{Path: path, Line: 1}, Text: "the analysis stopped here: " + err.Error()})
	}
	return dumps, ctx.Err()
}

// Graph returns the heap after the statement at an offset, or after the nearest one before it in
// the same function, or nil. A variable at the offset is the selected value.
func (s *Snapshot) Graph(ctx context.Context, path string, offset int, engine zend.Engine) (*facts.Graph, error) {
	return s.graph(ctx, ctx, path, offset, engine), ctx.Err()
}

// PromptGraph is Graph for someone who is waiting. If the jobs would take long to run, it says that growth is left out.
func (s *Snapshot) PromptGraph(ctx context.Context, path string, offset int, engine zend.Engine) (*facts.Graph, error) {
	forJobs := &allowance{ctx, int(Long)}
	graph := s.graph(ctx, forJobs, path, offset, engine)
	if graph != nil && forJobs.steps < 0 {
		graph.Remark = strings.TrimSpace(graph.Remark + " The project is still being checked, so growth is not drawn yet.")
	}
	return graph, ctx.Err()
}

func (s *Snapshot) graph(ctx, forJobs context.Context, path string, offset int, engine zend.Engine) (graph *facts.Graph) {
	f := s.File(path)
	if f == nil {
		return nil
	}
	if err := survive(func() (err error) {
		graph, err = view.Graph(ctx, s.world(engine), f.code, treeOf(ctx, f.code), int32(offset))
		return err
	}); err != nil {
		here := facts.Place{Path: path, Span: facts.Span{Start: offset, End: offset}, Line: f.Line(offset)}
		return &facts.Graph{Statement: here, Engine: engine.String(), Remark: "The analysis stopped: " + err.Error() + "."}
	}
	if graph != nil {
		_ = survive(func() error { // a fault is logged, and the findings of the file meet it too
			registry.Draw(s.checker(forJobs, engine), f.code, graph)
			return nil
		})
	}
	return graph
}
