package cli_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"zvalens/cli"
	"zvalens/cli/verify"
)

var update = flag.Bool("update", false, "rewrite the files that scripts compare output with")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"zvalens": func() {
		os.Exit(cli.Run(context.Background(), "1.2.3", os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}})
}

// TestScripts runs each file of testdata. Besides testscript's own commands there are:
//
//	exits N COMMAND...   runs a command that must end with that status
//	refuses PATTERN COMMAND...   runs one that must exit 2 with one matching line on stderr, and no output
//	grow FILE SIZE       makes a sparse file
//	[php]                true when PHP with Xdebug is installed
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0") // or under -race each command takes a second
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(examples))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "refuses": refuses, "grow": grow},
		Condition: func(name string) (bool, error) {
			if name != "php" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			_, err := verify.Find(context.Background(), "php", false)
			if os.Getenv("CI") == "true" {
				return true, err
			}
			return err == nil, nil
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func refuses(ts *testscript.TestScript, _ bool, args []string) {
	exits(ts, false, append([]string{"2"}, args[1:]...))
	oneLine, err := regexp.Compile(`\Azvalens: .*` + args[0] + `.*\n\z`)
	ts.Check(err)
	if !oneLine.MatchString(ts.ReadFile("stderr")) || ts.ReadFile("stdout") != "" {
		ts.Fatalf("want only one line on stderr, matching %s", args[0])
	}
}

func grow(ts *testscript.TestScript, _ bool, args []string) {
	size, err := strconv.ParseInt(args[1], 10, 64)
	ts.Check(err)
	ts.Check(os.Truncate(ts.MkAbs(args[0]), size))
}
