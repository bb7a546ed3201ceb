package jobs

import (
	"slices"

	"zvalens/analysis/holds"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/wiring"
)

// This file finds the loops over data of any size. Such a loop ends, but memory that each row leaves may run out first.

// takesRows reports whether a loop goes through a stream of rows or asks for page after page, and gives it its sources.
func (p *Program) takesRows(l *Loop, asking []*ir.Func) bool {
	fn := l.Func
	if l.IsForeach() {
		source := l.originOf(l.Top)
		if source >= 0 && p.givesRows(fn, source, asking) || source < 0 && p.isRowStream(fn, p.DeclaredClass(fn, fn.Code[l.Top-1].B, l.Top-1)) {
			l.Rows = &Rows{Each: p.eachRow(fn, source, l.Top)}
		}
		return l.Rows != nil
	}
	isEndless := l.isEndless()
	for pc := l.Top; pc < l.End && isEndless; pc++ {
		if fn.Code[pc].Op == ir.Call && !l.hasInner(pc) && (p.fetchesRow(fn, pc) || p.fetchesRowFor(l, pc)) {
			l.Sources, l.Rows = append(l.Sources, pc), &Rows{}
		}
	}
	for source, inner := range l.pages {
		if l.Rows == nil && l.Func.MayLeave(l.Top, l.End) && l.varies(source) && !p.drains(l) &&
			(p.fetches(fn, source, nil) || p.waitsAt(fn, source, p.Holds.Calls(fn), true, nil)) {
			l.Sources, l.Rows = []int32{source}, &Rows{Each: p.eachRow(fn, source, inner), ArePaged: true}
		}
	}
	mayTurnPages := isEndless && l.hasExit(l.Top)
	for pc := l.Top; pc < l.End && l.Rows == nil && mayTurnPages; pc++ {
		if fn.Code[pc].Op == ir.Call && !l.hasInner(pc) && p.turnsPage(fn, pc) {
			l.Sources, l.Rows = []int32{pc}, &Rows{ArePaged: true}
		}
	}
	return l.Rows != nil
}

// turnsPage reports whether a call is of a library's method that a stub says gives a page, and is told how large.
func (p *Program) turnsPage(fn *ir.Func, pc int32) bool {
	init, _ := flow.CalleeOf(fn, pc)
	if init.Op != ir.InitMethod || fn.Code[pc].C == 0 {
		return false
	}
	rows := p.WiringOf(fn.File).RowsOf(fn.CalleeName(*init))
	return rows != nil && rows.AreLoaded && !p.isSurelyOwnCall(fn, pc)
}

// Rows is what is known of a loop over data.
type Rows struct {
	Each     *ir.Func // the function of a stub that says what the library keeps of each row or page, or nil
	ArePaged bool     // each pass takes many
}

// Unit returns what one pass is for.
func (r *Rows) Unit() string {
	if r.ArePaged {
		return "page"
	}
	return "row"
}

// hasInner reports whether an instruction of a loop is in another loop inside it.
func (l *Loop) hasInner(pc int32) bool {
	return slices.ContainsFunc(l.Func.Code[pc:l.End], func(in ir.Instr) bool { return in.Op == ir.Loop && in.C > l.Top && in.C <= pc })
}

// originOf returns the call whose result, or a part of it, the foreach at top goes through, or -1.
func (l *Loop) originOf(top int32) int32 {
	fn, at := l.Func, top-1
	for subject := fn.Code[at].B; subject >= 0; {
		in, made := flow.Maker(fn, subject, at)
		switch {
		case subject < fn.FirstTemp():
			subject, at = assignedTo(fn, subject, at)
		case in != nil && in.Op == ir.Call:
			return made
		case in != nil && in.Op == ir.Read && in.C >= ir.FirstVar:
			subject, at = in.C, made
		case in != nil && (in.Op == ir.Move || in.Op == ir.Assign):
			subject, at = in.B, made
		default:
			return -1
		}
	}
	return -1
}

// pages yields each call of a loop whose result a foreach in it goes through, with the top of that.
// A call on what another has given, as in $response->items(), comes after that one.
func (l *Loop) pages(yield func(source, inner int32) bool) {
	fn := l.Func
	for top := l.Top + 1; top < l.End; top++ {
		if fn.Code[top+1].Op != ir.IterNext {
			continue
		}
		for source := l.originOf(top); l.Contains(source) && !l.hasInner(source); source = ReceiverMadeAt(fn, source) {
			if !yield(source, top) {
				return
			}
		}
	}
}

// lastPage returns a call whose result the loop goes through, and also tests to see whether to end, with the top of that foreach. Or else -1.
func (l *Loop) lastPage() (source, inner int32) {
	for source, inner := range l.pages {
		if step, page := destinationOf(l.Func, source); step == nil && page >= ir.FirstVar && l.endsBy(page) {
			return source, inner
		}
	}
	return -1, -1
}

