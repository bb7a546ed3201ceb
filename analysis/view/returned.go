package view

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// endOf returns the closing brace of a function, if that has a line of its own to put the cursor on.
func endOf(world interp.World, fn *ir.Func) (_ syntax.Span, found bool) {
	brace, found := BraceOf(fn)
	text := world.Text(fn.File)
	if !found || fn.Code == nil || text[brace.Start] != '}' {
		return brace, false
	}
	at := brace.Start - 1
	for at > 0 && (text[at] == ' ' || text[at] == '\t') {
		at--
	}
	return brace, text[at] == '\n' || text[at] == '\r'
}

// functionAround takes any place on the line of a named function's closing brace to be in that function, unless it is in another.
func functionAround(world interp.World, file *ir.File, offset int32) *ir.Func {
	if inside := file.FuncAt(offset); inside != file.Main && inside.Outer == nil {
		return inside
	}
	for _, fn := range file.Funcs {
		if brace, found := endOf(world, fn); found && fn.Outer == nil && world.Line(file, brace.Start) == world.Line(file, offset) {
			return fn
		}
	}
	return file.FuncAt(offset)
}

// Returning implements interp.ReturnObserver. It draws a copy of the heap in which the variables have let go.
func (s *sketcher) Returning(m *interp.Machine) {
	if brace, _ := BraceOf(s.fn); brace != s.statement {
		return
	}
	if s.visits++; s.visits > 1 {
		return
	}
	defer func(now *heap.Heap) { m.Heap = now }(m.Heap)
	var memory zend.Memory
	host := onlooker{Host: m.Host}
	memory.Init(m.Fork(), m.Engine, &host)
	for at := range s.fn.FirstTemp() {
		if slot := memory.Get(m.Frame()).Slots[at]; at != ir.TableSlot && at != ir.ClosureSlot {
			memory.EditSlots(m.Frame()).Slots[at] = heap.Slot{}
			memory.ReleaseSlot(slot)
		}
	}
	s.graph.Remark = "The function has returned, and its variables are gone."
	if host.hasDestructed {
		s.graph.Remark += " A destructor runs here, and what it changes is not drawn."
	}
	m.Heap = memory.Heap
	s.sketch(m)
}

// onlooker is a zend.Host that runs no code, and tells the run nothing of what is released.
type onlooker struct {
	zend.Host
	hasDestructed bool
}

func (o *onlooker) Destruct(heap.ID)          { o.hasDestructed = true }
func (*onlooker) Freeing(heap.ID, *heap.Cell) {}
func (*onlooker) Freed(*heap.Cell)            {}
func (*onlooker) MayHaveDestructed()          {}
func (*onlooker) Shrunk(heap.ID)              {}
func (*onlooker) Unheld(heap.ID, *heap.Cell)  {}
