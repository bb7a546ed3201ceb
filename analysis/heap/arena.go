package heap

import "unsafe"

type arena struct {
	cells  Pool[Cell]
	slots  Pool[Slot]
	keys   Pool[Value]
	chunks Pool[chunk]
	pages  Pool[page]
	tables Pool[*page]
	heaps  Pool[Heap]
	dying  []*Cell // deleted, but the instruction under way may still read them
}

func (a *arena) reset() {
	a.cells.Reset()
	a.slots.Reset()
	a.keys.Reset()
	a.chunks.Reset()
	a.pages.Reset()
	a.tables.Reset()
	a.heaps.Reset()
	clear(a.dying)
	a.dying = a.dying[:0]
}

const (
	blockSize = 512
	keptBytes = 2 << 20 // by each pool; past these, values are left to the collector
)

// Pool hands out the memory of a run from blocks that the next run reuses. Checking a project takes
// a hundred thousand short runs, and would otherwise spend its time in Go's collector.
type Pool[T any] struct {
	blocks      [][]T
	block, used int
	free        []*T
	spare       [][][]T // lists that are free, by length
}

// One returns a new value.
func (p *Pool[T]) One() *T {
	if last := len(p.free) - 1; last >= 0 {
		value := p.free[last]
		p.free = p.free[:last]
		return value
	}
	return &p.many(1)[0]
}

// Free takes back a value of One.
func (p *Pool[T]) Free(value *T) {
	var zero T
	*value, p.free = zero, append(p.free, value)
}

// freeMany takes back a list of many.
func (p *Pool[T]) freeMany(values []T) {
	n := cap(values)
	if n == 0 || n > blockSize/2 {
		return
	}
	for n >= len(p.spare) {
		p.spare = append(p.spare, nil)
	}
	clear(values[:n])
	p.spare[n] = append(p.spare[n], values[:n])
}

// many returns n new values.
func (p *Pool[T]) many(n int) []T {
	if n == 0 {
		return nil
	}
	if n < len(p.spare) && len(p.spare[n]) > 0 {
		last := len(p.spare[n]) - 1
		values := p.spare[n][last]
		p.spare[n] = p.spare[n][:last]
		return values
	}
	keptBlocks := keptBytes / blockSize / int(unsafe.Sizeof(*new(T)))
	if p.used+n > blockSize && n <= blockSize/2 && p.block < keptBlocks {
		p.block, p.used = p.block+1, 0
	}
	if n > blockSize/2 || p.block == keptBlocks {
		return make([]T, n)
	}
	if p.block == len(p.blocks) {
		p.blocks = append(p.blocks, make([]T, blockSize))
	}
	p.used += n
	return p.blocks[p.block][p.used-n : p.used : p.used]
}

// Reset takes back every value. None may be used again.
func (p *Pool[T]) Reset() {
	for i, block := range p.blocks {
		if i < p.block {
			clear(block)
		} else if i == p.block {
			clear(block[:p.used])
		}
	}
	for n, lists := range p.spare {
		p.spare[n] = lists[:0]
	}
	p.block, p.used, p.free = 0, 0, p.free[:0]
}
