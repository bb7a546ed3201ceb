package jobs

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
	"zvalens/analysis/wiring"
)

// Loop is one with no end in sight: it waits for something outside the process, or goes through data of any size.
type Loop struct {
	Func     *ir.Func
	Top, End int32
	Sources  []int32 // the calls that give it its input
	Rows     *Rows   // nil if it waits
}

// Contains reports whether an instruction of the loop's function is in it.
func (l *Loop) Contains(pc int32) bool { return l.Top <= pc && pc <= l.End }

// IsForeach reports whether each pass takes a value from an iteration.
func (l *Loop) IsForeach() bool { return l.Func.Code[l.Top+1].Op == ir.IterNext }

// EndsOnlyByFailing reports whether every way out of a loop is in a catch block, so that what follows it is a shutdown.
func (l *Loop) EndsOnlyByFailing() bool {
	catchesFrom := l.End
	for _, guard := range l.Func.Guards {
		if guard.From > l.Top && guard.Handler >= 0 {
			catchesFrom = min(catchesFrom, guard.Handler)
		}
	}
	for pc := l.Top; pc < l.End; pc++ {
		in := &l.Func.Code[pc]
		if in.Op == ir.Jump && pc < catchesFrom && in.C > catchesFrom && in.C <= l.End { // past the catch blocks
			pc = in.C - 1
		} else if in.Op == ir.Return || (in.Op == ir.Jump || in.Op == ir.JumpIf || in.Op == ir.IterNext) && in.C > l.End {
			return false
		}
	}
	return true
}

// loopsOf returns the job loops of a function. One inside another is part of its job.
func (p *Program) loopsOf(fn *ir.Func) (loops []*Loop) {
	for end := int32(len(fn.Code)) - 1; fn.Traits&ir.HasLoop != 0 && end >= 0; end-- {
		if fn.Code[end].Op != ir.Loop {
			continue
		}
		if l := (&Loop{Func: fn, Top: fn.Code[end].C, End: end}); p.takesRows(l, nil) || p.waitsForWork(l) {
			loops, end = append(loops, l), l.Top
		}
	}
	return loops
}

// waitsForWork reports whether a loop waits for something outside the process, and gives it its sources.
func (p *Program) waitsForWork(l *Loop) bool {
	source, isForeach := l.iterated()
	if isForeach && source < 0 || !isForeach && (!l.isEndless() && !l.servesRequests() || p.drains(l)) {
		return false
	}
	calls := p.Holds.Calls(l.Func)
	if isForeach {
		if p.streams(l, source, calls) {
			l.Sources = []int32{source}
		}
	} else if l.Sources = p.waitingCalls(l, calls); l.Sources == nil && l.neverEnds() {
		if l.Sources = p.fetchingCalls(l, calls); l.Sources == nil && l.Func.Traits&ir.IsGenerator == 0 {
			l.Sources = []int32{} // it needs no input to go on for ever
		}
	}
	if page, inner := l.lastPage(); l.Sources != nil && page >= 0 && !isForeach && !waitsByName(l.Func, page) { // it only pauses between batches
		l.Sources, l.Rows = []int32{page}, &Rows{Each: p.eachRow(l.Func, page, inner), ArePaged: true}
		return true
	}
	if l.Sources != nil && !slices.ContainsFunc(l.Sources, func(pc int32) bool { return isTaken(l.Func, pc) }) { // it sleeps, and polls
		for source := range l.pages {
			if p.fetches(l.Func, source, nil) {
				l.Sources = append(l.Sources, source)
			}
		}
		for pc := l.Top; pc < l.End && !slices.ContainsFunc(l.Sources, func(pc int32) bool { return isTaken(l.Func, pc) }); pc++ {
			if l.Func.Code[pc].Op == ir.Call && flow.UseOf(l.Func, pc) != nil && flow.UseOf(l.Func, pc).Op == ir.Assign && p.fetches(l.Func, pc, nil) {
				l.Sources = append(l.Sources, pc)
			}
		}
	}
	return l.Sources != nil && !l.gathers()
}

func waitsByName(fn *ir.Func, call int32) bool {
	init, _ := flow.CalleeOf(fn, call)
	return wiring.Waiters[fn.CalleeName(*init)] || wiring.WaitingMethods[fn.CalleeName(*init)]
}

// iterated returns the call whose result a foreach goes through, or -1.
func (l *Loop) iterated() (call int32, isForeach bool) {
	if !l.IsForeach() {
		return -1, false
	}
	if in, at := flow.Maker(l.Func, l.Func.Code[l.Top-1].B, l.Top-1); in != nil && in.Op == ir.Call {
		return at, true
	}
	return -1, true
}

