package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
)

func generatorMethod(do func(m *Machine, id heap.ID, c *Invocation) heap.Value) intrinsic {
	return func(m *Machine, c *Invocation) (heap.Value, bool) {
		id := m.Deref(c.Receiver).ID
		if id == 0 {
			return heap.Nil, false
		}
		if m.Act.Fn.Code[m.Act.PC].Op == ir.Call {
			m.driveFromOutside(id)
		}
		m.startGenerator(id)
		return do(m, id, c), true
	}
}

func (m *Machine) generatorValid(id heap.ID) heap.Value {
	if pc, ok := m.generatorAt(id); ok {
		return heap.BoolValue(pc != generatorOver)
	}
	return m.NewSymbol(heap.TBool)
}

func init() {
	part := func(at int32) intrinsic {
		return generatorMethod(func(m *Machine, id heap.ID, _ *Invocation) heap.Value { return m.generatorPart(id, at) })
	}
	push := func(thrown bool) intrinsic {
		return generatorMethod(func(m *Machine, id heap.ID, c *Invocation) heap.Value {
			m.resume(id, m.Own(m.Load(orNull(c.Raw(0)))), thrown)
			return m.generatorPart(id, generatorValue)
		})
	}
	addIntrinsics(map[string]intrinsic{
		"generator::rewind":  generatorMethod(func(*Machine, heap.ID, *Invocation) heap.Value { return heap.Nil }),
		"generator::valid":   generatorMethod(func(m *Machine, id heap.ID, _ *Invocation) heap.Value { return m.generatorValid(id) }),
		"generator::current": part(generatorValue),
		"generator::key":     part(generatorKey),
		"generator::getreturn": generatorMethod(func(m *Machine, id heap.ID, _ *Invocation) heap.Value {
			if pc, ok := m.generatorAt(id); ok && pc != generatorOver && m.fails("exception") {
				return heap.Nil
			}
			return m.generatorPart(id, generatorResult)
		}),
		"generator::send":  push(false),
		"generator::throw": push(true),
		"generator::next": generatorMethod(func(m *Machine, id heap.ID, _ *Invocation) heap.Value {
			m.resume(id, heap.Nil, false)
			return heap.Nil
		}),
	})
}
