package heap

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

const variables = 5

// run is shared, so that each heap reuses the memory of the last.
var run = &Run{Now: func() Site { return 1 }}

func newFrame() (*Heap, ID) {
	h := run.NewHeap()
	frame, _ := h.New(Frame, 0, variables)
	return h, frame
}

func release(h *Heap, v Value) {
	if v.ID != 0 && h.Adjust(v.ID, -1).RC == 0 {
		c := h.Get(v.ID)
		h.Delete(v.ID)
		c.Holds(func(id ID) { release(h, To(id)) })
	}
}

// scramble stores integers, new containers and other variables in variables and in what they hold.
func scramble(h *Heap, frame ID, rng *rand.Rand, steps int) {
	for range steps {
		v := IntValue(rng.Int64N(2))
		switch choice := rng.IntN(6); {
		case choice < 2:
			id, _ := h.New(Plain, []Types{TArray, TObject}[choice], 0)
			v = To(id)
		case choice < 5 && h.At(Loc{frame, int32(choice)}).Kind != Undef:
			v = h.Retain(h.At(Loc{frame, int32(choice)}))
		}
		loc := Loc{frame, rng.Int32N(variables)}
		if id, key := h.At(loc).ID, Text(fmt.Sprint("k", rng.IntN(3))); id != 0 && rng.IntN(3) > 0 {
			if loc = (Loc{id, h.Get(id).Find(key)}); loc.At < 0 {
				loc = h.Add(id, key)
			}
		}
		release(h, h.Swap(loc, v))
	}
}

// uncovered says how a value of the joined heap fails to describe that of one side, or returns "".
func uncovered(joined, side *Heap, v, actual Value, depth int) string {
	switch {
	case !side.TypesOf(actual).Only(joined.TypesOf(v)):
		return "its type is left out"
	case v.Known() && v != actual:
		return "it has another value"
	case v.ID == 0 || actual.ID == 0:
		return ""
	}
	c, real := joined.Get(v.ID), side.Get(actual.ID)
	if c.RC > real.RC || c.RC < real.RC && !c.Has(Outside) {
		return fmt.Sprintf("its count is %d, not %d", real.RC, c.RC)
	}
	fault := ""
	if !c.Has(Open) && c.Len != real.Len {
		fault = "it has other entries"
	}
	c.Entries(func(key Value, slot Slot) {
		if at := real.Find(key); at < 0 {
			fault = "it lacks " + key.S
		} else if fault == "" && depth > 0 {
			fault = uncovered(joined, side, slot.Value, real.Slots[at].Value, depth-1)
		}
	})
	return fault
}

func TestJoinCoversBothSides(t *testing.T) {
	for seed := range uint64(5000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		a, frame := newFrame()
		scramble(a, frame, rng, 12)
		b := a.Fork()
		scramble(a, frame, rng, rng.IntN(4))
		scramble(b, frame, rng, rng.IntN(4))
		joined := a.Fork()
		joined.Join(b, Branches)
		for i, side := range []*Heap{a, b} {
			for at := range int32(variables) {
				if fault := uncovered(joined, side, joined.At(Loc{frame, at}), side.At(Loc{frame, at}), 3); fault != "" {
					t.Fatalf("seed %d, side %d, variable %d: %s", seed, i, at, fault)
				}
			}
		}
	}
}

func TestJoinKeepsWhatBothSidesAgreeOn(t *testing.T) {
	a, frame := newFrame()
	untouched, _ := a.New(Plain, TObject, 0)
	copied, _ := a.New(Plain, TObject, 0)
	a.Swap(Loc{frame, 0}, To(untouched))
	a.Swap(Loc{frame, 1}, To(copied))
	b := a.Fork()
	for _, side := range []*Heap{a, b} { // each makes an array of its own
		id, _ := side.New(Plain, TArray, 0)
		side.Swap(Loc{frame, 2}, To(id))
	}
	if d := a.Distance(b); d != 0 {
		t.Errorf("heaps that differ only in IDs are %d apart", d)
	}
	b.Swap(Loc{frame, 3}, b.Retain(To(copied)))
	if !a.Join(b, Branches) {
		t.Error("the join reports no change")
	}
	for at, exact := range []bool{true, false, true} {
		if c := a.Get(a.At(Loc{frame, int32(at)}).ID); c.RC != 1 || c.Has(Outside) == exact {
			t.Errorf("variable %d has a count of %d, with other holders: %v", at, c.RC, c.Has(Outside))
		}
	}
	if a.Join(b, Branches) {
		t.Error("joining the same heap again reports a change, so no loop would settle")
	}
}

func TestJoinAfterWriteToForgottenEntry(t *testing.T) {
	a, frame := newFrame()
	array, _ := a.New(Plain, TArray, 0)
	object, _ := a.New(Plain, TObject, 0)
	a.Swap(Loc{frame, 0}, To(array))
	a.Swap(Loc{frame, 1}, To(object))
	entry := a.Add(array, a.NewSymbol(TString))
	a.Forget(entry, UnknownKey)
	b := a.Fork()
	a.Swap(entry, a.Retain(To(object)))
	a.Join(b, Branches)
	if c := a.Get(object); int(c.RC) != len(a.Holders(object)) || !c.Has(Outside) {
		t.Errorf("the object has a count of %d and %d holders", c.RC, len(a.Holders(object)))
	}
}

func TestJoinOfLongArraysIsLinearAndCanBeStopped(t *testing.T) {
	const entries = 100_000
	a, frame := newFrame()
	array, _ := a.New(Plain, TArray, 0)
	a.Swap(Loc{frame, 0}, To(array))
	for i := range int64(entries) {
		a.Add(array, IntValue(i))
	}
	b := a.Fork()
	b.Clear(array)
	polls := 0
	run.Work, run.Poll = 0, func() { polls++ }
	defer func() { run.Poll = nil }()
	if a.Join(b, Loop); a.Get(array).Len != 0 || run.Work > entries || polls < 10 {
		t.Errorf("%d entries are left after %d steps and %d polls", a.Get(array).Len, run.Work, polls)
	}
}
