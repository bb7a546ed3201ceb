package workspace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"zvalens/analysis/facts"
)

const baselineVersion = 1

// Baseline is a set of accepted findings. It names no lines, so it survives edits around them.
type Baseline struct {
	path   string
	counts map[baselineKey]int
}

type baselineKey struct {
	File     string `json:"file"` // relative to the baseline's folder
	Function string `json:"function"`
	Code     string `json:"code"`
	Subject  string `json:"subject"`
}

type baselineEntry struct {
	baselineKey
	Count int `json:"count"`
}

type baselineDocument struct {
	Version  int             `json:"version"`
	Findings []baselineEntry `json:"findings"`
}

// NewBaseline returns an empty baseline that will be written at path.
func NewBaseline(path string) *Baseline {
	return &Baseline{path: path, counts: map[baselineKey]int{}}
}

// ReadBaseline reads a baseline. A missing file gives an error that is fs.ErrNotExist.
func ReadBaseline(path string) (*Baseline, error) {
	text, err := readSetting(path)
	if err != nil {
		return nil, err
	}
	var document baselineDocument
	err = json.Unmarshal(text, &document) // it goes on past a field of another type, so a later format shows its version
	switch {
	case document.Version > baselineVersion:
		return nil, &SettingError{Path: path, Message: fmt.Sprintf("baseline version %d needs a newer zvalens", document.Version)}
	case !json.Valid(text):
		return nil, jsonError(path, text, err)
	case err != nil || document.Version < 1 || document.Findings == nil:
		return nil, &SettingError{Path: path, Message: "not a baseline written by zvalens check --write-baseline"}
	}
	b := NewBaseline(path)
	for _, entry := range document.Findings {
		b.counts[entry.baselineKey] += entry.Count
	}
	return b, nil
}

// Replace forgets the entries for the files that were checked, and accepts findings in their place.
func (b *Baseline) Replace(checked func(path string) bool, findings []facts.Finding) {
	maps.DeleteFunc(b.counts, func(key baselineKey, _ int) bool { return checked(join(Dir(b.path), key.File)) })
	for _, finding := range findings {
		b.counts[b.key(finding)]++
	}
}

// Write replaces the file in one step, so that a crash leaves the old one whole.
func (b *Baseline) Write() error {
	document := baselineDocument{Version: baselineVersion, Findings: []baselineEntry{}}
	for key, count := range b.counts {
		document.Findings = append(document.Findings, baselineEntry{key, count})
	}
	slices.SortFunc(document.Findings, func(x, y baselineEntry) int {
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Function, y.Function),
			cmp.Compare(x.Code, y.Code), cmp.Compare(x.Subject, y.Subject))
	})
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	isNew := !exists(b.path)
	if err := atomic.WriteFile(b.path, &text); err != nil {
		return &SettingError{Path: b.path, Message: err.Error()}
	}
	if isNew {
		return os.Chmod(b.path, 0o644) // it began as a private temporary file
	}
	return nil
}

// subtract drops the accepted findings of one file. Of more than were accepted, the later ones are new.
func (b *Baseline) subtract(findings []facts.Finding) []facts.Finding {
	if b == nil {
		return findings
	}
	used := map[baselineKey]int{}
	accepts := func(finding facts.Finding, subjects ...string) bool {
		for _, finding.Subject = range subjects {
			if key := b.key(finding); used[key] < b.counts[key] {
				used[key]++
				return true
			}
		}
		return false
	}
	// Aliases come second, so that none takes the entry that names another finding outright.
	findings = slices.DeleteFunc(findings, func(f facts.Finding) bool { return accepts(f, f.Subject) })
	return slices.DeleteFunc(findings, func(f facts.Finding) bool { return accepts(f, f.Aliases...) })
}

// key keeps only what JSON can hold, so that it equals itself once written and read again.
func (b *Baseline) key(finding facts.Finding) baselineKey {
	valid := func(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
	return baselineKey{
		File:     valid(Rel(Dir(b.path), finding.Path)),
		Function: valid(finding.Function),
		Code:     finding.Code,
		Subject:  valid(finding.Subject),
	}
}
