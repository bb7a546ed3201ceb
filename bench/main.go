// Command bench measures zvalens against the floor, which is the time that the parser alone takes on
// one core, and against NoVerify. Every time is given as a ratio to another from the same run.
//
//	go run ./bench [flags] CORPUS
//
// CORPUS holds one folder for each project. Run it from this module, on a quiet machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"zvalens/workspace"
)

var (
	only      = flag.String("only", "check,editor,idle,views,hardest,scaling,probe,heap", "the parts to run")
	names     = flag.String("projects", "", "the folders of CORPUS to use, with commas between them (default all)")
	noverify  = flag.String("noverify", "noverify", "the NoVerify to compare with; empty to leave it out")
	earlier   = flag.String("earlier", "", "another zvalens binary, such as the last release, to compare check with")
	runs      = flag.Int("runs", 3, "how often to repeat a timing; the fastest counts")
	edits     = flag.Int("edits", 100, "how many edits to time")
	saves     = flag.Int("saves", 7, "in how many files to time a save")
	heapEdits = flag.Int("heap-edits", 10000, "how many edits to watch the heap over")
)

// bench is what the parts share.
type bench struct {
	zvalens  string
	scratch  string
	projects []project
}

func main() {
	surveyed := flag.Bool("survey", false, "internal: print the survey of one project")
	toured := flag.Bool("tour", false, "internal: print the tour of one project")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench [flags] CORPUS")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 && *only != "probe" || *runs < 1 || *edits < 1 || *heapEdits < 1 || *saves < 1 {
		flag.Usage()
		os.Exit(2)
	}
	do := run
	if *surveyed {
		do = printSurvey
	} else if *toured {
		do = printTour
	}
	if err := do(context.Background(), workspace.Abs(flag.Arg(0))); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, corpus string) error {
	debug.SetGCPercent(10) // this process must stay smaller than those it measures
	b := &bench{}
	// The heap part runs the server in this process, so it comes last: see measure.
	order := []string{"check", "editor", "idle", "views", "hardest", "scaling", "probe", "heap"}
	parts := []func(context.Context) error{b.check, b.editor, b.idle, b.views, b.hardest, b.scaling, b.probe, b.heap}
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(order, name) {
			return fmt.Errorf("unknown part %q: there are %s", name, strings.Join(order, ", "))
		}
	}
	if *noverify != "" && slices.Contains(chosen, "check") {
		if _, err := exec.LookPath(*noverify); err != nil {
			return errors.New("no NoVerify: go install github.com/VKCOM/noverify@v0.5.5, or pass -noverify= to leave it out")
		}
	}

	scratch, err := os.MkdirTemp("", "zvalens-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b.scratch, b.zvalens = workspace.Abs(scratch), filepath.Join(scratch, "zvalens.exe") // Windows needs the suffix
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", b.zvalens, "zvalens").CombinedOutput(); err != nil {
		return fmt.Errorf("building zvalens: %w\n%s", err, output)
	}
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), runtime.Version())
	if *only != "probe" { // that brings its own code
		if b.projects, err = findProjects(ctx, corpus); err != nil {
			return err
		}
	}
	for i, name := range order {
		if slices.Contains(chosen, name) {
			if err := parts[i](ctx); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// table starts a Markdown table.
func table(title string, columns ...any) {
	fmt.Printf("\n%s\n\n", title)
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...any) {
	for _, cell := range cells {
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}
