package syntax

// pairBrackets sets each bracket's mate. A brace outranks the
// parentheses and square brackets left open inside it, so that they cannot take another block's closer.
func pairBrackets(tokens []token) {
	open := make([]int32, 1, 64) // token 0 is a tEnd, which nothing closes
	for i := range tokens {
		t := &tokens[i]
		var opener tokenKind
		switch t.kind {
		case '(', '[', '{', tOpenString:
			t.mate = 0
			if open = append(open, int32(i)); len(open) > MaxDepth {
				panic(tooDeep)
			}
			continue
		case ')':
			opener = '('
		case ']':
			opener = '['
		case '}':
			opener = '{'
		case tCloseString:
			opener = tOpenString
		default:
			continue
		}
		t.mate = 0
		top := len(open) - 1
		for opener != '(' && opener != '[' && (tokens[open[top]].kind == '(' || tokens[open[top]].kind == '[') {
			top--
			open = open[:top+1]
		}
		if tokens[open[top]].kind != opener {
			continue
		}
		t.mate, tokens[open[top]].mate = open[top], int32(i)
		open = open[:top]
	}
}
