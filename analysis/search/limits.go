package search

const (
	searchBudget        = 500 // a small function gets more steps than each instruction of a large one
	searchStepsPerInstr = 12
	stepsPerCall        = 450 // what one call of the root may spend before its callees go unfollowed
	maxSearchPaths      = 4   // at one instruction
	maxSearchDepth      = 5
	maxSearchSize       = 80  // instructions of a callee that is followed only for what it returns
	thoroughDepth       = 2   // how deep a thorough search follows every call that may store
	maxCandidates       = 3   // implementations tried for one call
	searchPasses        = 2   // of an unknown loop; the second shows what one pass does to the next
	searchKnownPasses   = 12  // of a loop that known values decide
	maxSearchElements   = 16  // a foreach over a longer known array stops early
	maxForkedSlots      = 512 // the most variables with which both sides of a branch are taken: each fork copies them
)
