package measure

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zvalens/analysis/sites"
)

// TestRewritingKeepsLinesAndSyntax rewrites Debian's libraries, or with ZVALENS_CORPUS a folder of your own.
func TestRewritingKeepsLinesAndSyntax(t *testing.T) {
	folder := cmp.Or(os.Getenv("ZVALENS_CORPUS"), "/usr/share/php/Illuminate")
	_, err := os.Stat(folder)
	need(t, folder, err)
	rewritten := 0
	check(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) != ".php" {
			return err
		}
		text, err := os.ReadFile(path)
		f := newCode(func(string) bool { return true }).load(path, text, false)
		if f.rewritten != string(text) {
			rewritten++
			if strings.Count(f.rewritten, "\n") != strings.Count(string(text), "\n") || sites.Read([]byte(f.rewritten)).Unreadable {
				t.Errorf("%s is broken", path)
			}
		}
		return err
	}))
	if rewritten == 0 {
		t.Error("nothing was rewritten")
	}
}
