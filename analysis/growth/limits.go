package growth

const (
	// Two passes set up what is lazy, and show which numbers count. What the other three each add must all be there at the end,
	// so that keeping the current value and the one before is no growth.
	warmUp = 2
	passes = warmUp + 3

	passSteps           = 30_000 // for one pass of a job
	writerSteps         = 6000   // for one of a function that writes a static: there are many, and only its way there is followed
	setUpSteps          = 4000   // for each call before the loop; past them its objects are merely unknown
	librarySteps        = 3000   // for one call into a library, besides those that may remove something
	sideCallsInOne      = 12     // under a call that neither adds nor removes, and is followed for a flag or a result
	sideCallsInPass     = 100
	thoroughCalls       = 800 // in a pass of the run that confirms
	sideShare           = 4   // and only until a pass has spent this part of its steps
	stepsPerInstruction = 4   // besides those, for each function of the user's, the first time in a pass
	maxGranted          = 100 // functions, in the pass of a loop
	thoroughness        = 4   // times as many for the run that confirms what another has found
	maxPaths            = 4   // at one instruction, besides those that add or remove what none of these does
	maxDepth            = 200 // of calls
	maxFruitless        = 8   // how often one call is followed for what it may add, while it adds nothing
	innerPasses         = 2   // of an unknown loop inside a job
	knownPasses         = 16  // of one that known values decide
)

// How many keys are so few that a holder which has them all is no leak.
const (
	maxFewNumbers    = 1 << 16
	maxFewCharacters = 4 // as many, if they are the digits of a hash
)

// maxLoopsTried is how many loops over rows are run through one function. The others are told to be incomplete.
const maxLoopsTried = 3

// How far up the callers of a loop or a writer are run. Past that, the last one that was run stands for them.
const (
	maxCallerDepth  = 3
	maxCallersTried = 6 // at each level
)

// maxNearCutters is how many callers of the code that may empty a holder are followed for that.
// The run that confirms follows more of them, and all others that are not tangled.
const maxNearCutters = 64
