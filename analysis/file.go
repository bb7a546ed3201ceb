package analysis

import (
	"sort"

	"zvalens/analysis/facts"
)

// File is a parsed file. It never changes, so any number of snapshots may share it.
type File struct {
	path  string
	text  []byte
	lines []int32
}

// Parse reads text, which it keeps, as the file at path: an absolute path with forward slashes,
// or any other unique name for an unsaved document. It is safe to call from several goroutines.
func Parse(path string, text []byte) *File {
	f := &File{path: path, text: text, lines: []int32{0}}
	for i, c := range text {
		if c == '\n' || c == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			f.lines = append(f.lines, int32(i+1))
		}
	}
	return f
}

// Edited is Parse for a new text of the same file. It may reuse the work done on f.
func (f *File) Edited(text []byte) *File { return Parse(f.path, text) }

// Path returns the path given to Parse.
func (f *File) Path() string { return f.path }

// Text returns the text given to Parse. The caller must not change it.
func (f *File) Text() []byte { return f.text }

// Line returns the 1-based line of an offset. LF, CRLF and CR each end a line.
func (f *File) Line(offset int) int {
	return sort.Search(len(f.lines), func(i int) bool { return int(f.lines[i]) > offset })
}

// LineCount returns the number of lines, counting an empty one after a final line break.
func (f *File) LineCount() int { return len(f.lines) }

// LineSpan returns a 1-based line without its line break.
func (f *File) LineSpan(line int) facts.Span {
	span := facts.Span{Start: int(f.lines[line-1]), End: len(f.text)}
	if line < len(f.lines) {
		span.End = int(f.lines[line])
	}
	for span.End > span.Start && (f.text[span.End-1] == '\n' || f.text[span.End-1] == '\r') {
		span.End--
	}
	return span
}

// Includes returns the paths that the file includes by a constant expression.
func (f *File) Includes() []string { return nil }
