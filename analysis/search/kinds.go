package search

import (
	"cmp"
	"hash/maphash"
	"regexp"
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// A call may have thousands of targets, and as many callers. This file sorts the targets once for all searches,
// so that each asks its questions of a kind and not of every method.

// kind is some targets of a call that have the same signature and summary, in the order in which they are tried.
type kind []target

type target struct {
	index.Implementation
	order int
}

var testDouble = regexp.MustCompile(`(Fake|Mock|Stub|Spy|Dummy|Tests?|Testing)($|[^a-z])`)

// fewTargets is how many are quicker to look at than to sort into kinds.
const fewTargets = 8

// kindsOf returns the targets of a call with so many arguments. The caller may change the list, but no kind.
func kindsOf(facts holds.Facts, call holds.MethodCall, arguments int) []kind {
	type key struct {
		holds.MethodCall
		arguments int
	}
	return slices.Clone(facts.Shared(key{call, arguments}, func() any {
		methods := call.Methods(facts.Index)
		if call.Class == nil {
			methods = slices.DeleteFunc(slices.Clone(methods), func(i index.Implementation) bool {
				return i.Method.Flags&syntax.Static != 0 || !holds.Takes(i.Method.Func, arguments) || holds.IsStub(i.Method.Func)
			})
		}
		return sortIntoKinds(facts, methods)
	}).([]kind))
}

// sortIntoKinds puts test doubles last. That decides which method a message names, and no verdict.
func sortIntoKinds(facts holds.Facts, methods []index.Implementation) (kinds []kind) {
	targets := make([]target, len(methods))
	for i, method := range methods {
		if targets[i] = (target{method, i}); testDouble.MatchString(method.Class.Name) {
			targets[i].order += len(methods)
		}
	}
	slices.SortFunc(targets, func(a, b target) int { return a.order - b.order })
	positions := map[uint64]int{}
	for i, t := range targets {
		likeness := uint64(i)
		if fn := t.Method.Func; len(targets) > fewTargets && fn != nil && fn.Code != nil {
			likeness = likenessOf(facts, t)
		}
		if at, ok := positions[likeness]; ok {
			kinds[at] = append(kinds[at], t)
		} else {
			positions[likeness], kinds = len(kinds), append(kinds, kind{t})
		}
	}
	return kinds
}

var likenessSeed = maphash.MakeSeed()

// likenessOf hashes all that decides whether a method fits a call, and whether there is a reason to follow it.
func likenessOf(facts holds.Facts, t target) uint64 {
	var h maphash.Hash
	h.SetSeed(likenessSeed)
	fn := t.Method.Func
	facts.Summary(fn).HashInto(&h)
	maphash.WriteComparable(&h, fn.Traits&ir.MakesCalls)
	maphash.WriteComparable(&h, fn.Returns == nil || fn.Returns.Mask&heap.TArray != 0)
	if fn.Flags&(syntax.Private|syntax.Protected) != 0 {
		maphash.WriteComparable(&h, t.Class)
	}
	for _, p := range fn.Params {
		if maphash.WriteComparable(&h, [...]bool{p.Variadic, p.Type != nil, p.Type != nil && p.Type.Hinted}); p.Type != nil {
			maphash.WriteComparable(&h, p.Type.Mask)
			maphash.WriteComparable(&h, p.Type.Class)
			maphash.WriteComparable(&h, facts.Index.Class(p.Type.Class, fn.File))
		}
	}
	return h.Sum64()
}

func countOf(kinds []kind) (methods int) {
	for _, k := range kinds {
		methods += len(k)
	}
	return methods
}

// apart makes a kind of its own of each target that passes a test.
func apart(kinds []kind, is func(target) bool) (split []kind) {
	for _, k := range kinds {
		for at := slices.IndexFunc(k, is); at >= 0 && len(k) > 1; at = slices.IndexFunc(k, is) {
			if at > 0 {
				split = append(split, k[:at])
			}
			split, k = append(split, k[at:at+1]), k[at+1:]
		}
		if len(k) > 0 {
			split = append(split, k)
		}
	}
	return split
}

// takeFirst takes the next target to try out of some kinds. The one that the call names comes before the rest.
func takeFirst(kinds []kind, named *ir.Func) (target, []kind) {
	rank := func(k kind) int {
		if k[0].Method.Func == named {
			return 0
		}
		return 1
	}
	at := 0
	for i, k := range kinds {
		if cmp.Or(rank(k)-rank(kinds[at]), k[0].order-kinds[at][0].order) < 0 {
			at = i
		}
	}
	first := kinds[at][0]
	if kinds[at] = kinds[at][1:]; len(kinds[at]) == 0 {
		kinds = slices.Delete(kinds, at, at+1)
	}
	return first, kinds
}