// endsBy reports whether the last test before some way out of a loop looks at a variable.
func (l *Loop) endsBy(variable ir.Operand) (isTested bool) {
	for pc := l.Top; pc < l.End; pc++ {
		in := &l.Func.Code[pc]
		if in.Op == ir.JumpIf {
			start, _ := flow.StatementAround(l.Func, pc)
			isTested = slices.ContainsFunc(l.Func.Code[start:pc+1], func(in ir.Instr) bool { return flow.Mentions(in, variable) })
		}
		if isTested && (in.Op == ir.Return || (in.Op == ir.Jump || in.Op == ir.JumpIf) && in.C > l.End) {
			return true
		}
	}
	return false
}

// varies reports whether a call is given a variable that the loop changes, as an offset or a cursor is.
func (l *Loop) varies(call int32) bool {
	fn := l.Func
	start, _ := flow.StatementAround(fn, call)
	for pc := max(start, l.Top); pc < call; pc++ {
		in := fn.Code[pc]
		for slot := ir.Operand(ir.FirstVar); slot < fn.FirstTemp() && in.Op != ir.InitMethod && !fn.Code[pc+1].Op.IsStep() && !in.Op.IsStep(); slot++ {
			if flow.Mentions(in, slot) && l.Writes(slot) {
				return true
			}
		}
	}
	return false
}

// fetches reports whether the result of a call comes from a library, or from outside the process.
func (p *Program) fetches(fn *ir.Func, pc int32, asking []*ir.Func) bool {
	calls := p.Holds.Calls(fn)
	if init, _ := flow.CalleeOf(fn, pc); !p.isOwnCall(calls, pc) {
		class, name := p.ReceiverOf(fn, pc)
		return p.fetchesRow(fn, pc) || wiring.PageFetchers[name] || init.Op != ir.InitCall && init.Op != ir.InitNew && !isBuiltin(class, name)
	}
	targets := TargetsAt(calls, pc)
	if len(targets) > 1 || slices.Contains(asking, targets[0]) {
		return false
	}
	for at, in := range targets[0].Code {
		if in.Op == ir.Call && isReturned(targets[0], int32(at)) && p.fetches(targets[0], int32(at), append(asking, targets[0])) {
			return true
		}
	}
	return targets[0].Code == nil
}

// fetchesRow reports whether a call takes the next row of a result or a file.
func (p *Program) fetchesRow(fn *ir.Func, pc int32) bool {
	init, _ := flow.CalleeOf(fn, pc)
	switch name := fn.CalleeName(*init); {
	case init.Op == ir.InitCall:
		return wiring.RowFunctions[name] && !readsStandardInput(fn, pc)
	case init.Op != ir.InitMethod || !wiring.RowMethods[name] && name != "read":
		return false
	}
	class, name := p.ReceiverOf(fn, pc)
	if query := flow.ConstantIn(fn, flow.Argument(fn, pc, 0), pc); !wiring.RowStreams[class] && query != ir.None && fn.Const(query).S != "" {
		return false // it asks anew each time
	}
	return wiring.RowStreams[class] || name != "read" && (class == "" || wiring.IsDatabase(class)) && !p.isSurelyOwnCall(fn, pc)
}

// fetchesRowFor reports whether a loop's condition calls a method of the user's that takes one row and gives what it makes of that.
func (p *Program) fetchesRowFor(l *Loop, pc int32) bool {
	if !l.Func.IsHead(l.Func.StatementAt(pc)) || l.Func.Code[pc].C > 0 || !isTaken(l.Func, pc) || !p.isSurelyOwnCall(l.Func, pc) {
		return false
	}
	targets := TargetsAt(p.Holds.Calls(l.Func), pc)
	for at, in := range targets[0].Code {
		if len(targets) == 1 && in.Op == ir.Call && p.fetchesRow(targets[0], int32(at)) {
			return true
		}
	}
	return false
}

// isSurelyOwnCall is false for a call that only its name leads to the user's code.
func (p *Program) isSurelyOwnCall(fn *ir.Func, pc int32) bool {
	calls := p.Holds.Calls(fn)
	return p.isOwnCall(calls, pc) && !slices.ContainsFunc(calls, func(c holds.Call) bool { return c.PC == pc && c.ByName })
}

func (p *Program) isRowStream(fn *ir.Func, class string) bool {
	return wiring.RowStreams[class] || class == "generator" || class != "" && p.WiringOf(fn.File).RowsOf(class) != nil
}

