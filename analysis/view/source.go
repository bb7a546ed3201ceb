package view

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// maxSources is how many lines are named as those that may have set a variable.
const maxSources = 3

// source says where a variable got its value, and whether that made a copy. It may have nothing to say.
func (v *variable) source() string {
	sets := slices.DeleteFunc(slices.Clone(v.sets), func(pc int32) bool { return pc != flow.Entry && v.fn.Code[pc].Op == ir.Unset })
	switch {
	case len(sets) == 0:
		return ""
	case len(sets) == 1 && sets[0] == flow.Entry:
		return v.given()
	case len(sets) == 1:
		return v.assigned(sets[0])
	}
	var lines []string
	for _, pc := range sets {
		if pc != flow.Entry {
			lines = append(lines, fmt.Sprint(v.lineOf(pc)))
		}
	}
	if lines = slices.Compact(lines); len(lines) > maxSources {
		return ""
	}
	set := "set on line " + orList(lines) + "."
	if sets[0] == flow.Entry && v.parameter() != nil {
		return "It comes from the caller, or is " + set
	} else if sets[0] == flow.Entry {
		return "It is captured, or " + set
	}
	return "It is " + set
}

// given is source for a parameter or a capture.
func (v *variable) given() string {
	switch p, kind := v.parameter(), v.types&^heap.TNull; {
	case p == nil && v.capture().ByRef:
		return "The closure shares this variable with the code around it, and keeps its value alive for as long as the closure exists."
	case p == nil:
		return "The closure captured it without a copy, and keeps it alive for as long as the closure exists."
	case p.Variadic || v.isGathered():
		return "PHP gathers the arguments into a new array for each call."
	case p.ByRef:
		return "It is the caller's own variable."
	case kind == heap.TObject:
		return "The caller passes the object itself, not a copy."
	default:
		return "The caller shares it with this call, without a copy."
	}
}

// assigned is source for the one instruction that has set the variable.
func (v *variable) assigned(pc int32) string {
	in, line := v.fn.Code[pc], v.line(pc)
	switch in.Op {
	case ir.Send:
		return line + " lets " + calleeLabel(v.world, v.fn, pc) + " fill it, through a reference."
	case ir.Global:
		return "It is a global variable, so its value outlives the call."
	case ir.Static:
		return "It is a static variable, so its value stays in memory from one call to the next."
	}
	path := pathTo(v.tree, in.Pos)
	at := slices.IndexFunc(path, func(n *syntax.Node) bool { return n.Kind == syntax.Var && n.Text == v.node.Text && n.Start == in.Pos })
	if at < 1 {
		return ""
	}
	switch place, parent := path[at], path[at-1]; {
	case parent.Kind == syntax.Assign:
		return v.givenBy(line, parent.Kids[1])
	case parent.Kind == syntax.AssignRef:
		return fmt.Sprintf("%s makes it another name for %s.", line, v.spelling(parent.Kids[1], "another place"))
	case parent.Kind == syntax.Catch:
		return line + " catches it. Unless zend.exception_ignore_args is on, its trace keeps alive the arguments of the calls that led to it."
	case parent.Kind == syntax.Foreach:
		loop, of := "The loop on "+strings.ToLower(line), ""
		if name := v.spelling(parent.Kids[0], ""); name != "" {
			of = " of " + name
		}
		switch {
		case place == parent.Kids[1]:
			return loop + " gives it each key" + of + " in turn."
		case in.Op == ir.Bind:
			return loop + " binds it to each element" + of + " in turn. After the loop it is still bound to the last, until it is unset."
		default:
			return loop + " gives it each value" + of + " in turn, without a copy."
		}
	case parent.Kind == syntax.Item && in.Op == ir.Assign:
		return line + " unpacks it from an element, without a copy."
	}
	return ""
}

