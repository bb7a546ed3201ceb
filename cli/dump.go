package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"zvalens/cli/term"
)

func (a *app) dumpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "dump FILE",
		Short: "Predict what a file's xdebug_debug_zval() calls would print",
		Long: `Predict what a file's xdebug_debug_zval() calls would print, without running it.
There is one line for each name dumped, in the order of execution.
A line that is not certain to the byte starts with "~ ".`,
		Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.dump(cmd.Context(), args[0]) },
	}
}

func (a *app) dump(ctx context.Context, arg string) error {
	j, file, err := a.loadFile(ctx, arg)
	if err != nil {
		return err
	}
	lines, err := j.snapshot.Dump(ctx, file.Path(), j.engine)
	if err != nil {
		return err
	}
	onTerminal := term.IsTerminal(a.stdout)
	var out strings.Builder
	for _, line := range lines {
		if !line.Certain {
			out.WriteString("~ ")
		}
		if onTerminal {
			line.Text = term.Escape(line.Text)
		}
		out.WriteString(line.Text + "\n")
	}
	_, err = io.WriteString(a.stdout, out.String())
	return err
}
