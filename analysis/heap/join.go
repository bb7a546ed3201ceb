package heap

import "math"

// Join weakens h until it also describes other, which must be at the same point of the program.
// What the two agree on stays exact. It reports whether h lost anything.
func (h *Heap) Join(other *Heap, why Reason) bool {
	j := h.match(other, math.MaxInt)
	j.why = why
	j.apply()
	return j.changed
}

// Distance measures what Join would lose. It is zero when the heaps differ only in IDs and symbols.
func (h *Heap) Distance(other *Heap) int { return h.DistanceUpTo(other, math.MaxInt) }

// DistanceUpTo is Distance, but stops measuring at a limit.
func (h *Heap) DistanceUpTo(other *Heap, limit int) int {
	return min(h.match(other, limit).distance, limit)
}

type pair struct{ a, b ID }

// joiner first matches the cells of a with those of b, and then forgets all that did not match.
type joiner struct {
	a, b     *Heap
	why      Reason
	pairs    []pair
	renamed  []pair // cells that each path made for itself, and that play the same part
	partners []ID   // by ID: the other cell of such a pair, or zero
	onlyA    []ID
	onlyB    []ID
	conflict []conflict
	ownKeys  ID // the last cell whose keys were copied; the conflicts of a cell are adjacent
	distance int
	limit    int // of the distance, past which matching stops
	changed  bool
	covered  func(v, a, b Value)
}

// OnJoin sets a function, or nil, that is told when v comes to stand for a value of each of two paths.
func (r *Run) OnJoin(covered func(v, a, b Value)) { r.joiner.covered = covered }

// conflict is a slot of a that b does not agree with.
type conflict struct {
	loc    Loc
	theirs Slot
}

// match returns the run's one joiner, whose lists are reused. It is incomplete if its distance has reached the limit.
func (h *Heap) match(other *Heap, limit int) *joiner {
	j := &h.joiner
	for _, p := range j.renamed {
		j.partners[p.a], j.partners[p.b] = 0, 0
	}
	partners := append(j.partners, make([]ID, max(int(h.lastID)+1-len(j.partners), 0))...)
	*j = joiner{
		a: h, b: other, limit: limit, partners: partners, covered: j.covered,
		pairs: j.pairs[:0], renamed: j.renamed[:0], onlyA: j.onlyA[:0], onlyB: j.onlyB[:0], conflict: j.conflict[:0],
	}
	h.Charge(len(h.pages) / 64)
	for i := range max(len(h.pages), len(other.pages)) {
		if ours, theirs := h.page(i), other.page(i); ours != theirs && j.distance < limit {
			j.matchPage(ID(i<<(pageBits+chunkBits)), ours, theirs)
		}
	}
	for i := 0; i < len(j.renamed) && j.distance < limit; i++ {
		j.compare(j.renamed[i])
	}
	if j.distance < limit {
		j.distance += len(j.onlyA) + len(j.onlyB) - 2*len(j.renamed)
	}
	return j
}

func (j *joiner) matchPage(first ID, a, b *page) {
	for i, ours := range a.chunks {
		theirs := b.chunks[i]
		if ours == theirs {
			continue
		}
		if j.a.Charge(1); ours.used+theirs.used > 0 && j.distance < j.limit {
			j.matchChunk(first+ID(i<<chunkBits), ours, theirs)
		}
	}
}

func (j *joiner) matchChunk(first ID, ours, theirs *chunk) {
	for i := range ours.cells {
		if ours.cells[i] == theirs.cells[i] || j.distance >= j.limit {
			continue
		}
		switch id := first + ID(i); {
		case j.b.Get(id) == nil:
			j.onlyA = append(j.onlyA, id)
		case j.a.Get(id) == nil:
			j.onlyB = append(j.onlyB, id)
		default:
			j.compare(pair{id, id})
		}
	}
}

// weakening are the flags that hold after a join if either side has them; the rest need both.
const weakening = Outside | Disturbed | Symbolic | Open | MaybeRef | HintedClass | WeaklyHeld | Visited | Finalizes | Reordered | Typed | Asked | Computed

