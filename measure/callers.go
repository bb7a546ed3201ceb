package measure

import (
	"slices"

	"zvalens/analysis/sites"
)

const (
	// enoughCalls is how many times an adding statement is traced to the project, for one holder.
	enoughCalls = 6
	// mostTries is how many of its passes are looked at after a census, while they add to other objects or come from no project file.
	mostTries = 24
)

// trail is what was seen of one adding statement, and one holder that it may add to.
type trail struct {
	holder  label
	lenders []*write // if the statement adds through a parameter, those that may have passed the holder
	owner   int      // the id of the holder's object, or 0 if any pass counts
	calls   []frame  // the project's nearest call to the statement's file
	outside int      // how many frames are outside the job
	caught  int
	found   int // of those, the passes that came from the project
	missed  int
	tries   int // those left
}

// ownerFor returns the object that $this must be, for a statement to add to a node.
func ownerFor(adder *write, n *node) int {
	if adder.Own && adder.Kind == sites.Property && n.owners == 1 {
		return n.firstOwner
	}
	return 0
}

func (w *watcher) trailOf(adder *write, n *node) *trail {
	owner := ownerFor(adder, n)
	if i := slices.IndexFunc(w.trails[adder.site], func(t *trail) bool { return t.owner == owner && t.holder == n.label }); i >= 0 {
		return w.trails[adder.site][i]
	}
	t := &trail{holder: n.label, owner: owner}
	w.trails[adder.site] = append(w.trails[adder.site], t)
	return t
}

// seekCallers returns the adding statements of some nodes, which should report their next passes.
func (w *watcher) seekCallers(st *stretch, suspects []*node) (wanted []int) {
	for _, suspect := range suspects {
		direct := w.code.writesOf(suspect.label)
		lenders := slices.DeleteFunc(slices.Clone(direct), func(direct *write) bool { return direct.How != sites.Lends })
		for i, adder := range w.code.throughReferences(direct, w.passes) {
			if adder.site == nil {
				continue
			}
			if t := w.trailOf(adder, suspect); t.found < enoughCalls {
				t.tries, t.outside, wanted = mostTries, len(st.callers), append(wanted, adder.site.id)
				if b := adder.file.borrower(adder.Write); i >= len(direct) && b != nil && b.Position != sites.Returned {
					t.lenders = lenders
				}
			}
		}
	}
	return wanted
}

// noteCallers takes such a report, and returns 1 if the next pass is wanted too.
func (w *watcher) noteCallers(s *site, object int, frames []frame) (countdown int) {
	for _, t := range w.trails[s] {
		switch {
		case t.tries == 0:
		case t.owner != 0 && t.owner != object, t.lenders != nil && !slices.ContainsFunc(frames, t.isInLender):
			t.missed, t.tries = t.missed+1, t.tries-1
		default:
			t.caught, t.tries = t.caught+1, t.tries-1
			callers := frames[1:max(1, len(frames)-t.outside)]
			i := slices.IndexFunc(callers, func(at frame) bool { return at.file != nil && at.file.inProject })
			if i >= 0 && callers[i].file != s.file {
				t.calls = append(t.calls, callers[i])
			}
			if i >= 0 || s.file.inProject {
				t.found, t.tries = t.found+1, 0
			}
		}
		countdown = max(countdown, min(1, t.tries))
	}
	return countdown
}

func (t *trail) isInLender(at frame) bool {
	return slices.ContainsFunc(t.lenders, func(lender *write) bool { return at.file == lender.file && at.file.funcAt(at.line) == lender.Func })
}

// addersTo leaves out the statements that were only ever seen adding to other objects, if some were seen adding to this one.
func (w *watcher) addersTo(n *node, adders []*write) []*write {
	if !slices.ContainsFunc(adders, func(adder *write) bool { return w.trailOf(adder, n).caught > 0 }) {
		return adders
	}
	return slices.DeleteFunc(adders, func(adder *write) bool { t := w.trailOf(adder, n); return t.caught == 0 && t.missed > 0 })
}
