package ir

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// MaxInstructions bounds the code of one function. Nested finally blocks multiply it.
const MaxInstructions = 1 << 21

// Temporaries are numbered from tempBase until the number of variables is known.
const tempBase = 1 << 28

// compiler is the state of compiling one function.
type compiler struct {
	*unit
	fn          *Func
	body        *syntax.Node
	start       int // of its code in scratch
	pos         int32
	temps       int32 // in use; they form a stack
	maxTemps    int32
	slots       map[string]Operand // only once there are many variables
	scopes      []*scope
	guard       Guard
	foldsAnyKey bool // as the versions do that deprecate none
	labels      map[string]int32
	gotos       map[string][]int32
	nullsafe    *[]shortCircuit
	inTree      bool // in a constant expression that the engine keeps as a tree, whose strings it does not intern
}

func (u *unit) begin(f *Func) *compiler {
	return &compiler{unit: u, fn: f, start: len(u.scratch), pos: f.Start, guard: Guard{Handler: -1}}
}

func (c *compiler) finish(result heap.Value) {
	for _, jumps := range c.gotos {
		c.land(jumps...)
	}
	c.emit(Instr{Op: Return, B: c.constant(result)})
	f, code := c.fn, c.scratch[c.start:]
	c.scratch = c.scratch[:c.start]
	if len(code) > MaxInstructions {
		f.Traits |= TooLarge
		code, f.Guards = []Instr{{Op: Unknown, X: Unbounded, A: None, B: None, Pos: f.Start}, code[len(code)-1]}, nil
	}
	f.Code, f.Slots = slices.Clone(code), f.FirstTemp()+c.maxTemps
	place := func(o *Operand) {
		if *o >= tempBase {
			*o += f.FirstTemp() - tempBase
		}
	}
	for i := range f.Code {
		in := &f.Code[i]
		place(&in.A)
		place(&in.B)
		place(&in.C)
	}
	for i := range f.Guards {
		place(&f.Guards[i].Temp)
	}
}

func (c *compiler) pc() int32 { return int32(len(c.scratch) - c.start) }

func (c *compiler) at(pc int32) *Instr { return &c.scratch[c.start+int(pc)] }

func (c *compiler) emit(in Instr) int32 {
	if in.Pos == 0 {
		in.Pos = c.pos
	}
	c.scratch = append(c.scratch, in)
	return c.pc() - 1
}

// from gives an instruction the source text of a node.
func from(n *syntax.Node, in Instr) Instr {
	in.Pos, in.Len = n.Start, uint16(min(n.End-n.Start, 1<<16-1))
	return in
}

// land makes the jumps arrive here.
func (c *compiler) land(jumps ...int32) {
	if len(jumps) == 0 {
		return
	}
	here := c.emit(Instr{Op: Label})
	for _, jump := range jumps {
		c.at(jump).C = here
	}
}

func (c *compiler) push() Operand {
	c.temps++
	c.maxTemps = max(c.maxTemps, c.temps)
	return tempBase + c.temps - 1
}

// result emits an instruction that consumes the temporaries above mark and leaves one.
func (c *compiler) result(mark int32, in Instr) Operand {
	c.temps = mark
	in.A = c.push()
	c.emit(in)
	return in.A
}

func (c *compiler) free(o Operand) {
	if o >= tempBase {
		c.emit(Instr{Op: Free, B: o})
	}
}

func (c *compiler) variable(name string) Operand {
	f := c.fn
	if name == "this" {
		f.Traits |= UsesThis
		return ThisSlot
	}
	if c.slots == nil && len(f.Vars) > 32 {
		c.slots = map[string]Operand{}
		for i, v := range f.Vars {
			c.slots[v] = FirstVar + Operand(i)
		}
	}
	if c.slots == nil {
		if slot := f.SlotOf(name); slot != None {
			return slot
		}
	} else if slot, ok := c.slots[name]; ok {
		return slot
	} else {
		c.slots[name] = f.FirstTemp()
	}
	f.Vars = append(f.Vars, name)
	return f.FirstTemp() - 1
}

func (u *unit) add(v heap.Value) Operand {
	u.file.Consts = append(u.file.Consts, v)
	return -Operand(len(u.file.Consts))
}

func (u *unit) constant(v heap.Value) Operand {
	if v.Kind == heap.String {
		return u.text(v.S)
	}
	o, ok := u.scalars[v]
	if !ok {
		o = u.add(v)
		u.scalars[v] = o
	}
	return o
}

func (u *unit) text(s string) Operand {
	o, ok := u.texts[s]
	if !ok {
		o = u.add(heap.Text(s))
		u.texts[s] = o
	}
	return o
}

// name returns a constant for a name in which letter case does not matter.
func (u *unit) name(s string) Operand {
	o, ok := u.names[s]
	if !ok {
		o = u.add(heap.Text(s))
		u.add(heap.Text(u.lower(s)))
		u.names[s] = o
	}
	return o
}
