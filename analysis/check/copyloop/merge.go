package copyloop

import (
	"slices"
	"strings"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// This file finds $all = array_merge($all, $page) and its like, which build a new array on each pass.

const (
	byMerge  = "array_merge()"
	bySpread = "the spread"
)

func mergeReports(pass check.Pass, fn *ir.Func) (reports []check.Report) {
	if fn.Traits&(ir.HasLoop|ir.MakesCalls) == 0 {
		return nil
	}
	c := code{pass, fn}
	merges, reduces := false, false
	for i := range fn.Code {
		if in := &fn.Code[i]; in.Op == ir.InitCall {
			name := fn.Lower(in.C)
			merges, reduces = merges || name == "array_merge", reduces || name == "array_reduce"
		} else if in.Op == ir.AddElement && in.X&ir.Spread != 0 {
			merges = true
		}
	}
	if merges && fn.Traits&ir.HasLoop != 0 {
		reports = c.loopReports()
	}
	if reduces {
		reports = append(reports, c.reduceReports()...)
	}
	return reports
}

func (c code) report(pc int32, subject, message, advice string) check.Report {
	return check.Report{Finding: facts.Finding{
		Place: c.StatementOf(interp.Spot{Func: c.fn, PC: pc}), Code: facts.CodeCopyInLoop, Severity: facts.Warning,
		Function: c.fn.FullName(), Subject: subject, Message: message + " As it grows, the copying is quadratic in the number of passes. " + advice,
	}}
}

// extends says how a value is built, if that is by copying a place and adding entries that may be new.
func (c code) extends(v operand, p place) (how string) {
	copies, adds := false, false
	part := func(v operand) {
		if q, ok := c.placeOf(v); ok && q.equals(p) {
			copies = true
		} else {
			adds = adds || !c.hasOnlyNamedKeys(v)
		}
	}
	pc, _ := c.source(v)
	if k, _ := c.callAt(pc); k.is("array_merge") {
		how = byMerge
		for _, arg := range k.args {
			part(arg)
		}
	} else if pc >= 0 && c.fn.Code[pc].Op == ir.NewArray {
		how = bySpread
		for _, at := range c.elements(pc) {
			if in := &c.fn.Code[at]; in.X&ir.Spread != 0 {
				part(operand{at, in.B})
			} else {
				adds = adds || !ir.IsConst(in.C)
			}
		}
	}
	if !copies || !adds {
		return ""
	}
	return how
}

// hasOnlyNamedKeys reports whether a value is an array with fixed string keys, which a merge adds only once.
func (c code) hasOnlyNamedKeys(v operand) bool {
	pc, o := c.source(v)
	if ir.IsConst(o) && c.fn.Const(o).Kind == heap.Literal {
		keys, values := c.fn.File.Arrays[c.fn.Const(o).N].Entries()
		return len(keys) == len(values) && !slices.ContainsFunc(keys, func(key heap.Value) bool { return key.Kind != heap.String })
	}
	return pc >= 0 && c.fn.Code[pc].Op == ir.NewArray && !slices.ContainsFunc(c.elements(pc), func(at int32) bool {
		key := c.fn.Code[at].C
		return !ir.IsConst(key) || c.fn.Const(key).Kind != heap.String
	})
}

// mergeAt says how the instruction at pc extends its own place, if it is an assignment that does.
func (c code) mergeAt(pc int32) string {
	if in := &c.fn.Code[pc]; in.Op == ir.Assign && in.B >= c.fn.FirstTemp() && c.isStable(c.placeAt(pc)) {
		return c.extends(operand{pc, in.B}, c.placeAt(pc))
	}
	return ""
}

func (c code) loopReports() (reports []check.Report) {
	type gathering struct {
		loop    flow.Loop
		subject string
	}
	type verdict struct{ grows, isLong, reported bool }
	verdicts, loops := map[gathering]*verdict{}, flow.Loops(c.fn)
	for pc := range int32(len(c.fn.Code)) {
		how := c.mergeAt(pc)
		if how == "" {
			continue
		}
		array, subject := c.placeAt(pc), c.TextOf(interp.Spot{Func: c.fn, PC: pc})
		for _, l := range loops { // from the inside out
			if !l.Has(pc) {
				continue
			}
			v := verdicts[gathering{l, subject}]
			if v == nil {
				v = &verdict{grows: c.onlyGrows(array, l) && !c.isRecord(array), isLong: !c.hasFewPasses(l)}
				verdicts[gathering{l, subject}] = v
			}
			if !v.grows || v.reported {
				break
			}
			if v.reported = v.isLong && c.repeats(pc, l); v.reported {
				reports = append(reports, c.report(pc, subject, subject+" is copied on every pass, because "+how+" builds a new array from it.",
					"If the keys are numbers, add to it in place, with "+subject+"[] = or array_push()."))
				break
			}
		}
	}
	return reports
}

// isRecord reports whether a function gives an array fixed string keys, or reads it by them. Merging into such an
// array overlays settings, and need not make it any longer.
func (c code) isRecord(p place) bool {
	for pc := range int32(len(c.fn.Code)) {
		in := &c.fn.Code[pc]
		if in.Op != ir.Read && in.Op != ir.Isset && in.Op != ir.Send && in.Op != ir.Assign || !p.contains(c.placeAt(pc)) {
			continue
		}
		if rest := c.fn.Steps(pc)[len(p.steps):]; len(rest) > 0 {
			if key := rest[0].B; rest[0].Op == ir.StepDim && ir.IsConst(key) && c.fn.Const(key).Kind == heap.String {
				return true
			}
		} else if at, o := c.source(operand{pc, in.B}); in.Op == ir.Assign && c.hasOnlyNamedKeys(operand{pc, in.B}) && (at >= 0 || hasEntries(c.fn.File, c.fn.Const(o))) {
			return true
		}
	}
	return false
}

// onlyGrows reports whether a place is the same one on each pass, and nothing in the loop may empty or shorten it.
func (c code) onlyGrows(p place, l flow.Loop) bool {
	for pc := l.Top; pc < l.End; pc++ {
		in := &c.fn.Code[pc]
		if len(p.steps) > 0 && c.mayReset(in, p) {
			return false
		}
		if !c.changes(pc) {
			continue
		}
		switch q := c.placeAt(pc); {
		case len(q.steps) == 0 && slices.ContainsFunc(p.steps, func(s ir.Instr) bool { return s.B == q.root || s.C == q.root }):
			return false
		case q.equals(p) && c.mergeAt(pc) != "":
		case q.contains(p), p.contains(q) && in.Op == ir.Unset:
			return false
		}
	}
	return len(p.steps) > 0 || !c.isShared(p.root)
}

// isShared reports whether a closure or another function may write to a variable.
func (c code) isShared(variable ir.Operand) bool {
	return slices.ContainsFunc(c.fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.Global && in.B == variable || in.Op == ir.Closure &&
			slices.ContainsFunc(c.fn.File.Funcs[in.B].Captures, func(k ir.Capture) bool { return k.ByRef && k.Outer == variable })
	})
}

