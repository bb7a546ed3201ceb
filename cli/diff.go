package cli

import (
	"context"
	"fmt"
	"slices"

	"zvalens/analysis/facts"
	"zvalens/workspace"
)

// readChanges asks Git about the repository that holds the job's paths.
func (j *job) readChanges(ctx context.Context, revision string) (err error) {
	var dir string
	if len(j.folders) > 0 {
		dir = j.folders[0]
	} else {
		dir = workspace.Dir(j.files[0])
	}
	asked := j.asked()
	j.changes, err = workspace.ReadChanges(ctx, dir, revision, func(path string) bool {
		return slices.Contains(j.files, path) || j.project.IsSetting(path) || workspace.IsPHP(path) && (asked(path) || j.project.Reports(path))
	})
	if err != nil {
		return fmt.Errorf("--diff: %w", err)
	}
	return nil
}

// inChangedLines keeps the findings whose place or related places were changed. Without --diff it keeps all.
func (j *job) inChangedLines(findings []facts.Finding) []facts.Finding {
	if j.changes == nil {
		return findings
	}
	changed := func(note facts.Note) bool {
		var text []byte
		if file := j.snapshot.File(note.Path); file != nil {
			text = file.Text()
		}
		return j.changes.Touch(note.Place, text)
	}
	return slices.DeleteFunc(findings, func(f facts.Finding) bool {
		return !changed(facts.Note{Place: f.Place}) && !slices.ContainsFunc(f.Related, changed)
	})
}
