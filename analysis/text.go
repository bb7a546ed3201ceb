package analysis

import (
	"bytes"
	"sort"
	"sync"
	"weak"

	"github.com/golang/snappy"

	"zvalens/analysis/facts"
)

// packedText returns a source of some text that keeps it compressed. Few files of a project are looked at again.
func packedText(text []byte) func() []byte {
	packed := bytes.Clone(snappy.Encode(nil, text))
	var mutex sync.Mutex
	var recent weak.Pointer[[]byte]
	return func() []byte {
		mutex.Lock()
		defer mutex.Unlock()
		plain := recent.Value()
		if plain == nil {
			decoded, err := snappy.Decode(nil, packed)
			if err != nil {
				panic(err) // it was encoded here
			}
			plain, recent = &decoded, weak.Make(&decoded)
		}
		return *plain
	}
}

func lineStarts(text []byte) []int32 {
	lines := make([]int32, 1, bytes.Count(text, []byte{'\n'})+1)
	breaks := "\n"
	if bytes.IndexByte(text, '\r') >= 0 {
		breaks = "\r\n"
	}
	for at := 0; ; {
		next := bytes.IndexAny(text[at:], breaks)
		if next < 0 {
			return lines
		}
		if at += next + 1; text[at-1] == '\n' || at == len(text) || text[at] != '\n' {
			lines = append(lines, int32(at))
		}
	}
}

// Text returns the text given to Parse. The caller must not change it.
func (f *File) Text() []byte { return f.text() }

// Line returns the 1-based line of an offset. LF, CRLF and CR each end a line.
func (f *File) Line(offset int) int {
	lines := f.lines()
	return sort.Search(len(lines), func(i int) bool { return int(lines[i]) > offset })
}

// LineCount returns the number of lines, counting an empty one after a final line break.
func (f *File) LineCount() int { return len(f.lines()) }

// LineSpan returns a 1-based line without its line break.
func (f *File) LineSpan(line int) facts.Span {
	text, lines := f.Text(), f.lines()
	span := facts.Span{Start: int(lines[line-1]), End: len(text)}
	if line < len(lines) {
		span.End = int(lines[line])
	}
	for span.End > span.Start && (text[span.End-1] == '\n' || text[span.End-1] == '\r') {
		span.End--
	}
	return span
}