// mayReset reports whether an instruction starts a call of a method that may write to a property, as a flush does.
func (c code) mayReset(in *ir.Instr, p place) bool {
	property := c.fn.PropertyName(p.steps[0])
	if property == "" || in.Op != ir.InitStatic && (in.Op != ir.InitMethod || in.B != p.root) {
		return false
	}
	if c.fn.Class == nil || p.root > ir.ThisSlot {
		return in.Op == ir.InitMethod
	}
	class, seen := c.Index.Link(c.fn.Class), map[*ir.Func]bool{c.fn: true}
	var touches func(caller *ir.Func, in ir.Instr) bool
	touches = func(caller *ir.Func, in ir.Instr) bool {
		if caller.PropertyName(in) == property {
			return true
		}
		if in.Op != ir.InitStatic && (in.Op != ir.InitMethod || in.B != ir.ThisSlot) {
			return false
		}
		method := class.Method(caller.CalleeName(in))
		if method == nil || method.Func == nil || seen[method.Func] {
			return false
		}
		seen[method.Func] = true
		return slices.ContainsFunc(method.Func.Code, func(in ir.Instr) bool { return touches(method.Func, in) })
	}
	return touches(c.fn, *in)
}

func (c code) reduceReports() (reports []check.Report) {
	for pc := range int32(len(c.fn.Code)) {
		k, _ := c.callAt(pc)
		if !k.is("array_reduce") || len(k.args) < 2 || c.fn.Code[pc].X&ir.Shaped != 0 || c.isFixedList(k.args[0]) {
			continue
		}
		if subject, how := c.reducer(k.args[1]); how != "" {
			reports = append(reports, c.report(pc, subject, subject+" is copied on every pass of array_reduce(), because "+how+" builds a new array from it.",
				"Use a foreach that adds to one array, or give all the arrays to one array_merge()."))
		}
	}
	return reports
}

// reducer says how a callback of array_reduce() extends its first argument, if it does, and what it calls that.
func (c code) reducer(callback operand) (subject, how string) {
	pc, o := c.source(callback)
	if ir.IsConst(o) && strings.EqualFold(strings.TrimPrefix(c.fn.Const(o).S, `\`), "array_merge") ||
		pc > 0 && c.fn.Code[pc].Op == ir.Call && c.fn.Code[pc-1].Op == ir.InitCall && c.fn.Code[pc].X&ir.AsClosure != 0 && c.calleeOf(&c.fn.Code[pc-1]) == "array_merge" {
		return "The result", byMerge
	}
	if pc < 0 || c.fn.Code[pc].Op != ir.Closure {
		return "", ""
	}
	body := code{c.Pass, c.fn.File.Funcs[c.fn.Code[pc].B]}
	carry := place{root: ir.FirstVar}
	if len(body.fn.Params) == 0 || body.fn.Flags&syntax.Damaged != 0 || !body.onlyGrows(carry, flow.Loop{End: int32(len(body.fn.Code))}) {
		return "", ""
	}
	for at, in := range body.fn.Code {
		returned := operand{int32(at), in.B}
		switch q, isPlace := body.placeOf(returned); {
		case in.Op == ir.Assign && body.placeAt(int32(at)).equals(carry):
			how = body.mergeAt(int32(at))
		case in.Op != ir.Return || at == len(body.fn.Code)-1 || isPlace && q.equals(carry):
		case body.extends(returned, carry) == "": // it may start afresh
			return "", ""
		default:
			how = body.extends(returned, carry)
		}
	}
	return "$" + body.fn.Vars[0], how
}
