package holds

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// Hidden is the name under which a summary clears what is no property: a reference, or a part of a built-in object.
var Hidden = NameOf("&")

// spot is a place that an instruction has walked to.
type spot struct {
	value
	isElement bool // of the array in the place, and not the place itself
	isNested  bool // or of an array in that
	appends   bool
	site      Site
}

func (g *graph) access(in *ir.Instr) {
	steps := g.fn.Steps(g.pc)
	reads := in.Op == ir.Read || in.Op == ir.Isset || in.Op == ir.Send || in.Op == ir.MakeRef
	var at spot
	if len(steps) > 0 || in.Op != ir.Assign && in.Op != ir.Isset {
		at = g.walk(in, steps, reads)
	}
	if in.X&ir.Keep == 0 || in.Op == ir.Modify {
		for i := range steps {
			g.drop(steps[i].B)
			g.drop(steps[i].C)
		}
		g.drop(in.C)
	}
	switch in.Op {
	case ir.Read, ir.Send:
		g.noteSent(in, at)
		g.define(in.A, at.value)
	case ir.MakeRef:
		if g.fn.Code[int(g.pc)+len(steps)+1].Op != ir.IterInit { // a foreach takes nothing out
			g.noteReference(at.value)
		}
		if slot := at.place.variable; slot != 0 && len(steps) == 0 {
			at.node = g.share(slot, forever)
		} else if at.isElement && at.place.holder != noNode { // it may make the element
			g.extend(at.place.holder)
		}
		g.define(in.A, at.value)
	case ir.Unset:
		if len(steps) > 0 {
			g.takeOut(at)
		}
	case ir.Modify:
		v := g.take(in.B)
		if op := syntax.Op(in.X &^ ir.Post); in.B != ir.None && (op == syntax.Concat || op == syntax.Add && !g.isScalar(v)) {
			at.isElement, at.appends = true, true
			if op == syntax.Concat {
				v = value{}
			}
			g.write(at, v)
		} else if at.isElement { // it may make the element
			g.write(at, value{})
		} else if len(steps) > 0 {
			g.does |= Writes
		}
	case ir.Assign, ir.Bind:
		v := g.take(in.B)
		if len(steps) > 0 {
			if in.Op == ir.Bind && at.isElement {
				v.node = g.reference(v.node)
			}
			g.write(at, v)
		} else if in.C >= 0 && in.C < g.fn.FirstTemp() {
			g.assign(in.C, v, in.Op == ir.Bind)
		}
		g.define(in.A, v)
	}
}

// reference returns what an element holds when it is bound to a value. Only so can an array hold itself.
func (g *graph) reference(v node) node {
	wrapper := g.newNode(made)
	g.store(wrapper, itself, v)
	return g.either(wrapper, v)
}

// walk follows the steps of a place. Unless it reads, it leaves out the value of a final property.
func (g *graph) walk(in *ir.Instr, steps []ir.Instr, reads bool) spot {
	at := spot{value: g.peek(in.C)}
	for i := range steps {
		step, needed := &steps[i], reads || i < len(steps)-1
		switch step.Op {
		case ir.StepDim:
			if at.class != nil && at.class.Key != "arrayaccess" && at.node != noNode { // that interface mostly stands beside array
				at = g.offset(in, at.value, step, i == len(steps)-1)
			} else {
				at.isNested = at.isElement
				at.typed, at.isElement, at.appends = typed{class: at.elem}, true, at.appends || step.B == ir.None
				if reads || slices.ContainsFunc(steps[i:], func(later ir.Instr) bool { return later.Op == ir.StepProp }) {
					array := g.nodes[at.node]
					if at.node = g.element(at.node, g.keyName(step.B)); at.class == nil && array.elem != nil {
						at.class = array.elem
						g.flow(at.node, array.contents)
					}
				}
			}
		case ir.StepProp:
			at = g.member(at.value, g.peek(step.B).constant, needed)
		case ir.StepStatic:
			owner := value{node: g.input(world)}
			if ir.IsConst(step.B) {
				owner.class = g.classNamed(g.fn.Lower(step.B))
			}
			at = g.member(owner, g.peek(step.C).constant, needed)
		default:
			at = g.member(value{node: g.input(world)}, g.peek(step.B).constant, needed)
		}
	}
	return at
}

// member steps to a property, whose name is a constant or else not known.
func (g *graph) member(holder value, name ir.Operand, needed bool) spot {
	at := spot{value: value{place: place{holder: holder.node, property: anyName}}}
	mayHold := true
	if name != 0 {
		at.site = Site{Class: holder.class, Property: g.fn.Const(name).S}
		if g.uses != nil {
			at.origin = new(at.site)
		}
		if at.place.property = NameOf(at.site.Property); needed {
			at.typed, mayHold = g.typeOfProperty(holder.class, at.site.Property)
		}
		if holder.class == nil && holder.unseen != "" && !holder.mixed { // a library declares no class of the workspace
			at.unseen = unnamed
		}
	}
	if needed && mayHold {
		if at.node = g.load(holder.node, at.place.property); at.class == nil {
			at.class = g.nodes[at.node].class
		}
	}
	return at
}

