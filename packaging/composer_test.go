package packaging_test

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestComposerPackage(t *testing.T) {
	php, composer, root := need(t, "php"), need(t, "composer"), repository(t)
	_, err := os.ReadFile("composer/zvalens") // so that Go's test cache notices a change to it
	must(t, err)
	release, tools := newShell(t), t.TempDir()
	target := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd", "x", 1)
	release.run(0, need(t, filepath.Join(root, "node_modules/.bin/tsx")), filepath.Join(root, "scripts/release.ts"), "--out", release.dir, target, "composer")

	must(t, os.Symlink(php, filepath.Join(tools, "php")))
	install := func(kind, source string) shell {
		project := newShell(t, "PATH="+tools, "COMPOSER_HOME="+t.TempDir(), "COMPOSER_ALLOW_SUPERUSER=1", "COMPOSER_NO_INTERACTION=1")
		project.write("composer.json", `{"repositories": {"packagist.org": false}}`)
		project.run(0, composer, "config", "repositories.zvalens", kind, source)
		project.run(0, composer, "require", "--dev", "--no-plugins", "--no-audit", "zvalens/zvalens")
		project.run(0, "vendor/bin/zvalens", "--version")
		return project
	}
	release.run(0, "sh", "-c", "tar -xzf *-composer.tar.gz")
	project := install("path", filepath.Join(release.dir, "zvalens"))
	if project.command(php, "--ri", "zip").Run() == nil || os.Getenv("CI") == "true" {
		project = install("artifact", release.dir)
	}
	project.write("src/it's é.php", leak)

	for name, launcher := range map[string][]string{
		"with pcntl":    {"vendor/bin/zvalens"},
		"without pcntl": {php, "-d", "disable_functions=pcntl_exec", "vendor/bin/zvalens"},
	} {
		t.Run(name, func(t *testing.T) {
			project := shell{t, project.dir, project.env}
			contains(t, project.run(1, append(launcher, "check")...), "src/it's é.php:4:1: warning cycle-leak")
			project.run(0, append(launcher, "annotate", "src/it's é.php")...)
			project.run(2, append(launcher, "check", "gone.php")...)

			e := startEditor(t, project.command(append(launcher, "lsp")...), "file://"+project.dir)
			e.open("untitled:a", leak)
			e.await("cycle-leak")
			e.quit()

			// The server's input stays open, so its output ends only if the signal reaches it.
			e = startEditor(t, project.command(append(launcher, "lsp")...), "file://"+project.dir)
			must(t, e.server.Process.Signal(syscall.SIGTERM))
			_, err := io.Copy(io.Discard, e.output)
			must(t, err)
			if err := e.server.Wait(); err == nil || err.Error() != "signal: terminated" {
				t.Errorf("it ended with %v", err)
			}
		})
	}

	must(t, os.Remove(filepath.Join(project.dir, "vendor/zvalens/zvalens/bin/zvalens-"+target)))
	if got := project.run(2, "vendor/bin/zvalens", "check"); !strings.HasPrefix(got, "zvalens: this package has no binary for "+target) || strings.Count(got, "\n") != 1 {
		t.Errorf("got %q", got)
	}
}
