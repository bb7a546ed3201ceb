package syntax

// signature writes a function, method or closure up to its body.
func (o *outline) signature(i int) int {
	o.copy(i)
	if i++; o.kind(i) == '&' {
		i++
	}
	if o.kind(i).isWord() {
		o.emit(i, anyName)
		i++
	}
	i = o.parameters(i)
	if o.kind(i) == kUse && o.kind(i+1) == '(' {
		o.copy(i)
		i = o.group(i + 1)
	}
	if o.kind(i) == ':' {
		after := o.hideType(i + 1)
		if after == i+1 {
			panic(unexpected(after))
		}
		return after
	}
	return i
}

func (o *outline) parameters(open int) int {
	o.expect(open, '(')
	end := o.closer(open)
	o.copy(open)
	for i := open + 1; i < end; i++ {
		i = o.hideType(o.hideModifiers(i))
		if o.kind(i) == '&' {
			i++
		}
		if o.kind(i) == tEllipsis {
			i++
		}
		o.expect(i, tVariable)
		i, _ = o.variable(i, o.find(i, end, ',', ','))
		if i < end {
			o.expect(i, ',')
			o.copy(i)
		}
	}
	o.copy(end)
	return end + 1
}

func (o *outline) hideModifiers(i int) int {
	var seen uint64
	for ; o.kind(i).isModifier(); i++ {
		kind := o.kind(i)
		if kind.isVisibility() {
			kind = kPublic
		}
		// A repeat means that the earlier one is the start of an unfinished member.
		bit := uint64(1) << (kind - kOther)
		if seen&bit != 0 {
			panic(unexpected(i))
		}
		seen |= bit
		o.tokens[i].role = modifierRole
	}
	return i
}

// typeEnd returns the index after the type at i, which is i if there is none.
func (o *outline) typeEnd(start int) int {
	i, end := start, start
	if o.kind(i) == '?' {
		i++
	}
	for {
		switch kind := o.kind(i); {
		case isTypeName(kind):
		case kind == '(' && isTypeName(o.kind(i+1)) && o.kind(i+2) == '&':
			for i++; isTypeName(o.kind(i)) && o.kind(i+1) == '&'; {
				i += 2
			}
			if !isTypeName(o.kind(i)) || o.kind(i+1) != ')' {
				return end
			}
			i++
		default:
			return end
		}
		if end = i + 1; o.kind(end) != '|' && o.kind(end) != '&' {
			return end
		}
		i = end + 1
	}
}

func isTypeName(kind tokenKind) bool {
	return kind == tName || kind == kArray || kind == kStatic || kind == kEnum || kind == kMatch || kind == kFn || kind == kTrait
}

func (o *outline) hideType(i int) int {
	for end := o.typeEnd(i); i < end; i++ {
		o.tokens[i].role = typeRole
	}
	return i
}

// variable writes a parameter or property with its default and hooks, which end by limit.
// Hooks are written as closures: `$a = 1 { get => 2; }` is `$a = [1, fn() => 2]`.
func (o *outline) variable(i, limit int) (after int, hooked bool) {
	o.emit(i, anyVariable)
	i++
	hooks := i
	if o.kind(i) == '=' {
		hooks = o.defaultEnd(i+1, limit)
	}
	if hooks >= limit || o.kind(hooks) != '{' {
		o.code(i, hooks)
		return hooks, false
	}
	o.emit(hooks, "=[")
	if hooks > i {
		o.code(i+1, hooks)
		o.emit(hooks, ",")
	}
	end := o.closer(hooks)
	for i = hooks + 1; i < end; {
		i = o.hook(i, end)
	}
	o.emit(end, "]")
	return end + 1, true
}

// defaultEnd finds where a default value ends. The first brace that is no closure's opens the hooks.
func (o *outline) defaultEnd(i, limit int) int {
	for inClosure := false; i < limit; i++ {
		switch kind := o.kind(i); {
		case kind == kFunction:
			inClosure = true
		case kind == ',', kind == ';', kind == '{' && !inClosure && o.kind(i-1) != tDoubleColon && o.kind(i-1) != tArrow:
			return i
		case kind.opens():
			inClosure = inClosure && kind != '{'
			i = o.closer(i)
		}
	}
	return i
}

