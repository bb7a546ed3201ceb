package workspace

import (
	"bytes"
	"encoding/json"
	"regexp"
)

var (
	conflictStart = regexp.MustCompile(`(?m)^<{7}`)
	knownVersion  = regexp.MustCompile(`(?m)^\s*"version":\s*1,`)
	laterVersion  = regexp.MustCompile(`(?m)^\s*"version":\s*([2-9]|\d\d)`)
	writtenEntry  = regexp.MustCompile(`(?s)\{\s*"file":.*?"count":\s*\d+\s*\}`)
)

// isConflicted reports whether text is a baseline of this format that a merge left with conflict markers.
func isConflicted(text []byte) bool {
	return conflictStart.Match(text) && knownVersion.Match(text) && !laterVersion.Match(text) && bytes.Contains(text, []byte(`"findings":`))
}

// mergeConflict returns a baseline that accepts what either side of a merge did. It reads entry by
// entry, since a side may lack a comma that only the other needed.
func mergeConflict(path string, text []byte) (*Baseline, error) {
	merged := NewBaseline(path)
	for _, side := range conflictSides(text) {
		b := NewBaseline(path)
		for _, written := range writtenEntry.FindAll(side, -1) {
			var entry baselineEntry
			if err := json.Unmarshal(written, &entry); err != nil {
				return nil, &SettingError{Path: path, Message: "its conflict cannot be merged: " + err.Error()}
			}
			b.add(entry)
		}
		for key, count := range b.counts {
			merged.counts[key] = max(merged.counts[key], count)
		}
	}
	return merged, nil
}

func conflictSides(text []byte) [2][]byte {
	var ours, theirs []byte
	inOurs, inTheirs := true, true
	for line := range bytes.Lines(text) {
		switch string(line[:min(len(line), 7)]) {
		case "<<<<<<<":
			inOurs, inTheirs = true, false
		case "|||||||":
			inOurs, inTheirs = false, false
		case "=======":
			inOurs, inTheirs = false, true
		case ">>>>>>>":
			inOurs, inTheirs = true, true
		default:
			if inOurs {
				ours = append(ours, line...)
			}
			if inTheirs {
				theirs = append(theirs, line...)
			}
		}
	}
	return [2][]byte{ours, theirs}
}
