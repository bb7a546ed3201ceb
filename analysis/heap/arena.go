package heap

// arena hands out the memory of a run from blocks that the next run reuses. Checking a project
// takes a hundred thousand short runs, and would otherwise spend its time in Go's collector.
type arena struct {
	cells  pool[Cell]
	slots  pool[Slot]
	chunks pool[chunk]
}

func (a *arena) reset() {
	a.cells.reset()
	a.slots.reset()
	a.chunks.reset()
}

const (
	blockSize  = 1024
	keptBlocks = 32
)

type pool[T any] struct {
	blocks      [][]T
	block, used int
}

func (p *pool[T]) one() *T { return &p.many(1)[0] }

func (p *pool[T]) many(n int) []T {
	if n == 0 {
		return nil
	}
	if p.used+n > blockSize && n <= blockSize/4 && p.block < keptBlocks {
		p.block, p.used = p.block+1, 0
	}
	if n > blockSize/4 || p.block == keptBlocks {
		return make([]T, n)
	}
	if p.block == len(p.blocks) {
		p.blocks = append(p.blocks, make([]T, blockSize))
	}
	p.used += n
	return p.blocks[p.block][p.used-n : p.used : p.used]
}

func (p *pool[T]) reset() {
	for i, block := range p.blocks {
		if i < p.block {
			clear(block)
		} else if i == p.block {
			clear(block[:p.used])
		}
	}
	p.block, p.used = 0, 0
}
