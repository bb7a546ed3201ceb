package heap

type arena struct {
	cells  Pool[Cell]
	slots  Pool[Slot]
	keys   Pool[Value]
	chunks Pool[chunk]
	pages  Pool[page]
	tables Pool[*page]
	heaps  Pool[Heap]
}

func (a *arena) reset() {
	a.cells.Reset()
	a.slots.Reset()
	a.keys.Reset()
	a.chunks.Reset()
	a.pages.Reset()
	a.tables.Reset()
	a.heaps.Reset()
}

const (
	blockSize  = 512
	keptBlocks = 32 // past these, values are left to the collector
)

// Pool hands out the memory of a run from blocks that the next run reuses. Checking a project takes
// a hundred thousand short runs, and would otherwise spend its time in Go's collector.
type Pool[T any] struct {
	blocks      [][]T
	block, used int
}

// One returns a new value.
func (p *Pool[T]) One() *T { return &p.many(1)[0] }

// many returns n new values.
func (p *Pool[T]) many(n int) []T {
	if n == 0 {
		return nil
	}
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
	p.block, p.used = 0, 0
}