// isEndless is false for a loop that counts, or that works through an array or a string which it has.
func (l *Loop) isEndless() bool {
	for pc := l.Top + 1; pc < l.End; pc++ {
		in := &l.Func.Code[pc]
		if in.Op != ir.JumpIf || in.C <= l.End {
			continue
		}
		isHead := l.Func.IsHead(l.Func.StatementAt(pc))
		test, at := flow.Maker(l.Func, in.B, pc)
		if isHead && test != nil && (test.Op == ir.Modify || test.Op == ir.Binary && isOrdering(test) && l.counts(test, at)) {
			return false
		}
	}
	return true
}

// neverEnds reports whether nothing in a loop leaves it, and no catch around it waits for a callee to.
func (l *Loop) neverEnds() bool {
	return l.Func.GuardAt(l.Top).Handler < 0 && !l.Func.MayLeave(l.Top, l.End)
}

// hasExit reports whether a loop's own code can leave it, from some instruction on.
func (l *Loop) hasExit(from int32) bool {
	return slices.ContainsFunc(l.Func.Code[from:l.End], func(in ir.Instr) bool {
		return in.Op == ir.Return || in.Op == ir.Throw || (in.Op == ir.Jump || in.Op == ir.JumpIf) && in.C > l.End
	})
}

// fetchingCalls returns the calls of a loop whose results come from code that is not the user's.
func (p *Program) fetchingCalls(l *Loop, calls []holds.Call) (fetching []int32) {
	for pc := l.Top; pc < l.End; pc++ {
		if l.Func.Code[pc].Op != ir.Call || !isTaken(l.Func, pc) {
			continue
		}
		if init, _ := flow.CalleeOf(l.Func, pc); (init.Op == ir.InitMethod || init.Op == ir.InitStatic || p.isUndeclared(l.Func, init)) && !p.isOwnCall(calls, pc) {
			fetching = append(fetching, pc)
		}
	}
	return fetching
}

// isUndeclared reports whether a call is of a function that neither PHP nor the workspace has.
func (p *Program) isUndeclared(fn *ir.Func, init *ir.Instr) bool {
	if init.Op != ir.InitCall {
		return false
	}
	callee := holds.ResolveFunction(p.World.Index, fn, init)
	return callee.Func == nil && callee.Builtin == ""
}

func (p *Program) isOwnCall(calls []holds.Call, pc int32) bool {
	return slices.ContainsFunc(TargetsAt(calls, pc), func(fn *ir.Func) bool { return p.Reports(fn.File) })
}

func (l *Loop) servesRequests() bool {
	return slices.ContainsFunc(l.Func.Code[l.Top:l.End], func(in ir.Instr) bool { return in.Op == ir.InitCall && l.Func.CalleeName(in) == wiring.RequestServer })
}

// drains reports whether a loop's condition asks an array or a built-in container for more, or tests a list that its calls work off.
func (p *Program) drains(l *Loop) bool {
	head := slices.IndexFunc(l.Func.Code[l.Top:l.End], func(in ir.Instr) bool { return in.Op != ir.Label && in.Op != ir.Stmt })
	if head < 0 {
		return false
	}
	if test := &l.Func.Code[int(l.Top)+head]; test.Op == ir.JumpIf && test.B >= ir.FirstVar && test.B < l.Func.FirstTemp() {
		return !l.Writes(test.B) && slices.ContainsFunc(l.Func.Code[l.Top:l.End], func(in ir.Instr) bool { return in.Op == ir.Send && in.C == test.B })
	}
	for pc := l.Top; pc < l.End && l.Func.Code[pc].Op != ir.JumpIf; pc++ {
		if l.Func.Code[pc].Op == ir.Call && l.Func.IsHead(l.Func.StatementAt(pc)) {
			class, name := p.ReceiverOf(l.Func, pc)
			return builtins.ClassNamed(class) != nil && (name == "isempty" || name == "count" || name == "valid") ||
				class == "" && (name == "array_shift" || name == "array_pop")
		}
	}
	return false
}

func isOrdering(in *ir.Instr) bool {
	return syntax.Op(in.X) >= syntax.Less && syntax.Op(in.X) <= syntax.GreaterEqual
}

func (l *Loop) counts(test *ir.Instr, pc int32) bool {
	for _, o := range [...]ir.Operand{test.B, test.C} {
		if in, _ := flow.Maker(l.Func, o, pc); in != nil && in.Op == ir.Modify {
			return true
		}
		slot := flow.VariableIn(l.Func, o, pc)
		if slot != ir.None && slices.ContainsFunc(l.Func.Code[l.Top:l.End], func(in ir.Instr) bool { return in.Op == ir.Modify && in.C == slot }) {
			return true
		}
	}
	return false
}

