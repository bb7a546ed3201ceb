package cycle

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
)

// half is a public method that stores one of its arguments in its object.
type half struct {
	fn       *ir.Func
	class    *index.Class
	position int
	takes    *index.Class // the declared class of that argument
	property holds.Name
	replaces bool // the property holds one value, and no list
}

func (c checker) halvesOf(fn *ir.Func, class *index.Class) (halves []half) {
	if fn.Code == nil || fn.Outer != nil || len(fn.Params) == 0 || fn.Flags&(syntax.Private|syntax.Protected|syntax.Static) != 0 || interp.IsModel(fn) {
		return nil
	}
	summary := c.Holds.Summary(fn)
	for _, link := range summary.Links {
		at := link.To.Input.Position()
		if link.Is || link.From != (holds.Port{Input: holds.This}) || link.Via == 0 || !link.To.Input.IsParam() || link.To.Property != 0 || at >= len(fn.Params) {
			continue
		}
		t, takes := fn.Params[at].Type, class
		if t == nil || t.Class == "" {
			continue
		} else if t.Class != "self" && t.Class != "static" {
			takes = c.Index.Class(t.Class, fn.File)
		}
		if takes != nil && takes.Decl != nil && takes.Key[0] != '@' {
			halves = append(halves, half{fn, class, at, takes, link.Via, summary.Clears(holds.Stake{Reach: holds.AtReceiver, Property: link.Via})})
		}
	}
	return halves
}

func (h half) isKinOf(other half) bool {
	return h.class.Is(other.class.Key) || other.class.Is(h.class.Key) || h.class.Parent == other.class.Parent && h.class.Parent != nil
}

// hasFinding reports whether two halves may make a ring whose finding belongs at h: at the pointer back, if there is one.
func (h half) hasFinding(other half) bool {
	switch {
	case !h.class.Is(other.takes.Key) || other.fn == h.fn || h.property == other.property && h.isKinOf(other) || h.fn.IsConstructor() && other.fn.IsConstructor():
		return false
	case h.replaces != other.replaces:
		return h.replaces
	case h.isKinOf(other): // two links of one kind are a list or a tree
		return false
	case h.fn.IsConstructor() != other.fn.IsConstructor():
		return other.fn.IsConstructor()
	}
	return h.fn.FullName() < other.fn.FullName()
}

// halves reports a ring that a method and one of another object make between them, where nothing in the workspace calls both.
func (c checker) halves(fn *ir.Func) []check.Report {
	if fn.Class == nil || fn.Class.Key[0] == '@' {
		return nil
	}
	for _, own := range c.halvesOf(fn, c.Index.Link(fn.Class)) {
		for _, method := range own.takes.Methods() {
			for _, other := range c.halvesOf(method, own.takes) {
				if !own.hasFinding(other) {
					continue
				}
				if ring := c.ringOfBoth(own, other); ring != nil && !c.areCalledTogether(fn, method) && !c.isJoined(ring, fn, method) {
					return []check.Report{c.halvesReport(own, other, ring)}
				}
			}
		}
	}
	return nil
}

// ringOfBoth runs two halves, each with the other's object. The ring starts with the store of the first.
func (c checker) ringOfBoth(own, other half) *search.Ring {
	calls := []string{other.call("$b", "$a"), own.call("$a", "$b")}
	if own.fn.IsConstructor() {
		slices.Reverse(calls)
	}
	driver := fmt.Sprintf(`<?php function both(\%s $a, \%s $b, array $rest) { %s }`, own.class.Name, other.class.Name, strings.Join(calls, " "))
	for _, fn := range ir.Compile("", syntax.Parse([]byte(driver))).Named {
		for _, ring := range c.Search(fn).Rings {
			madeBy := func(h half) int {
				return slices.IndexFunc(ring.Edges, func(e search.Edge) bool { return len(e.Made) > 0 && e.Made[0].Func == h.fn })
			}
			if at := madeBy(own); at >= 0 && madeBy(other) >= 0 {
				edges := slices.Concat(ring.Edges[at:], ring.Edges[:at])
				return &search.Ring{Closer: edges[0].Made, Edges: edges, Destructor: ring.Destructor, Resource: ring.Resource}
			}
		}
	}
	return nil
}

func (h half) call(receiver, argument string) string {
	var args []string
	for i, p := range h.fn.Params {
		if i == h.position {
			args = append(args, argument)
		} else if i < h.position || !p.Optional && !p.Variadic {
			args = append(args, fmt.Sprintf("$rest['%s%d']", receiver[1:], i))
		}
	}
	if h.fn.IsConstructor() {
		return fmt.Sprintf(`%s = new \%s(%s);`, receiver, h.class.Name, strings.Join(args, ", "))
	}
	return fmt.Sprintf("%s->%s(%s);", receiver, h.fn.Name, strings.Join(args, ", "))
}

// areCalledTogether reports whether some function calls two methods. It shows what they are given, and has any finding.
func (c checker) areCalledTogether(a, b *ir.Func) bool {
	others := c.Holds.Callers(b)
	return slices.ContainsFunc(c.Holds.Callers(a), func(caller holds.Caller) bool {
		return slices.ContainsFunc(others, func(other holds.Caller) bool { return other.Func == caller.Func })
	})
}

// isJoined reports whether some function closes a ring with the same stores. That one then has the finding, or cuts the ring.
func (c checker) isJoined(ring *search.Ring, queue ...*ir.Func) bool {
	isStore := func(chain []interp.Spot) bool {
		return len(chain) > 0 && slices.ContainsFunc(ring.Edges, func(e search.Edge) bool { return len(e.Made) > 0 && last(e.Made) == last(chain) })
	}
	for i := 0; i < len(queue); i++ {
		found := c.Search(queue[i])
		if slices.ContainsFunc(found.Broken, isStore) || slices.ContainsFunc(found.Rings, func(r *search.Ring) bool {
			return slices.ContainsFunc(r.Edges, func(e search.Edge) bool { return isStore(e.Made) })
		}) {
			return true
		}
		// The callers of a function that passes on neither object cannot add the other half.
		if !slices.ContainsFunc(c.Holds.Summary(queue[i]).Links, func(l holds.Link) bool { return !l.Is && l.From.Property == 0 && l.To.Property == 0 }) {
			continue
		}
		for _, caller := range c.Holds.Callers(queue[i]) {
			if !slices.Contains(queue, caller.Func) && len(queue) < maxJoiners {
				queue = append(queue, caller.Func)
			}
		}
	}
	return false
}

// maxJoiners bounds the search for a function that calls both halves. Past it the ring is only mentioned once more.
const maxJoiners = 64

func (c checker) halvesReport(own, other half, ring *search.Ring) check.Report {
	report := c.ringReport(own.fn, ring)
	report.Severity, report.Ring = facts.Information, nil // no one statement closes it, so it has no hint and no fix
	report.Message = fmt.Sprintf("%s, if %s() and %s() are each given the other's object. No function here does both. %s",
		report.Subject, methodName(own.fn), methodName(other.fn), c.cost(ring))
	return report
}
