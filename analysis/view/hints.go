// Package view turns what the interpreter sees after each statement into hints, hovers and graphs.
package view

import (
	"context"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// StatementHint is the hint of one statement. One that writes to a place is listed even if it has no parts.
type StatementHint struct {
	syntax.Span
	IsHead   bool // its place is the end of its line
	IsShared bool // with the other parameters that are promoted on its line
	Parts    []facts.HintPart
	Moves    bool   // it stores or drops what is expected to be an object or an array
	MayMove  bool   // it stores a value of unknown type in an element of a property
	Keeps    bool   // it stores what may be one in an element or a property
	Shown    string // if so, the hint's count of that value, or "freed"
	Gap      string // or why there is none

	ofDropped int // how many parts, at the end, follow those about what it stores
}

// Hints runs a function, for any caller, or a script, and says what each statement changes that begins before an offset.
// With an error, it returns the hints of the statements that the run had finished with.
func Hints(ctx context.Context, world interp.World, fn *ir.Func, until int32) ([]StatementHint, error) {
	c := &collector{world: world, fn: fn, signature: signatureOf(fn), bySpan: map[syntax.Span]*statement{}}
	err := interp.ObserveUntil(ctx, world, fn, until, c)
	for _, span := range unfinished(fn, err) {
		if s := c.bySpan[span]; s != nil {
			s.lost = true
		}
	}
	c.isWhole = err == nil && until >= fn.End
	hints := make([]StatementHint, 0, len(c.statements))
	for _, s := range c.statements {
		hint := c.hintOf(s)
		if len(hint.Parts) == 0 && !s.stores || s.Start >= until {
			continue
		}
		// Parameters that are promoted on one line share a hint.
		if n := len(hints); n > 0 && s.End <= c.signature.End && world.Line(fn.File, s.End) == world.Line(fn.File, hints[n-1].End) {
			hint.Parts, hints[n-1].Parts = append(hints[n-1].Parts, hint.Parts...), nil
			hint.IsShared, hints[n-1].IsShared = true, true
		}
		hints = append(hints, hint)
	}
	if size := sizeHint(world, fn); size.Parts != nil && size.Start < until {
		last := -1 // of those on its line
		for i, hint := range hints {
			if len(hint.Parts) > 0 && world.Line(fn.File, hint.End) == world.Line(fn.File, size.End) {
				last = i
			}
		}
		if last >= 0 {
			hints[last].Parts, hints[last].ofDropped = append(hints[last].Parts, size.Parts...), hints[last].ofDropped+1
		} else {
			hints = append(hints, size)
		}
	}
	if span, ok := BraceOf(fn); ok && c.isWhole {
		if parts := c.brace.parts(fn, world.Engine); len(parts) > 0 {
			hints = append(hints, StatementHint{Span: span, IsHead: true, Parts: parts})
		}
	}
	return hints, err
}

// signatureOf returns the span of a function's parameters, which is empty if it has none.
func signatureOf(fn *ir.Func) syntax.Span {
	for i := 0; i < len(fn.Code) && len(fn.Params) > 0; i++ {
		if in := fn.Code[i]; in.Op == ir.Stmt && in.X == ir.Head {
			return syntax.Span{Start: in.Pos, End: in.A}
		}
	}
	return syntax.Span{}
}

type collector struct {
	world      interp.World
	fn         *ir.Func
	signature  syntax.Span
	statements []*statement
	bySpan     map[syntax.Span]*statement
	brace      brace
	isWhole    bool // the run has got to the end
}

// statement gathers every path and pass through one statement.
type statement struct {
	syntax.Span
	isHead, inScript     bool
	storesElement        bool // of a local array
	fillsElement         bool // of any array
	writesProperty       bool
	copiesHere, keeps    bool
	copiesArgument       bool
	lost, stores, moves  bool
	visits, mayCopy      int
	copies, frees, leaks event
	subjects             []subject
	destructed           []string // the classes whose destructors run on every visit
}

func (c *collector) Statement(m *interp.Machine, in *ir.Instr) {
	trace, span := m.Trace(), syntax.Span{Start: in.Pos, End: in.A}
	if span == c.signature {
		return
	}
	promotes := span.End <= c.signature.End
	if n := len(trace.Stores); promotes && n > 1 { // the others filled in default arguments
		trace.Stores = trace.Stores[n-1:]
	}
	s := c.bySpan[span]
	if s == nil {
		s = &statement{Span: span, isHead: in.X == ir.Head || promotes, inScript: c.fn.Traits&ir.IsScript != 0}
		c.bySpan[span], c.statements = s, append(c.statements, s)
		// A condition or a return that stores nothing changes counts only for a moment.
		if in.X == ir.Simple || len(trace.Stores) > 0 {
			s.subjects = c.subjects(m, trace, promotes)
		}
	}
	if s.visits++; s.visits == 1 {
		s.destructed = slices.Clone(trace.Destructed)
	}
	s.destructed = slices.DeleteFunc(s.destructed, func(class string) bool { return !slices.Contains(trace.Destructed, class) })
	s.stores = s.stores || len(trace.Stores) > 0
	s.moves = s.moves || slices.ContainsFunc(trace.Stores, func(store interp.Store) bool { return puts(m, store) || takes(m, store) })
	s.lost = s.lost || m.Lost()
	s.mayCopy, s.copiesHere = s.mayCopy+oneIf(trace.MayCopy), s.copiesHere || trace.CopiesHere
	s.copiesArgument = s.copiesArgument || trace.CopiesArgument
	s.storesElement = s.storesElement || slices.ContainsFunc(trace.Stores, func(store interp.Store) bool {
		return store.Loc.Cell != m.Frame() && isLocal(store.Func, store.PC)
	})
	s.fillsElement = s.fillsElement || slices.ContainsFunc(trace.Stores, func(store interp.Store) bool {
		return store.Func.Code[store.PC].Op == ir.Call || slices.ContainsFunc(store.Func.Steps(store.PC), isVaried)
	})
	s.writesProperty = s.writesProperty || slices.ContainsFunc(trace.Stores, func(store interp.Store) bool {
		return store.Loc.Cell != m.Frame() && !isLocal(store.Func, store.PC)
	})
	s.keeps = s.keeps || slices.ContainsFunc(trace.Stores, func(store interp.Store) bool { return keeps(m, trace, store) })
	s.copies.add(trace.Copied, trace.CopiedSize)
	s.frees.add(trace.Freed, trace.FreedSize)
	if s.leaks.times == s.visits-1 {
		s.leaks.add(leakOf(m, trace))
	}
	for i := range s.subjects {
		s.subjects[i].observe(wording{c.world, m}, trace)
	}
}

func oneIf(happened bool) int {
	if happened {
		return 1
	}
	return 0
}

// puts reports whether a write puts what is expected to be an object or an array in a place.
func puts(m *interp.Machine, store interp.Store) bool {
	stored := m.Get(content(m, store.New))
	return stored != nil && isContainer(stored.Probable())
}

// keeps reports whether a write puts what may be an object or an array somewhere other than in a variable.
func keeps(m *interp.Machine, trace interp.Trace, store interp.Store) bool {
	id := content(m, store.New)
	stored := m.Get(id)
	return stored != nil && store.Loc.Cell != m.Frame() && !stored.Has(heap.Immutable) && expectedOf(m, trace, id)&heap.TContainer != 0
}

// takes reports whether a write takes one out.
func takes(m *interp.Machine, store interp.Store) bool {
	return isContainer(store.Dropped) && !initialises(m, store)
}

// initialises reports whether a write is to the $this of a constructor, which held nothing worth a word.
func initialises(m *interp.Machine, store interp.Store) bool {
	holder := m.Get(store.Loc.Cell)
	return holder != nil && interp.IsNewObject(holder)
}

// content looks through a reference or a zval container.
func content(m *interp.Machine, id heap.ID) heap.ID {
	if c := m.Get(id); c != nil && c.Sort == heap.Wrapper {
		return c.Slots[0].ID
	}
	return id
}

func isContainer(types heap.Types) bool {
	return types&heap.TContainer != 0 && types.Only(heap.TContainer|heap.TNull|heap.TFalse)
}

// maxKeepers is how many arguments of a call can each say where they are kept, before the hint gets too long.
const maxKeepers = 2

const leaked = "leaked"

// IsLeak reports whether a part of a hint says that a ring was lost.
func IsLeak(part facts.HintPart) bool { return strings.HasPrefix(part.Text, leaked) }

// IsShownCount reports whether a part of a hint is a count that is shown by default, of a value that is held.
func IsShownCount(part facts.HintPart) bool { return part.Kind == facts.HintCount && !IsOldCount(part) }

func destructorPart(class string) facts.HintPart {
	return facts.HintPart{Kind: facts.HintDestructor, Text: class + "::__destruct()"}
}

func (c *collector) hintOf(s *statement) StatementHint {
	engine := c.world.Engine
	hint := StatementHint{Span: s.Span, IsHead: s.isHead, Moves: s.moves, Keeps: s.keeps,
		Gap: "only outside code may still hold the value, or only some passes have one"}
	add := func(kind facts.HintKind, text string) {
		hint.Parts = append(hint.Parts, facts.HintPart{Kind: kind, Text: text})
	}
	if s.lost {
		return hint
	}
	if part := c.copyOf(s); part.Text != "" {
		hint.Parts = append(hint.Parts, part)
	}
	groups, keepers, shares, dropped := s.groups(), 0, false, -1
	for _, g := range groups {
		keepers += oneIf(g.keeper != "")
	}
	for _, g := range groups {
		if g.slot < 0 && g.isOpen() && c.isFlagAt(g.store) {
			g.types &= heap.TScalar
		}
		if gap := s.gap(g); gap != "" {
			if g.moved {
				hint.Gap = gap
			}
			continue
		}
		kind := facts.HintCount
		if g.count.Uncounted != "" {
			kind = facts.HintUncounted
		} else if g.isBare() || c.isRoutine(s, g) || c.mayBeScalar(g) || c.fn.Class != nil && g.keeper != "" && keepers > maxKeepers {
			kind = facts.HintBare
		}
		hint.MayMove = hint.MayMove || c.mayBeScalar(g) && g.inProperty && s.fillsElement
		if g.moved && hint.Shown == "" {
			hint.Shown = g.count.String()
		}
		if g.old && s.leaks.times == s.visits {
			continue
		}
		if dropped < 0 && (g.old || g.drops > 0) {
			dropped = len(hint.Parts)
		}
		costs := c.costOf(s, g, kind)
		if kind == facts.HintCount && !slices.ContainsFunc(costs, IsShownCount) && c.isIdle(s, g) {
			kind = facts.HintBare
		}
		if add(kind, g.text()); g.keeper != "" && keepers <= maxKeepers {
			add(facts.HintCount, "kept in "+g.keeper)
		}
		if len(costs) == 1 && costs[0].Text == notCopied {
			shares = true
		} else {
			hint.Parts = append(hint.Parts, costs...)
		}
	}
	if shares {
		add(facts.HintCount, notCopied)
	}
	for _, class := range s.destructed {
		hint.Parts = append(hint.Parts, destructorPart(class))
	}
	if s.frees.times == s.visits {
		freed := sized(engine, facts.HintFree, "freed", s.frees.size)
		if c.fn.Class != nil && !s.stores && freed.Size.Bytes == 0 && s.destructed == nil { // something small, inside a callee
			freed.Kind = facts.HintBare
		}
		if hint.Parts = append(hint.Parts, freed); hint.Shown == "" && s.moves {
			hint.Shown = "freed"
		}
	}
	if s.leaks.times == s.visits {
		hint.Parts = append(hint.Parts, sized(engine, facts.HintCycle, leaked, s.leaks.size))
	}
	if dropped >= 0 {
		hint.ofDropped = len(hint.Parts) - dropped
	}
	if hint.Shown != "" {
		hint.Gap = ""
	}
	return hint
}

// gap says why a count is not shown, or is "".
func (s *statement) gap(g subject) string {
	count := g.count
	switch copies := s.copies.times+s.mayCopy > 0; {
	case g.visits < s.visits:
		return "it is stored on some paths only"
	case count.Mixed:
		return "it is a reference on some paths only"
	case count.isPartial() && (!g.written && !g.moved || count.Outside && count.Least < 2 || g.types&heap.TContainer == 0):
		return "it is counted on some paths only"
	case !g.written && count.Uncounted != "":
		return "it is not counted"
	case !g.written && s.isHead && !count.Exact() && !g.moved:
		return "a foreach holds it only while it runs"
	case !g.written && !g.moved && count.Most == 1 && !g.aged && !copies && (!s.inScript || g.changes < g.visits):
		return "the first write to an array, or passing it by reference, leaves it with the one holder it had"
	case g.slot < 0 && count.Most == 1 && g.types&heap.TContainer == 0 && !count.Ref && !count.Outside && !count.Unbounded:
		return "a new scalar or string in an element or property always has one holder"
	case !count.Outside && count.Ref && count.NotRef:
		return "it may be a reference"
	case count.Uncounted != "" || !count.Outside && !count.Unbounded:
		return ""
	case g.types&heap.TContainer == 0 && count.NotRef:
		return "it is not expected to be an array or an object"
	case count.Least > 1 || (g.written && isContainer(g.types) || g.drops == g.visits && count.Least > 0) && !count.Unbounded:
		return ""
	default:
		return "its holders are unknown: " + reason(g.why, "it")
	}
}

// groups merges the changed subjects that are one value, and puts first those that the statement wrote.
func (s *statement) groups() []subject {
	var groups []subject
	for _, member := range s.subjects {
		if member.changes == 0 && !member.written {
			continue
		}
		i := slices.IndexFunc(groups, func(g subject) bool {
			return g.identity == member.identity && member.identity != 0 && g.count.String() == member.count.String() && g.visits == member.visits && g.old == member.old
		})
		if i < 0 {
			groups = append(groups, member)
		} else if g := &groups[i]; !slices.Contains(strings.Split(g.name, " "), member.name) {
			g.name += " " + strings.TrimPrefix(member.name, oldPrefix)
			g.inProperty, g.inThis = g.inProperty || member.inProperty, g.inThis || member.inThis
			g.written, g.moved, g.drops = g.written || member.written, g.moved || member.moved, max(g.drops, member.drops)
		}
	}
	rank := func(g subject) int {
		if g.written && !g.old || g.changes > 0 && !g.aged {
			return 0
		}
		return 1 + oneIf(g.count.Outside)
	}
	slices.SortStableFunc(groups, func(a, b subject) int { return rank(a) - rank(b) })
	return groups
}
