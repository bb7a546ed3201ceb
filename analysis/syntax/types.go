package syntax

import "slices"

// builtinTypes is in the order in which reflection prints a union.
var builtinTypes = [...]string{
	"mixed", "static", "iterable", "callable", "object", "array", "string", "int", "float",
	"bool", "false", "true", "void", "never", "null",
}

func builtinType(word []byte) int {
	var f folded
	folded := f.of(word)
	return slices.IndexFunc(builtinTypes[:], func(name string) bool { return name == string(folded) })
}

// declaredType reads the type whose tokens start at i, if there is one.
func (c *converter) declaredType(i int) Type {
	if c.tokens[i].role != typeRole {
		return Type{}
	}
	const iterable, array, null = 1 << 2, 1 << 5, 1 << (len(builtinTypes) - 1)
	names, text := c.names[:0], c.elements[:0]
	builtins, members, nullable := 0, 0, false
	for ; c.tokens[i].role == typeRole; i++ {
		switch t := c.tokens[i]; t.kind {
		case '?':
			nullable = true
		case '|':
		case '(':
			text = append(text, '(')
		case ')':
			text = append(text[:len(text)-1], ")|"...)
		case '&':
			if len(text) > 0 {
				text[len(text)-1] = '&'
			}
		default:
			members++
			if n := builtinType(c.text.of(t.Span)); n >= 0 {
				builtins |= 1 << n
				names = append(names, builtinTypes[n]...)
			} else {
				start := len(names)
				names = c.appendClass(names, c.text.of(t.Span))
				text = append(append(text, names[start:]...), '|')
			}
			names = append(names, '|')
		}
	}
	if nullable {
		names, builtins, members = append(names, "null|"...), builtins|null, members+1
	}
	if members == 2 && builtins&null != 0 && (nullable || builtins&iterable == 0) {
		text, builtins = slices.Insert(text, 0, '?'), builtins&^null
	} else if members > 1 && builtins&iterable != 0 {
		text, builtins = append(text, "Traversable|"...), builtins&^iterable|array
	}
	for n, name := range builtinTypes {
		if builtins&(1<<n) != 0 {
			text = append(append(text, name...), '|')
		}
	}
	c.names, c.elements = names, text
	return Type{Names: c.internList(names), Text: c.intern(text[:len(text)-1])}
}
