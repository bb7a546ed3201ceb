package syntax

import "sync"

// slab hands out values from blocks of a fixed size.
type slab[T any] struct {
	free  []T
	block int
}

func (s *slab[T]) take(n int) []T {
	if n == 0 {
		return nil
	}
	if n > len(s.free) {
		if n > s.block/2 {
			return make([]T, n)
		}
		s.free = make([]T, s.block)
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

// nodeBlock is memory that one tree after another uses, since most go as soon as they are compiled.
type nodeBlock [256]Node

var nodeBlocks = sync.Pool{New: func() any { return new(nodeBlock) }}

func (c *converter) newNode() *Node {
	if len(c.nodes) == 0 {
		block := nodeBlocks.Get().(*nodeBlock)
		c.nodes, c.file.blocks = block[:], append(c.file.blocks, block)
	}
	n := &c.nodes[0]
	c.nodes = c.nodes[1:]
	return n
}

// Recycle gives the tree's memory to those that are parsed later. No node of it may be used again.
func (f *File) Recycle() {
	const mostBlocksKept = 256
	for _, block := range f.blocks[:min(len(f.blocks), mostBlocksKept)] {
		clear(block[:])
		nodeBlocks.Put(block)
	}
	f.Body, f.bodies, f.blocks = nil, nil, nil
}
