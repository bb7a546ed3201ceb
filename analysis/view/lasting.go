package view

import (
	"context"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/growth"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
)

// Program is what is known of all the code together.
type Program struct {
	Holds holds.Facts
	Jobs  *growth.Program
}

// Word is "grows" or "kept", for a statement.
type Word struct {
	Statement syntax.Span
	Part      facts.HintPart
	IfMoves   bool // it applies only if the statement is seen to store an object or an array
}

var (
	grows = facts.HintPart{Kind: facts.HintGrowth, Text: "grows"}
	kept  = facts.HintPart{Kind: facts.HintKept, Text: "kept"}
	// InService is for a store in a constructor, whose object a container keeps.
	InService = facts.HintPart{Kind: facts.HintCount, Text: "until the process ends, in a shared service"}
)

// PutInService says how long $this lives, in a hint that says that it holds a value until it is freed.
func (h *StatementHint) PutInService() {
	for i := range h.Parts {
		h.Parts[i].Text = strings.Replace(h.Parts[i].Text, untilFreed, InService.Text, 1)
	}
}

// LastingWords says which statements of a file leave something behind that outlives a job. guard turns a panic into an error.
func LastingWords(ctx context.Context, p Program, file *ir.File, guard func(func() error) error) map[*ir.Func][]Word {
	words := map[*ir.Func][]Word{}
	add := func(fn *ir.Func, pc int32, part facts.HintPart, ifMoves bool) {
		if fn.File != file {
			return
		}
		if statement := fn.StatementAt(pc); !slices.ContainsFunc(words[fn], func(w Word) bool { return w.Statement == statement }) {
			words[fn] = append(words[fn], Word{statement, part, ifMoves})
		}
	}
	var growths []*growth.Growth
	for _, outcome := range p.Jobs.OutcomesIn(file) {
		growths = append(growths, outcome.Growths...)
	}
	for _, fn := range file.Funcs {
		_ = guard(func() error { // the findings say what could not be decided
			found, err := p.Jobs.Unattended(fn)
			growths = append(growths, found...)
			return err
		})
	}
	for _, g := range growths {
		if write := g.Write(); !countsInPlace(write.Func, write.PC) {
			add(write.Func, write.PC, grows, false)
		}
	}
	for _, g := range growths {
		for _, call := range g.Chain {
			if g.Job != nil {
				add(call.Func, call.PC, kept, false)
			}
		}
	}
	for _, fn := range file.Funcs {
		if fn.Traits&(ir.StoresValue|ir.WritesArray|ir.MakesCalls) == 0 || ctx.Err() != nil {
			continue
		} else if fn.IsConstructor() {
			if class := p.Holds.Index.ScopeOf(fn); class != nil && p.Jobs.SharedLifetime(class).Shared {
				for _, access := range p.Holds.Accesses(fn) {
					add(fn, access.PC, InService, false)
				}
			}
			continue
		}
		for _, access := range p.Holds.Accesses(fn) {
			switch prop := p.lastingProperty(access); {
			case prop == nil:
			case appends(access) && len(removersOf(p.Holds.Holder(prop))) == 0 &&
				!slices.ContainsFunc(p.Holds.Handlings(prop), holds.Handling.Removes):
				add(fn, access.PC, grows, false)
			case p.Jobs.JobOf(fn, access.PC) != nil:
				add(fn, access.PC, kept, true)
			}
		}
	}
	return words
}

// countsInPlace reports whether a write does arithmetic on an element that its function has tested for. PHP warns of one that is
// missing, so the test is taken to guard it, even where a run has lost the link between the two.
func countsInPlace(fn *ir.Func, write int32) bool {
	if in := fn.Code[write]; in.Op != ir.Modify || syntax.Op(in.X&^ir.Post) >= syntax.Concat {
		return false
	}
	for pc := range write {
		if fn.Code[pc].Op == ir.Isset && flow.SamePlace(fn, pc, write) {
			return true
		}
	}
	return false
}

// lastingProperty returns the property that an access puts something in, if that lives as long as the process.
func (p Program) lastingProperty(access holds.Access) *index.Prop {
	if access.Class == nil || access.Removes() {
		return nil
	}
	prop := access.Class.Prop(access.Property, access.Class)
	if prop == nil || prop.Flags&syntax.Static != 0 || p.Jobs.LifetimeOf(access.Class).Evidence != "" {
		return prop
	}
	// The object that runs a job's loop outlives each pass.
	job := p.Jobs.JobOf(access.Func, access.PC)
	if job != nil && job.PC >= 0 && job.Func.Class == access.Class.Decl && access.Func.Code[access.PC].C == ir.ThisSlot {
		return prop
	}
	return nil
}

// appends reports whether a write always adds an entry. One under a key may only replace another.
func appends(access holds.Access) bool {
	steps := access.Func.Steps(access.PC)
	return access.Kind == holds.Extends && len(steps) > 0 && steps[len(steps)-1].Op == ir.StepDim && steps[len(steps)-1].B == ir.None
}
