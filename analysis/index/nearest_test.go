package index

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/ir"
)

func TestNearestAgreesWithALookAtEveryCandidate(t *testing.T) {
	r, answers := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		byPath := map[string]*ir.File{}
		anyFile := func() *ir.File {
			path := ""
			for range 1 + r.IntN(3) {
				path += []string{"/a", "/a-b", "/a.b", "/ab", "/b"}[r.IntN(5)]
			}
			if path += ".php"; byPath[path] == nil {
				byPath[path] = &ir.File{Path: path}
			}
			return byPath[path]
		}
		from, candidates := anyFile(), make([]*ir.Func, r.IntN(9))
		for i := range candidates {
			candidates[i] = &ir.Func{File: anyFile()}
		}
		slices.SortFunc(candidates, func(a, b *ir.Func) int { return strings.Compare(a.File.Path, b.File.Path) })
		var want *ir.Func
		for _, c := range candidates {
			isAsNear := func(other *ir.Func) bool { return other != c && closeness(other.File, from) >= closeness(c.File, from) }
			if !slices.ContainsFunc(candidates, isAsNear) {
				want = c
				answers++
			}
		}
		if got := nearest(candidates, from, funcFile); got != want {
			t.Fatalf("from %s: got %+v, want %+v", from.Path, got, want)
		}
	}
	if answers == 0 {
		t.Error("every case was a tie")
	}
}
