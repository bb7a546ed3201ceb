package lsp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// findTwins notes the members that are open under another name, through a link or in another
// letter case: the buffer has to win over those too. It returns the ones that no longer are.
func (l *loader) findTwins(open []string) (closed []string) {
	for path, twin := range l.twins {
		if !slices.Contains(open, path) {
			delete(l.twins, path)
			closed = append(closed, twin)
		}
	}
	for _, path := range open {
		if _, known := l.twins[path]; !known && !l.members[path] && isOnDisk(path) {
			l.twins[path] = l.twinOf(path)
		}
	}
	return closed
}

func (l *loader) twinOf(path string) string {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	opened, err := os.Stat(real)
	if err != nil {
		return ""
	}
	for member := range l.members {
		if strings.EqualFold(filepath.Base(member), filepath.Base(real)) {
			if info, err := os.Stat(member); err == nil && os.SameFile(info, opened) {
				return member
			}
		}
	}
	return ""
}
