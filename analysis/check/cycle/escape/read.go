package escape

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// value is what is known of an operand.
type value struct {
	taint taint
	origin
}

// origin says where a value certainly comes from. The zero origin says nothing.
type origin struct {
	made     *ir.Instr // the InitNew or Closure that made it; in a callee's slot, the start of the call
	variable variable  // that it was read from
	prop     string    // of $this, that it was read from
	place    int32     // the Send that passed it, plus one
	fresh    bool      // it is a constant, an array or a new handle, so no other code holds it
}

func (v value) isThis() bool { return v.variable.fn != nil && v.variable.slot == ir.ThisSlot }

// reader makes one pass over a function.
type reader struct {
	*tracer
	fn    *ir.Func
	temps []value
	ahead map[int32][]value // the temporaries at the targets of the jumps so far
}

func (t *tracer) read(fn *ir.Func) {
	r := reader{t, fn, make([]value, fn.Slots-fn.FirstTemp()), map[int32][]value{}}
	for pc := range int32(len(fn.Code)) {
		merge(r.temps, r.ahead[pc])
		r.step(pc)
	}
}

func merge(into, from []value) {
	for i, v := range from {
		if into[i].taint |= v.taint; into[i].origin != v.origin {
			into[i].origin = origin{}
		}
	}
}

func (r *reader) get(o ir.Operand) value {
	switch v := (variable{r.fn, o}); {
	case o < 0:
		return value{origin: origin{fresh: true}}
	case o < r.fn.FirstTemp():
		return value{r.variables[v], origin{variable: v}}
	default:
		return r.temps[o-r.fn.FirstTemp()]
	}
}

func (r *reader) set(o ir.Operand, v value) {
	if o >= r.fn.FirstTemp() {
		r.temps[o-r.fn.FirstTemp()] = v
	}
}

func (r *reader) jump(to int32) {
	if r.ahead[to] == nil {
		r.ahead[to] = slices.Clone(r.temps)
	}
	merge(r.ahead[to], r.temps)
}

// lose notes a use that is not followed.
func (r *reader) lose(with taint) {
	if with != 0 {
		r.note(lost)
	}
}

func (r *reader) step(pc int32) {
	switch in := &r.fn.Code[pc]; in.Op {
	case ir.Jump, ir.JumpIf, ir.JumpNull, ir.JumpPassed:
		r.jump(in.C)
	case ir.Move:
		r.set(in.A, r.get(in.B))
	case ir.Binary:
		var v value
		if syntax.Op(in.X) == syntax.Add {
			v.taint, v.fresh = r.get(in.B).taint|r.get(in.C).taint, true
		}
		r.set(in.A, v)
	case ir.Unary:
		var v value
		if syntax.Op(in.X) == syntax.ToArray {
			v.taint, v.fresh = r.contents(r.get(in.B)), true
		} else if syntax.Op(in.X) == syntax.ToObject {
			r.lose(r.get(in.B).taint)
		}
		r.set(in.A, v)
	case ir.Read, ir.Send:
		r.set(in.A, r.load(pc))
	case ir.MakeRef, ir.Bind:
		r.lose(r.load(pc).taint | r.get(in.B).taint)
		r.set(in.A, value{})
	case ir.Assign:
		r.set(in.A, value{taint: r.store(pc, r.get(in.B))})
	case ir.Modify:
		var v value
		if syntax.Op(in.X) == syntax.Add {
			v.taint = r.store(pc, value{r.get(in.B).taint, origin{fresh: true}}) | r.load(pc).taint
		}
		r.set(in.A, v)
	case ir.NewArray:
		r.set(in.A, value{origin: origin{fresh: true}})
	case ir.AddElement:
		r.addElement(in)
	case ir.IterInit:
		r.set(in.A, value{taint: r.contents(r.get(in.B))})
	case ir.IterNext:
		r.jump(in.C)
		r.set(in.A, value{taint: r.get(in.B).taint})
		r.set(in.A+1, value{})
	case ir.Closure:
		r.set(in.A, value{r.capture(r.fn.File.Funcs[in.B]), origin{made: in}})
	case ir.Clone:
		r.lose(r.get(in.C).taint)
		r.set(in.A, value{taint: r.get(in.B).taint})
	case ir.InitCall, ir.InitValue, ir.InitMethod, ir.InitStatic, ir.InitNew:
		r.startCall(in)
	case ir.Call:
		r.call(pc)
	case ir.Return:
		r.returns(r.fn, r.get(in.B).taint)
	case ir.Yield:
		r.returns(r.fn, r.get(in.B).taint)
		r.lose(r.get(in.C).taint)
		r.set(in.A, value{})
	case ir.Throw, ir.Define:
		r.lose(r.get(in.B).taint)
	case ir.Stmt, ir.Vague: // their A is no result
	default:
		r.set(in.A, value{})
	}
}

// contents returns the taint of what a cast or a foreach finds in a value.
func (r *reader) contents(v value) taint {
	if v.isThis() && len(r.props) > 0 {
		return v.taint | kept
	}
	return v.taint
}

func (r *reader) addElement(in *ir.Instr) {
	array := r.get(in.A)
	if ir.IsConst(in.B) && r.fn.Const(in.B).Kind == heap.String { // the array may be a callable
		method := strings.ToLower(r.fn.Const(in.B).S)
		if r.lose(r.results[method] & kept); array.taint != 0 && r.asks == isBound && isBinder(method) {
			r.note(reached)
		}
	}
	array.taint |= r.get(in.B).taint
	r.set(in.A, array)
}

// capture gives a closure what it captures, and returns its own taint.
func (r *reader) capture(closure *ir.Func) (holds taint) {
	take := func(outer, inner ir.Operand) {
		if from := r.get(outer).taint; from != 0 {
			r.taintVariable(closure, inner, kept)
			holds |= from
		}
	}
	for _, c := range closure.Captures {
		take(c.Outer, c.Inner)
	}
	if !closure.IsStatic() {
		take(ir.ThisSlot, ir.ThisSlot)
	}
	switch {
	case closure == r.closure:
		return kept
	case r.asks == outlives:
		return holds
	default: // to bind a closure does nothing to what it has captured
		return 0
	}
}
