package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"zvalens/analysis"
	"zvalens/cli/report"
)

func (a *app) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "why HOLDER",
		Short: "Say why a property is, or is not, reported as growing",
		Long: `Say whether a property of the project in the current folder lasts, whether a job writes to it,
whether each write adds an entry, and what takes entries out. It grows only if all four allow it.
The class may be given without its namespace. Use single quotes, or the shell takes the $.`,
		Example: `  zvalens why 'App\Bus::$listeners'`,
		Args:    exactly(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.why(cmd.Context(), args[0]) },
	}
}

func (a *app) why(ctx context.Context, holder string) error {
	if strings.HasSuffix(holder, "::") || !strings.Contains(holder, "$") {
		return fmt.Errorf(`"%s" names no property: write it as 'App\Bus::$listeners', in single quotes`, holder)
	}
	projects, err := a.loadForCheck(ctx, nil, checkOptions{noBaseline: true})
	if err != nil {
		return err
	}
	j := projects[0]
	answers, names, err := j.snapshot.Why(ctx, holder, j.engine)
	if err != nil {
		return err
	} else if answers == nil {
		return fmt.Errorf("there is no property %s.%s", holder, analysis.Suggestion(holder, names))
	}
	r := report.Report{Dir: a.dir}
	return r.Why(a.stdout, a.painter(), answers)
}
