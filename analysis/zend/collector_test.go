package zend

import (
	"math/rand/v2"
	"slices"
	"testing"

	"zvalens/analysis/heap"
)

func (*recorder) ShapeOf(*heap.Cell) Shape   { return Shape{} }
func (*recorder) Shrunk(heap.ID)             {}
func (*recorder) Unheld(heap.ID, *heap.Cell) {}

// recorder is a Host whose destructors only note that they ran.
type recorder struct{ destructed []heap.ID }

func (r *recorder) Destruct(id heap.ID)          { r.destructed = append(r.destructed, id) }
func (*recorder) Freeing(heap.ID, *heap.Cell)    {}
func (*recorder) Freed(*heap.Cell)               {}
func (*recorder) Separated(_, _ heap.ID)         {}
func (*recorder) MayHaveDestructed()             {}
func (*recorder) WeakEntries(heap.ID) []heap.Loc { return nil }

// run is shared, so that each heap reuses the memory of the last.
var run = &heap.Run{Now: func() heap.Site { return 1 }}

func newMemory(t *testing.T, version string) (*Memory, *recorder) {
	t.Helper()
	engine, err := NewEngine(version, false)
	if err != nil {
		t.Fatal(err)
	}
	m, host := &Memory{}, &recorder{}
	m.Init(run.NewHeap(), engine, host)
	return m, host
}

// randomHeap assigns, links, binds and unsets some variables at random, and returns their frame.
func randomHeap(m *Memory, rng *rand.Rand, destructors bool) heap.ID {
	const variables = 6
	frame, _ := m.New(heap.Frame, 0, variables)
	variable := func() heap.Loc { return heap.Loc{Cell: frame, At: rng.Int32N(variables)} }
	member := func() heap.Loc {
		loc, key := variable(), heap.IntValue(rng.Int64N(3))
		id := m.Deref(m.At(loc)).ID
		if id == 0 {
			return loc
		} else if m.Get(id).Types == heap.TArray {
			id = m.Separate(loc)
		}
		if at := m.Get(id).Find(key); at >= 0 {
			return heap.Loc{Cell: id, At: at}
		}
		return m.Add(id, key)
	}
	for range 20 + rng.IntN(80) {
		switch source := variable(); rng.IntN(8) {
		case 0, 1:
			id, c := m.New(heap.Plain, heap.TObject, 0)
			if destructors && rng.IntN(2) == 0 {
				c.Flags |= heap.Finalizes
			}
			m.Set(source, heap.To(id))
		case 2:
			m.Set(source, heap.To(m.NewArray()))
		case 3:
			ref := m.MakeRef(source)
			m.Release(m.Swap(member(), ref))
		case 4:
			m.Release(m.Swap(source, heap.Value{}))
		default:
			if m.At(source).Kind != heap.Undef {
				v := m.Own(m.Load(m.At(source)))
				m.Release(m.Swap(member(), v))
			}
		}
	}
	return frame
}

func cellsOf(m *Memory, keep func(heap.ID) bool) (ids []heap.ID) {
	m.Each(func(id heap.ID, _ *heap.Cell) {
		if keep(id) {
			ids = append(ids, id)
		}
	})
	return ids
}

func checkCounts(t *testing.T, m *Memory, frame heap.ID, seed uint64) {
	t.Helper()
	m.Each(func(id heap.ID, c *heap.Cell) {
		if holders := len(m.Holders(id)); id != frame && holders != c.Count() {
			t.Fatalf("seed %d: cell %d has %d holders and a count of %d", seed, id, holders, c.Count())
		}
	})
}