// gathers reports whether the function returns something that the loop may have found or built, as a parser, a reader or a retry does.
func (l *Loop) gathers() bool {
	if returns := l.Func.Returns; returns != nil && returns.Text != "" && l.Func.Traits&ir.IsGenerator == 0 {
		return returns.MayHold() || returns.Mask&heap.TString != 0
	}
	return slices.ContainsFunc(l.Func.Code[l.Top:], func(in ir.Instr) bool {
		isVariable := in.B >= ir.FirstVar && in.B < l.Func.FirstTemp()
		return in.Op == ir.Return && in.B >= 0 && !l.isCounter(in.B) && (!isVariable || l.mentions(in.B))
	})
}

func (l *Loop) mentions(slot ir.Operand) bool {
	return slices.ContainsFunc(l.Func.Code[l.Top:l.End], func(in ir.Instr) bool { return flow.Mentions(in, slot) || flow.Shares(l.Func, in, slot) })
}

// Writes reports whether a loop assigns to a variable, or to something under it.
func (l *Loop) Writes(slot ir.Operand) bool {
	return slices.ContainsFunc(l.Func.Code[l.Top:l.End], func(in ir.Instr) bool { return (in.Op == ir.Assign || in.Op == ir.Modify) && in.C == slot })
}

func (l *Loop) isCounter(slot ir.Operand) bool {
	return slices.ContainsFunc(l.Func.Code[l.Top:l.End], func(in ir.Instr) bool { return in.Op == ir.Modify && in.C == slot && in.B == ir.None })
}

// streams reports whether a call gives a generator that has no end in sight.
func (p *Program) streams(from *Loop, pc int32, calls []holds.Call) bool {
	fn := from.Func
	targets := TargetsAt(calls, pc)
	if targets == nil { // it is as its declaration says
		class, name := p.ReceiverOf(fn, pc)
		if declared := p.World.Index.Class(class, fn.File); declared != nil && declared.Method(name) != nil && declared.Method(name).Func != nil {
			returns := declared.Method(name).Func.Returns
			return returns != nil && returns.Class == "generator"
		}
	}
	return slices.ContainsFunc(targets, func(target *ir.Func) bool {
		for end, in := range target.Code {
			if target.Traits&ir.IsGenerator != 0 && in.Op == ir.Loop && target.Code[in.C+1].Op != ir.IterNext {
				if l := (&Loop{Func: target, Top: in.C, End: int32(end)}); l.isEndless() && p.waitingCalls(l, p.Holds.Calls(target)) != nil || !l.hasExit(l.Top) && !from.hasExit(from.Top+2) && fn.Traits&ir.IsGenerator == 0 {
					return true
				}
			}
		}
		return false
	})
}

// TargetsAt returns what the call at pc may reach, of the calls of a function.
func TargetsAt(calls []holds.Call, pc int32) []*ir.Func {
	if i := slices.IndexFunc(calls, func(c holds.Call) bool { return c.PC == pc }); i >= 0 && len(calls[i].Targets) > 0 {
		return slices.DeleteFunc(slices.Clone(calls[i].Targets), func(fn *ir.Func) bool { return fn.File.Path == "" && calls[i].ByName })
	}
	return nil
}

// waitingCalls returns the calls of a loop that wait: those that sleep, and those whose answer comes from
// outside the workspace and decides whether the loop goes on, or is its first business.
func (p *Program) waitingCalls(l *Loop, calls []holds.Call) (waiting []int32) {
	lastExit := l.Top
	for pc := l.Top; pc < l.End; pc++ {
		if in := &l.Func.Code[pc]; (in.Op == ir.JumpIf || in.Op == ir.Jump) && in.C > l.End || in.Op == ir.Return {
			lastExit = pc
		}
	}
	if lastExit == l.Top {
		lastExit = l.End
	}
	for pc := l.Top; pc < l.End; pc++ {
		if l.Func.Code[pc].Op != ir.Call || walks(l.Func, pc) {
			continue
		}
		asks := isTaken(l.Func, pc) && (pc < lastExit || l.isTestedNext(lastExit, pc))
		asks = asks || (isTaken(l.Func, pc) || TargetsAt(calls, pc) != nil) && p.opensBody(l, lastExit, pc)
		if p.waitsAt(l.Func, pc, calls, asks, nil) {
			waiting = append(waiting, pc)
		}
	}
	return waiting
}

