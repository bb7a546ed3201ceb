package zend

// Change is something that a version of PHP began to do, and that every later one does. Its value is
// that version: 802 for 8.2. This is the one place that knows a difference by its number.
type Change int

// Memory and the collector.
const (
	Collects                Change = 503 // there is a cycle collector
	BindsThis               Change = 504 // a closure holds the $this of the method that makes it
	CountsValues            Change = 700 // values are counted, and not the zvals around them
	SharesPropertyTables    Change = 702 // an object shares its table of properties with clones and casts
	SharesEmptyArray        Change = 703 // every empty array can be the same immutable one
	InternsDigits           Change = 703 // a one-digit integer converts to an interned string
	GrowsRootBuffer         Change = 703 // the buffer has a moving threshold, and no capacity
	DefersDestructedGarbage Change = 703 // garbage whose destructor has run is left for the next run
	KeepsFirstThreshold     Change = 801 // before it, a useful run leaves the threshold one lower than it began
	RerunsCollector         Change = 801 // and that run follows at once
	CastsWithoutTable       Change = 801 // an array cast builds no table of properties
	WidensClosures          Change = 801 // one takes the next size class
	TrimsBuffers            Change = 802 // a string that a built-in has put together in a buffer is cut to fit
	FitsFloatText           Change = 801 // the text of a float is not left in its buffer
	PacksValues             Change = 802 // a list stores bare values, and not buckets
	CollectsWeakMaps        Change = 803 // the collector frees a WeakMap value that holds its own key
	ClosesGeneratorsAtEnd   Change = 802 // in their turn among the last destructors, even with no finally block
	TalliesOnlyContainers   Change = 805 // gc_collect_cycles() leaves out strings and resources
	CachesStatelessClosures Change = 806 // a static closure with no variables, or f(...), is made once
)

// The language.
const (
	ThrowsErrors               Change = 700 // what was a fatal error throws an Error
	RefusesHexadecimalStrings  Change = 700 // '0x1A' is not numeric
	ThrowsOnMissingArgument    Change = 701
	RefusesDynamicScope        Change = 701 // extract() and its like cannot be called through a value
	ReadsWholeNumerals         Change = 701 // '1e3' is 1000 to every cast and operator
	IndexesStringsFromEnd      Change = 701 // and a write to an offset of '' makes no array
	ComparesNumbersAsText      Change = 800 // with a string that is not numeric
	HoldsIndexedObject         Change = 801 // while offsetGet() or offsetSet() runs
	ExpandsIterable            Change = 802 // the type is Traversable|array
	HidesSensitiveArguments    Change = 802
	DropsStrictLevel           Change = 804 // E_ALL lacks E_STRICT
	TypesProperties            Change = 704
	HasWeakReference           Change = 704
	ThrowsWhereItWarned        Change = 800 // bad arguments, keys and divisors, and properties of null
	RefusesRedeclaredBuiltins  Change = 800 // before it, a file's own function may predate the built-in
	IgnoresOldConstructors     Change = 800 // a method named after its class is no constructor
	DereferencesTraceArguments Change = 800
	PrintsFloatsWithoutLocale  Change = 800
	AllowsSpaceAfterNumber     Change = 800
	NamesAnonymousAfterParent  Change = 800
	MayAppendAfterNegativeKey  Change = 800 // it does, unless the array began as the shared empty one
	ListsParentPropertiesFirst Change = 801 // an object lists its properties in the order of their slots
	DeprecatesFractionalKeys   Change = 801 // so a literal with one is built at run time
	TypesExceptionProperties   Change = 801
	SharesInheritedStatics     Change = 801 // an inherited method has its parent's static variables
	EvaluatesEnumAtOnce        Change = 802 // a backed enum's constants and table of cases, on first use
	CopiesBeforeCoalescing     Change = 802 // $a[k] ??= $a stores a copy
	AppendsAfterNegativeKey    Change = 803
	KeepsPositionOnSeparation  Change = 803 // a foreach by reference does not start again
	CompilesSprintf            Change = 804 // a simple format becomes a concatenation
	DeprecatesNullKeys         Change = 805 // so a literal with one is built at run time
)

// Built-in functions and classes.
const (
	InternsChr               Change = 701
	InternsTypeNames         Change = 702 // gettype()
	ReturnsUnchangedArray    Change = 702 // array_values(), array_keys() and array_unique() may return their argument
	MayReturnMergeArgument   Change = 703 // array_merge() with one of two arrays empty
	HasHandleObjects         Change = 800 // curl, XML and other handles are objects, not resources
	HasDebugType             Change = 800
	SortsStably              Change = 800
	SubstrIsNeverFalse       Change = 800
	MayShareEmptyResults     Change = 800 // array_filter() and array_chunk() began to, some time before 8.2
	SharesEmptyResults       Change = 802
	SharesShortParts         Change = 802 // substr() and explode() intern one character, and substr() returns a whole string
	InlinesOnlyFlatArrays    Change = 802 // a class constant that nests arrays, or has over 50 entries, is not copied into code
	ReusesSoleArgument       Change = 803 // an array that nothing else holds is changed, not copied
	FixedArrayListsInPlace   Change = 803 // dumping an SplFixedArray leaves no copy of its elements
	MayLendCallbackArguments Change = 803 // array_map() and its like began to, some time before 8.5
	ThrowsOutOfBounds        Change = 804 // SplFixedArray, in place of a RuntimeException
	LendsCallbackArguments   Change = 805
	TrimsFormFeed            Change = 806
	MayCompileArrayMap       Change = 806 // with f(...) as its callback it becomes a foreach
)

// Syntax and classes that older versions lack. The analysis reads them under any version.
const (
	ParsesClosures             Change = 503
	ParsesNamespaces           Change = 503
	ParsesShortArrays          Change = 504
	ParsesTraits               Change = 504
	ParsesGenerators           Change = 505
	ParsesFinally              Change = 505
	ParsesSpread               Change = 506
	ParsesAnonymousClasses     Change = 700
	ParsesReturnTypes          Change = 700
	ParsesCoalescing           Change = 700
	ParsesCoalescingAssignment Change = 704
	ParsesArrowFunctions       Change = 704
	ParsesNullsafe             Change = 800
	ParsesMatch                Change = 800
	ParsesPromotion            Change = 800
	HasWeakMap                 Change = 800
	ParsesReadonly             Change = 801
	ParsesEnums                Change = 801
	ParsesFirstClassCallables  Change = 801
	HasFibers                  Change = 801
	ParsesHooks                Change = 804
	ParsesPipes                Change = 805
)

// Dumps.
const (
	hasXdebug3                 Change = 702
	DumpsShortestFloat         Change = 800
	DumpsReferencesAndInterned Change = 801 // debug_zval_dump() names both, and sees recursion at once
	DumpsClosureFunction       Change = 802
	DumpsPacked                Change = 804
	DumpsNewMembers            Change = 804 // of closures, generators and weak references; hooks and asymmetric visibility
)

// Where comparison with real engines begins or ends. On the other side, what they name is uncertain.
const (
	DumpsAreKnown          Change = 704 // closures, resources, long strings and paths
	InliningIsKnown        Change = 704 // which class constants the compiler copies into code
	BuiltinSharingIsKnown  Change = 704 // which results are interned, or are an argument itself
	ContainerDumpsAreKnown Change = 800
	MayMoveCaseTable       Change = 803
	MovesResourceNumbers   Change = 803
)

// String returns the version, such as "8.2".
func (c Change) String() string { return Engine{number: int(c)}.Version() }

// Has reports whether the engine has a change.
func (e Engine) Has(change Change) bool { return e.number >= int(change) }