func (o *outline) hook(i, end int) int {
	if o.kind(i) == tBad {
		o.emit(i, anyName+",")
		return i + 1
	}
	if i = o.hideModifiers(i); o.kind(i) == '&' {
		i++
	}
	name := i
	if word := o.text.of(o.tokens[name].Span); !isFolded(word, "get") && !isFolded(word, "set") {
		panic(unexpected(name))
	}
	body := name + 1
	if o.kind(body) == '(' {
		body = o.closer(body) + 1
	}
	if o.kind(body) == tDoubleArrow {
		o.emit(name, "fn")
	} else {
		o.emit(name, "function")
	}
	if body > name+1 {
		o.parameters(name + 1)
	} else {
		o.emit(name, "()")
	}
	switch i = body; o.kind(body) {
	case ';':
		o.emit(body, "{}")
	case '{':
		i = o.group(body) - 1
	case tDoubleArrow:
		i = o.find(body, end, ';', ',')
		o.expect(i, ';')
		o.code(body, i)
	default:
		panic(unexpected(body))
	}
	o.emit(i, ",")
	return i + 1
}

// classBrace returns the brace that opens the body of the class at i.
func (o *outline) classBrace(i, end int) int {
	for i++; i < end; i++ {
		switch kind := o.kind(i); {
		case kind == '{':
			return i
		case kind == '(':
			i = o.closer(i)
		case kind == kClass && o.kind(i-1).isModifier() && o.kind(i-2) == kNew:
		case !isTypeName(kind) && kind != kExtends && kind != ',' && kind != ':' && kind != kReadonly && kind != tBad:
			panic(unexpected(i))
		}
	}
	panic(unexpected(end))
}

func (o *outline) class(i, end int) int {
	open := o.classBrace(i, end)
	o.copy(i)
	for i++; i < open; {
		if o.kind(i) == tBad {
			o.tokens[open].role = damagedRole
			i++
		} else {
			i = o.step(i, open)
		}
	}
	end = o.closer(open)
	o.copy(open)
	for i = open + 1; i < end; {
		if o.kind(i) == tBad {
			o.tokens[open].role = damagedRole
			i++
		} else {
			i = o.member(i, end)
		}
	}
	o.copy(end)
	return end + 1
}

func (o *outline) member(start, end int) int {
	i := o.hideModifiers(start)
	switch o.kind(i) {
	case kFunction:
		if i = o.signature(i); o.kind(i) == '{' {
			return o.body(i)
		}
	case kConst, kCase:
		o.copy(i)
		if i++; o.kind(i-1) == kConst && o.kind(i+1) != '=' {
			i = o.hideType(i)
		}
		i = o.constants(i, end)
	case kUse:
		return o.traitUse(i, end)
	default:
		if i == start {
			panic(unexpected(i))
		}
		o.emit(start, "var")
		for i = o.hideType(i); ; i++ {
			o.expect(i, tVariable)
			var hooked bool
			if i, hooked = o.variable(i, end); hooked {
				o.emit(i-1, ";")
				return i
			}
			if o.kind(i) != ',' {
				break
			}
			o.copy(i)
		}
	}
	o.expect(i, ';')
	o.copy(i)
	return i + 1
}

func (o *outline) constants(i, end int) int {
	for ; ; i++ {
		if !o.kind(i).isWord() {
			panic(unexpected(i))
		}
		o.emit(i, anyName)
		after := o.find(i+1, end, ',', ';')
		o.code(i+1, after)
		if i = after; o.kind(i) != ',' {
			return i
		}
		o.copy(i)
	}
}

func (o *outline) traitUse(i, end int) int {
	open := o.find(i, end, '{', ';')
	o.code(i, open)
	if o.kind(open) != '{' {
		o.expect(open, ';')
		o.copy(open)
		return open + 1
	}
	end = o.closer(open)
	for i = open; i <= end; i++ {
		kind, before := o.kind(i), o.kind(i-1)
		switch {
		case (kind == kAs || kind == kInsteadof) && before.isWord() && !o.kind(i-2).isWord(), kind.isModifier() && before == kAs,
			kind == '{', kind == '}', kind == ';', kind == ',', kind == tDoubleColon:
			o.copy(i)
		case kind.isWord():
			o.emit(i, anyName)
		default:
			panic(unexpected(i))
		}
	}
	return end + 1
}
