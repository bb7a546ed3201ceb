package cycle

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/facts"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
)

// spellingOrder starts a ring at $this, or else at the object or variable that the closing store went into.
func spellingOrder(edges []search.Edge) []search.Edge {
	if at := slices.IndexFunc(edges, func(e search.Edge) bool { return e.OfThis }); at >= 0 {
		return slices.Concat(edges[at:], edges[:at])
	}
	for _, wanted := range []search.NodeKind{search.FromObject, search.FromReference} {
		for back := range edges {
			at := (len(edges) - back) % len(edges)
			if edge := edges[at]; edge.From == wanted && !isInternal(edge) {
				return slices.Concat(edges[at:], edges[:at])
			}
		}
	}
	return edges
}

// isInternal reports whether an edge is part of how a built-in class holds things.
func isInternal(edge search.Edge) bool {
	if edge.From != search.FromObject || edge.Weak {
		return false
	}
	if hidden := builtins.SlotOfKey(edge.Key) != ""; hidden || edge.Class == nil {
		return hidden
	}
	prop := edge.Class.Prop(edge.Key, nil)
	return prop != nil && prop.Owner.Builtin != nil || edge.Key == "trace" && edge.Class.Is("throwable")
}

func holderName(edge search.Edge) string {
	switch {
	case edge.From == search.FromClosure:
		return "closure"
	case edge.From == search.FromFrame:
		return "generator"
	case edge.Name != "":
		return edge.Name
	case edge.From == search.FromReference:
		return "&"
	case edge.From == search.FromArray:
		return "array"
	default:
		return kindOfHolder(builtins.SlotOfKey(edge.Key))
	}
}

// kindOfHolder names an object of unknown class by the built-in slot that it has, if any.
func kindOfHolder(slot string) string {
	switch {
	case slot == builtins.CurlHandles:
		return "curl multi handle"
	case strings.HasPrefix(slot, builtins.Curl):
		return "curl handle"
	case strings.HasPrefix(slot, builtins.XML):
		return "XML parser"
	case slot == builtins.StreamContext:
		return "stream context"
	case slot == builtins.Initialiser:
		return "lazy object"
	default:
		return "object"
	}
}

// aliases returns the other Subjects by which a baseline may name a ring. Version 0.1.0 wrote the hold of a
// handle of unknown class as a property named after the call that made it: $ch → $(curl_setopt)[].
func aliases(edges []search.Edge) (subjects []string) {
	if !slices.ContainsFunc(edges, isHeldByUnknownHandle) {
		return nil
	}
	for _, numbered := range []bool{false, true} { // an option that was written as a number was part of the name
		var old []search.Edge
		for _, edge := range edges {
			if !isHeldByUnknownHandle(edge) {
				old = append(old, edge)
				continue
			}
			call := calledAt(last(edge.Made))
			if _, option, _ := strings.Cut(edge.Key, ")"); numbered && strings.HasSuffix(call, "setopt") {
				call += " " + option
			}
			edge.Key = "\x00(" + call + ")" // the NUL keeps it from counting as hidden
			if old = append(old, edge); call == "curl_setopt_array" {
				old = append(old, search.Edge{From: search.FromArray})
			}
		}
		for at, edge := range old { // a ring with no $this may have started at any of its objects
			if edge.From == search.FromObject && !isInternal(edge) {
				subjects = append(subjects, strings.ReplaceAll(spell(slices.Concat(old[at:], old[:at])), "\x00", ""))
			}
		}
	}
	slices.Sort(subjects)
	return slices.Compact(subjects)
}

func isHeldByUnknownHandle(edge search.Edge) bool {
	return isInternal(edge) && edge.Class == nil && len(edge.Made) > 0
}

// calledAt returns the name of the function that the instruction at a spot calls, or "".
func calledAt(spot interp.Spot) string {
	code := spot.Func.Code
	for _, in := range slices.Backward(code[:spot.PC]) {
		if in.Op == ir.InitCall && in.A == code[spot.PC].B {
			return spot.Func.CalleeName(in)
		}
	}
	return ""
}

func isInBacktrace(edge search.Edge) bool {
	if edge.From != search.FromArray || len(edge.Made) == 0 {
		return false
	}
	made := last(edge.Made)
	return made.Func.Code[made.PC].Op == ir.Call && calledAt(made) == "debug_backtrace"
}

func keyLabel(edge search.Edge) string {
	switch {
	case edge.IsInt || edge.Key == "":
		return "[" + edge.Key + "]"
	default:
		return "['" + edge.Key + "']"
	}
}

