package zend

// What the code of a fix may use.
const (
	HasStaticClosures Change = 504
	HasFinally        Change = 505
	PushesNothing     Change = 703 // array_push() may be given no value, as when an empty array is spread
)
