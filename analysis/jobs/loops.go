package jobs

import (
	"slices"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// loop is one with no end in sight, that waits for something outside the process.
type loop struct {
	fn       *ir.Func
	top, end int32
	sources  []int32 // the calls that give it its input
}

func (l *loop) contains(pc int32) bool { return l.top <= pc && pc <= l.end }

// loopsOf returns the job loops of a function. One inside another is part of its job.
func (p *Program) loopsOf(fn *ir.Func) (loops []*loop) {
	var calls []holds.Call
	for end := int32(len(fn.Code)) - 1; fn.Traits&ir.HasLoop != 0 && end >= 0; end-- {
		if fn.Code[end].Op != ir.Loop {
			continue
		}
		l := &loop{fn: fn, top: fn.Code[end].C, end: end}
		source, isForeach := l.iterated()
		if isForeach && source < 0 || !isForeach && (!l.isEndless() && !l.servesRequests() || p.drains(l)) {
			continue
		}
		if calls == nil {
			calls = p.holds.Calls(fn)
		}
		if isForeach {
			if p.streams(fn, source, calls) {
				l.sources = []int32{source}
			}
		} else if l.sources = p.waitingCalls(l, calls); l.sources == nil && l.neverEnds() {
			l.sources = p.fetchingCalls(l, calls)
		}
		if l.sources != nil && !l.gathers() {
			loops, end = append(loops, l), l.top
		}
	}
	return loops
}

// iterated returns the call whose result a foreach goes through, or -1.
func (l *loop) iterated() (call int32, isForeach bool) {
	if l.fn.Code[l.top+1].Op != ir.IterNext {
		return -1, false
	}
	if in, at := definition(l.fn, l.fn.Code[l.top-1].B, l.top-1); in != nil && in.Op == ir.Call {
		return at, true
	}
	return -1, true
}

// isEndless is false for a loop that counts, or that works through an array or a string which it has.
func (l *loop) isEndless() bool {
	for pc := l.top + 1; pc < l.end; pc++ {
		in := &l.fn.Code[pc]
		if in.Op != ir.JumpIf || in.C <= l.end {
			continue
		}
		isHead := l.fn.IsHead(l.fn.StatementAt(pc))
		if test, at := definition(l.fn, in.B, pc); isHead && test != nil && test.Op == ir.Binary && isOrdering(test) && l.counts(test, at) {
			return false
		}
	}
	return true
}

// neverEnds reports whether nothing in a loop leaves it, and no catch around it waits for a callee to.
func (l *loop) neverEnds() bool {
	return l.fn.GuardAt(l.top).Handler < 0 && !l.fn.MayLeave(l.top, l.end)
}

// fetchingCalls returns the calls of a loop whose results come from code that is not the user's.
func (p *Program) fetchingCalls(l *loop, calls []holds.Call) (fetching []int32) {
	for pc := l.top; pc < l.end; pc++ {
		if l.fn.Code[pc].Op != ir.Call || !isTaken(l.fn, pc) {
			continue
		}
		if init, _ := initOf(l.fn, pc); (init.Op == ir.InitMethod || init.Op == ir.InitStatic) && !p.isOwnCall(calls, pc) {
			fetching = append(fetching, pc)
		}
	}
	return fetching
}

func (p *Program) isOwnCall(calls []holds.Call, pc int32) bool {
	return slices.ContainsFunc(targetsAt(calls, pc), func(fn *ir.Func) bool { return p.Reports(fn.File) })
}

func (l *loop) servesRequests() bool {
	return slices.ContainsFunc(l.fn.Code[l.top:l.end], func(in ir.Instr) bool { return in.Op == ir.InitCall && isAmong(l.fn.CalleeName(in), requestServers) })
}

// drains reports whether a loop's condition asks an array or a built-in container for more, or tests a list that its calls work off.
func (p *Program) drains(l *loop) bool {
	head := slices.IndexFunc(l.fn.Code[l.top:l.end], func(in ir.Instr) bool { return in.Op != ir.Label && in.Op != ir.Stmt })
	if head < 0 {
		return false
	}
	if test := &l.fn.Code[int(l.top)+head]; test.Op == ir.JumpIf && test.B >= ir.FirstVar && test.B < l.fn.FirstTemp() {
		return !l.writes(test.B) && slices.ContainsFunc(l.fn.Code[l.top:l.end], func(in ir.Instr) bool { return in.Op == ir.Send && in.C == test.B })
	}
	for pc := l.top; pc < l.end && l.fn.Code[pc].Op != ir.JumpIf; pc++ {
		if l.fn.Code[pc].Op == ir.Call && l.fn.IsHead(l.fn.StatementAt(pc)) {
			class, name := p.receiverOf(l.fn, pc)
			return builtins.ClassNamed(class) != nil && isAmong(name, "isempty count valid") || class == "" && isAmong(name, "array_shift array_pop")
		}
	}
	return false
}

func isOrdering(in *ir.Instr) bool {
	return syntax.Op(in.X) >= syntax.Less && syntax.Op(in.X) <= syntax.GreaterEqual
}

func (l *loop) counts(test *ir.Instr, pc int32) bool {
	for _, o := range [...]ir.Operand{test.B, test.C} {
		if in, _ := definition(l.fn, o, pc); in != nil && in.Op == ir.Modify {
			return true
		}
		slot := variableIn(l.fn, o, pc)
		if slot != ir.None && slices.ContainsFunc(l.fn.Code[l.top:l.end], func(in ir.Instr) bool { return in.Op == ir.Modify && in.C == slot }) {
			return true
		}
	}
	return false
}

// gathers reports whether the function hands on something that the loop has built, as a parser or a reader does.
func (l *loop) gathers() bool {
	if returns := l.fn.Returns; returns != nil && returns.Text != "" && l.fn.Traits&ir.IsGenerator == 0 {
		return returns.MayHold() || returns.Mask&heap.TString != 0
	}
	return slices.ContainsFunc(l.fn.Code[l.top:], func(in ir.Instr) bool {
		return in.Op == ir.Return && in.B >= 0 && !l.isCounter(in.B)
	})
}

func (l *loop) isCounter(slot ir.Operand) bool {
	return slices.ContainsFunc(l.fn.Code[l.top:l.end], func(in ir.Instr) bool { return in.Op == ir.Modify && in.C == slot && in.B == ir.None })
}

// streams reports whether a call gives a generator that has no end in sight.
func (p *Program) streams(fn *ir.Func, pc int32, calls []holds.Call) bool {
	targets := targetsAt(calls, pc)
	if targets == nil { // it is as its declaration says
		class, name := p.receiverOf(fn, pc)
		if declared := p.world.Index.Class(class, fn.File); declared != nil && declared.Method(name) != nil && declared.Method(name).Func != nil {
			returns := declared.Method(name).Func.Returns
			return returns != nil && returns.Class == "generator"
		}
	}
	return slices.ContainsFunc(targets, func(target *ir.Func) bool {
		for end, in := range target.Code {
			if target.Traits&ir.IsGenerator != 0 && in.Op == ir.Loop && target.Code[in.C+1].Op != ir.IterNext {
				if l := (&loop{fn: target, top: in.C, end: int32(end)}); l.isEndless() && p.waitingCalls(l, p.holds.Calls(target)) != nil {
					return true
				}
			}
		}
		return false
	})
}

func targetsAt(calls []holds.Call, pc int32) []*ir.Func {
	if i := slices.IndexFunc(calls, func(c holds.Call) bool { return c.PC == pc }); i >= 0 && len(calls[i].Targets) > 0 {
		return slices.DeleteFunc(slices.Clone(calls[i].Targets), func(fn *ir.Func) bool { return fn.File.Path == "" && calls[i].ByName })
	}
	return nil
}

// waitingCalls returns the calls of a loop that wait: those that sleep, and those whose answer comes from
// outside the workspace and decides whether the loop goes on, or is its first business.
func (p *Program) waitingCalls(l *loop, calls []holds.Call) (waiting []int32) {
	lastExit := l.top
	for pc := l.top; pc < l.end; pc++ {
		if in := &l.fn.Code[pc]; (in.Op == ir.JumpIf || in.Op == ir.Jump) && in.C > l.end || in.Op == ir.Return {
			lastExit = pc
		}
	}
	if lastExit == l.top {
		lastExit = l.end
	}
	for pc := l.top; pc < l.end; pc++ {
		if l.fn.Code[pc].Op != ir.Call || walks(l.fn, pc) {
			continue
		}
		asks := isTaken(l.fn, pc) && (pc < lastExit || l.isTestedNext(lastExit, pc))
		asks = asks || (isTaken(l.fn, pc) || targetsAt(calls, pc) != nil) && p.opensBody(l, lastExit, pc)
		if p.waitsAt(l.fn, pc, calls, asks, 0) {
			waiting = append(waiting, pc)
		}
	}
	return waiting
}

// walks reports whether a call goes along a chain, as $node = $node->parent() does.
func walks(fn *ir.Func, pc int32) bool {
	init, at := initOf(fn, pc)
	step, slot := destinationOf(fn, pc)
	return init.Op == ir.InitMethod && step == nil && slot >= ir.FirstVar && variableIn(fn, init.B, at) == slot
}

// opensBody reports whether a call is the first thing that a loop does once a flag or a call has said to go on.
func (p *Program) opensBody(l *loop, exit, pc int32) bool {
	if exit == l.end {
		exit = l.top
	}
	start, _ := statementAround(l.fn, pc)
	class, _ := p.receiverOf(l.fn, pc)
	isOwn := func(slot ir.Operand) bool { return slot >= ir.FirstVar && slot < l.fn.FirstTemp() }
	testsVariable := slices.ContainsFunc(l.fn.Code[l.top:exit+1], func(in ir.Instr) bool {
		return (in.Op == ir.Binary || in.Op == ir.JumpIf || in.Op == ir.Unary) && isOwn(in.B)
	})
	isWritten := slices.ContainsFunc(l.fn.Code[exit:l.end], func(in ir.Instr) bool { return in.Op == ir.Assign && isOwn(in.C) && in.B >= l.fn.FirstTemp() })
	isOwnMethod := class == "" && slices.ContainsFunc(l.fn.Code[start:pc], func(in ir.Instr) bool { return in.Op == ir.InitMethod && in.B == ir.ThisSlot })
	return (class != "" && isTaken(l.fn, pc) || isOwnMethod) && pc > exit && (!testsVariable || !isWritten) && !slices.ContainsFunc(l.fn.Code[exit:max(start-1, exit)], func(in ir.Instr) bool { return in.Op == ir.Call })
}

// isTestedNext reports whether a call fetches what the next pass tests, and does not find it from what this one had.
func (l *loop) isTestedNext(exit, pc int32) bool {
	step, slot := destinationOf(l.fn, pc)
	start, _ := statementAround(l.fn, pc)
	uses := func(in ir.Instr) bool {
		return in.Op != ir.Stmt && in.Op != ir.JumpIf && (in.B == slot || in.Op >= ir.Read && in.Op <= ir.Send && in.C == slot) || in.Op == ir.Binary && in.C == slot
	}
	_, at := initOf(l.fn, pc)
	return step == nil && slot >= ir.FirstVar && !slices.ContainsFunc(l.fn.Code[max(start, at-2):pc], uses) &&
		slices.ContainsFunc(l.fn.Code[l.top:exit+1], func(in ir.Instr) bool { return uses(in) || in.Op == ir.JumpIf && in.B == slot })
}

// isTaken reports whether the result of a call is kept or passed on, and not merely tested.
func isTaken(fn *ir.Func, pc int32) bool {
	next := pc + 1
	for fn.Code[next].Op == ir.ArgShape {
		next++
	}
	op := fn.Code[next].Op
	return isUsed(fn, pc) && op != ir.JumpIf && op != ir.Unary && op != ir.Binary
}

func isUsed(fn *ir.Func, pc int32) bool {
	call, next := &fn.Code[pc], pc+1
	for fn.Code[next].Op == ir.ArgShape {
		next++
	}
	return call.A != ir.None && (fn.Code[next].Op != ir.Free || fn.Code[next].B != call.A)
}

func (p *Program) waitsAt(fn *ir.Func, pc int32, calls []holds.Call, asks bool, depth int) bool {
	init, _ := initOf(fn, pc)
	name, targets := fn.CalleeName(*init), targetsAt(calls, pc)
	switch {
	case init.Op == ir.InitCall && isAmong(name, waiters):
		return true
	case init.Op != ir.InitCall && isAmong(name, waitingMethods) && !p.isOwnCall(calls, pc):
		return true
	case init.Op == ir.InitCall && (name == "fgets" || name == "stream_get_line"):
		stream, _ := definition(fn, argument(fn, pc, 0), pc)
		return stream != nil && stream.Op == ir.Constant && fn.Const(stream.C).S == "STDIN"
	case !asks:
		return false
	case len(targets) > 0:
		return depth < maxWaitDepth && slices.ContainsFunc(targets, func(target *ir.Func) bool { return p.waits(target, depth+1) })
	case init.Op == ir.InitValue:
		return depth == 0
	case init.Op == ir.InitMethod && depth == 0 && fn.Traits&ir.IsGenerator != 0 && isAmong(name, rowFetchers):
		return true // rows are yielded one by one so that they need not all fit in memory
	case init.Op != ir.InitMethod || builtins.IsMethodName(name) && name != "pop" && name != "next" && name != "get":
		return false
	}
	// No code answers it. It waits, unless it is PHP's own, or one step down where nothing even names its class.
	class, _ := p.receiverOf(fn, pc)
	if class == "" {
		return depth == 0 && len(p.world.Index.MethodsNamed(name)) == 0 && !isBuiltinMethod(name)
	}
	return builtins.ClassNamed(class) == nil && depth <= 1
}

func isBuiltinMethod(name string) bool {
	return slices.ContainsFunc([]string{"pdostatement", "mysqli_result", "sqlite3result", "xmlreader", "splfileobject", "directory", "generator", "domnode", "domelement"},
		func(class string) bool {
			return builtins.ClassNamed(class) != nil && builtins.ClassNamed(class).Methods[name] != nil
		})
}

func (p *Program) waits(fn *ir.Func, depth int) bool {
	if known, ok := p.waiting.Load(depthKey{fn, depth}); ok {
		return known.(bool)
	}
	waits := false
	if fn.Traits&ir.MakesCalls != 0 {
		calls := p.holds.Calls(fn)
		for pc := int32(0); int(pc) < len(fn.Code) && !waits; pc++ {
			isGuess := slices.ContainsFunc(calls, func(c holds.Call) bool { return c.PC == pc && c.ByName })
			waits = fn.Code[pc].Op == ir.Call && !isGuess && p.waitsAt(fn, pc, calls, isTaken(fn, pc), depth)
		}
	}
	p.waiting.Store(depthKey{fn, depth}, waits)
	return waits
}
