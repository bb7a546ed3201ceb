package holds

import "math/bits"

// Reach says where an object lies from a call's operands: under the receiver or an argument, and through
// how many other objects. Without it, all that calls a service container would seem to clear everything.
type Reach uint8

// The reaches, each one bit. Deeper gives the others.
const (
	AtReceiver Reach = 1
	AtArgument Reach = 1 << depths
	InStatics  Reach = 1 << (2 * depths) // at any depth
	IsStatic   Reach = InStatics << 1    // only for a Stake: the property is itself a static, a global or a table of the engine

	Anywhere = InStatics - 1 // under the receiver or an argument

	depths  = 3 // the last stands for all that are deeper
	deepest = (AtReceiver|AtArgument)<<(depths-1) | InStatics
)

// Deeper returns the reach of the objects that one at r holds.
func (r Reach) Deeper() Reach { return r&^deepest<<1 | r&deepest }

// from translates a callee's reach into its caller's, given that of the receiver and of the arguments.
func (r Reach) from(receiver, arguments Reach) Reach {
	outer := r & InStatics
	for depth := range depths {
		if r&(AtReceiver<<depth) != 0 {
			outer |= receiver
		}
		if r&(AtArgument<<depth) != 0 {
			outer |= arguments
		}
		receiver, arguments = receiver.Deeper(), arguments.Deeper()
	}
	return outer
}

// Stake is a property of an object that a call is given.
type Stake struct {
	Reach    Reach
	Property Name
}

// clears are the properties through which a call may cut a link.
type clears struct {
	empties [2 * depths]names // by reach: it takes something out, or puts in what holds nothing
	sets    [2 * depths]names // it puts another value in
	statics [2]names          // either: of a static or a table of the engine, and of an object under one
}

// Empties reports whether a call may take something out of a property, or reset it.
func (s *Summary) Empties(stake Stake) bool {
	return s.clears != nil && hasAt(&s.clears.empties, stake)
}

// Clears reports whether a call may cut a link through a property, be it by putting another value there.
func (s *Summary) Clears(stake Stake) bool {
	c := s.clears
	return s.Empties(stake) || c != nil && (hasAt(&c.sets, stake) ||
		stake.Reach&IsStatic != 0 && c.statics[0].mayHave(stake.Property) || stake.Reach&InStatics != 0 && c.statics[1].mayHave(stake.Property))
}

// ClearsByName is Clears, but false where the summary would say the same of any property. That is so once a callee writes to one
// that is named at run time, and so of most functions in a large program.
func (s *Summary) ClearsByName(stake Stake) bool {
	c, name := s.clears, stake.Property
	if c == nil {
		return false
	}
	for r := stake.Reach & Anywhere; r != 0; r &= r - 1 {
		if at := bits.TrailingZeros8(uint8(r)); c.empties[at].singlesOut(name) || c.sets[at].singlesOut(name) {
			return true
		}
	}
	return stake.Reach&IsStatic != 0 && c.statics[0].singlesOut(name) || stake.Reach&InStatics != 0 && c.statics[1].singlesOut(name)
}

// ClearsStatics reports whether a call may clear anything in a static or a table of the engine, or in what those hold.
func (s *Summary) ClearsStatics() bool { return s.clears != nil && s.clears.statics != [2]names{} }

func hasAt(sets *[2 * depths]names, stake Stake) bool {
	for r := stake.Reach & Anywhere; r != 0; r &= r - 1 {
		if sets[bits.TrailingZeros8(uint8(r))].mayHave(stake.Property) {
			return true
		}
	}
	return false
}

// MayClear is Clears for any reach.
func (s *Summary) MayClear(property Name) bool { return s.clears.mayClear(property) }

func (c *clears) mayClear(property Name) bool {
	anywhere := Stake{Anywhere, property}
	return c != nil && (hasAt(&c.empties, anywhere) || hasAt(&c.sets, anywhere))
}

// with returns what either clears, which is c itself if other adds nothing.
func (c *clears) with(other *clears) *clears {
	if other == nil || other == c {
		return c
	}
	var both clears
	if c != nil {
		both = *c
	}
	if both.addFrom(other, AtReceiver, AtArgument); c != nil && both == *c || both == (clears{}) {
		return c
	}
	grown := both
	return &grown
}