// walks reports whether a call goes along a chain, as $node = $node->parent() does.
func walks(fn *ir.Func, pc int32) bool {
	init, at := flow.CalleeOf(fn, pc)
	step, slot := destinationOf(fn, pc)
	return init.Op == ir.InitMethod && step == nil && slot >= ir.FirstVar && flow.VariableIn(fn, init.B, at) == slot
}

// opensBody reports whether a call is the first thing that a loop does once a flag or a call has said to go on.
func (p *Program) opensBody(l *Loop, exit, pc int32) bool {
	if exit == l.End {
		exit = l.Top
	}
	start, _ := flow.StatementAround(l.Func, pc)
	class, _ := p.ReceiverOf(l.Func, pc)
	isOwn := func(slot ir.Operand) bool { return slot >= ir.FirstVar && slot < l.Func.FirstTemp() }
	testsVariable := slices.ContainsFunc(l.Func.Code[l.Top:exit+1], func(in ir.Instr) bool {
		return (in.Op == ir.Binary || in.Op == ir.JumpIf || in.Op == ir.Unary) && isOwn(in.B)
	})
	isWritten := slices.ContainsFunc(l.Func.Code[exit:l.End], func(in ir.Instr) bool { return in.Op == ir.Assign && isOwn(in.C) && in.B >= l.Func.FirstTemp() })
	isOwnMethod := class == "" && slices.ContainsFunc(l.Func.Code[start:pc], func(in ir.Instr) bool { return in.Op == ir.InitMethod && in.B == ir.ThisSlot })
	return (class != "" && isTaken(l.Func, pc) || isOwnMethod) && pc > exit && (!testsVariable || !isWritten) && !slices.ContainsFunc(l.Func.Code[exit:max(start-1, exit)], func(in ir.Instr) bool { return in.Op == ir.Call })
}

// isTestedNext reports whether a call fetches what the next pass tests, and does not find it from what this one had.
func (l *Loop) isTestedNext(exit, pc int32) bool {
	step, slot := destinationOf(l.Func, pc)
	start, _ := flow.StatementAround(l.Func, pc)
	uses := func(in ir.Instr) bool {
		return in.Op != ir.Stmt && in.Op != ir.JumpIf && (in.B == slot || in.Op >= ir.Read && in.Op <= ir.Send && in.C == slot) || in.Op == ir.Binary && in.C == slot
	}
	_, at := flow.CalleeOf(l.Func, pc)
	return step == nil && slot >= ir.FirstVar && !slices.ContainsFunc(l.Func.Code[max(start, at-2):pc], uses) &&
		slices.ContainsFunc(l.Func.Code[l.Top:exit+1], func(in ir.Instr) bool { return uses(in) || in.Op == ir.JumpIf && in.B == slot })
}

// isTaken reports whether the result of a call is kept or passed on, and not merely tested.
func isTaken(fn *ir.Func, pc int32) bool {
	use := flow.UseOf(fn, pc)
	return use != nil && use.Op != ir.JumpIf && use.Op != ir.Unary && use.Op != ir.Binary
}

// waitsAt is asked of a call in a loop, or in the last of some callees that lead down from one.
func (p *Program) waitsAt(fn *ir.Func, pc int32, calls []holds.Call, asks bool, callees []*ir.Func) bool {
	init, _ := flow.CalleeOf(fn, pc)
	name, targets, isInLoop := fn.CalleeName(*init), TargetsAt(calls, pc), callees == nil
	switch {
	case init.Op == ir.InitCall && wiring.Waiters[name]:
		return true
	case init.Op != ir.InitCall && wiring.WaitingMethods[name] && !p.isOwnCall(calls, pc):
		return true
	case init.Op == ir.InitCall && wiring.RowFunctions[name]:
		return readsStandardInput(fn, pc)
	case !asks:
		return false
	case len(targets) > 0 && !isInLoop: // one of many implementations says nothing of a call so far from the loop
		return !slices.ContainsFunc(targets, func(target *ir.Func) bool { return !p.waits(target, callees) })
	case len(targets) > 0:
		return slices.ContainsFunc(targets, func(target *ir.Func) bool { return p.waits(target, callees) }) ||
			isTaken(fn, pc) && !slices.ContainsFunc(targets, func(target *ir.Func) bool { return !isEmpty(target) && (target.File != fn.File || !p.standsIn(target)) })
	case init.Op == ir.InitValue:
		return isInLoop
	case p.isUndeclared(fn, init): // one that is given something may only be working through that
		return isInLoop && isTaken(fn, pc) && fn.Code[pc].C == 0
	case init.Op != ir.InitMethod || !isTaken(fn, pc) && !isInLoop || builtins.IsMethodName(name) && name != "pop" && name != "next" && name != "get":
		return false
	}
	// No code answers it. It waits, unless it is PHP's own, or in a callee where nothing even names its class.
	class, _ := p.ReceiverOf(fn, pc)
	if class == "" {
		return isInLoop && len(p.World.Index.MethodsNamed(name)) == 0 && !isBuiltinMethod(name)
	}
	return builtins.ClassNamed(class) == nil
}

