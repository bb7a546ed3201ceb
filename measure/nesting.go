package measure

import (
	"slices"
	"strings"
)

// meeting is when a site was first seen inside another.
type meeting struct {
	outerPasses, ownPasses int
	report                 int
}

// callersOf returns the frames outside a site's function, which for a recursion are those outside its first call.
func callersOf(s *site, frames []frame) []frame {
	for i, at := range slices.Backward(frames) {
		if s.has(at) {
			return frames[i+1:]
		}
	}
	return frames
}

// has reports whether a frame is within a site.
func (s *site) has(at frame) bool {
	if at.file != s.file || at.line < s.first || at.line > s.last {
		return false
	}
	return strings.Contains(at.function, "{closure") == (s.fn != nil && s.fn.Name == "") // a closure shares lines with the code around it
}

// sitesAround returns the loops and functions that a pass is inside.
func sitesAround(s *site, frames []frame) (around []*site) {
	for _, other := range s.file.sites {
		if other != s && other.repeats() && other.fn == s.fn && within(s.Span, other.Span) {
			around = append(around, other)
		}
	}
	for _, caller := range frames[1:] {
		if caller.file != nil {
			for _, other := range caller.file.sites {
				if other != s && other.repeats() && other.has(caller) && !slices.Contains(around, other) {
					around = append(around, other)
				}
			}
		}
	}
	return around
}

// findOuter notes which site around a pass has repeated most, and returns how often this one has passed for each of those.
// A count does not say where its passes were made, so a site is believed only once it has reported: unheard are the others.
func (w *watcher) findOuter(r *repeat, at pass) (each int, unheard []int, err error) {
	st := r.stretch
	st.outer, st.outerPasses, st.host = nil, 0, nil
	around := sitesAround(st.site, at.frames)
	if len(around) == 0 {
		return 0, nil, nil
	}
	for _, other := range around {
		host := w.repeats[other]
		if host == nil || !host.stretch.isLongAround(st) {
			continue
		}
		if st.host = host.stretch; !host.reenters { // there is no need to ask
			st.outer, st.outerPasses = other, st.host.jobs
			if _, ok := r.around[other]; !ok {
				r.around[other] = meeting{st.host.skipped + st.host.jobs, at.count, w.reports}
			}
			return 0, nil, nil
		}
	}
	var ids []int
	for _, other := range around {
		ids = append(ids, other.id)
	}
	answer, err := w.link.ask("count", spell(ids))
	if err != nil {
		return 0, nil, err
	}
	passes := parsePasses(answer[0])
	for _, other := range around {
		met, ok := r.around[other]
		if !ok {
			met = meeting{passes[other.id], at.count, w.reports}
			r.around[other] = met
		}
		switch advance, outer := passes[other.id]-met.outerPasses, w.repeats[other]; {
		case advance <= st.outerPasses:
		case outer == nil || outer.heard < met.report:
			unheard = append(unheard, other.id)
		case !outer.repeatsInside(r):
			st.outer, st.outerPasses, each = other, advance, (at.count-met.ownPasses)/advance
		}
	}
	return each, unheard, nil
}

// isLongAround reports whether a stretch is long under way by itself, and has called the code of another.
func (st *stretch) isLongAround(inner *stretch) bool {
	outside := len(inner.callers) - len(st.callers)
	return st.jobs >= fewJobs && st.outer == nil && outside >= 0 && slices.Equal(inner.callers[outside:], st.callers)
}

// repeatsInside reports whether a site that is around another makes its passes inside that one. A container's call() starts
// the worker, and is then called for each job. Of a loop and the function in which it recurses, the loop is the outer one.
func (r *repeat) repeatsInside(inner *repeat) bool {
	_, isInside := r.around[inner.stretch.site]
	isLoopOfRecursion := inner.reenters && inner.stretch.site.kind == functionSite && r.stretch.site.kind != functionSite
	return isInside && r.reenters && !isLoopOfRecursion
}
