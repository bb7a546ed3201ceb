package search

// A search gets steps for the code that it runs, so that a long function costs no verdict. One that
// passes them says so.
const (
	baseSteps     = 12_000 // for the loops and paths of a small function
	stepsPerInstr = 8      // for each instruction of the root, and of each callee when it is first followed
	cleanUpSteps  = 1000   // for each method that is tried as a ring's clean-up
)

const (
	maxPaths         = 4  // at one instruction, besides those that have made a link which none of these has
	maxDepth         = 64 // of calls: far past any chain of forwarding methods, and within Go's stack
	maxRecursion     = 3  // calls of one function under way: enough to clean up a parent, its child and theirs
	unknownPasses    = 2  // of an unknown loop; the second shows what one pass does to the next
	knownPasses      = 12 // of a loop that known values decide; its counters then stand for any later pass
	maxElements      = 16 // likewise, of a foreach over a known array
	maxArrayNest     = 8  // of arrays in one property; with references they may form a ring
	maxCopyDepth     = 2  // of calls that are followed to see an array copied: a getter, setter or wither, and its helper
	maxCleanUpGuards = 2  // conditional calls on a clean-up's way to the cut: is it still open, and is that part there
	maxLoopNest      = 2  // loops inside more than these run once, or passes would multiply
)
