package jobs

const (
	// The first pass sets up what is lazy. What the other three each add must all be there at the end,
	// so that keeping the current value and the one before is no growth.
	passes    = 4
	allPasses = 1<<passes - 2 // as bits, without the first

	jobSteps     = 120_000    // for a job and its set-up: there are few, and each runs four times
	writerSteps  = 24_000     // for a function that writes a static: there are many, and only its way there is followed
	setUpSteps   = 4000       // for each call before the loop; past them its objects are merely unknown
	librarySteps = 3000       // for one call into a library, besides those that may remove something
	thoroughness = 4          // times as many for the run that confirms what another has found
	maxPaths     = 4          // at one instruction, besides those that add or remove what none of these does
	maxDepth     = 40         // of calls
	maxSideDepth = 3          // of calls that neither add nor remove, and are followed for a flag or a result
	sideShare    = 4          // and only until a pass has spent this part of its steps
	maxFruitless = 2 * passes // how often one call is followed for what it may add, while it adds nothing
	innerPasses  = 2          // of an unknown loop inside a job
	knownPasses  = 16         // of one that known values decide
)

// How many keys are so few that a holder which has them all is no leak.
const (
	maxFewNumbers    = 1 << 16
	maxFewCharacters = 4 // as many, if they are the digits of a hash
)

// How far the call graph is searched. Each is the depth of a few wrappers; none decides what a run shows.
const (
	maxWaitDepth    = 4 // from a loop down to a call that waits
	maxCallerDepth  = 3 // from a loop or a writer up to the code that sets it up or cleans up after it
	maxCallersTried = 6 // at each level
	maxJobDepth     = 6 // from a job down to a ring that it is said to make
	maxUseDepth     = 3 // from a key down to its use as the name of a class
)
