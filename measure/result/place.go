package result

import (
	"bytes"
	"fmt"
	"hash/fnv"
)

// Role is what a place has to do with a holder.
type Role string

// The roles.
const (
	Declares Role = "declaration"
	Adds     Role = "adds"
	Makes    Role = "makes" // where the closures that it keeps are written
	Calls    Role = "calls" // a call, in another file of the project, that led to an adding statement
)

// Place is a line of the user's code.
type Place struct {
	File  string `json:"file"` // relative to the report's root, if it is under it
	Line  int    `json:"line"`
	Role  Role   `json:"role,omitempty"`
	Scope *Scope `json:"scope,omitempty"` // nil if the file's text was not seen
}

// Scope is the function that a place is in, as it was during the run. Outside a function it is the declaration or statement.
type Scope struct {
	FirstLine int    `json:"firstLine"`
	LastLine  int    `json:"lastLine"`
	Hash      string `json:"hash"`
}

// NewScope describes a range of lines of a file.
func NewScope(text []byte, first, last int) *Scope {
	lines := splitLines(text)
	last = min(last, len(lines))
	first = min(first, last)
	return &Scope{FirstLine: first, LastLine: last, Hash: combine(hashLines(lines[first-1 : last]))}
}

// LineIn returns the place's line in the file's present text. It follows a function that has only moved,
// and ok is false once the function has been edited.
func (p Place) LineIn(text []byte) (line int, ok bool) {
	if p.Scope == nil || p.Scope.FirstLine < 1 || p.Line < p.Scope.FirstLine || p.Line > p.Scope.LastLine {
		return 0, false
	}
	lines := hashLines(splitLines(text))
	length := p.Scope.LastLine - p.Scope.FirstLine + 1
	was := min(p.Scope.FirstLine-1, len(lines))
	for distance := range len(lines) + 1 {
		for _, start := range [2]int{was + distance, was - distance} {
			if start >= 0 && length <= len(lines)-start && combine(lines[start:start+length]) == p.Scope.Hash {
				return start + 1 + p.Line - p.Scope.FirstLine, true
			}
		}
	}
	return 0, false
}

func splitLines(text []byte) [][]byte {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.Split(bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), []byte("\n"))
}

// hashLines reads only visible ASCII, so that an editor's text matches the file whatever its encoding and indentation.
func hashLines(lines [][]byte) []uint64 {
	hashes, hash := make([]uint64, len(lines)), fnv.New64a()
	var visible []byte
	for i, line := range lines {
		visible = visible[:0]
		for _, c := range line {
			if c > ' ' && c <= '~' {
				visible = append(visible, c)
			}
		}
		hash.Reset()
		hash.Write(visible)
		hashes[i] = hash.Sum64()
	}
	return hashes
}

// combine is cheap, since an editor tries it at every line of a file after each key.
func combine(hashes []uint64) string {
	var sum uint64
	for _, hash := range hashes {
		sum = sum*1099511628211 + hash
	}
	return fmt.Sprintf("%016x", sum)
}
