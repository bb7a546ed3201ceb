package ir

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/syntax"
)

// typeKey identifies a pair of types by their lists, which the syntax layer shares.
type typeKey struct {
	declared, doc, elements *string
	counts                  [4]int
}

func first(names []string) *string {
	if len(names) == 0 {
		return nil
	}
	return &names[0]
}

func (u *unit) typeOf(declared, doc syntax.Type) *Type {
	if len(declared.Names) == 0 && len(doc.Names) == 0 {
		return nil
	}
	key := typeKey{first(declared.Names), first(doc.Names), first(doc.Elements), [4]int{len(declared.Names), len(doc.Names), len(doc.Elements), int(doc.Keys)}}
	if t, ok := u.types[key]; ok {
		return t
	}
	t := &Type{Text: declared.Text}
	if t.Mask, t.Class = TypeOf(declared.Names); t.Mask == 0 {
		t.Mask = heap.TAny
	}
	likely, class := TypeOf(doc.Names)
	if t.Likely = likely & t.Mask; t.Class == "" && class != "" {
		t.Class, t.Hinted = class, true
	}
	_, t.Elem = TypeOf(doc.Elements)
	t.IsList = doc.Keys == syntax.IntKeys || doc.Keys == syntax.AnyKeys && t.Elem != "" // string[] is as often a map
	u.types[key] = t
	return t
}

func (u *unit) paramType(p syntax.Param) *Type {
	t := u.typeOf(p.Type, p.Doc)
	if t != nil && t.Mask&heap.TNull == 0 && p.Default != nil && p.Default.Kind == syntax.Null {
		nullable := *t
		nullable.Mask |= heap.TNull
		return &nullable
	}
	return t
}

// noteStored records the type of what a method assigns to a property of $this, or to a static one of its class.
func (c *compiler) noteStored(target, value *syntax.Node) {
	class := c.fn.Class
	isOwn := target.Kind == syntax.Prop && isThis(target.Kids[0]) ||
		target.Kind == syntax.StaticProp && target.Kids[0].Kind == syntax.Name &&
			(target.Kids[0].Text == "self" || target.Kids[0].Text == "static")
	if class == nil || !isOwn || target.Kids[1].Kind != syntax.String {
		return
	}
	var t *Type
	switch {
	case value.Kind == syntax.New && value.Kids[0].Kind == syntax.Name:
		t = &Type{Mask: heap.TObject, Class: c.fn.Lower(c.name(value.Kids[0].Text))}
	case value.Kind == syntax.Array:
		t = &Type{Mask: heap.TArray}
	case value.Kind == syntax.Var:
		if i := int(c.variable(value.Text) - FirstVar); i >= 0 && i < len(c.fn.Params) {
			t = c.fn.Params[i].Type
		}
	}
	if t == nil {
		return
	}
	name := target.Kids[1].Text
	if was, seen := class.Stored[name]; seen && (was == nil || was.Class != t.Class) {
		t = nil
	}
	if class.Stored == nil {
		class.Stored = map[string]*Type{}
	}
	class.Stored[name] = t
}
