package interp

import (
	"context"
	"errors"
	"maps"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// Modelled lists the functions and methods that have a model in Go.
func Modelled() []string { return slices.Sorted(maps.Keys(natives)) }

// xdebug_native_dump adds what debug_zval_dump() prints to the output, so that a PHP with no Xdebug can judge it.
func init() {
	natives["xdebug_native_dump"] = exactly(func(m *Machine, c *invocation) heap.Value {
		memory := m.Memory
		if memory.Engine.Since(8, 4) { // whether an array is packed is not compared
			memory.Engine, _ = zend.NewEngine("8.2", false)
		}
		for _, arg := range c.args {
			p := m.Printer()
			p.Memory = &memory
			text := p.Native(arg, func(heap.ID) string { return "0" })
			m.st.output = m.st.output.with(Line{Spot{m.act.fn, m.act.pc}, text, p.Certain && !m.st.lost})
		}
		return heap.Nil
	})
}

type noSource struct{}

func (noSource) Text(*ir.File) []byte     { return make([]byte, 1<<12) }
func (noSource) Line(*ir.File, int32) int { return 1 }

// RunBothWays runs a program for its counts and for its rings, and lets a panic through.
func RunBothWays(ctx context.Context, program string, engine zend.Engine) error {
	file := ir.Compile("/case.php", syntax.Parse([]byte(program)))
	world := World{Index: (*index.Index)(nil).With(map[string]*ir.File{file.Path: file}), Engine: engine, Source: noSource{}}
	_, err := Output(ctx, world, file)
	fn := world.Index.Func("f", file)
	return errors.Join(err, start(ctx, world, fn, func(*Machine) {}, func(*Machine) {}),
		Search(ctx, world, fn, true).Err, Search(ctx, world, file.Main, true).Err)
}