// spell writes a ring out: Client → $handlers[] → closure (implicit $this) → Client.
func spell(edges []search.Edge) string {
	var parts []string
	extend := func(text string) { parts[len(parts)-1] += text }
	inProperty, hidden := false, false
	for i, edge := range edges {
		switch {
		case isInBacktrace(edge) && !hidden:
			parts = append(parts, "debug_backtrace()")
		case edge.From == search.FromArray && hidden, edge.From == search.FromReference && i > 0 && (edge.Name == "" || inProperty || hidden):
			continue
		case edge.From == search.FromArray && inProperty:
			extend("[]")
			continue
		case edge.From == search.FromArray && i > 0:
			parts = append(parts, keyLabel(edge))
		case edge.From == search.FromArray:
			parts = append(parts, "array", keyLabel(edge))
		case edge.From == search.FromReference:
			parts = append(parts, holderName(edge))
		case edge.From == search.FromClosure:
			parts = append(parts, "closure ("+capture(edge, edges[(i+1)%len(edges)])+")")
		case edge.From == search.FromFrame:
			extend(" ($" + edge.Key + " of " + edge.Code.Name + ")")
		case edge.Weak:
			parts = append(parts, holderName(edge), "its WeakMap entry")
		case isInternal(edge) && edge.Key == "trace":
			parts = append(parts, holderName(edge)+" (arguments in its trace)")
		case isInternal(edge):
			parts = append(parts, holderName(edge))
		case edge.Key == "":
			parts = append(parts, holderName(edge), "a property")
		default:
			parts = append(parts, holderName(edge), "$"+edge.Key)
		}
		hidden = isInternal(edge) || isInBacktrace(edge)
		inProperty = edge.From == search.FromObject && !hidden
	}
	if edges[0].From == search.FromReference && edges[0].Name == "" {
		parts[0] = "reference"
	}
	return strings.Join(append(parts, strings.Split(parts[0], " (")[0]), " → ")
}

func capture(edge, next search.Edge) string {
	switch {
	case edge.Key != "this" && next.From == search.FromReference:
		return "use &$" + edge.Key
	case edge.Key != "this":
		return "use $" + edge.Key
	case edge.Code != nil && edge.Code.Outer != nil:
		return "implicit $this"
	default:
		return "bound object"
	}
}

// edgeNote says what an edge holds, at the place that made it. It is false for a step that adds nothing.
func (c checker) edgeNote(edge, next search.Edge, fallback facts.Place) (facts.Note, bool) {
	if edge.From == search.FromReference && next.From == search.FromArray || isInternal(edge) && len(edge.Made) == 0 {
		return facts.Note{}, false
	}
	holder := described(edge)
	switch {
	case edge.From == search.FromArray && edge.Key == "":
		holder = "an element"
	case edge.From == search.FromArray:
		holder = "the element " + keyLabel(edge)
	case edge.From == search.FromClosure:
		holder += " (" + capture(edge, next) + ")"
	case edge.Weak:
		holder = "the WeakMap entry of " + holder
	case edge.From == search.FromObject && !isInternal(edge) && edge.Key != "":
		holder = propertyName(edge)
	}
	note := facts.Note{Place: fallback, Text: holder + " holds " + described(next)}
	if n := len(edge.Made); n > 0 {
		spot := edge.Made[n-1]
		if note.Place = c.StatementOf(spot); spot.Func.Code[spot.PC].Op == ir.Closure && edge.Code != nil {
			note.Place = c.Place(edge.Code.File, edge.Code.NameSpan)
		}
		return note, true
	}
	if note.Text = holder + " already holds " + described(next); edge.Class != nil {
		if prop := edge.Class.Prop(edge.Key, nil); prop != nil && prop.File.Path != "" {
			note.Place = c.Place(prop.File, prop.Span)
		}
	}
	return note, true
}

// described names the holder of an edge within a sentence.
func described(edge search.Edge) string {
	switch {
	case edge.From == search.FromReference:
		return strings.TrimSpace("the reference " + edge.Name)
	case edge.From == search.FromObject && strings.HasPrefix(edge.Name, "$"):
		return edge.Name
	case edge.From == search.FromArray:
		return "the array"
	default:
		return "the " + holderName(edge)
	}
}

func propertyName(edge search.Edge) string {
	switch {
	case edge.Name == "":
		return "the property $" + edge.Key
	case edge.Class == nil:
		return edge.Name + "->" + edge.Key
	default:
		return edge.Name + "::$" + edge.Key
	}
}