// addFrom adds what a callee clears, given the reach of its receiver and of its arguments.
func (c *clears) addFrom(callee *clears, receiver, arguments Reach) {
	c.statics[0].addAll(&callee.statics[0])
	c.statics[1].addAll(&callee.statics[1])
	for operand, reach := range [...]Reach{receiver, arguments} {
		for at := operand * depths; reach != 0 && at < (operand+1)*depths; at, reach = at+1, reach.Deeper() {
			if reach&InStatics != 0 {
				c.statics[1].addAll(&callee.empties[at])
				c.statics[1].addAll(&callee.sets[at])
			}
			for r := reach &^ InStatics; r != 0; r &= r - 1 {
				to := bits.TrailingZeros8(uint8(r))
				c.empties[to].addAll(&callee.empties[at])
				c.sets[to].addAll(&callee.sets[at])
			}
		}
	}
}

// summarizeClears also gathers where the function adds, and the deeds of its callees.
func (g *graph) summarizeClears() {
	g.findReaches()
	own := &g.cleared
	*own = clears{}
	for _, c := range g.clears {
		if c.holder == g.inputs[world] && c.property != anyName {
			own.statics[0].add(c.property)
		} else if g.reach[c.holder]&InStatics != 0 {
			own.statics[1].add(c.property)
		}
		for r := g.reach[c.holder] &^ InStatics; r != 0; r &= r - 1 {
			if to := bits.TrailingZeros8(uint8(r)); c.empties {
				own.empties[to].add(c.property)
			} else {
				own.sets[to].add(c.property)
			}
		}
	}
	for _, holder := range g.extended {
		g.summary.Extends |= g.reach[holder]
	}
	for i := range g.calls {
		c := &g.calls[i]
		if c.ofClosure && c.passed == noNode {
			continue
		}
		receiver, arguments := g.reach[c.receiver], g.reach[c.passed]
		for _, arg := range g.operands[c.first:c.end] {
			if arguments |= g.reach[arg]; g.nodes[arg].static > elements && c.summary.Clears(Stake{AtArgument, Hidden}) { // by reference
				own.statics[0].add(g.nodes[arg].static)
			}
		}
		g.summary.Does |= c.summary.Does & transitive
		g.summary.Extends |= c.summary.Extends.from(receiver, arguments)
		if c.summary.clears != nil {
			own.addFrom(c.summary.clears, receiver, arguments)
		}
	}
	own.sets[depths-1], own.sets[2*depths-1] = names{}, names{} // so far off, some setter has every name
	g.summary.clears = own
}

func (g *graph) findReaches() {
	g.reach = filled(g.reach, len(g.nodes))
	for i, n := range g.inputs {
		if n != noNode && Input(i) >= firstParam {
			g.reach[n] = AtArgument
		}
	}
	if g.inputs[This] != noNode {
		g.reach[g.inputs[This]] = AtReceiver
	}
	if g.inputs[world] != noNode {
		g.reach[g.inputs[world]] = InStatics
	}
	g.sweep(func(e *edge) bool {
		reach := g.reach[e.b]
		switch {
		case reach == 0 || e.kind > loads:
			return false
		case e.kind == flows:
		case g.nodes[e.a].isUnder:
			reach |= reach.Deeper() | reach.Deeper().Deeper()
		case !g.nodes[e.a].isElement:
			reach = reach.Deeper()
		}
		reach &^= g.reach[e.a]
		g.reach[e.a] |= reach
		return reach != 0
	})
}

// names is a set of names that may seem to have some that it lacks.
type names [4]uint64

// add puts a name in the set.
func (s *names) add(name Name) {
	if name == anyName {
		*s = names{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}
	}
	s[name&3] |= name.bits()
}

// mayHave is false only if the name was never added.
func (s *names) mayHave(name Name) bool { return s[name&3]&name.bits() == name.bits() }

func (s *names) singlesOut(name Name) bool { return s.mayHave(name) && s[name&3] != ^uint64(0) }

func (n Name) bits() uint64 { return 1<<(n>>8&63) | 1<<(n>>16&63) }

func (s *names) addAll(other *names) {
	for i := range s {
		s[i] |= other[i]
	}
}
