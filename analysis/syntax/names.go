package syntax

import (
	"bytes"
	"strings"

	"github.com/VKCOM/php-parser/pkg/ast"
)

// interner shares strings and types between files. Nothing in it refers to a file's text.
type interner struct {
	strings map[string]string
	lists   map[string][]string
}

const (
	longestInterned = 128
	mostInterned    = 1 << 14
)

// trim forgets everything once the tables are large, so that they stay fast and never grow without end.
func (in *interner) trim() {
	if in.strings == nil || len(in.strings)+len(in.lists) > mostInterned {
		in.strings, in.lists = map[string]string{}, map[string][]string{}
	}
}

func (in *interner) intern(text []byte) string {
	if len(text) > longestInterned {
		return string(text)
	}
	s, ok := in.strings[string(text)]
	if !ok {
		s = string(text)
		in.strings[s] = s
	}
	return s
}

// internList returns the shared list for names that each end in a bar.
func (in *interner) internList(names []byte) []string {
	if len(names) == 0 {
		return nil
	}
	list, ok := in.lists[string(names)]
	if !ok {
		key := string(names)
		seen := map[string]bool{}
		for name := range strings.SplitSeq(key[:len(key)-1], "|") {
			if !seen[name] {
				seen[name] = true
				list = append(list, name)
			}
		}
		list = list[:len(list):len(list)]
		in.lists[key] = list
	}
	return list
}

// scope is the namespace and the imports in force. Classes and functions are keyed in lower case.
type scope struct {
	namespace                     string
	classes, functions, constants map[string]string
	hash                          uint64 // of all the above
}

func (c *converter) lowered(name []byte) []byte {
	c.key = c.key[:0]
	for _, b := range name {
		c.key = append(c.key, lower(b))
	}
	return c.key
}

func (c *converter) appendQualified(out, name []byte) []byte {
	if c.scope.namespace != "" {
		out = append(append(out, c.scope.namespace...), '\\')
	}
	return append(out, name...)
}

// declaredName qualifies the name in a declaration.
func (c *converter) declaredName(name []byte) string {
	c.buffer = c.appendQualified(c.buffer[:0], name)
	return c.intern(c.buffer)
}

func (c *converter) appendClass(out, name []byte) []byte {
	first, rest := name, []byte(nil)
	if n := bytes.IndexByte(name, '\\'); n == 0 {
		return append(out, name[1:]...)
	} else if n > 0 {
		first, rest = name[:n], name[n:]
	}
	key := c.lowered(first)
	switch string(key) {
	case "self", "static", "parent":
		if rest == nil {
			return append(out, key...)
		}
	case "namespace":
		if rest != nil {
			return c.appendQualified(out, rest[1:])
		}
	}
	if imported, ok := c.scope.classes[string(key)]; ok {
		return append(append(out, imported...), rest...)
	}
	return c.appendQualified(out, name)
}

func (c *converter) className(v ast.Vertex) string {
	if v == nil {
		return ""
	}
	c.buffer = c.appendClass(c.buffer[:0], c.spelling(v))
	return c.intern(c.buffer)
}

func (c *converter) classNames(list []ast.Vertex) []string {
	var names []string
	for _, v := range list {
		names = append(names, c.className(v))
	}
	return names
}

// globalName resolves the name of a function or constant.
func (c *converter) globalName(v ast.Vertex, function bool) *Node {
	n, name := c.node(Const, c.span(v)), c.spelling(v)
	if bytes.IndexByte(name, '\\') >= 0 {
		n.Text = c.className(v)
		return n
	}
	if function {
		n.Text = c.scope.functions[string(c.lowered(name))]
	} else {
		n.Text = c.scope.constants[string(name)]
	}
	if n.Text == "" {
		n.Text = c.declaredName(name)
		if c.scope.namespace != "" {
			n.Flags = Unqualified
		}
	}
	return n
}

func (c *converter) imports(kind, prefix ast.Vertex, uses []ast.Vertex) {
	for _, v := range uses {
		use := v.(*ast.StmtUse)
		name := c.spelling(use.Use)
		alias := name[bytes.LastIndexByte(name, '\\')+1:]
		if use.Alias != nil {
			alias = c.spelling(use.Alias)
		}
		c.buffer = c.buffer[:0]
		if prefix != nil {
			c.buffer = append(append(c.buffer, c.spelling(prefix)...), '\\')
		}
		c.buffer = append(c.buffer, name...)
		table, of, what := &c.scope.classes, kind, "class"
		if use.Type != nil {
			of = use.Type
		}
		switch {
		case of == nil:
			alias = c.lowered(alias)
		case c.tokens[c.first(of)].kind == kFunction:
			table, alias, what = &c.scope.functions, c.lowered(alias), "function"
		default:
			table, what = &c.scope.constants, "const"
		}
		if *table == nil {
			*table = map[string]string{}
		}
		key, target := c.intern(alias), c.intern(bytes.TrimPrefix(c.buffer, []byte(`\`)))
		(*table)[key], c.scope.hash = target, mix(mix(mix(c.scope.hash, what), key), target)
	}
}
