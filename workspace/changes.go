package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"zvalens/analysis/facts"
)

// Changes is the lines of a work tree that differ from a revision. Lines are Git's: only LF ends one.
type Changes struct {
	lines map[string][]lineRange // by real path
}

// lineRange includes both its ends. Where lines were only deleted, last is the line before the gap and first the one after.
type lineRange struct{ first, last int }

var everyLine = lineRange{1, math.MaxInt32}

// ReadChanges compares the repository around dir with the commit at which it parted from a revision.
// Of the files that Git does not track yet, those that are wanted count as added.
func ReadChanges(ctx context.Context, dir, revision string, wanted func(path string) bool) (*Changes, error) {
	g := git{ctx: ctx, dir: dir}
	top, err := g.line("rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	up, _ := g.line("rev-parse", "--show-cdup")
	g.dir = top
	base, err := g.forkPoint(revision)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "zvalens-diff-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := g.trackInScratch(scratch, func(name string) bool { return wanted(join(join(dir, up), name)) }); err != nil {
		return nil, err
	}
	// Most of these undo settings of the user's that would change the form of the patch.
	patch, err := g.run("", "diff", "--unified=0", "--find-renames", "-l0", "--inter-hunk-context=0", "--diff-filter=d", "--ignore-cr-at-eol", "--submodule=diff",
		"--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", base, "--")
	if err != nil {
		return nil, err
	}
	files, _, err := gitdiff.Parse(strings.NewReader(patch))
	if err != nil {
		return nil, fmt.Errorf("cannot read what git diff printed: %w", err)
	}
	c, realTop := &Changes{lines: map[string][]lineRange{}}, realPath(top)
	for _, file := range files {
		path := join(realTop, file.NewName) // a new link changes no line of its target
		c.lines[path] = append(c.lines[path], changedLines(file)...)
	}
	return c, nil
}

func changedLines(file *gitdiff.File) (changed []lineRange) {
	if file.IsBinary {
		return []lineRange{everyLine}
	}
	for _, hunk := range file.TextFragments {
		first := int(hunk.NewPosition)
		if hunk.NewLines == 0 {
			first++
		}
		changed = append(changed, lineRange{first, first + int(hunk.NewLines) - 1})
	}
	return changed
}

// Touch reports whether a place, in a file with the given text, has a changed line or lost one from its middle.
// A place with no span stands for its whole file, unless it names a later line.
func (c *Changes) Touch(place facts.Place, text []byte) bool {
	at := lineRange{place.Line, place.Line}
	switch {
	case place.End > 0:
		at = lineRange{gitLine(text, place.Start), gitLine(text, max(place.Start, place.End-1))}
	case place.Line == 1:
		at = everyLine
	}
	return slices.ContainsFunc(c.lines[realPath(place.Path)], func(r lineRange) bool { return r.first <= at.last && at.first <= r.last })
}

// Record takes in an edit of a file with the given text.
func (c *Changes) Record(edit facts.Edit, text []byte) {
	path, first, last := realPath(edit.Path), gitLine(text, edit.Start), gitLine(text, edit.End)
	newLast := first + strings.Count(edit.Text, "\n")
	for i, r := range c.lines[path] {
		if r.first > last {
			r.first += newLast - last
		}
		if r.last >= last && r != everyLine {
			r.last += newLast - last
		}
		c.lines[path][i] = r
	}
	c.lines[path] = append(c.lines[path], lineRange{first, newLast})
}

func gitLine(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

func realPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return Abs(real)
	}
	return path
}

type git struct {
	ctx context.Context
	dir string
	env []string
}

// forkPoint returns the commit at which HEAD parted from a revision, or the revision itself if their histories never met.
func (g *git) forkPoint(revision string) (string, error) {
	shallow, _ := g.line("rev-parse", "--is-shallow-repository")
	const inCI = "or check out with fetch-depth: 0 on GitHub or GIT_DEPTH: 0 on GitLab"
	commit, err := g.line("rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	switch {
	case err != nil && shallow == "true":
		return "", fmt.Errorf("this shallow clone has no revision %q: run git fetch --unshallow origin '%s', %s",
			revision, "+refs/heads/*:refs/remotes/origin/*", inCI)
	case err != nil:
		return "", fmt.Errorf("the repository has no revision %q: check its spelling, or fetch it", revision)
	}
	if fork, err := g.line("merge-base", commit, "HEAD"); err == nil {
		return fork, nil
	}
	// A commit still names the parents that a shallow clone has cut off, as the merge of a pull request does its base.
	head, _ := g.line("cat-file", "commit", "HEAD")
	if header, _, _ := strings.Cut(head, "\n\n"); shallow == "true" && !strings.Contains(header, "\nparent "+commit) {
		return "", fmt.Errorf("this shallow clone does not reach the commit at which HEAD parted from %q: run git fetch --unshallow, %s",
			revision, inCI)
	}
	return commit, nil
}

// trackInScratch adds untracked files to a copy of the index, so that a diff shows them and pairs
// up a file that was moved without Git. The repository itself is not written to.
func (g *git) trackInScratch(scratch string, wanted func(name string) bool) error {
	untracked, err := g.run("", "ls-files", "--others", "--exclude-standard", "-z")
	names := slices.DeleteFunc(strings.Split(untracked, "\x00"), func(name string) bool { return name == "" || !wanted(name) })
	if err != nil || len(names) == 0 {
		return err
	}
	paths, err := g.line("rev-parse", "--git-path", "index", "--git-path", "objects")
	if err != nil {
		return err
	}
	index, objects, _ := strings.Cut(paths, "\n")
	if err := copyIndex(join(g.dir, index), join(scratch, "index")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	g.env = []string{
		"GIT_INDEX_FILE=" + join(scratch, "index"), "GIT_OBJECT_DIRECTORY=" + scratch,
		`GIT_ALTERNATE_OBJECT_DIRECTORIES="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(join(g.dir, objects)) + `"`,
	}
	_, err = g.run(strings.Join(names, "\x00"), "-c", "core.splitIndex=false", "--literal-pathspecs",
		"add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// copyIndex keeps the time of the index, by which Git knows which of its entries it has to doubt.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	index, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, index, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

func (g *git) line(args ...string) (string, error) {
	out, err := g.run("", args...)
	return strings.TrimSuffix(out, "\n"), err
}

func (g *git) run(input string, args ...string) (string, error) {
	cmd := exec.CommandContext(g.ctx, "git", args...)
	cmd.Dir, cmd.Stdin = g.dir, strings.NewReader(input)
	cmd.Env = append(append(cmd.Environ(), "GIT_OPTIONAL_LOCKS=0", "GIT_DIFF_OPTS="), g.env...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		reason, _, _ := strings.Cut(strings.TrimPrefix(string(exit.Stderr), "fatal: "), "\n")
		return "", errors.New("git: " + reason)
	} else if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not on PATH")
	}
	return string(out), err
}
