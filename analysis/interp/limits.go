package interp

// Budgets count steps and never seconds, so that results repeat.
const (
	scriptBudget    = 1_500_000 // enough to fill the root buffer a few times over, in about a second
	functionBudget  = 600       // plus stepsPerInstr for each instruction: a screen of hints costs about a parse
	stepsPerInstr   = 24
	hardStopSlack   = 50_000 // lets a small function finish on one path after its budget has gone
	slackPerInstr   = 200    // and a long one, whose nested loops each take three rounds
	maxSlackSize    = 4000   // instructions that earn such slack, so that a stop comes within a second
	undecidedBudget = 12_000 // plus stepsPerInstr: for a watched script, from its first fork or unseen call
	pollEvery       = 1024   // steps between two looks at the context: about a millisecond
	rationEvery     = 128    // and at a script's share
)

// Paths and loops, for counts.
const (
	maxPaths          = 16 // at one instruction of a script: four unknown branches stay exact
	maxFuncPaths      = 3  // in a function nearly every branch is unknown, and joins dominate its cost
	exactUnsurePasses = 24 // passes with unknown branches or calls that a known loop runs one by one
	maxFuncPasses     = 12 // of a known loop in a function, whose hint is a range over them anyway
	maxWidenings      = 8  // a loop that has not settled by then makes its variables unknown
	maxErrors         = 6  // of one instruction, each of which runs it again; a further one loses the counts
	memoDepth         = 40 // answers that a path remembers; every condition searches them
)

// Calls, for counts.
const (
	maxScriptDepth     = 400     // ordinary recursion, within Go's stack
	maxNesting         = 1200    // calls that the engine makes, such as destructors, count too
	maxFuncDepth       = 3       // a function's own run follows its helpers, and not the application
	maxFollowedSize    = 80      // instructions of such a helper: a longer one seldom leaves a count exact
	maxProofFunctions  = 32      // read to prove that a callee which is not followed only borrows a value
	proofBudget        = 200_000 // instructions read for all such proofs of a run: about a millisecond
	maxUnsureRecursion = 3       // levels of a recursion that unknown values decide
)

// Sizes past which a value becomes unknown, so that one instruction cannot take a whole budget.
const (
	MaxBuilt          = 20000 // elements of an array that a built-in makes
	MaxSampledLiteral = 12    // of a constant array under LinksOnly: it can hold no object
	maxDrained        = 1000  // values taken from an iterator at once
	maxAggregates     = 8     // getIterator() calls that each give another aggregate, which may never end
	maxWrappers       = 4     // ArrayObjects around one another, which may form a ring
	maxAliasedKeys    = 8     // entries that a write under an unknown key forgets one by one, and not all at once
	maxNamesakes      = 16    // methods of one name that say whether an unseen one takes a reference
	maxConstantDepth  = 16    // nesting that define() copies; an array may hold itself
	maxNameDepth      = 2     // nesting of the arrays of names that compact() is given, likewise
	maxStores         = 8     // writes of one statement that a hint can name
)

// What is kept between runs.
const (
	maxPooledWork = 400_000 // a machine that has done more has grown, and is not kept
	maxResolved   = 4096    // function names that a machine remembers the meaning of
)
