package lsp

import (
	"context"
	"strings"

	"go.lsp.dev/uri"

	"zvalens/present"
)

type coverageParams struct {
	Folder  uri.URI `json:"folder"`
	Jobs    int     `json:"jobs"`
	Partial int     `json:"partial"`
	Message string  `json:"message"`
}

// tellCoverage says how many jobs the project of a folder has, if that has changed. A sweep has just run them all.
func (w *sweep) tellCoverage(ctx context.Context, s *server, folder string) {
	project := s.projects.around(folder)
	v := s.viewOfRoot(project.Root, project)
	coverage, err := v.snapshot.Coverage(ctx, v.engine)
	message := strings.Join(append([]string{coverage.Summary()}, coverage.Advice...), " ")
	if now := (coverageParams{uriOf(folder), len(coverage.Jobs), coverage.Partial(), present.Printable(message)}); err == nil && now != w.told[folder] {
		if w.told == nil {
			w.told = map[string]coverageParams{}
		}
		w.told[folder] = now
		s.notify(methodCoverage, now)
	}
}
