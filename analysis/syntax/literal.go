package syntax

import (
	"bytes"
	"strconv"
)

// radix returns the base of a number with a 0x, 0b or 0o prefix, or 0.
func radix(number source) int {
	base := 0
	switch lower(number.at(1)) {
	case 'x':
		base = 16
	case 'b':
		base = 2
	case 'o':
		base = 8
	}
	if number.at(0) != '0' || digitValue(number.at(2)) >= base {
		return 0
	}
	return base
}

// digitValue is 16 for a byte that is no digit in any base.
func digitValue(b byte) int {
	switch {
	case isDigit(b):
		return int(b - '0')
	case lower(b)-'a' < 6:
		return int(lower(b)-'a') + 10
	}
	return 16
}

// decodeNumber reads a number literal. An integer that overflows is a float.
func decodeNumber(number []byte) (Kind, Decl) {
	if bytes.IndexByte(number, '_') >= 0 {
		number = bytes.ReplaceAll(number, []byte("_"), nil)
	}
	base := radix(number)
	switch {
	case base != 0:
		number = number[2:]
	case bytes.ContainsAny(number, ".eE"):
		value, _ := strconv.ParseFloat(string(number), 64) // out of range gives INF, as in PHP
		return Float, Decl{Float: value}
	case number[0] == '0':
		base = 8
		if n := bytes.IndexAny(number, "89"); n >= 0 { // PHP 5 stops at the first bad digit
			number = number[:n]
		}
	default:
		base = 10
	}
	if value, err := strconv.ParseInt(string(number), base, 64); err == nil {
		return Int, Decl{Int: value}
	}
	var value float64
	if base == 10 {
		value, _ = strconv.ParseFloat(string(number), 64)
		return Float, Decl{Float: value}
	}
	for _, b := range number {
		value = float64(value*float64(base)) + float64(digitValue(b))
	}
	return Float, Decl{Float: value}
}

func castAt(text source, span Span) Op {
	start := text.skipBlanks(int(span.Start) + 1)
	return castOp(text[start:text.nameEnd(start)])
}

func appendSingleQuoted(out []byte, body source) []byte {
	for p := 0; p < len(body); p++ {
		if next := body.at(p + 1); body[p] == '\\' && (next == '\\' || next == '\'') {
			p++
		}
		out = append(out, body[p])
	}
	return out
}

// appendUnescaped decodes the escapes of a double-quoted string, backticks or (with no quote) a heredoc.
func appendUnescaped(out []byte, body source, quote byte) []byte {
	const letters, meanings = "nrtvef\\$", "\n\r\t\v\x1b\f\\$"
	digits := func(p, most, base int) (value, end int) {
		for end = p; end-p < most && digitValue(body.at(end)) < base && value <= 0x10FFFF; end++ {
			value = value*base + digitValue(body[end])
		}
		return value, end
	}
	for p := 0; p < len(body); {
		if body[p] != '\\' || p+1 == len(body) {
			out = append(out, body[p])
			p++
			continue
		}
		next := body[p+1]
		value, end := int('\\'), p+1
		switch n := bytes.IndexByte([]byte(letters), next); {
		case n >= 0:
			value, end = int(meanings[n]), p+2
		case next == quote && quote != 0:
			value, end = int(quote), p+2
		case digitValue(next) < 8:
			value, end = digits(p+1, 3, 8)
		case lower(next) == 'x' && digitValue(body.at(p+2)) < 16:
			value, end = digits(p+2, 2, 16)
		case next == 'u' && body.at(p+2) == '{':
			if point, closer := digits(p+3, len(body), 16); closer > p+3 && body.at(closer) == '}' && point <= 0x10FFFF {
				out, p = appendCodePoint(out, point), closer+1
				continue
			}
		}
		out, p = append(out, byte(value)), end
	}
	return out
}

// appendCodePoint encodes surrogates too, as PHP does and unicode/utf8 does not.
func appendCodePoint(out []byte, point int) []byte {
	if point >= 0xD800 && point <= 0xDFFF {
		return append(out, 0xED, byte(0x80|point>>6&0x3F), byte(0x80|point&0x3F))
	}
	return append(out, string(rune(point))...)
}

// appendDedented copies part of a heredoc without the first indent blanks of each line.
func appendDedented(out []byte, text source, part Span, indent int) []byte {
	for p, end := int(part.Start), int(part.End); p < end; {
		if isLineBreak(text[p-1]) {
			p = min(text[:end].skipBlanks(p), p+indent)
		}
		next := min(text[:end].lineEnd(p)+1, end)
		out, p = append(out, text[p:next]...), next
	}
	return out
}