func (j *joiner) compare(p pair) {
	a, b := j.a.Get(p.a), j.b.Get(p.b)
	j.pairs = append(j.pairs, p)
	if a.RC != b.RC || (a.Flags^b.Flags)&(Outside|Open|IsRef|MaybeRef|Destructed) != 0 || a.Next != b.Next || j.stateDiffers(a, b) {
		j.distance++
	}
	if len(a.Slots) == len(b.Slots) && (len(a.Slots) == 0 || &a.Slots[0] == &b.Slots[0]) && !j.holdsOwn(a) {
		return
	}
	j.a.Charge(len(a.Slots) / 16)
	if len(a.Slots) != len(b.Slots) {
		j.distance++
	}
	inOrder := true
	for i := 0; i < len(a.Slots) && j.distance < j.limit; i++ {
		j.a.pollAt(i)
		ours, theirs := &a.Slots[i], &noSlot
		if inOrder = inOrder && i < len(b.Slots) && (a.Sort != Plain || j.sameKey(a, b, i)); inOrder {
			theirs = &b.Slots[i]
		} else if a.IsObject() && b.IsObject() {
			if at := b.Find(a.Keys[i]); at >= 0 {
				theirs = &b.Slots[at]
			}
		}
		if !ours.isPlainly(&theirs.Value) && !j.same(ours.Value, theirs.Value) {
			j.conflict = append(j.conflict, conflict{Loc{p.a, int32(i)}, *theirs})
			if ours.Kind != Symbol || theirs.Kind != Symbol {
				j.distance++
			}
		}
	}
}

var noSlot Slot

// isPlainly is a quick test of equality, which passes over the values that have text.
func (v *Value) isPlainly(other *Value) bool {
	return v.Kind == other.Kind && v.ID == other.ID && v.N == other.N && v.Types == other.Types && len(v.S)|len(other.S) == 0
}

// holdsOwn reports whether c holds a cell that only a has, which happens while a cell is being freed.
func (j *joiner) holdsOwn(c *Cell) bool {
	return len(c.Slots) == 1 && c.Slots[0].ID != 0 && j.b.Get(c.Slots[0].ID) == nil
}

func (j *joiner) sameKey(a, b *Cell, i int) bool {
	return a.IsObject() == b.IsObject() && (&a.Keys[i] == &b.Keys[i] || keyOf(a.Keys[i]) == keyOf(b.Keys[i]) && j.same(a.Keys[i], b.Keys[i]))
}

func (j *joiner) same(x, y Value) bool {
	if x.ID == y.ID || x.ID == 0 || y.ID == 0 {
		return x == y
	}
	if x.Kind != y.Kind || x.S != y.S || j.b.Get(x.ID) != nil || j.a.Get(y.ID) != nil {
		return false
	}
	if ours, theirs := j.partners[x.ID], j.partners[y.ID]; ours != 0 || theirs != 0 {
		return ours == y.ID
	}
	a, b := j.a.Get(x.ID), j.b.Get(y.ID)
	if a == nil || b == nil || len(j.renamed) > maxRenamed {
		return false
	}
	bothUnknown := a.Has(Symbolic) && b.Has(Symbolic)
	if a.Sort != b.Sort || a.Meta != b.Meta || (a.Flags^b.Flags)&(Symbolic|Immutable|WeaklyHeld) != 0 ||
		a.Has(WeaklyHeld) || !bothUnknown && (a.Types != b.Types || a.Class != b.Class) {
		return false
	}
	j.renamed = append(j.renamed, pair{x.ID, y.ID})
	j.partners[x.ID], j.partners[y.ID] = y.ID, x.ID
	return true
}

// maxRenamed keeps matching linear. Cells past it are forgotten.
const maxRenamed = 256

func (j *joiner) apply() {
	a, b := j.a, j.b
	a.LostRefs, a.LostCells, a.LostDestructors = a.LostRefs || b.LostRefs, a.LostCells || b.LostCells, a.LostDestructors || b.LostDestructors
	a.LostCells = a.LostCells || a.Collector != b.Collector
	replacements := make([]Value, len(j.conflict))
	for i, c := range j.conflict {
		j.a.ChargeItem(i)
		replacements[i] = j.cover(c)
	}
	for i, p := range j.pairs {
		if j.a.ChargeItem(i); j.covered != nil && p.a != p.b {
			j.covered(To(p.a), To(p.a), To(p.b))
		}
		j.mergeFacts(p)
	}
	var lost []Value
	for i, c := range j.conflict {
		j.a.ChargeItem(i)
		lost = j.resolve(c, replacements[i], lost)
	}
	orphans := len(a.Orphans)
	for i, v := range lost {
		j.a.ChargeItem(i)
		a.Lose(v, j.why)
	}
	j.dropUnmatched()
	a.Settle(orphans)
	for i, p := range j.pairs {
		j.a.ChargeItem(i)
		ours, theirs := a.Get(p.a), b.Get(p.b)
		if ours == nil {
			continue
		}
		if ours.RC != theirs.RC && ours.Sort != Frame && !ours.Has(Immutable) {
			j.changed = j.changed || !ours.Has(Outside)
			a.Expose(To(p.a), j.why)
		} else if ours.Has(Outside) && len(ours.Slots) > 0 {
			a.share(p.a, ours)
		}
		if theirs.Root != 0 && ours.Root == 0 {
			a.AddRoot(p.a)
		}
	}
}

