package syntax

import (
	"bytes"
	"slices"
	"sort"
)

// docTag is an @param, @return or @var tag.
type docTag struct {
	tag      byte // its first letter
	variable []byte
	Type
}

// mostTags bounds the tags read from one comment, since they are searched in turn.
const mostTags = 512

// docBefore returns the doc comment of the declaration that has the tokens [first, name].
func (c *converter) docBefore(first, name int) source {
	n := sort.Search(len(c.docs), func(n int) bool { return c.docs[n].Start >= c.tokens[name].Start })
	if n == 0 || c.docs[n-1].Start < c.tokens[first-1].End {
		return nil
	}
	return c.text.of(c.docs[n-1])
}

// eachTag calls visit with each tag's name, without a tool's prefix, and the offset of its argument.
func eachTag(doc source, visit func(name []byte, p int)) {
	for p := 0; ; {
		n := bytes.IndexByte(doc[p:], '@')
		if n < 0 {
			return
		}
		p += n + 1
		if before := doc.at(p - 2); !isSpace(before) && before != '*' {
			continue
		}
		for _, tool := range [...]string{"psalm-", "phpstan-", "phan-"} {
			if doc.has(p, tool) {
				p += len(tool)
			}
		}
		end := doc.nameEnd(p)
		if doc.has(end, "-covariant") || doc.has(end, "-contravariant") {
			visit(doc[p:end], doc.skipBlanks(doc.nameEnd(end+1)))
		} else if isBlank(doc.at(end)) {
			visit(doc[p:end], doc.skipBlanks(end))
		}
	}
}

// declareTemplates notes the type variables and aliases of a doc comment, which are not classes.
func (c *converter) declareTemplates(doc source) {
	if !bytes.Contains(doc, []byte("template")) && !bytes.Contains(doc, []byte("-type")) {
		return
	}
	doc = bytes.ReplaceAll(doc, []byte("-import-type"), []byte("-type"))
	eachTag(doc, func(name []byte, p int) {
		if (string(name) == "template" || string(name) == "type") && len(c.templates) < mostTags {
			c.templates = append(c.templates, c.intern(doc[p:doc.nameEnd(p)]))
		}
	})
}

// docTags appends the typed tags of a doc comment.
func (c *converter) docTags(tags []docTag, doc source) []docTag {
	eachTag(doc, func(name []byte, p int) {
		if tag := string(name); tag != "param" && tag != "return" && tag != "var" || len(tags) == mostTags {
			return
		}
		c.names, c.elements = c.names[:0], c.elements[:0]
		r := docReader{c: c, doc: doc, p: p}
		if !r.union(&c.names, &c.elements, 0) {
			return
		}
		tag := docTag{tag: name[0], Type: Type{Names: c.internList(c.names), Elements: c.internList(c.elements), Keys: r.keys}}
		for p = r.p; isBlank(doc.at(p)) || doc.at(p) == '&' || doc.at(p) == '.'; {
			p++
		}
		if doc.at(p) == '$' && tag.tag != 'r' {
			tag.variable = doc[p+1 : doc.nameEnd(p+1)]
		}
		tags = append(tags, tag)
	})
	return tags
}

// docType picks the last matching tag, since a tool's more exact tag follows the plain one.
func docType(tags []docTag, tag byte, variable string) Type {
	for _, t := range slices.Backward(tags) {
		if t.tag == tag && (string(t.variable) == variable || tag == 'v' && t.variable == nil) {
			return t.Type
		}
	}
	return Type{}
}

// docReader reads one PHPDoc type. It appends each name, and a bar, to the lists it is given.
type docReader struct {
	c    *converter
	doc  source
	p    int
	keys KeyKind
}

const deepestDocType = 16

func (r *docReader) union(names, elements *[]byte, depth int) bool {
	for depth < deepestDocType && r.alternative(names, elements, depth) {
		next := r.doc.skipBlanks(r.p)
		after := r.doc.skipBlanks(next + 1)
		if b := r.doc.at(next); b != '|' && (b != '&' || r.doc.at(after) == '$' || r.doc.at(after) == '.') {
			return true
		}
		r.p = after
	}
	return false
}

func (r *docReader) alternative(names, elements *[]byte, depth int) bool {
	doc := r.doc
	nullable := doc.at(r.p) == '?'
	if nullable {
		r.p++
	}
	firstName, firstElement := len(*names), len(*elements)
	if !r.atom(names, elements, depth) {
		return false
	}
	for ; doc.has(r.p, "[]"); r.p += 2 {
		*elements = append((*elements)[:firstElement], (*names)[firstName:]...)
		*names = append((*names)[:firstName], "array|"...)
	}
	if nullable {
		*names = append(*names, "null|"...)
	}
	return true
}

