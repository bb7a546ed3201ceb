package view

import (
	"fmt"
	"slices"

	"zvalens/analysis/dump"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/zend"
)

// This file has the words of a hint that say what a statement costs, where its count alone would not.

const notCopied = "not copied"

// copyOf returns the part that says what a statement copies. It has no text if that is nothing.
func (c *collector) copyOf(s *statement) facts.HintPart {
	part := facts.HintPart{Kind: facts.HintCopy}
	switch {
	case s.copies.times == s.visits:
		if part = sized(c.world.Engine, facts.HintCopy, "copy", s.copies.size); !s.copiesHere && !s.inScript {
			part.Text += " inside the call"
		}
	case s.copies.times+s.mayCopy == 0 || !s.copiesHere && !s.inScript: // a callee that may copy says so on its own line
	case s.copiesArgument:
		part.Text = "may copy the caller's array"
	default:
		part.Text = "may copy"
	}
	return part
}

// costOf says what it costs to make a value, or that sharing an array costs nothing. It may have nothing to say.
// Outside a method it gives only a large size. What is true of any array, or of any small local, is a bare part.
func (c *collector) costOf(s *statement, g subject, kind facts.HintKind) (parts []facts.HintPart) {
	engine, isArray := c.world.Engine, g.types&^heap.TScalar == heap.TArray
	if size := sized(engine, facts.HintCount, "", g.made.size); g.made.times == g.visits && size.Text != "" && s.copies.times == 0 {
		return []facts.HintPart{size}
	} else if c.fn.Class == nil || g.old || g.count.Ref || kind == facts.HintUncounted || s.copies.times+s.mayCopy > 0 {
		return nil
	}
	add := func(kind facts.HintKind, text string) { parts = append(parts, facts.HintPart{Kind: kind, Text: text}) }
	isNew := g.made.times > 0 && g.made.times == min(g.visits, maxWeighedVisits)
	switch size := g.made.size; {
	case isNew && isArray && g.isUnsized && engine.HasSizes() && g.count.Unless == dump.Scalar:
		add(facts.HintBare, "new, "+perElement(engine)+" if an array")
	case isNew && isArray && g.isUnsized && engine.HasSizes():
		add(facts.HintBare, "new array, "+perElement(engine))
	case kind != facts.HintCount:
	case isNew:
		if g.made.times == g.visits && engine.HasSizes() && size.Bytes > 0 && (!size.AtLeast || size.Bytes > zend.ObjectBytes(1)) {
			add(facts.HintCount, facts.Size(size).String())
		}
		if c.isFreedAtReturn(g.slot) {
			add(facts.HintBare, "freed at return")
		}
	case isArray && g.count.Least > 1 && (g.keeper != "" || s.stores && g.drops == 0):
		add(facts.HintCount, notCopied)
	}
	return parts
}

// perElement gives the least that an element takes, which is in a list.
func perElement(engine zend.Engine) string {
	return fmt.Sprintf("≥%d B per element", engine.ElementBytes(false))
}

// isFreedAtReturn reports whether the closing brace frees a variable's value, and the variable never has another.
func (c *collector) isFreedAtReturn(slot int32) bool {
	isFreed := func(l local) bool { return l.slot == slot && l.fate == heap.Freed && l.destructor == "" }
	mayReplace := func(s *statement) bool {
		return s.copies.times+s.mayCopy > 0 || slices.ContainsFunc(s.subjects, func(g subject) bool { return g.slot == slot && g.count.Ref })
	}
	if !c.isWhole || c.brace.lost || !slices.ContainsFunc(c.brace.locals, isFreed) || slices.ContainsFunc(c.statements, mayReplace) {
		return false
	}
	sets := 0
	for pc, in := range c.fn.Code {
		if in.C == slot && flow.Changes(in.Op) && in.Op != ir.Send && len(c.fn.Steps(int32(pc))) == 0 {
			if sets++; c.fn.EndOfLoopsAround(int32(pc)) > int32(pc) {
				return false
			}
		}
	}
	return sets == 1
}