func (j *joiner) mergeFacts(p pair) {
	was, theirs := *j.a.Get(p.a), j.b.Get(p.b)
	flags := was.Flags&theirs.Flags | (was.Flags|theirs.Flags)&weakening
	if (was.Flags^theirs.Flags)&IsRef != 0 {
		flags |= MaybeRef | Outside | Disturbed
	}
	if was.Sort == Plain && !j.sameLayout(&was, theirs) {
		flags |= Open
		if was.Len > 0 && theirs.Len > 0 && !was.Has(Open) && !theirs.Has(Open) {
			flags |= NonEmpty
		}
	}
	if j.stateDiffers(&was, theirs) {
		j.changed = j.changed || was.Meta != nil
		flags |= Open
		j.a.Edit(p.a).Meta = nil
	}
	if (was.Flags^theirs.Flags)&Destructed != 0 {
		j.a.LostDestructors = true
	}
	if was.Handle != theirs.Handle {
		j.a.Edit(p.a).Handle = 0
	}
	if flags&^was.Flags&Asked != 0 { // that loses nothing
		j.a.Edit(p.a).Flags |= Asked
		was.Flags |= Asked
	}
	if flags == was.Flags && theirs.Types.Only(was.Types) && was.Class == theirs.Class {
		return
	}
	j.changed = j.changed || flags != was.Flags || !theirs.Types.Only(was.Types) || was.Class != nil
	c := j.a.Edit(p.a)
	c.Flags, c.Types, c.Likely = flags, was.Types|theirs.Types, was.Probable()|theirs.Probable()
	if was.Class != theirs.Class {
		c.Class, c.Flags = nil, c.Flags&^ExactClass
	}
	if was.Doubt.Reason == Certain {
		if c.Doubt = theirs.Doubt; c.Doubt.Reason == Certain {
			c.Doubt = Doubt{j.why, j.a.Now()}
		}
	}
	if was.IsObject() != c.IsObject() {
		// Its slots were properties only on this path. They are all conflicts, and leave as entries do.
		c.Flags |= Open
	}
}

// stateDiffers reports whether an array's internal pointer, or a resource's state, depends on the path.
func (j *joiner) stateDiffers(a, b *Cell) bool {
	return !j.a.Coarse && (a.Types == TArray || a.Types == TResource) && a.Meta != b.Meta
}

func (j *joiner) sameLayout(a, b *Cell) bool {
	if len(a.Keys) != len(b.Keys) || a.Next != b.Next {
		return false
	}
	for i := range a.Keys {
		if keyOf(a.Keys[i]) != keyOf(b.Keys[i]) || (a.Slots[i].Kind == Undef) != (b.Slots[i].Kind == Undef) {
			return false
		}
	}
	return true
}

// cover returns a value that describes both sides of a conflict, or Undef if the entry must go.
func (j *joiner) cover(c conflict) Value {
	a, b := j.a, j.b
	holder := a.Get(c.loc.Cell)
	ours, theirs := holder.Slots[c.loc.At], c.theirs
	if holder.Sort == Plain && (ours.Kind == Undef || theirs.Kind == Undef) {
		j.changed = j.changed || ours.Kind != Undef
		return Value{}
	}
	types := a.TypesOf(ours.Value) | b.TypesOf(theirs.Value)
	refs := refness(a, ours.Value) | refness(b, theirs.Value)
	if holder.Sort == Holder && (ours.Kind == Undef || theirs.Kind == Undef) { // one path has not looked at this static yet
		types = TAny
	}
	if ours.Made != Joined || types != a.TypesOf(ours.Value) || refs != refness(a, ours.Value) {
		j.changed = true
	}
	v := a.NewUnknown(types, j.why)
	if j.covered != nil {
		j.covered(v, ours.Value, theirs.Value)
	}
	if v.ID != 0 {
		coverClass(a.Edit(v.ID), pointee(a, ours.Value), pointee(b, theirs.Value))
	}
	switch {
	case isBound(a, ours.Value) || isBound(b, theirs.Value):
		j.changed = j.changed || refs != 0 && !isBound(a, ours.Value)
		v = a.WrapUnknown(v, refs, j.why)
	case refs != 0:
		v = a.Wrap(v, MaybeRef)
		a.Edit(v.ID).Doubt = Doubt{j.why, a.Now()}
	}
	return v
}

