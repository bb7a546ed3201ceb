package workspace

import (
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"
)

// Scope decides which files under one folder are reported. It is safe for concurrent use.
type Scope struct {
	base     string
	project  *Project
	excluded *gitignore.Matcher // relative to the project

	mu      sync.Mutex
	top     string             // the highest folder whose .gitignore counts
	ignored *gitignore.Matcher // relative to top
	loaded  map[string]bool    // folders, relative to top, whose .gitignore has been added
}

// Scope returns the rules for a folder of the project that the user asked for by name.
// A rule that would hide that whole folder is set aside.
func (p *Project) Scope(base string) *Scope {
	s := &Scope{base: base, project: p, excluded: gitignore.New("")}
	for _, pattern := range p.config.exclude {
		s.excluded.AddPatterns([]byte(pattern), "")
	}
	if s.isExcluded(base, true) {
		s.excluded = gitignore.New("")
	}
	s.startIgnoresAt(repositoryOf(p.Root))
	if s.isIgnored(base, true) {
		s.startIgnoresAt(base)
	}
	return s
}

// Reports says whether findings in a file are wanted, here and by each project between the folder and the file.
// No rule hides a file outside the folder.
func (s *Scope) Reports(file string) bool {
	if !Within(s.base, file) {
		return true
	}
	if s.hides(file) {
		return false
	}
	for inner := s.project.Of(file); inner != s.project; inner = inner.outer {
		if inner.scope.hides(file) {
			return false
		}
	}
	return true
}

func (s *Scope) hides(file string) bool {
	rel, _ := below(s.base, file)
	holds := func(vendorDir string) bool { return Within(vendorDir, file) && !Within(vendorDir, s.base) }
	return slices.Contains(strings.Split(rel, "/"), vendorName) || s.isExcluded(file, false) || s.isIgnored(file, false) ||
		slices.ContainsFunc(s.project.packages.in(Dir(file)).vendorDirs, holds)
}

func (s *Scope) startIgnoresAt(top string) {
	// Not gitignore.New(top): that adds the user's own Git settings, and results must not depend on who asks.
	s.top, s.ignored, s.loaded = top, gitignore.New(""), map[string]bool{}
}

func (s *Scope) isExcluded(path string, isDir bool) bool {
	rel, ok := below(s.project.Root, path)
	return ok && rel != "" && s.excluded.MatchPath(rel, isDir)
}

func (s *Scope) isIgnored(path string, isDir bool) bool {
	rel, ok := below(s.top, path)
	if !ok || rel == "" {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loadIgnore("")
	for i := range len(rel) {
		if rel[i] == '/' {
			s.loadIgnore(rel[:i])
		}
	}
	return s.ignored.MatchPath(rel, isDir)
}

func (s *Scope) loadIgnore(dir string) {
	if s.loaded[dir] {
		return
	}
	s.loaded[dir] = true
	if text, err := ReadText(join(join(s.top, dir), ignoreName)); err == nil {
		s.ignored.AddPatterns(text, dir)
	}
}

// repositoryOf returns the Git work tree that holds a project, or the project itself.
func repositoryOf(root string) string {
	for dir := root; !TooBroad(dir); dir = Dir(dir) {
		if Exists(join(dir, ".git")) {
			return dir
		}
	}
	return root
}