// givesRows reports whether a call gives a stream of them: a library's cursor, an open file, or a generator that reads one.
func (p *Program) givesRows(fn *ir.Func, pc int32, asking []*ir.Func) bool {
	if p.cursorIn(fn, pc) >= 0 {
		return true
	}
	class, name := p.ReceiverOf(fn, pc)
	if name == "__construct" && wiring.RowStreams[class] || name == "query" && wiring.IsDatabase(class) {
		return true
	}
	targets := TargetsAt(p.Holds.Calls(fn), pc)
	if len(targets) != 1 || slices.Contains(asking, targets[0]) {
		return false
	}
	target := targets[0]
	asking = append(asking, target)
	for at, in := range target.Code {
		if target.Traits&ir.IsGenerator != 0 && in.Op == ir.Loop && p.takesRows(&Loop{Func: target, Top: in.C, End: int32(at)}, asking) ||
			in.Op == ir.Call && (isReturned(target, int32(at)) || target.Code[at+1].Op == ir.YieldFrom) && p.givesRows(target, int32(at), asking) {
			return true
		}
	}
	return false
}

// cursorIn returns the call, in a chain that ends at pc, of a library's method that a stub says gives rows, or -1.
func (p *Program) cursorIn(fn *ir.Func, pc int32) int32 {
	for {
		init, at := flow.CalleeOf(fn, pc)
		if init.Op != ir.InitMethod && init.Op != ir.InitStatic {
			return -1
		} else if rows := p.WiringOf(fn.File).RowsOf(fn.CalleeName(*init)); rows != nil && !rows.AreLoaded && !p.isSurelyOwnCall(fn, pc) {
			return pc
		} else if init.Op == ir.InitStatic && ir.IsConst(init.B) && p.WiringOf(fn.File).RowsOf(fn.Lower(init.B)) != nil {
			return pc
		}
		in, before := flow.Maker(fn, init.B, at)
		if init.Op != ir.InitMethod || in == nil || in.Op != ir.Call {
			return -1
		}
		pc = before
	}
}

// eachRow returns what a stub says that a library does for each row of a call, if the foreach at top takes them as objects.
func (p *Program) eachRow(fn *ir.Func, source, top int32) *ir.Func {
	if source < 0 {
		return nil
	}
	_, name := p.ReceiverOf(fn, source)
	if targets := TargetsAt(p.Holds.Calls(fn), source); p.isSurelyOwnCall(fn, source) && len(targets) == 1 { // a repository's own method
		for at, in := range targets[0].Code {
			if in.Op == ir.Call && isReturned(targets[0], int32(at)) && in.C == 0 {
				_, name = p.ReceiverOf(targets[0], int32(at))
			}
		}
	} else if fn.Code[source].C > 0 { // an argument may ask for plain arrays
		return nil
	}
	w := p.WiringOf(fn.File)
	if rows := w.RowsOf(name); rows != nil && !takesArrays(fn, top) && !slices.ContainsFunc(p.World.Index.MethodsNamed(name), func(own *ir.Func) bool { return p.Reports(own.File) }) {
		return rows.Each
	}
	return nil
}

// takesArrays reports whether the foreach at top looks into its values by name.
func takesArrays(fn *ir.Func, top int32) bool {
	row := fn.Code[top+1].A
	for pc := top + 2; pc < fn.Code[top+1].C; pc++ {
		switch in, step := fn.Code[pc], fn.Code[pc+1]; {
		case pc == top+2 && in.Op == ir.Assign && in.B == row:
			row = in.C
		case in.C == row && !in.Op.IsStep() && step.Op == ir.StepDim && ir.IsConst(step.B) && fn.Const(step.B).S != "":
			return true
		}
	}
	return false
}

// rowCallbacksOf returns a job for each callback that a function gives a library to call for every row or page.
func (p *Program) rowCallbacksOf(fn *ir.Func) (jobs []*Job) {
	for pc := range int32(len(fn.Code)) {
		if fn.Code[pc].Op != ir.Call || fn.Code[pc].C == 0 {
			continue
		}
		for at := range int(fn.Code[pc].C) {
			if in, _ := flow.Maker(fn, flow.Argument(fn, pc, at), pc); in == nil || in.Op != ir.Closure || fn.File.Funcs[in.B].Traits&ir.IsGenerator != 0 || p.cursorIn(fn, pc) < 0 ||
				flow.UseOf(fn, pc) != nil && flow.UseOf(fn, pc).Op == ir.InitMethod {
				continue
			}
			_, start := flow.CalleeOf(fn, pc)
			t, rows := Trigger{start: start, PC: pc, Registration: wiring.Registration{Callback: at}}, &Rows{ArePaged: at > 0}
			jobs = append(jobs, &Job{Func: fn, PC: pc, Unit: rows.Unit(), Where: "the callback in " + fn.ShortName(), Triggers: []Trigger{t}, Rows: rows})
		}
	}
	return jobs
}
