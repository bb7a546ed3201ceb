package cli

import (
	"github.com/spf13/cobra"

	"zvalens/lsp"
)

func (a *app) lspCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Run the language server, for an editor",
		Args:  exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			paceServer()
			options := lsp.Options{Version: a.version, PHP: a.php, OPcache: a.opcache}
			if status := lsp.Serve(cmd.Context(), a.stdin, a.stdout, options); status != 0 {
				return exitStatus(status)
			}
			return nil
		},
	}
	cmd.Flags().Bool("stdio", true, "talk on standard input and output, which is the only way")
	return cmd
}
