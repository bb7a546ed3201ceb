package cli_test

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/tools/txtar"

	"zvalens/cli"
)

func TestFixKeepsWhatProgramsDo(t *testing.T) {
	if _, err := exec.LookPath("php"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	archive, err := txtar.ParseFile("../testdata/fixes/must-not-change.txtar")
	must(t, err)
	programs, err := txtar.FS(archive)
	must(t, err)
	folders, err := fs.ReadDir(programs, ".")
	must(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			program, err := fs.Sub(programs, folder.Name())
			must(t, err)
			t.Chdir(t.TempDir())
			must(t, os.CopyFS(".", program))
			output := func() string {
				out, err := exec.CommandContext(t.Context(), "php", "-n", "main.php").CombinedOutput()
				must(t, err)
				return string(out)
			}
			want, root, manifests := output(), ".", []string{`{}`, `{"type": "project"}`}
			if _, err := os.Stat("lib"); err == nil {
				root, manifests = "lib", manifests[:1]
			}
			for _, manifest := range manifests {
				must(t, os.WriteFile(root+"/composer.json", []byte(manifest), 0o644))
				if status := cli.Run(t.Context(), "", []string{"check", "--fix", root}, nil, io.Discard, io.Discard); status > 1 {
					t.Fatal("check exits", status)
				}
				if got := output(); got != want {
					t.Errorf("with %s, %q became %q", manifest, want, got)
				}
			}
		})
	}
}
