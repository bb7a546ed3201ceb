package cycle

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/check/rewrite"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
)

// releaseArray sets to null a variable whose array holds a reference to it, where nothing else can see that.
func (c checker) releaseArray(ring *search.Ring) *facts.Fix {
	edges := spellingOrder(ring.Edges)
	if !ring.Lost || edges[0].From != search.FromReference || edges[0].Name == "" ||
		slices.ContainsFunc(edges[1:], func(e search.Edge) bool { return e.From != search.FromArray }) {
		return nil
	}
	fn, variable := ring.Closer[0].Func, edges[0].Name[1:]
	editor := rewrite.In(c.Pass, fn.File)
	var final *syntax.Node
	if ring.LostAt >= 0 {
		final = unsetAt(editor, fn, fn.StatementAt(ring.LostAt), variable)
	} else {
		final = lastMention(editor, fn, variable)
	}
	if final == nil || fn.SlotOf(variable) == ir.None {
		return nil
	}
	// A ring is lost on one path. The counts are true on all.
	w := &witness{statement: final, variable: fn.SlotOf(variable), isFirst: len(final.Kids) > 0 && rewrite.IsVar(final.Kids[0], variable)}
	if err := interp.Observe(c.Context, c.World, fn, fn, w); err != nil || w.visits == 0 || w.isShared {
		return nil
	}
	fix := releaseAt(editor, fn, final, variable)
	if fix != nil && final.Kind == syntax.Unset {
		fix.Title = "Set $" + variable + " to null before it is unset"
	}
	if fix != nil && w.mayBeNoticed {
		fix.Title, fix.FreesSooner = fix.Title+", freeing what it holds sooner", true
	}
	return fix
}

// unsetAt returns the statement at a span if that only unsets variables, this one among them, and another can go before it.
func unsetAt(editor rewrite.Editor, fn *ir.Func, span syntax.Span, variable string) (unset *syntax.Node) {
	editor.EachNode(fn, func(path []*syntax.Node) {
		n := last(path)
		if n.Kind == syntax.Unset && n.Start == span.Start && (len(path) == 1 || path[len(path)-2].Flags&syntax.Bare == 0) &&
			slices.ContainsFunc(n.Kids, func(kid *syntax.Node) bool { return rewrite.IsVar(kid, variable) }) &&
			!slices.ContainsFunc(n.Kids, func(kid *syntax.Node) bool { return kid.Kind != syntax.Var }) {
			unset = n
		}
	})
	return unset
}

// lastMention returns the statement of a function's own block after which it has no use for a local variable, if every call gets that far.
func lastMention(editor rewrite.Editor, fn *ir.Func, variable string) (final *syntax.Node) {
	if fn == fn.File.Main || fn.Traits&ir.DynamicScope != 0 || int(fn.SlotOf(variable)-ir.FirstVar) < len(fn.Params) {
		return nil
	}
	var block []*syntax.Node
	jumps := false
	editor.EachNode(fn, func(path []*syntax.Node) {
		n := last(path)
		if n.Kind == syntax.Block && n.Start == fn.BodyStart {
			block = n.Kids
		}
		jumps = jumps || n.Kind == syntax.Goto
	})
	mentions := func(statement *syntax.Node) (found bool) {
		walk(statement, func(n *syntax.Node) { found = found || rewrite.IsVar(n, variable) })
		return found
	}
	block = block[max(0, slices.IndexFunc(block, mentions)):]
	for i, statement := range slices.Backward(block) {
		if !mentions(statement) {
			continue
		}
		isSimple := statement.Kind == syntax.Return && !mayThrowItsOperands(fn, statement) || statement.Kind == syntax.Echo ||
			statement.Kind == syntax.ExprStmt && statement.Kids[0].Kind != syntax.Throw
		if isSimple && !jumps && !slices.ContainsFunc(block[:i], leaves) {
			return statement
		}
		break
	}
	return nil
}

// mayThrowItsOperands reports whether a statement could put a value in an exception, which a finally block would then change.
func mayThrowItsOperands(fn *ir.Func, statement *syntax.Node) bool {
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		if in.Pos < statement.Start || in.Pos >= statement.End || in.Op < ir.InitCall || in.Op > ir.InitNew {
			return false
		}
		name := fn.CalleeName(in)
		return in.Op != ir.InitCall || builtins.Function(name) == nil || builtins.Lookup(name).Effect == builtins.Calls
	})
}

// witness looks at a variable's reference after one statement, on every path.
type witness struct {
	statement *syntax.Node
	variable  ir.Operand
	isFirst   bool // of those that the statement unsets

	visits       int
	isShared     bool // something other than the variable and its own arrays may lead to the reference
	mayBeNoticed bool // it may hold an object or a resource
}

func (w *witness) Statement(m *interp.Machine, in *ir.Instr) {
	if in.Pos != w.statement.Start {
		return
	}
	w.visits++
	loc := heap.Loc{Cell: m.Frame(), At: w.variable}
	held, byVariable := m.At(loc), 1
	if w.statement.Kind == syntax.Unset {
		stores := m.Trace().Stores
		at := slices.IndexFunc(stores, func(s interp.Store) bool { return s.Loc == loc })
		if at < 0 || stores[at].Partial {
			w.isShared = true
			return
		}
		if held, byVariable = (heap.Value{Kind: heap.Ref, ID: stores[at].Wrapper}), 0; m.Get(held.ID) == nil {
			// Where the variable was no reference, the unset has done what the fix will do just before it.
			w.isShared, w.mayBeNoticed = w.isShared || m.Lost() || held.ID != 0, w.mayBeNoticed || !w.isFirst
			return
		}
	}
	w.mayBeNoticed = w.mayBeNoticed || !isPlainData(m, held)
	if reference := m.Get(held.ID); held.Kind == heap.Ref {
		w.isShared = w.isShared || reference.Has(heap.Outside|heap.Disturbed|heap.Typed) ||
			int(reference.RC) != byVariable+ownHolds(m, reference, held.ID)
	}
	w.isShared = w.isShared || m.Lost()
}

// ownHolds counts the holds on a reference from a cell, and from the arrays that only that cell leads to.
func ownHolds(m *interp.Machine, from *heap.Cell, reference heap.ID) (n int) {
	from.Holds(func(id heap.ID) {
		if c := m.Get(id); id == reference {
			n++
		} else if c != nil && c.RC == 1 && !c.Has(heap.Outside|heap.Disturbed) && (c.Sort == heap.Wrapper || c.Types == heap.TArray) {
			n += ownHolds(m, c, reference)
		}
	})
	return n
}

// isPlainData reports whether a value is known to lead only to arrays, strings and scalars.
func isPlainData(m *interp.Machine, v heap.Value) bool {
	for id := range m.Reachable(v.ID) {
		if c := m.Get(id); c != nil && c.Sort != heap.Wrapper && (c.Types&(heap.TObject|heap.TResource) != 0 || c.Has(heap.Open) && c.Types&heap.TArray != 0) {
			return false
		}
	}
	return true
}