func (r *docReader) atom(names, elements *[]byte, depth int) bool {
	doc, start := r.doc, r.p
	switch b := doc.at(start); {
	case b == '(':
		r.p = doc.skipBlanks(start + 1)
		ok := r.union(names, elements, depth+1)
		r.p = doc.skipBlanks(r.p) + 1
		return ok && doc.at(r.p-1) == ')'
	case b == '\'' || b == '"':
		n := bytes.IndexByte(doc[start+1:], b)
		r.p, *names = start+n+2, append(*names, "string|"...)
		return n >= 0
	case isDigit(b) || b == '-' && isDigit(doc.at(start+1)):
		name := "int|"
		if r.p = doc.nameEnd(start + 1); doc.at(r.p) == '.' && isDigit(doc.at(r.p+1)) {
			r.p, name = doc.nameEnd(r.p+1), "float|"
		}
		*names = append(*names, name...)
		return true
	case doc.has(start, "$this") && !isNameByte(doc.at(start+5)):
		r.p, *names = start+5, append(*names, "static|"...)
		return true
	case !isNameStart(b) && (b != '\\' || !isNameStart(doc.at(start+1))):
		return false
	}
	for r.p = doc.nameEnd(start); (doc.at(r.p) == '\\' || doc.at(r.p) == '-') && isNameStart(doc.at(r.p+1)); {
		r.p = doc.nameEnd(r.p + 1)
	}
	word := doc[start:r.p]
	builtin := r.builtin(word)
	if doc.has(r.p, "::") { // some constant's value
		for r.p += 2; isNameByte(doc.at(r.p)) || doc.at(r.p) == '*'; {
			r.p++
		}
		builtin = "mixed"
	}
	if builtin != "" {
		*names = append(*names, builtin...)
	} else {
		*names = r.c.appendClass(*names, word)
	}
	*names = append(*names, '|')
	if bytes.HasSuffix(word, []byte("list")) && builtin == "array" {
		r.keys = IntKeys
	}
	return r.arguments(elements, builtin == "array" || builtin == "iterable", depth)
}

// arguments reads what follows a name: <K, V>, an array's shape or a callable's signature.
func (r *docReader) arguments(elements *[]byte, container bool, depth int) bool {
	doc, open := r.doc, r.doc.at(r.p)
	if open != '<' && open != '{' && open != '(' {
		return true
	}
	first := r.p + 1
	last := first // the start of the last argument
	for nesting := 0; ; r.p++ {
		switch doc.at(r.p) {
		case 0, '@':
			return false
		case '<', '{', '(':
			nesting++
		case '>', '}', ')':
			nesting--
		case ',':
			if nesting == 1 {
				last = r.p + 1
			}
		}
		if nesting == 0 {
			break
		}
	}
	r.p++
	var ignored, alsoIgnored []byte
	switch {
	case open == '<' && container:
		if last > first {
			if r.keys = OtherKeys; string(bytes.TrimSpace(doc[first:last-1])) == "int" {
				r.keys = IntKeys
			}
		}
		for isSpace(doc.at(last)) || doc.at(last) == '*' {
			last++
		}
		before := len(*elements)
		if inner := (docReader{c: r.c, doc: doc, p: last}); !inner.union(elements, &ignored, depth+1) {
			*elements = append((*elements)[:before], "mixed|"...)
		}
	case open == '(' && doc.at(r.p) == ':':
		r.p = doc.skipBlanks(r.p + 1)
		return depth < deepestDocType && r.alternative(&ignored, &alsoIgnored, depth+1)
	}
	return true
}

// builtin returns the built-in type that word stands for, or nothing if it names a class.
func (r *docReader) builtin(word []byte) string {
	if n := builtinType(word); n >= 0 {
		return builtinTypes[n]
	}
	var f folded
	name := f.of(word)
	if _, imported := r.c.scope.classes[string(name)]; imported {
		return ""
	}
	switch string(name) {
	case "integer", "int-mask", "int-mask-of":
		return "int"
	case "boolean":
		return "bool"
	case "double":
		return "float"
	case "list", "non-empty-list", "non-empty-array", "associative-array":
		return "array"
	case "callback", "pure-callable":
		return "callable"
	case "array-key":
		return "int|string"
	}
	switch string(word) { // in another case these are likely to be classes
	case "resource", "closed-resource", "open-resource":
		return "resource"
	case "scalar":
		return "bool|int|float|string"
	case "number":
		return "int|float"
	case "numeric":
		return "int|float|string"
	}
	switch {
	case bytes.HasSuffix(word, []byte("-string")):
		return "string"
	case bytes.HasSuffix(word, []byte("-int")):
		return "int"
	case bytes.IndexByte(word, '-') >= 0, slices.ContainsFunc(r.c.templates, func(t string) bool { return t == string(word) }):
		return "mixed"
	}
	return ""
}