// offset steps to an element of an object, which is a call of one of its methods.
func (g *graph) offset(in *ir.Instr, object value, step *ir.Instr, isLast bool) spot {
	key := g.peek(step.B)
	switch {
	case isLast && in.Op == ir.Assign:
		g.invokeMethod(object, "offsetset", []value{key, g.peek(in.B)}, false)
	case isLast && in.Op == ir.Unset:
		g.invokeMethod(object, "offsetunset", []value{key}, false)
	default:
		element := g.invokeMethod(object, "offsetget", []value{key}, true)
		element.place = place{holder: object.node, property: elements}
		return spot{value: element, isElement: true}
	}
	return spot{}
}

// write stores a value at the end of a place that has steps.
func (g *graph) write(at spot, v value) {
	if slot := at.place.variable; slot != 0 {
		own := &g.slots[slot]
		if v.node != noNode {
			g.renew(slot)
		}
		if g.insert(own.node, v.node); own.elem == nil {
			own.elem = v.class
		}
		if g.noteGrowth(slot); !own.isBound {
			return
		}
		at.place = own.place
	}
	g.writePlace(at, v)
}

func (g *graph) writePlace(at spot, v value) {
	if at.place.variable != 0 { // a reference to another variable
		g.insert(g.share(at.place.variable, forever), v.node)
		return
	}
	if at.place.holder == noNode {
		return
	}
	if g.store(at.place.holder, at.place.property, v.node); at.isElement && v.node != noNode && at.place.property > elements {
		g.add(flows, g.contents(g.property(at.place.holder, at.place.property)), v.node, itself)
	}
	if at.isElement && g.nodes[at.place.holder].isClone {
		g.does |= GrowsProperty
	}
	if v.class != nil && !at.isNested && (!at.isElement || v.class.Builtin != nil) && at.place.property > elements {
		if property := &g.nodes[g.property(at.place.holder, at.place.property)]; at.isElement {
			property.elem = v.class
		} else {
			property.class = v.class
		}
	}
	if g.nodes[v.node].isCaught { // its trace holds what the caller has passed
		for _, param := range g.inputs[firstParam:firstCapture] {
			g.store(at.place.holder, at.place.property, param)
		}
	}
	empties := v.constant != 0 && !at.appends && (!at.isElement || g.fn.Const(v.constant).Kind <= heap.Null)
	// A property that is read and then written may be given all that it had, and more.
	if !empties && at.isElement || v.node != noNode && at.place.property != anyName && g.nodes[g.property(at.place.holder, at.place.property)].isRead && !g.isLazy(at.place, v) {
		g.extend(at.place.holder)
	}
	// Were a write under an unknown name to count, one hydrator would seem to cut every ring.
	if empties || !at.isElement && at.place.property != anyName && !g.isLazy(at.place, v) {
		g.clear(at.place.holder, g.nameOfPlace(at.place), v.node == noNode)
	}
	switch {
	case empties && !g.hasElements(v.constant):
		g.noteAccess(at, Empties, value{})
	case at.isElement:
		g.noteAccess(at, Extends, v)
	default:
		g.noteAccess(at, Sets, v)
	}
}

func (g *graph) hasElements(constant ir.Operand) bool {
	v := g.fn.Const(constant)
	return v.Kind == heap.Literal && g.fn.File.Arrays[v.N].Len > 0
}

// isLazy reports whether a write fills a property on first use: on a condition, after a look at it, with no argument.
func (g *graph) isLazy(p place, v value) bool {
	return v.node != noNode && g.nodes[v.node].kind != input && g.pc < g.skipped && p.property > elements && g.nodes[g.property(p.holder, p.property)].isRead
}

func (g *graph) nameOfPlace(p place) Name {
	if p.property == itself {
		return Hidden
	}
	return p.property
}

// takeOut is an unset, or a built-in that removes elements.
func (g *graph) takeOut(at spot) {
	if slot := at.place.variable; slot != 0 && g.slots[slot].isBound {
		at.place = g.slots[slot].place
	}
	if at.place.holder != noNode {
		g.clear(at.place.holder, g.nameOfPlace(at.place), true)
		g.noteAccess(at, Shortens, value{})
	}
}

// noteGrowth is told of a write to an element of a variable, which copies the array if it is shared.
func (g *graph) noteGrowth(slot ir.Operand) {
	switch own := &g.slots[slot]; {
	case own.isBound:
	case int(slot-ir.FirstVar) < len(g.fn.Params):
		g.does |= GrowsArgument
	case own.place.holder != noNode:
		g.does |= GrowsProperty
	}
}
