package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"zvalens/analysis/check/explain"
	"zvalens/cli/term"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [CODE]",
		Short: "Explain a finding and how to fix it, or list the codes",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return exactly(1)(cmd, args)
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.listCodes()
			}
			return a.explain(args[0])
		},
	}
}

func (a *app) listCodes() error {
	var out strings.Builder
	for _, topic := range explain.All() {
		fmt.Fprintf(&out, "%-15s%-13s%s\n", topic.Code, topic.Severity, topic.Summary)
	}
	_, err := io.WriteString(a.stdout, out.String())
	return err
}

func (a *app) explain(code string) error {
	var codes []string
	for _, topic := range explain.All() {
		if strings.EqualFold(topic.Code, code) {
			heading := a.painter().Paint(term.Bold, fmt.Sprintf("%s (%s)", topic.Code, topic.Severity))
			_, err := fmt.Fprintf(a.stdout, "%s\n\n%s", heading, topic.Text())
			return err
		}
		codes = append(codes, topic.Code)
	}
	return oneOf("code", code, codes...)
}
