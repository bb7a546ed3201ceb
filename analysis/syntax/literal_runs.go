package syntax

// Tables of data are half of the tokens of some projects. The outline writes a run of array items that are
// only literals as one, and the converter reads them from the tokens.

// literalItem returns the index of the value of the item at i, if that is `literal,` or `literal => literal,`, or else 0.
func literalItem(tokens []token, i int) int {
	isLiteral := func(i int) bool { return tokens[i].kind == tNumber || tokens[i].kind == tString }
	if isLiteral(i) && tokens[i+1].kind == tDoubleArrow {
		i += 2
	}
	if isLiteral(i) && tokens[i+1].kind == ',' {
		return i
	}
	return 0
}

// literal writes the literal at i, or the run that it starts, and returns the index after that.
func (o *outline) literal(i, end int) int {
	o.emit(i, anyLiteral)
	opener := int(o.tokens[end].mate)
	inArray := o.kind(end) == ']' || o.kind(end) == ')' && o.kind(max(opener-1, 0)) == kArray
	if !inArray || i-1 != opener && o.kind(i-1) != ',' {
		return i + 1
	}
	last := i
	for value := literalItem(o.tokens, i); value != 0; value = literalItem(o.tokens, value+2) {
		last, o.tokens[i].role = value, runRole
	}
	return last + 1
}

// appendRun adds the items of the run that starts at a token.
func (c *converter) appendRun(items []*Node, i int) []*Node {
	c.enter()
	for value := literalItem(c.tokens, i); value != 0; value = literalItem(c.tokens, i) {
		var key *Node
		if value != i {
			key = c.literal(c.tokens[i])
		}
		items, i = append(items, c.node(Item, c.through(i, value), key, c.literal(c.tokens[value]))), value+2
	}
	c.depth--
	return items
}
