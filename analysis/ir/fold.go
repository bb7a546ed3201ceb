package ir

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
	"zvalens/analysis/syntax"
)

// fold returns the value of an expression that every engine computes while it compiles.
func (c *compiler) fold(n *syntax.Node) (heap.Value, bool) {
	switch n.Kind {
	case syntax.Null:
		return heap.Nil, true
	case syntax.True, syntax.False:
		return heap.BoolValue(n.Kind == syntax.True), true
	case syntax.Int:
		return heap.IntValue(n.Decl.Int), true
	case syntax.Float:
		return heap.FloatValue(n.Decl.Float), true
	case syntax.String:
		return heap.Text(n.Text), true
	case syntax.Magic:
		return c.foldMagic(n.Text)
	case syntax.ClassConst:
		return c.foldClassName(n.Kids[0], n.Kids[1])
	case syntax.Unary:
		if v, ok := c.fold(n.Kids[0]); ok && v.Known() && n.Op < syntax.Silence {
			return scalar.Unary(n.Op, v)
		}
	case syntax.Binary:
		if right, ok := c.fold(n.Kids[1]); ok {
			if left, ok := c.fold(n.Kids[0]); ok {
				return c.foldBinary(n.Op, left, right)
			}
		}
	case syntax.Array:
		return c.foldArray(n)
	}
	return heap.Value{}, false
}

func (c *compiler) foldBinary(op syntax.Op, left, right heap.Value) (heap.Value, bool) {
	if !left.Known() || !right.Known() {
		return heap.Value{}, false
	}
	return scalar.Binary(op, left, right)
}

func (c *compiler) foldMagic(name string) (heap.Value, bool) {
	f := c.fn
	switch {
	case name == "__FILE__":
		return heap.Text(SystemPath(c.file.RealPath())), true
	case name == "__DIR__":
		return heap.Text(SystemPath(folderOf(c.file.RealPath()))), true
	case name == "__FUNCTION__" && f.Name != "" && f.Outer == nil:
		return heap.Text(f.Name), true
	case name == "__METHOD__" && f.Name != "" && f.Outer == nil && (f.Class == nil || f.Class.Key[0] != '@'):
		return heap.Text(f.FullName()), true
	case name == "__TRAIT__" && f.Class != nil && f.Class.Flags&syntax.Trait != 0:
		return heap.Text(f.Class.Name), true
	case name == "__TRAIT__", f.Traits&IsScript != 0 && (name == "__FUNCTION__" || name == "__METHOD__"):
		return heap.Text(""), true
	case name == "__CLASS__":
		return c.foldOwnClass()
	}
	return heap.Value{}, false
}

func (c *compiler) foldOwnClass() (heap.Value, bool) {
	class := c.fn.Class
	if class == nil || class.Flags&syntax.Trait != 0 || class.Key[0] == '@' || c.fn.Outer != nil {
		return heap.Value{}, false
	}
	return heap.Text(class.Name), true
}

func (c *compiler) foldClassName(class, member *syntax.Node) (heap.Value, bool) {
	if class.Kind != syntax.Name || member.Kind != syntax.String || member.Text != "class" {
		return heap.Value{}, false
	}
	if class.Text == "self" {
		return c.foldOwnClass()
	}
	return heap.Text(class.Text), class.Text != "static" && class.Text != "parent"
}

func (c *compiler) foldArray(n *syntax.Node) (heap.Value, bool) {
	for _, item := range n.Kids {
		if item == nil || item.Flags&(syntax.ByRef|syntax.Spread) != 0 || item.Kids[1] == nil || isPlace(item.Kids[1]) || isCall(item.Kids[1]) {
			return heap.Value{}, false
		}
	}
	arrays, start := len(c.file.Arrays), len(c.packing)
	defer func() { c.packing = c.packing[:start] }()
	array := Array{Len: len(n.Kids)}
	for _, item := range n.Kids {
		var key heap.Value
		value, ok := c.fold(item.Kids[1])
		if item.Kids[1].Flags&syntax.Decoded != 0 {
			value.N = NotInterned
		}
		if ok && item.Kids[0] != nil {
			key, ok = c.fold(item.Kids[0])
			ok, array.hasKeys = ok && key.Known() && (c.foldsAnyKey || deprecationOf(key) == 0), true
		}
		if !ok {
			c.file.Arrays = c.file.Arrays[:arrays]
			return heap.Value{}, false
		}
		c.packing = appendPacked(appendPacked(c.packing, key), value)
	}
	array.pack(c.packing[start:])
	c.file.Arrays = append(c.file.Arrays, array)
	return heap.Value{Kind: heap.Literal, N: int64(len(c.file.Arrays) - 1)}, true
}

// deprecationOf returns FractionalKey, NullKey or zero.
func deprecationOf(key heap.Value) uint8 {
	isFractional := key.Kind == heap.Float && float64(scalar.Key(key).N) != key.Number()
	return bit(isFractional, FractionalKey) | bit(key.Kind == heap.Null, NullKey)
}

// deprecatedKeys returns those of an array, and of the arrays that are written in it.
func (c *compiler) deprecatedKeys(array *syntax.Node) (keys uint8) {
	for _, item := range array.Kids {
		if item == nil || item.Kids[1] == nil {
			continue
		}
		if item.Kids[0] != nil {
			key, _ := c.fold(item.Kids[0])
			keys |= deprecationOf(key)
		}
		if item.Kids[1].Kind == syntax.Array {
			keys |= c.deprecatedKeys(item.Kids[1])
		}
	}
	return keys
}

// isInitializer reports whether the code is a constant expression, whose one result has one holder, folded or not.
func (c *compiler) isInitializer() bool { return c.body == nil && c.fn.Traits&IsScript == 0 }

// mayFold reports whether n is made of constants, so that the engine may fold it or not, by which
// classes are loaded when it compiles the file.
func mayFold(n *syntax.Node, depth int) bool {
	if n == nil || depth > 32 {
		return n == nil
	}
	switch n.Kind {
	case syntax.Null, syntax.True, syntax.False, syntax.Int, syntax.Float, syntax.String, syntax.Magic, syntax.Const:
		return true
	case syntax.Call:
		return len(n.Kids) == 2 && n.Kids[0].Kind == syntax.Const &&
			slices.Contains([]string{"strlen", "chr", "ord"}, strings.ToLower(globalName(n.Kids[0]))) && mayFold(n.Kids[1].Kids[0], depth+1)
	case syntax.ClassConst:
		return n.Kids[0].Kind == syntax.Name && n.Kids[0].Text != "static"
	case syntax.Array, syntax.Item, syntax.Binary, syntax.Unary, syntax.Ternary, syntax.Dim:
		for i := len(n.Kids) - 1; i >= 0; i-- {
			if !mayFold(n.Kids[i], depth+1) {
				return false
			}
		}
		return n.Flags&syntax.ByRef == 0
	default:
		return false
	}
}