// isBound reports whether v is a wrapper that other slots may share, and not a mere doubt about being a reference.
func isBound(h *Heap, v Value) bool {
	if v.Kind != Ref {
		return false
	}
	c := h.Get(v.ID)
	return c.RC > 1 || c.Flags&(IsRef|MaybeRef|Outside) != MaybeRef
}

func refness(h *Heap, v Value) Flags {
	if v.Kind == Ref && h.Get(v.ID).Has(IsRef|MaybeRef) {
		return MaybeRef
	}
	return 0
}

func pointee(h *Heap, v Value) *Cell {
	if v = h.Deref(v); v.Kind == Pointer {
		return h.Get(v.ID)
	}
	return nil
}

// coverClass keeps a class that both sides have, as a hint: a later pass of a loop may bring another.
func coverClass(c, x, y *Cell) {
	for _, side := range [...]*Cell{x, y} {
		if side == nil {
			continue
		}
		c.Likely, c.Flags = c.Likely|side.Probable(), c.Flags|side.Flags&Computed
		if side.Elem != nil {
			c.Elem = side.Elem
		}
		if side.Class != nil {
			c.Class, c.Flags = side.Class, c.Flags|HintedClass
		}
	}
	if x != nil && y != nil && x.Class != y.Class && x.Types&y.Types&TObject != 0 {
		c.Class = nil
	}
}

func (j *joiner) resolve(c conflict, v Value, lost []Value) []Value {
	holder := j.a.EditSlots(c.loc.Cell)
	old := holder.Slots[c.loc.At].Value
	if holder.Sort == Plain && refness(j.a, old)|refness(j.b, c.theirs.Value) != 0 && v.Kind == Undef {
		j.a.LostRefs = true
	}
	if v.Kind == Undef && holder.Sort == Plain {
		holder.Flags |= Open
		if !holder.IsObject() {
			nonEmpty := holder.Flags & NonEmpty
			if holder.Keys[c.loc.At].Kind != Undef {
				if j.ownKeys != c.loc.Cell {
					j.a.copyKeys(holder)
					j.ownKeys = c.loc.Cell
				}
				key, _ := holder.remove(c.loc.At)
				lost = append(lost, key)
			}
			holder.Flags |= nonEmpty
			return append(lost, old)
		}
	}
	if slot := holder.Slots[c.loc.At]; slot.Lent && slot.ID != 0 {
		j.a.Edit(slot.ID).Lent--
	}
	holder.Slots[c.loc.At] = Slot{Value: v, Made: Joined}
	return append(lost, old)
}

// dropUnmatched removes the cells that exist on one path only. What they held may still be held.
func (j *joiner) dropUnmatched() {
	for i, id := range j.onlyA {
		j.a.ChargeItem(i)
		if c := j.a.Get(id); c != nil && j.partners[id] == 0 {
			j.a.Expose(To(id), j.why)
			j.a.Abandon(id)
		}
	}
	for i, id := range j.onlyB {
		j.a.ChargeItem(i)
		if c := j.b.Get(id); j.partners[id] == 0 {
			j.a.LostCells = j.a.LostCells || len(c.Slots) > 0
			j.a.LostDestructors = j.a.LostDestructors || c.Has(Finalizes)
			for i := range c.Slots {
				j.a.LostRefs = j.a.LostRefs || c.Sort == Plain && c.Slots[i].Kind == Ref && j.b.isRealRef(c.Slots[i].ID)
			}
		}
	}
	for _, p := range j.pairs {
		if theirs := j.b.Get(p.b); theirs.Sort == Plain && j.a.Get(p.a) != nil && j.a.Get(p.a).Has(Open) {
			for i := range theirs.Slots {
				j.a.LostRefs = j.a.LostRefs || theirs.Slots[i].Kind == Ref && j.b.isRealRef(theirs.Slots[i].ID)
			}
		}
	}
}
