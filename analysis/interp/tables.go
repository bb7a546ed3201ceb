package interp

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// From PHP 7.2 an object with no declared properties can share its table of properties, copy-on-write,
// with its clones and with arrays cast to or from it. Such an object has one slot, under this key.
var tableKey = heap.Text("(properties)")

func (m *Machine) sharesTables() bool {
	return m.Engine.Has(zend.SharesPropertyTables) && !m.Assumes(LinksOnly)
}

// tableOf returns the table that an object shares, or nil.
func (m *Machine) tableOf(c *heap.Cell) *heap.Cell {
	if len(c.Keys) == 1 && c.Keys[0] == tableKey {
		return m.CellOf(c.Slots[0].Value)
	}
	return nil
}

func HasNumericKey(c *heap.Cell) bool {
	return slices.ContainsFunc(c.Keys, func(key heap.Value) bool { return key.Kind != heap.Undef && scalar.Key(key).Kind != heap.String })
}

// shareTable moves an object's properties to a table that can be shared, and returns that without counting it.
// A clone or a cast of an object that has never had a table does not make one.
func (m *Machine) shareTable(id heap.ID) (heap.Value, bool) {
	if len(m.Get(id).Slots) == 0 {
		return heap.Value{}, false
	}
	return m.BuildTable(id)
}

func (m *Machine) BuildTable(id heap.ID) (heap.Value, bool) {
	c := m.Get(id)
	if m.tableOf(c) != nil && !c.Has(heap.Outside|heap.Open) {
		return c.Slots[0].Value, true
	}
	class := ClassOf(c)
	if !m.sharesTables() || class == nil || c.Has(heap.Open|heap.Outside) || len(class.Layout) > 0 || class.Native || HasNumericKey(c) {
		return heap.Value{}, false
	}
	slots, keys, size := c.Slots, c.Keys, c.Len
	table, t := m.New(heap.Plain, heap.TArray, len(slots))
	copy(t.Slots, slots)
	t.Keys, t.Len = slices.Clip(keys), size
	m.Refit(table, heap.Table{Form: heap.Hash, Capacity: zend.TableFor(len(slots)).Capacity})
	m.Clear(id)
	m.Swap(m.Add(id, tableKey), heap.To(table))
	return heap.To(table), true
}

// ownTable gives an object its properties back before one is written, as a copy if the table is still shared.
func (m *Machine) ownTable(id heap.ID) {
	m.buildsTable(id)
	table := m.tableOf(m.Get(id))
	if table == nil {
		return
	}
	if table.Has(heap.Open|heap.Outside) || table.Types != heap.TArray {
		m.ForgetAll(id, table.Doubt.Reason)
		return
	}
	own := m.Get(m.Separate(heap.Loc{Cell: id}))
	tableID := m.At(heap.Loc{Cell: id}).ID
	m.Clear(id)
	own.Entries(func(key heap.Value, slot heap.Slot) {
		at := m.Add(id, key).At
		m.EditSlots(id).Slots[at] = slot
		m.Drop(key)
	})
	m.Delete(tableID)
}
