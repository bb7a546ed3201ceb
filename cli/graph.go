package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/cli/diagram"
	"zvalens/cli/term"
)

func (a *app) graphCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "graph FILE:LINE[:COLUMN]",
		Short: "Draw the heap after a line",
		Long: `Draw the heap after a line: variables, values with their counts, and who holds what.
A column picks one statement of the line, and the variable that a large heap is folded around.`,
		Example: "  zvalens graph worker.php:12 > heap.svg\n  zvalens graph worker.php:12 --format mermaid",
		Args:    exactly(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.graph(cmd.Context(), args[0], format) },
	}
	cmd.Flags().StringVar(&format, "format", "svg", "output `FORMAT`: svg, dot or mermaid")
	return cmd
}

func (a *app) graph(ctx context.Context, arg, format string) error {
	if err := oneOf("--format", format, "svg", "dot", "mermaid"); err != nil {
		return err
	}
	parts := regexp.MustCompile(`^(.+?):(\d{1,9})(?::(\d{1,9}))?:?$`).FindStringSubmatch(arg)
	if parts == nil {
		return fmt.Errorf("%q names no line: write FILE:LINE, such as worker.php:12", arg)
	}
	line, _ := strconv.Atoi(parts[2])
	column, _ := strconv.Atoi(parts[3]) // 0 when left out
	j, file, err := a.loadFile(ctx, parts[1])
	if err != nil {
		return err
	}
	name := a.shown(file.Path())
	if last := file.Line(max(len(file.Text())-1, 0)); line < 1 || line > last {
		return fmt.Errorf("%s has no line %d: it has %s", name, line, term.Count(last, "line"))
	}
	var heap *facts.Graph
	if column > 0 {
		heap, err = j.snapshot.Graph(ctx, file.Path(), offsetOf(file, line, column), j.engine)
	} else {
		heap, err = graphAfterLine(ctx, j, file, line)
	}
	if err != nil {
		return err
	}
	if heap == nil || heap.Statement.Line > line {
		return fmt.Errorf("%s:%d: no statement runs at or before this line in its function", name, line)
	}

	picture := diagram.New(heap, fmt.Sprintf("%s:%d", name, heap.Statement.Line))
	var text string
	switch format {
	case "dot":
		text = picture.DOT()
	case "mermaid":
		text = picture.Mermaid()
	default:
		if text, err = picture.SVG(); err != nil {
			return fmt.Errorf("cannot lay out this heap (%w): try --format dot", err)
		}
	}
	_, err = io.WriteString(a.stdout, text)
	return err
}

// graphAfterLine goes from the first statement of a line to the last. The end of the line would not do:
// it may lie in a closure that the line opens, or past the brace that ends the function.
func graphAfterLine(ctx context.Context, j *job, file *analysis.File, line int) (*facts.Graph, error) {
	span := file.LineSpan(line)
	code := bytes.TrimLeft(file.Text()[span.Start:span.End], " \t")
	heap, err := j.snapshot.Graph(ctx, file.Path(), span.End-len(code), j.engine)
	if heap == nil && err == nil { // the line may begin with <?php or a function's head
		return j.snapshot.Graph(ctx, file.Path(), span.Start+max(bytes.LastIndexByte(file.Text()[span.Start:span.End], ';'), 0), j.engine)
	}
	for reached := -1; err == nil && heap.Next != nil && heap.Next.Line == line && heap.Next.Start > reached; {
		reached = heap.Next.Start
		var next *facts.Graph
		if next, err = j.snapshot.Graph(ctx, file.Path(), reached, j.engine); next != nil {
			heap = next
		}
	}
	return heap, err
}

// offsetOf counts columns in characters, as check does. One past the end of the line means its end.
func offsetOf(file *analysis.File, line, column int) int {
	span := file.LineSpan(line)
	rest := bytes.TrimPrefix(file.Text()[span.Start:span.End], []byte("\uFEFF"))
	for ; column > 1 && len(rest) > 0; column-- {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	return span.End - len(rest)
}
