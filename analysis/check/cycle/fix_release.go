package cycle

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/check/rewrite"
	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// usesOf returns the statements from the one that makes a recursive closure to the last that can call it.
// It returns nil if the closure may be called from anywhere else.
func (f fixer) usesOf(variable string) []*syntax.Node {
	statement, siblings := f.statement()
	outer := f.closure.Outer
	if statement == nil || !f.ring.Lost || f.closure.Traits&ir.IsGenerator != 0 || outer.Traits&ir.DynamicScope != 0 || namesOtherSlot(outer, variable) {
		return nil
	}
	if assign := statement.Kids[0]; statement.Kind != syntax.ExprStmt || assign.Kind != syntax.Assign || !rewrite.IsVar(assign.Kids[0], variable) || assign.Kids[1] != last(f.path) {
		return nil
	}
	siblings = siblings[slices.Index(siblings, statement):]
	if latest := f.lastUse(variable, siblings); latest >= 0 {
		return siblings[:latest+1]
	}
	return nil
}

// release sets the variable of a recursive closure to null after its last use.
func (f fixer) release(variable string) *facts.Fix {
	siblings := f.usesOf(variable)
	if siblings == nil {
		return nil
	}
	final := last(siblings)
	if slices.ContainsFunc(siblings, func(n *syntax.Node) bool { return leaves(n) && (n != final || n.Kind != syntax.Return) }) ||
		final.Kind == syntax.ExprStmt && final.Kids[0].Kind == syntax.Throw {
		return nil
	}
	return releaseAt(f.Editor, f.closure.Outer, final, variable)
}

// releaseAt sets a variable to null once the last statement that uses it has run, or just before that unsets it.
func releaseAt(e rewrite.Editor, fn *ir.Func, final *syntax.Node, variable string) *facts.Fix {
	release := "$" + variable + " = null;"
	fix := &facts.Fix{Title: "Release $" + variable + " after its last use"}
	switch {
	case final.Kind == syntax.Unset:
		fix.Edits = []facts.Edit{e.Insert(final.Start, release+e.LineBreak(final.Start))}
	case !e.HasRoomAfter(final):
		return nil
	case final.Kind != syntax.Return:
		fix.Edits = []facts.Edit{e.After(final, release)}
	case fn.Flags&syntax.ByRef == 0 && e.Audience().Oldest.Has(zend.HasFinally):
		// A variable for the result would make one that the caller drops outlive the function's other variables.
		outside := e.LineBreak(final.Start)
		inside := rewrite.Indented(outside)
		fix.Edits = []facts.Edit{
			e.Insert(final.Start, "try {"+inside),
			e.Insert(e.EndOf(final), outside+"} finally {"+inside+release+outside+"}"),
		}
	default:
		return nil
	}
	return fix
}

// lastUse returns the index of the last of some statements that names a variable, the first being the one
// that sets it. It returns -1 if the closure may be called from anywhere else.
func (f fixer) lastUse(variable string, statements []*syntax.Node) int {
	outer, latest, escapes := f.closure.Outer, 0, false
	f.EachNode(outer, func(path []*syntax.Node) {
		n := last(path)
		if outer == outer.File.Main && rewrite.IsVar(n, "GLOBALS") || n.Kind == syntax.Goto { // a goto may come back to an earlier use
			escapes = true
		}
		if !rewrite.IsVar(n, variable) || outer != outer.File.Main && (n.Start < outer.Start || n.End > outer.End) {
			return
		}
		parent, at := path[len(path)-2], slices.IndexFunc(statements, func(s *syntax.Node) bool { return slices.Contains(path, s) })
		switch {
		case n.Start < statements[0].Start:
			escapes = escapes || parent.Kind != syntax.Assign || parent.Kids[1].Kind != syntax.Null
		case at < 0:
			escapes = true
		case parent == statements[0].Kids[0]:
		case parent == statements[at] && parent.Kind == syntax.Unset:
			latest = at
		default:
			latest, escapes = at, escapes || !f.isOnlyCalled(path[slices.Index(path, statements[at]):])
		}
	})
	// A global variable may be called by whatever includes the file, unless it is unset.
	if escapes || outer == outer.File.Main && statements[latest].Kind != syntax.Unset {
		return -1
	}
	return latest
}

// isOnlyCalled reports whether the variable at the end of a path is called, and the closures around it with it,
// before the statement at its start is over.
func (f fixer) isOnlyCalled(path []*syntax.Node) bool {
	for i, n := range path {
		isCapture := i == len(path)-1 && path[i-1].Kind == syntax.Closure
		if (n.Kind == syntax.Closure && n.Decl.Func != f.decl || i == len(path)-1 && !isCapture) && !f.isCalled(path[:i+1]) {
			return false
		}
		if n.Kind == syntax.Closure {
			yields := false
			walk(n, func(inner *syntax.Node) {
				yields = yields || inner.Kind == syntax.Yield || inner.Kind == syntax.YieldFrom
			})
			if yields {
				return false
			}
		}
	}
	return true
}

// isCalled reports whether the end of a path is a callee, or the callback of a built-in function that does not keep it.
func (f fixer) isCalled(path []*syntax.Node) bool {
	n, parent := last(path), path[len(path)-2]
	if parent.Kind != syntax.Arg {
		return parent.Kind == syntax.Call && parent.Kids[0] == n && parent.Flags&syntax.FirstClass == 0
	}
	call := path[len(path)-3]
	if call.Kind != syntax.Call || call.Kids[0].Kind != syntax.Const || parent.Text != "" {
		return false
	}
	name := strings.ToLower(call.Kids[0].Text)
	function := ir.Unqualified(name)
	if function != name && (call.Kids[0].Flags&syntax.Unqualified == 0 || f.Index.Func(name, f.closure.File) != nil) {
		return false
	}
	signature, at := builtins.Function(function), slices.Index(call.Kids, parent)-1
	return signature != nil && builtins.Lookup(function).Effect == builtins.Calls && at < len(signature.Params) &&
		slices.Contains(signature.Params[at].Types, "callable")
}

// leaves reports whether a statement may skip those after it. A release would then be passed over.
func leaves(n *syntax.Node) bool {
	found := n.Kind == syntax.Return || n.Kind == syntax.Goto
	if n.Kind != syntax.Closure && n.Kind != syntax.ClassDecl && n.Kind != syntax.FuncDecl {
		n.EachChild(func(kid *syntax.Node) { found = found || leaves(kid) })
	}
	return found
}
