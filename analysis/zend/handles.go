package zend

// The collector frees a ring through a built-in object only if the object shows it what it holds.
// These say since when each does. It never looks inside a resource.
const (
	ShowsFilterCallback  Change = 800 // CallbackFilterIterator
	ShowsInnerIterator   Change = 801
	ShowsPDOCallbacks    Change = 801
	ShowsSQLiteCallbacks Change = 802
	ShowsFetchTarget     Change = 802 // PDOStatement
	ShowsFiberStack      Change = 802
	// These came some time between 8.3 and 8.5.
	MayShowAuthorizer          Change = 803
	MayShowFetchArguments      Change = 803
	MayShowStatementConnection Change = 803

	KeepsXPathCallbacks Change = 804 // registerPhpFunctions() takes callables, and not only names
)
