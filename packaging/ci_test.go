package packaging_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// committedCopy makes a repository of the work tree as it is, edits included. Reading each file here
// also tells Go's test cache that these tests depend on it.
func committedCopy(t *testing.T) shell {
	t.Helper()
	root, clone := repository(t), newShell(t)
	clone.run(0, need(t, "git"), "init", "-q")
	for name := range strings.SplitSeq(clone.run(0, "git", "--work-tree", root, "ls-files", "-z", "--others", "--exclude-standard"), "\x00") {
		if name != "" && !strings.Contains(name, "testdata/") {
			text, err := os.ReadFile(filepath.Join(root, name))
			must(t, err)
			clone.write(name, string(text))
		}
	}
	clone.run(0, "git", "add", "-A")
	clone.run(0, "git", "commit", "-qm", "Copy")
	return clone
}

func TestPreCommitHook(t *testing.T) {
	need(t, "pre-commit")
	hooks := committedCopy(t)
	// pre-commit moves GOPATH. These settings let its build use the modules and packages that are already here.
	modules := strings.TrimSpace(hooks.run(0, "go", "env", "GOMODCACHE"))
	project := newShell(t, "PRE_COMMIT_HOME="+t.TempDir(), "GOMODCACHE="+modules, "GOFLAGS=-trimpath", "CGO_ENABLED=0")
	project.write(".pre-commit-config.yaml", "repos:\n- repo: file://"+hooks.dir+"\n  rev: "+hooks.run(0, "git", "rev-parse", "HEAD")+"  hooks:\n  - id: zvalens\n")
	project.write("zvalens.toml", "exclude = ['fixture.php']")
	project.write("fixture.php", leak)
	project.write("a.php", leak)
	project.run(0, "git", "init", "-q")
	project.run(0, "pre-commit", "install")
	project.run(0, "git", "add", "-A")
	contains(t, project.run(1, "git", "commit", "-m", "Leak"), "a.php:4:1: warning cycle-leak")
	project.write("a.php", "<?php\n")
	contains(t, project.run(0, "git", "commit", "-am", "No leak"), "Passed")
}

// runAction runs the scripts of action.yml as a runner would. The last must end with status.
func runAction(runner shell, status int, with map[string]string) (log string) {
	t := runner.t
	t.Helper()
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				If, Run string
				Env     map[string]string
			}
		}
	}
	text, err := os.ReadFile("../action.yml")
	must(t, err)
	must(t, yaml.Unmarshal(text, &action))
	input := func(pattern, expression string) string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(expression)
		if match == nil {
			t.Fatalf("this test cannot evaluate %q", expression)
		}
		declared, ok := action.Inputs[match[1]]
		if !ok {
			t.Fatalf("%q names no input", expression)
		}
		if value, given := with[match[1]]; given {
			return value
		}
		return declared.Default
	}
	for i, step := range action.Runs.Steps {
		if step.Run == "" || step.If != "" && input(`^inputs\.(\S+) == ''$`, step.If) != "" {
			continue
		}
		for name, value := range step.Env {
			runner.env = append(runner.env, name+"="+input(`^\$\{\{ inputs\.(\S+) \}\}$`, value))
		}
		want := 0
		if i == len(action.Runs.Steps)-1 {
			want = status
		}
		log += runner.run(want, need(t, "bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
	}
	return log
}

func TestGitHubAction(t *testing.T) {
	temp := t.TempDir()
	runner := newShell(t, "GITHUB_ACTION_PATH="+repository(t), "RUNNER_TEMP="+temp)
	runner.write("my src/$(a).php", leak)
	runner.write("clean/b.php", "<?php\n")
	contains(t, runAction(runner, 1, nil), "::warning file=my src/$(a).php,line=4,")

	binary := filepath.Join(temp, "zvalens", "zvalens")
	runAction(runner, 0, map[string]string{"binary": binary, "paths": "clean"})
	runAction(runner, 2, map[string]string{"binary": binary, "paths": "gone", "fail-on-warnings": "false"})
	runAction(runner, 0, map[string]string{
		"binary": binary, "paths": "clean\nmy src/$(a).php\n", "format": "sarif", "output": "out.sarif", "fail-on-warnings": "false",
	})
	contains(t, runner.run(0, "cat", "out.sarif"), `"ruleId": "cycle-leak"`)

	runner.run(0, need(t, "git"), "init", "-q")
	runner.run(0, "git", "add", "-A")
	runner.run(0, "git", "commit", "-qm", "First")
	runAction(runner, 0, map[string]string{"binary": binary, "diff": "HEAD"})
}
