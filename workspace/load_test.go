package workspace_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zvalens/analysis/syntax"
	"zvalens/workspace"
)

func TestDiscover(t *testing.T) {
	top := tree(t, "app/b.PHP", "", "app/z/é t.phtml", "", "app/z/c.Inc", "", "app/vendor/v.php", "", "app/d.php/e.php", "",
		"app/notes.txt", "", "app/.git/h.php", "", "app/node_modules/n.php", "", "shared/s.php", "", "beside/no.php", "")
	root := top + "/app"
	for link, target := range map[string]string{
		"a-first": "z", "z/loop": "..", "self": "self", "up": "..", "gone.php": "nowhere",
		"again.php": "b.PHP", "lib": "../shared", "lib2": "../shared", "../shared/back": "../app",
	} {
		if err := os.Symlink(target, root+"/"+link); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	paths, failures, err := workspace.Discover(t.Context(), root, root+"/z", top+"/vanished")
	must(t, err)
	for i, path := range paths {
		paths[i] = workspace.Rel(root, path)
	}
	want := []string{"b.PHP", "d.php/e.php", "lib/s.php", "vendor/v.php", "z/c.Inc", "z/é t.phtml"}
	if diff := cmp.Diff(want, paths); diff != "" || failures != nil {
		t.Error(diff, failures)
	}
}

func TestLoadGoesPastBadFiles(t *testing.T) {
	root := tree(t, "a.php", "<?php", "huge.php", "", "folder.php/x", "", "z.php", "<?php")
	must(t, os.Truncate(root+"/huge.php", syntax.MaxFileSize+1))
	paths := []string{root + "/a.php", root + "/folder.php", root + "/huge.php", root + "/vanished.php", root + "/z.php"}
	var counts []int
	files, failures, err := workspace.Load(t.Context(), paths, func(done, _ int) { counts = append(counts, done) })
	must(t, err)
	if len(files) != 2 || files[0].Path() != paths[0] || files[1].Path() != paths[4] {
		t.Errorf("files: %v", files)
	}
	if len(failures) != 2 || !strings.Contains(failures[0].Error(), "a folder") || !strings.Contains(failures[1].Error(), "limit of 16 MB") {
		t.Errorf("failures: %v", failures)
	}
	if diff := cmp.Diff([]int{1, 2, 3, 4, 5}, counts); diff != "" {
		t.Error("progress:", diff)
	}
}

func TestEachStopsWhenCancelled(t *testing.T) {
	const total = 1 << 20
	ctx, cancel := context.WithCancel(t.Context())
	finished := 0
	err := workspace.Each(ctx, total, func(done, _ int) { finished = done }, func(int) { cancel() })
	if !errors.Is(err, context.Canceled) || finished == total {
		t.Errorf("got %v after %d items", err, finished)
	}
}
