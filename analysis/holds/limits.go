package holds

// Past each of these a summary gets coarser, and so nominates more. None loses a link.
const (
	maxParams   = 12 // later parameters share one input, so that all inputs fit a word
	maxCaptures = 8  // likewise
	maxPorts    = 64 // a set of ports is one word; later properties of an input share a port
	maxLinks    = 32 // each is an edge in every caller; past them the links name no property
)