// isResult reports whether the value is what one call has given, other than of a built-in.
func (v *variable) isResult() bool {
	if len(v.sets) != 1 || v.sets[0] == flow.Entry || v.fn.Code[v.sets[0]].Op != ir.Assign {
		return false
	}
	maker, at := flow.Maker(v.fn, v.fn.Code[v.sets[0]].B, v.sets[0])
	return maker != nil && maker.Op == ir.Call && builtinAt(v.program, v.fn, at) == ""
}

// givenBy words an assignment of an expression.
func (v *variable) givenBy(line string, value *syntax.Node) string {
	switch value.Kind {
	case syntax.Var, syntax.Dim, syntax.Prop, syntax.StaticProp:
		if writer := v.earlierWriter(); writer != "" {
			return fmt.Sprintf("%s reads it from %s. %s, and so copies the array if it is still shared.", line, v.spelling(value, "another place"), writer)
		}
		return fmt.Sprintf("%s reads it from %s, without a copy.", line, v.spelling(value, "another place"))
	case syntax.Call, syntax.MethodCall, syntax.StaticCall:
		if name := v.spelling(value, ""); name != "" && value.Flags&syntax.FirstClass == 0 {
			if isBuilt := len(v.roots) == 1 && areNew(v.roots) && v.roots[0].Func == v.fn && v.roots[0].name != ""; isBuilt && v.roots[0].mayBeReused {
				name += ", which makes a new one unless it can give back what it was given"
			} else if isBuilt {
				name += ", which makes a new one"
			}
			return fmt.Sprintf("%s gets it from %s.", line, name)
		}
	case syntax.New:
		if class := value.Kids[0]; class.Kind == syntax.Name {
			return line + " makes it with new " + ir.Unqualified(class.Text) + "()."
		}
		return line + " makes it."
	case syntax.Closure:
		return line + " makes it."
	case syntax.Array:
		return line + " starts it as an array literal."
	case syntax.Clone:
		return line + " makes it as a clone, which starts out sharing the original's arrays and objects."
	case syntax.Binary:
		if value.Op == syntax.Concat {
			return line + " joins its parts into a new string, which copies their bytes."
		} else if value.Op == syntax.Coalesce && isPlace(value.Kids[0]) {
			return fmt.Sprintf("%s reads it from %s without a copy, or else takes what follows the ??.", line, v.spelling(value.Kids[0], "another place"))
		}
	}
	return line + " sets it."
}

func isPlace(n *syntax.Node) bool {
	return n.Kind == syntax.Var || n.Kind == syntax.Dim || n.Kind == syntax.Prop || n.Kind == syntax.StaticProp
}

// spelling returns a short place as it is written, or the name of a call, or else some other words.
func (v *variable) spelling(n *syntax.Node, otherwise string) string {
	text := v.world.Text(v.fn.File)
	short := func(start, end int32) string {
		if end-start > 2*maxName || strings.ContainsAny(string(text[start:end]), "\r\n(") {
			return ""
		}
		return string(text[start:end])
	}
	switch {
	case isPlace(n) && short(n.Start, n.End) != "":
		return short(n.Start, n.End)
	case n.Kind == syntax.Call && short(n.Start, n.Kids[0].End) != "":
		return short(n.Start, n.Kids[0].End) + "()"
	case (n.Kind == syntax.MethodCall || n.Kind == syntax.StaticCall) && n.Kids[1].Kind == syntax.String:
		if whole := short(n.Start, n.Kids[1].End); whole != "" {
			return whole + "()"
		}
		return "…->" + n.Kids[1].Text + "()"
	case n.Kind == syntax.Dim:
		return "an element"
	case n.Kind == syntax.Prop:
		return "a property"
	}
	return otherwise
}

// pathTo returns the nodes around an offset, from the outermost.
func pathTo(tree *syntax.File, offset int32) (path []*syntax.Node) {
	var visit func(n *syntax.Node)
	visit = func(n *syntax.Node) {
		if n.Start <= offset && offset < n.End {
			path = append(path, n)
			n.EachChild(visit)
		}
	}
	for _, n := range tree.Body {
		visit(n)
	}
	return path
}

// orList joins alternatives: a, b or c.
func orList(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " or " + items[len(items)-1]
}