func readsStandardInput(fn *ir.Func, pc int32) bool {
	stream, _ := flow.Maker(fn, flow.Argument(fn, pc, 0), pc)
	return stream != nil && stream.Op == ir.Constant && fn.Const(stream.C).S == "STDIN"
}

// isBuiltin reports whether a method is PHP's own. Its class is "" if that is not known.
func isBuiltin(class, method string) bool {
	return builtins.ClassNamed(class) != nil || class == "" && isBuiltinMethod(method)
}

func isBuiltinMethod(name string) bool {
	return slices.ContainsFunc([]string{"pdostatement", "mysqli_result", "sqlite3result", "xmlreader", "splfileobject", "directory", "generator", "domnode", "domelement"},
		func(class string) bool {
			return builtins.ClassNamed(class) != nil && builtins.ClassNamed(class).Methods[name] != nil
		})
}

// waits reports whether a function sleeps or blocks itself, or hands that on: to the call whose result it returns or,
// if it is given nothing or returns only constants, to the one that it begins with.
func (p *Program) waits(fn *ir.Func, callers []*ir.Func) bool {
	if known, ok := p.waiting.Load(fn); ok {
		return known.(bool)
	}
	if fn.Traits&ir.MakesCalls == 0 || slices.Contains(callers, fn) {
		return false
	}
	calls, waits, isFirst := p.Holds.Calls(fn), false, true
	answers := slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Return && in.B >= 0 })
	for pc := int32(0); int(pc) < len(fn.Code) && !waits; pc++ {
		if fn.Code[pc].Op != ir.Call {
			continue
		}
		init, _ := flow.CalleeOf(fn, pc)
		isGuess := slices.ContainsFunc(calls, func(c holds.Call) bool { return c.PC == pc && c.ByName })
		waits = !isGuess && p.waitsAt(fn, pc, calls, isFirst && (!answers || len(fn.Params) == 0) || isReturned(fn, pc), append(callers, fn))
		isFirst = isFirst && init.Op == ir.InitCall && TargetsAt(calls, pc) == nil
	}
	if waits || callers == nil { // inside a recursion, a no may only be that of the call that was cut
		p.waiting.Store(fn, waits)
	}
	return waits
}

func isEmpty(fn *ir.Func) bool {
	return fn.Traits&ir.MakesCalls == 0 && !slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return in.Op == ir.Return && in.B != ir.None && (in.B >= 0 || fn.Const(in.B).Kind != heap.Null)
	})
}

// standsIn reports whether a function of the user's makes up what it gives, as a fake queue does. One that is given data, or looks
// into its object's, works through something that the process already holds.
func (p *Program) standsIn(fn *ir.Func) bool {
	if !p.Reports(fn.File) || len(fn.Params) > 0 && !fn.Params[0].Optional || fn.Traits&ir.IsGenerator != 0 {
		return false
	}
	for pc, in := range fn.Code {
		switch {
		case in.Op == ir.InitMethod, in.Op == ir.InitStatic, in.Op == ir.InitValue, in.Op == ir.StepDim, in.Op == ir.IterInit,
			(in.Op == ir.Read || in.Op == ir.Send) && fn.Code[pc+1].Op.IsStep() && !isCounted(fn, int32(pc)) && fn.Code[pc+len(fn.Steps(int32(pc)))+1].Op != ir.Binary:
			return false
		}
	}
	return true
}

// isCounted reports whether a function steps the place that it reads.
func isCounted(fn *ir.Func, read int32) bool {
	for pc := range int32(len(fn.Code)) {
		if fn.Code[pc].Op == ir.Modify && flow.SamePlace(fn, pc, read) {
			return true
		}
	}
	return false
}

// isReturned reports whether a function returns the result of a call, at once or from a variable.
func isReturned(fn *ir.Func, pc int32) bool {
	step, slot := destinationOf(fn, pc)
	for at := pc + 1; int(at) < len(fn.Code); at++ {
		if in := &fn.Code[at]; in.Op == ir.Return {
			if _, made := flow.Maker(fn, in.B, at); made == pc || step == nil && slot >= ir.FirstVar && in.B == slot {
				return true
			}
		}
	}
	return false
}