func TestExamineFindsWhatNoVariableReaches(t *testing.T) {
	for _, version := range []string{"5.6", "8.2"} {
		withGarbage := 0
		for seed := range uint64(500) {
			m, _ := newMemory(t, version)
			frame := randomHeap(m, rand.New(rand.NewPCG(seed, 0)), false)
			live, roots := m.Reachable(frame), m.Buffer.Roots()
			examined := m.Reachable(roots...)
			want := cellsOf(m, func(id heap.ID) bool { return examined[id] && !live[id] })
			trial := m.Examine(roots)
			if got := slices.Sorted(slices.Values(trial.Garbage)); !slices.Equal(got, want) || trial.Unsure {
				t.Fatalf("%s, seed %d: garbage is %v, want %v", version, seed, got, want)
			}
			for id, count := range trial.Counts {
				outside := slices.DeleteFunc(m.Holders(id), func(loc heap.Loc) bool { return examined[loc.Cell] })
				if int(count) != len(outside) {
					t.Fatalf("%s, seed %d: trial deletion leaves cell %d at %d, want %d", version, seed, id, count, len(outside))
				}
			}
			checkCounts(t, m, frame, seed)
			withGarbage += min(len(want), 1)
		}
		if withGarbage < 100 {
			t.Errorf("%s: only %d heaps had garbage", version, withGarbage)
		}
	}
}

func TestCollectLeavesWhatVariablesReach(t *testing.T) {
	for _, version := range []string{"5.6", "7.2", "7.4", "8.2", "8.5"} {
		for seed := range uint64(300) {
			m, host := newMemory(t, version)
			frame := randomHeap(m, rand.New(rand.NewPCG(seed, 0)), true)
			live := m.Reachable(frame)
			want := cellsOf(m, func(id heap.ID) bool { return live[id] })
			doomed := cellsOf(m, func(id heap.ID) bool { return !live[id] && m.Get(id).Has(heap.Finalizes) })
			host.destructed = nil
			m.Collect()
			if version == "7.4" { // it frees an object in the run after its destructor
				m.Collect()
			}
			if got := cellsOf(m, func(heap.ID) bool { return true }); !slices.Equal(got, want) {
				t.Fatalf("%s, seed %d: %v are left, want %v", version, seed, got, want)
			}
			if slices.Sort(host.destructed); !slices.Equal(host.destructed, doomed) {
				t.Fatalf("%s, seed %d: destructors ran for %v, want %v", version, seed, host.destructed, doomed)
			}
			checkCounts(t, m, frame, seed)
		}
	}
}

// runsAt makes objects that become roots, and returns which of them found the buffer full.
func runsAt(m *Memory, objects int, garbage bool) (runs []int) {
	for n := 1; n <= objects; n++ {
		id, _ := m.New(heap.Plain, heap.TObject, 0)
		if garbage {
			m.Swap(m.Add(id, heap.Text("self")), m.Retain(heap.To(id)))
		} else {
			m.Retain(heap.To(id))
		}
		before := m.Buffer.Len()
		if m.Release(heap.To(id)); m.Buffer.Len() < before {
			runs = append(runs, n)
		}
	}
	return runs
}

func TestThresholdByVersion(t *testing.T) {
	for _, c := range []struct {
		version           string
		garbage, disabled bool
		runs              []int
		buffered          int
	}{
		{version: "5.2", garbage: true},
		{version: "5.3", garbage: true, runs: []int{10000, 20000, 30000}, buffered: 5001},
		{version: "7.2", runs: []int{10001, 20001, 30001}, buffered: 5000},
		{version: "7.2", garbage: true, disabled: true, buffered: 10000},
		{version: "7.4", garbage: true, runs: []int{10001, 20000, 29999}, buffered: 5002},
		{version: "8.2", garbage: true, runs: []int{10001, 20001, 30001}, buffered: 5000},
		{version: "7.3", runs: []int{10001, 30001}, buffered: 5000},
		{version: "8.5", garbage: true, disabled: true, buffered: 35000},
	} {
		m, _ := newMemory(t, c.version)
		m.Collector.Disabled = c.disabled
		if runs := runsAt(m, 35000, c.garbage); !slices.Equal(runs, c.runs) || m.Buffer.Len() != c.buffered {
			t.Errorf("%+v: it ran at %v, and %d roots are left", c, runs, m.Buffer.Len())
		}
	}
}

func TestPHP52CollectsNothing(t *testing.T) {
	m, _ := newMemory(t, "5.2")
	runsAt(m, 3, true)
	if freed, _ := m.Collect(); freed != 0 || len(m.Rings()) != 3 {
		t.Errorf("it freed %d, and left %d of 3 rings", freed, len(m.Rings()))
	}
}
