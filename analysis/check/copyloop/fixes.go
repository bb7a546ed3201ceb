package copyloop

import (
	"bytes"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/check"
	"zvalens/analysis/check/rewrite"
	"zvalens/analysis/facts"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// fixer rewrites the merges of one function.
type fixer struct {
	check.Pass
	rewrite.Editor
	fn *ir.Func
}

// fixes returns the change that gathers an array without copying it, if the result is certainly the same.
func fixes(pass check.Pass, report check.Report) (all []facts.Fix) {
	file := pass.Index.File(report.Path)
	f := fixer{pass, rewrite.In(pass, file), file.FuncAt(int32(report.Start))}
	f.EachNode(f.fn, func(path []*syntax.Node) {
		var fix *facts.Fix
		switch n := path[len(path)-1]; {
		case all != nil || int(n.Start) < report.Start || int(n.End) > report.End:
		case n.Kind == syntax.ExprStmt && int(n.Start) == report.Start && strings.HasPrefix(report.Subject, "$"):
			fix = f.gather(path, report.Subject[1:])
		case f.isCallOf(n, "array_reduce"):
			fix = f.unreduce(n)
		}
		if fix != nil {
			all = append(all, *fix)
		}
	})
	return all
}

// builtinOf returns the built-in function that a node calls with plain arguments, in lower case, or "".
func (f fixer) builtinOf(n *syntax.Node) string {
	if n == nil || n.Kind != syntax.Call || n.Kids[0].Kind != syntax.Const || n.Flags&syntax.FirstClass != 0 ||
		slices.ContainsFunc(n.Kids[1:], func(arg *syntax.Node) bool {
			return arg.Text != "" || arg.Flags&syntax.Spread != 0 || arg.Kids[0] == nil
		}) {
		return ""
	}
	name := strings.ToLower(n.Kids[0].Text)
	if at := strings.LastIndexByte(name, '\\'); at >= 0 && n.Kids[0].Flags&syntax.Unqualified != 0 && f.Index.Func(name, f.fn.File) == nil {
		name = name[at+1:]
	}
	if builtins.Function(name) == nil {
		return ""
	}
	return name
}

func (f fixer) isCallOf(n *syntax.Node, function string) bool { return f.builtinOf(n) == function }

// global spells a built-in function so that no function of the file's namespace can stand in for it.
func (f fixer) global(function string) string {
	if bytes.Contains(bytes.ToLower(f.Source()), []byte("namespace")) {
		return `\` + function
	}
	return function
}

// addition is what a merge puts after an array: another array, one that is spread, or one element.
type addition struct {
	value             *syntax.Node
	isSpread, isAlone bool
}

func isPlain(item *syntax.Node) bool {
	return item != nil && item.Kids[0] == nil && item.Flags&syntax.ByRef == 0
}

func (f fixer) additionTo(name string, merged *syntax.Node) (addition, bool) {
	if f.isCallOf(merged, "array_merge") && len(merged.Kids) == 3 && rewrite.IsVar(merged.Kids[1].Kids[0], name) {
		added := merged.Kids[2].Kids[0]
		if added.Kind == syntax.Array && len(added.Kids) == 1 && isPlain(added.Kids[0]) && added.Kids[0].Flags&syntax.Spread == 0 {
			return addition{value: added.Kids[0].Kids[1], isAlone: true}, true
		}
		return addition{value: added}, true
	}
	if merged == nil || merged.Kind != syntax.Array || len(merged.Kids) != 2 || !isPlain(merged.Kids[0]) || !isPlain(merged.Kids[1]) ||
		merged.Kids[0].Flags&syntax.Spread == 0 || !rewrite.IsVar(merged.Kids[0].Kids[1], name) {
		return addition{}, false
	}
	isSpread := merged.Kids[1].Flags&syntax.Spread != 0
	return addition{merged.Kids[1].Kids[1], isSpread, !isSpread}, true
}

// isList reports whether a node is an array literal with no keys, which a merge would not renumber.
func isList(n *syntax.Node) bool {
	return n.Kind == syntax.Array && !slices.ContainsFunc(n.Kids, func(item *syntax.Node) bool { return !isPlain(item) })
}

func contains(n *syntax.Node, wanted func(*syntax.Node) bool) bool {
	found := wanted(n)
	n.EachChild(func(kid *syntax.Node) { found = found || contains(kid, wanted) })
	return found
}

// region returns the statement around the end of a path that follows the one that starts a variable as a list.
func (f fixer) region(path []*syntax.Node, name string) (start, region *syntax.Node) {
	mentions := func(n *syntax.Node) bool {
		return contains(n, func(n *syntax.Node) bool { return rewrite.IsVar(n, name) })
	}
	for i, n := range slices.Backward(path) {
		siblings := f.TreeOf(f.fn.File).Body
		if i > 0 {
			siblings = path[i-1].Kids
		}
		if n.Start <= f.fn.Start && f.fn != f.fn.File.Main {
			break
		}
		if i > 0 && path[i-1].Kind != syntax.Block {
			continue
		}
		for _, before := range slices.Backward(siblings[:slices.Index(siblings, n)]) {
			if !mentions(before) {
				continue
			}
			if before.Kind != syntax.ExprStmt {
				break
			}
			if assign := before.Kids[0]; assign.Kind == syntax.Assign && rewrite.IsVar(assign.Kids[0], name) && isList(assign.Kids[1]) {
				return before, n
			}
			break
		}
	}
	return nil, nil
}

// isPrivate reports whether only the function's own statements can see a variable.
func (f fixer) isPrivate(name string) bool {
	slot := f.fn.SlotOf(name)
	if i := int(slot - ir.FirstVar); slot == ir.None || f.fn.Traits&ir.DynamicScope != 0 || i < len(f.fn.Params) && f.fn.Params[i].ByRef {
		return false
	}
	return !slices.ContainsFunc(f.fn.Captures, func(k ir.Capture) bool { return k.Inner == slot }) && !(code{f.Pass, f.fn}).isShared(slot) &&
		!slices.ContainsFunc(f.fn.Code, func(in ir.Instr) bool {
			return (in.Op == ir.Bind || in.Op == ir.MakeRef) && in.C == slot || in.Op == ir.Static && in.B == slot
		})
}

// merge is a statement that adds to the array.
type merge struct {
	addition
	assign *syntax.Node
}

// usesIn sorts the uses of a variable in a region. It is false if one is neither a merge nor a read by a built-in function.
func (f fixer) usesIn(region *syntax.Node, name string) (merges []merge, isRead, ok bool) {
	ok = true
	var visit func(n *syntax.Node)
	visit = func(n *syntax.Node) {
		function := f.builtinOf(n)
		switch {
		case n.Kind == syntax.ExprStmt && n.Kids[0].Kind == syntax.Assign && rewrite.IsVar(n.Kids[0].Kids[0], name):
			added, isMerge := f.additionTo(name, n.Kids[0].Kids[1])
			if ok = ok && isMerge; isMerge {
				merges = append(merges, merge{added, n.Kids[0]})
				visit(added.value)
			}
		case function != "" && builtins.Lookup(function).Effect >= builtins.Converts &&
			!slices.ContainsFunc(builtins.Function(function).Params, func(p builtins.Param) bool { return p.ByRef }):
			for _, arg := range n.Kids[1:] {
				if rewrite.IsVar(arg.Kids[0], name) {
					isRead = true
				} else {
					visit(arg)
				}
			}
		case rewrite.IsVar(n, name), n.Kind == syntax.Goto, n.Kind == syntax.Label,
			f.fn == f.fn.File.Main && (rewrite.IsVar(n, "GLOBALS") || n.Kind == syntax.Return || callsCode(n, function)): // it is a global there
			ok = false
		case n.Kind == syntax.Closure:
			ok = ok && !contains(n, func(n *syntax.Node) bool { return rewrite.IsVar(n, name) })
		case n.Kind != syntax.FuncDecl && n.Kind != syntax.ClassDecl:
			n.EachChild(visit)
		}
	}
	visit(region)
	return merges, isRead, ok && merges != nil
}

func callsCode(n *syntax.Node, builtin string) bool {
	return n.Kind == syntax.MethodCall || n.Kind == syntax.StaticCall || n.Kind == syntax.New || n.Kind == syntax.Pipe ||
		n.Kind == syntax.Call && (builtin == "" || builtins.Lookup(builtin).Effect <= builtins.Calls)
}

func isTry(n *syntax.Node) bool { return n.Kind == syntax.Try }

// jumpsOut reports whether a break or continue in a statement leaves it. depth counts the loops around it so far.
func jumpsOut(n *syntax.Node, depth int64) (found bool) {
	switch n.Kind {
	case syntax.Break, syntax.Continue:
		return n.Decl.Int > depth
	case syntax.While, syntax.DoWhile, syntax.For, syntax.Foreach, syntax.Switch:
		depth++
	}
	n.EachChild(func(kid *syntax.Node) { found = found || jumpsOut(kid, depth) })
	return found
}

// gather appends single elements, or else collects the arrays and merges them once. Both keep any keys as they were.
func (f fixer) gather(path []*syntax.Node, name string) *facts.Fix {
	start, region := f.region(path, name)
	if region == nil || !f.isPrivate(name) {
		return nil
	}
	merges, isRead, ok := f.usesIn(region, name)
	if !ok {
		return nil
	}
	fix, target := &facts.Fix{Title: "Append to $" + name + " in place"}, "$"+name
	collects := slices.ContainsFunc(merges, func(m merge) bool { return !m.isAlone })
	if collects {
		// After an exception the array would lack what had been collected.
		isGuarded := slices.ContainsFunc(path, isTry) || contains(region, isTry)
		if isRead || isGuarded || jumpsOut(region, 0) || !f.HasRoomAfter(start) || !f.HasRoomAfter(region) || !f.Engine.Has(zend.UnpacksArguments) {
			return nil
		}
		fix.Title, target = "Merge into $"+name+" once, after the loop", rewrite.FreshName(name+"Parts", f.fn)
		fix.Edits = []facts.Edit{f.After(start, target+" = [];"), f.After(region, "$"+name+" = "+f.global("array_merge")+"($"+name+", ..."+target+");")}
	}
	for _, m := range merges {
		before, after := target+"[] = ", ""
		if m.isSpread { // it may be a generator, which must run now
			before, after = before+"[...", "]"
		} else if m.isAlone && collects {
			before, after = before+"[", "]"
		}
		edits, ok := f.around(m.assign, m.value, before, after)
		if fix.Edits = append(fix.Edits, edits...); !ok {
			return nil
		}
	}
	fix.Edits = rewrite.Merge(fix.Edits)
	return fix
}

// around replaces the text of an expression on each side of one of its parts. It is false if that would drop a
// comment, or the parentheses of the part.
func (f fixer) around(whole, part *syntax.Node, before, after string) ([]facts.Edit, bool) {
	head, tail := syntax.Span{Start: whole.Start, End: part.Start}, syntax.Span{Start: part.End, End: whole.End}
	dropped := slices.Concat(f.Source()[head.Start:head.End], f.Source()[tail.Start:tail.End])
	isLoose := part.Flags&syntax.Parenthesized != 0 || part.Kind == syntax.Binary && (part.Op == syntax.And || part.Op == syntax.Or || part.Op == syntax.Xor)
	return []facts.Edit{f.Replace(head, before), f.Replace(tail, after)},
		!isLoose && !bytes.ContainsAny(dropped, "/#") && bytes.Count(dropped, []byte("(")) == bytes.Count(dropped, []byte(")"))
}

// unreduce replaces an array_reduce() that only merges its elements into an empty array.
func (f fixer) unreduce(call *syntax.Node) *facts.Fix {
	if len(call.Kids) != 4 || !isList(call.Kids[3].Kids[0]) || len(call.Kids[3].Kids[0].Kids) > 0 || !f.onlyMerges(call.Kids[2].Kids[0]) || !f.Engine.Has(zend.UnpacksArguments) {
		return nil
	}
	edits, ok := f.around(call, call.Kids[1].Kids[0], f.global("array_merge")+"([], ..."+f.global("array_values")+"(", "))")
	if !ok {
		return nil
	}
	return &facts.Fix{Title: "Merge all the arrays in one call", Edits: edits}
}

func (f fixer) onlyMerges(callback *syntax.Node) bool {
	if callback.Kind == syntax.String {
		return strings.EqualFold(strings.TrimPrefix(callback.Text, `\`), "array_merge")
	}
	if callback.Kind != syntax.Closure {
		return false
	}
	decl := callback.Decl.Func
	if len(decl.Params) != 2 || len(decl.Body.Kids) != 1 || decl.Body.Kids[0].Kind != syntax.Return || decl.Params[1].Flags&syntax.Variadic != 0 {
		return false
	}
	added, ok := f.additionTo(decl.Params[0].Name, decl.Body.Kids[0].Kids[0])
	return ok && !added.isAlone && rewrite.IsVar(added.value, decl.Params[1].Name) &&
		(!added.isSpread || slices.Equal(decl.Params[1].Type.Names, []string{"array"})) // array_merge() takes no generator
}
