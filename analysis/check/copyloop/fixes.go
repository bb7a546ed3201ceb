package copyloop

import (
	"slices"
	"strings"

	"zvalens/analysis/check"
	"zvalens/analysis/check/origin"
	"zvalens/analysis/check/rewrite"
	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// fixer turns one merge into an append. After each statement the variable has the value that it had before the fix.
type fixer struct {
	code
	rewrite.Editor
	origins *origin.Tracer
	assign  *syntax.Node
	name    string
}

// fixes returns the change that adds to an array without copying it, if the result is certainly the same.
func fixes(pass check.Pass, report check.Report) (all []facts.Fix) {
	file := pass.Index.File(report.Path)
	f := fixer{code: code{pass, file.FuncAt(int32(report.Start))}, Editor: rewrite.In(pass, file)}
	f.origins = origin.New(f.Audience())
	f.EachNode(f.fn, func(path []*syntax.Node) {
		n := path[len(path)-1]
		if n.Kind != syntax.ExprStmt || int(n.Start) != report.Start || n.Kids[0].Kind != syntax.Assign || n.Kids[0].Kids[0].Kind != syntax.Var {
			return
		}
		f.assign, f.name = n.Kids[0], n.Kids[0].Kids[0].Text
		if edits := f.append(); edits != nil && f.keepsValue() {
			all = append(all, facts.Fix{Title: "Append to $" + f.name + " in place", Edits: rewrite.Merge(edits)})
		}
	})
	return all
}

// keepsValue reports whether the variable is a list, and all that the merge adds would be numbered after it.
func (f fixer) keepsValue() (ok bool) {
	for pc, in := range f.fn.Code { // a finally block is compiled more than once
		if in.Op != ir.Assign || in.Pos != f.assign.Start {
			continue
		}
		made, _ := f.source(operand{int32(pc), in.B})
		arrays := f.mergedAt(made)
		if len(arrays) == 0 || !f.origins.IsList(arrays[0]) || f.changesOnTheWay(int32(pc)) ||
			slices.ContainsFunc(arrays[1:], func(added flow.Value) bool { return !f.origins.MayBeSpread(added) }) {
			return false
		}
		ok = true
	}
	return ok
}

// changesOnTheWay reports whether the value of the assignment at pc may change its variable, as array_pop($all) would.
// The merge has taken the array by then, and an append has not.
func (f fixer) changesOnTheWay(assign int32) bool {
	for pc := assign - 1; pc >= 0 && f.fn.Code[pc].Op != ir.Stmt; pc-- {
		if f.origins.MayChange(f.fn, pc, f.fn.Code[assign].C) {
			return true
		}
	}
	return false
}

// mergedAt returns the arrays that a call of array_merge() is given, or that an array literal spreads.
func (f fixer) mergedAt(pc int32) (arrays []flow.Value) {
	if k, _ := f.callAt(pc); k.is("array_merge") {
		for _, arg := range k.args {
			arrays = append(arrays, flow.Value{Func: f.fn, PC: arg.pc, Operand: arg.o})
		}
	} else if pc >= 0 && f.fn.Code[pc].Op == ir.NewArray {
		for _, at := range f.elements(pc) {
			if in := &f.fn.Code[at]; in.X&ir.Spread != 0 {
				arrays = append(arrays, flow.Value{Func: f.fn, PC: at, Operand: in.B})
			}
		}
	}
	return arrays
}

// part is an argument of the append.
type part struct {
	syntax.Span // of the value, with its parentheses
	value       *syntax.Node
	isSpread    bool
	startsLine  bool
}

// append returns the edits, or nil if the assignment has no such form.
func (f fixer) append() []facts.Edit {
	parts := f.partsOf(f.assign.Kids[1])
	if len(parts) < 2 || !parts[0].isSpread || !rewrite.IsVar(parts[0].value, f.name) || f.assign.Flags&syntax.Parenthesized != 0 {
		return nil
	}
	gap := " "
	if slices.ContainsFunc(parts, func(p part) bool { return p.startsLine }) {
		gap = rewrite.Indented(f.LineBreak(f.assign.Start))
	}
	parts = parts[1:]
	if len(parts) == 1 && !parts[0].isSpread {
		return f.rewrite(parts, "$"+f.name+"[] = ", "", "", f.Assignable(parts[0].value))
	}
	firstSpread := slices.IndexFunc(parts, func(p part) bool { return p.isSpread })
	if firstSpread >= 0 && (!f.origins.Oldest.Has(zend.PushesNothing) || slices.ContainsFunc(parts[firstSpread:], func(p part) bool { return !p.isSpread })) {
		return nil // no plain argument may follow a spread one
	}
	opening, closing := "", "" // as the merge was laid out
	if gap != " " {
		opening, closing = gap, f.LineBreak(f.assign.Start)
		if f.endsInComma() {
			closing = "," + closing
		}
	} else if f.IsSpelled(f.assign.End-2, " ") {
		opening, closing = " ", " "
	}
	return f.rewrite(parts, f.arrayPush()+"("+opening+"$"+f.name+","+gap, ","+gap, closing+")", nil)
}

// endsInComma reports whether the merge is a call with a comma after its last argument, which the project's PHP then allows.
func (f fixer) endsInComma() bool {
	merge := f.assign.Kids[1]
	return merge.Kind == syntax.Call && f.IsSpelled(merge.Kids[len(merge.Kids)-1].End, ",")
}

// partsOf lists what a call or an array literal puts together, in order. It returns nil if there is a key or a reference.
func (f fixer) partsOf(merge *syntax.Node) (parts []part) {
	switch merge.Kind {
	case syntax.Array:
		for _, item := range merge.Kids {
			if item.Kids[0] != nil || item.Flags&syntax.ByRef != 0 {
				return nil
			}
			p := part{item.Span, item.Kids[1], item.Flags&syntax.Spread != 0, f.LineBreak(item.Start) != " "}
			if p.isSpread {
				p.Start += int32(len("..."))
			}
			parts = append(parts, p)
		}
	case syntax.Call:
		for _, arg := range merge.Kids[1:] {
			if arg.Text != "" || arg.Flags != 0 || arg.Kids[0] == nil {
				return nil
			}
			added := []part{{arg.Span, arg.Kids[0], true, f.LineBreak(arg.Start) != " "}}
			if value := arg.Kids[0]; value.Kind == syntax.Array && parts != nil && f.partsOf(value) != nil {
				added = f.partsOf(value)
			}
			parts = append(parts, added...)
		}
	}
	return parts
}

// rewrite keeps the text of the parts, and replaces what is around them. It returns nil if that would drop a comment.
func (f fixer) rewrite(parts []part, before, between, after string, within []facts.Edit) (edits []facts.Edit) {
	from := f.assign.Start
	for _, p := range parts {
		if f.HasComment(from, p.Start) {
			return nil
		}
		if p.isSpread {
			before += "..."
		}
		edits = append(edits, f.Replace(syntax.Span{Start: from, End: p.Start}, before))
		from, before = p.End, between
	}
	if f.HasComment(from, f.assign.End) {
		return nil
	}
	return append(append(edits, within...), f.Replace(syntax.Span{Start: from, End: f.assign.End}, after))
}

// arrayPush spells the function as the merge was spelled, unless one of some namespace might stand in for it.
func (f fixer) arrayPush() string {
	isShadowed := f.origins.AnyFunc(func(fn *ir.Func) bool { return strings.HasSuffix(strings.ToLower(fn.Name), `\array_push`) })
	if isShadowed || f.IsSpelled(f.assign.Kids[1].Start, `\`) {
		return `\array_push`
	}
	return "array_push"
}
