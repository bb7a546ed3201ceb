package workspace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"zvalens/analysis/facts"
)

const baselineVersion = 1

// Baseline is a set of accepted findings. It names no lines, so it survives edits around them.
type Baseline struct {
	path   string
	counts map[baselineKey]int
	index  func() baselineIndex // as it was read
}

type baselineIndex struct {
	byFile    map[string][]baselineKey
	byProblem map[baselineKey][]baselineKey
}

type baselineKey struct {
	File     string `json:"file"` // relative to the baseline's folder
	Function string `json:"function"`
	Code     string `json:"code"`
	Subject  string `json:"subject"`

	// Releases before 0.3.0 neither write these nor mind them.
	Holders   string         `json:"holders,omitempty"`   // of a ring, whose subject has no namespaces
	Statement string         `json:"statement,omitempty"` // the finding's Digest
	Severity  facts.Severity `json:"severity,omitempty"`  // as the analysis gave it, so that a change of settings brings nothing back
}

type baselineEntry struct {
	baselineKey
	Bytes string `json:"bytes,omitempty"` // File, percent-encoded, where it is not UTF-8
	Count int    `json:"count"`
}

type baselineDocument struct {
	Version  int             `json:"version"`
	Findings []baselineEntry `json:"findings"`
}

// NewBaseline returns an empty baseline that will be written at path.
func NewBaseline(path string) *Baseline {
	b := &Baseline{path: path, counts: map[baselineKey]int{}}
	b.index = sync.OnceValue(func() baselineIndex {
		index := baselineIndex{map[string][]baselineKey{}, map[baselineKey][]baselineKey{}}
		for _, key := range slices.SortedFunc(maps.Keys(b.counts), compareKeys) {
			index.byFile[key.File] = append(index.byFile[key.File], key)
			problem := problemOf(key, "")
			index.byProblem[problem] = append(index.byProblem[problem], key)
		}
		return index
	})
	return b
}

// compareKeys puts a remark before a warning, so that a finding takes the mildest entry that covers it.
func compareKeys(x, y baselineKey) int {
	return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Function, y.Function), cmp.Compare(x.Code, y.Code),
		cmp.Compare(x.Subject, y.Subject), x.Severity.Rank()-y.Severity.Rank(),
		cmp.Compare(x.Holders, y.Holders), cmp.Compare(x.Statement, y.Statement))
}

// ReadBaseline reads a baseline. A missing file gives an error that is fs.ErrNotExist.
func ReadBaseline(path string) (*Baseline, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return parseBaseline(path, text)
}

func parseBaseline(path string, text []byte) (*Baseline, error) {
	var document baselineDocument
	err := json.Unmarshal(text, &document) // it goes on past a field of another type, so a later format shows its version
	switch {
	case document.Version > baselineVersion:
		return nil, &SettingError{Path: path, Message: fmt.Sprintf("baseline version %d needs a newer zvalens", document.Version)}
	case isConflicted(text):
		line := 1 + bytes.Count(text[:conflictStart.FindIndex(text)[0]], []byte("\n"))
		return nil, &SettingError{Path: path, Line: line, Message: "conflict markers: zvalens check --write-baseline writes it again"}
	case !json.Valid(text):
		return nil, jsonError(path, text, err)
	case err != nil || document.Version < 1 || document.Findings == nil:
		return nil, &SettingError{Path: path, Message: "not a baseline written by zvalens check --write-baseline"}
	}
	b := NewBaseline(path)
	for _, entry := range document.Findings {
		b.add(entry)
	}
	return b, nil
}

func (b *Baseline) add(entry baselineEntry) {
	files := []string{entry.File}
	if exact, err := url.PathUnescape(entry.Bytes); err == nil && exact != "" {
		files[0] = exact
	} else if strings.ContainsRune(entry.File, utf8.RuneError) {
		if found := filesSpelled(Dir(b.path), entry.File); len(found) > 0 {
			files = found
		}
	}
	for _, entry.File = range files {
		b.counts[entry.baselineKey] += entry.Count
	}
}

// filesSpelled finds the files under dir whose names read as spelled once made valid UTF-8. That is
// all that an entry without bytes says of its file.
func filesSpelled(dir, spelled string) (found []string) {
	first, rest, hasMore := strings.Cut(spelled, "/")
	names := []string{first}
	if strings.ContainsRune(first, utf8.RuneError) {
		names = nil
		entries, _ := os.ReadDir(dir) // a folder that is gone holds none
		for _, entry := range entries {
			if validText(entry.Name()) == first {
				names = append(names, entry.Name())
			}
		}
	}
	if !hasMore {
		return names
	}
	for _, name := range names {
		for _, below := range filesSpelled(join(dir, name), rest) {
			found = append(found, name+"/"+below)
		}
	}
	return found
}

// UpdateBaseline does Replace on the baseline at path, which may be missing or hold conflict markers,
// and writes it. Other processes that do the same wait their turn.
func UpdateBaseline(path string, checked func(path string) bool, findings []facts.Finding) error {
	unlock, err := lock(path)
	if err != nil {
		return newWriteError(path, err)
	}
	defer unlock()
	var b *Baseline
	switch text, readErr := ReadText(path); {
	case errors.Is(readErr, fs.ErrNotExist), readErr == nil && len(text) == 0:
		b = NewBaseline(path)
	case readErr != nil:
		err = readErr
	case isConflicted(text):
		b, err = mergeConflict(path, text)
	default:
		b, err = parseBaseline(path, text)
	}
	if err != nil {
		return err
	}
	b.Replace(checked, findings)
	return b.Write()
}

// Replace accepts findings, in place of the entries that they had and of all those for the files that were checked.
func (b *Baseline) Replace(checked func(path string) bool, findings []facts.Finding) {
	m := b.matching()
	m.inTheirFiles(findings)
	for key, taken := range m.taken {
		b.counts[key] -= taken
	}
	maps.DeleteFunc(b.counts, func(key baselineKey, count int) bool { return count == 0 || checked(b.pathOf(key)) })
	for _, finding := range findings {
		b.counts[b.key(finding)]++
	}
}

// Write replaces the file in one step, so that a crash leaves the old one whole.
func (b *Baseline) Write() error {
	document := baselineDocument{Version: baselineVersion, Findings: []baselineEntry{}}
	for key, count := range b.counts {
		entry := baselineEntry{baselineKey: key, Count: count}
		if !utf8.ValidString(key.File) {
			entry.File, entry.Bytes = validText(key.File), (&url.URL{Path: key.File}).EscapedPath()
		}
		document.Findings = append(document.Findings, entry)
	}
	slices.SortFunc(document.Findings, func(x, y baselineEntry) int {
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Bytes, y.Bytes), compareKeys(x.baselineKey, y.baselineKey))
	})
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	if err := replaceFile(b.path, text.Bytes()); err != nil {
		return newWriteError(b.path, err)
	}
	return nil
}

func (b *Baseline) key(finding facts.Finding) baselineKey {
	key := baselineKey{
		File:      Rel(Dir(b.path), finding.Path),
		Function:  validText(finding.Function),
		Code:      finding.Code,
		Subject:   validText(finding.Subject),
		Statement: finding.Digest,
		Severity:  finding.Severity,
	}
	if isRing(finding.Code) {
		key.Holders = validText(strings.Join(slices.Sorted(slices.Values(finding.Holders)), " "))
	}
	return key
}

func (b *Baseline) pathOf(key baselineKey) string { return join(Dir(b.path), key.File) }

// validText keeps only what JSON can hold, so that it equals itself once written and read again.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
