package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"zvalens/analysis/facts"
	"zvalens/cli/report"
	"zvalens/cli/term"
	"zvalens/present"
)

func (a *app) annotateCommand() *cobra.Command {
	var uncounted, bareCounts bool
	cmd := &cobra.Command{
		Use:   "annotate FILE",
		Short: "Show a file with its hints and findings",
		Long: `Show a file with its hints and findings. A hint says what its statement changed:

  $a rc 2       the value in $a has 2 holders
  $a &rc 2      $a is a reference, with 2 holders
  $a rc 2..3    the count depends on a branch
  $log rc n+2   2 holders, and n more outside this function
  copy          a write separated a shared value
  cycle         the statement closed a ring
  leaked        a ring lost its last outside holder`,
		Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			kinds := present.DefaultHintKinds()
			kinds[facts.HintUncounted], kinds[facts.HintBare] = uncounted, bareCounts
			return a.annotate(cmd.Context(), args[0], kinds)
		},
	}
	cmd.Flags().BoolVar(&uncounted, "uncounted", false, "also hint at values that PHP does not count")
	cmd.Flags().BoolVar(&bareCounts, "bare-counts", false, "also show counts such as n+1, which say only that the variable holds the value")
	return cmd
}

func (a *app) annotate(ctx context.Context, arg string, kinds map[facts.HintKind]bool) error {
	j, file, err := a.loadFile(ctx, arg)
	if err != nil {
		return err
	}
	hints, err := j.snapshot.Hints(ctx, file.Path(), facts.Span{End: len(file.Text())}, j.engine)
	if err != nil {
		return err
	}
	hints = ofKinds(hints, kinds)
	findings, err := j.snapshot.Findings(ctx, file.Path(), j.engine)
	if err != nil {
		return err
	}
	if err := j.project.ReadBaselines(); err != nil {
		a.tell("zvalens: showing accepted findings too: %s", a.explainError(err))
	}
	heading := fmt.Sprintf("%s on %s", term.Escape(a.shown(file.Path())), j.engine)
	if _, err := fmt.Fprintln(a.stdout, a.painter().Paint(term.Bold, heading)); err != nil {
		return err
	}
	review := j.project.Review()
	r := report.Report{Dir: a.dir, Findings: j.shown(ctx, review, review.Filter(file, findings)), File: j.snapshot.File}
	return r.Annotate(a.stdout, a.painter(), file, hints)
}

func ofKinds(hints []facts.Hint, kinds map[facts.HintKind]bool) []facts.Hint {
	var kept []facts.Hint
	for _, hint := range hints {
		hint.Parts = slices.DeleteFunc(slices.Clone(hint.Parts), func(part facts.HintPart) bool { return !kinds[part.Kind] })
		if len(hint.Parts) > 0 {
			kept = append(kept, hint)
		}
	}
	return kept
}
