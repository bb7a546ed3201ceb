package cycle

import (
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/search"
	"zvalens/analysis/zend"
)

// blindSpot is a hold of a built-in object or handle that the collector does not see.
type blindSpot struct {
	class string      // in lower case; empty for any
	key   string      // how the hidden or modelled property starts
	until zend.Change // zero if no version sees it
	noun  string
}

func slot(name string) string { return builtins.SlotKey(name, "") }

// The first row that fits an edge counts.
var blindSpots = []blindSpot{
	{"", slot(builtins.StreamContext), 0, "a stream context"},
	{"", "(" + builtins.Curl, zend.HasHandleObjects, "a curl handle"},
	{"", "(" + builtins.XML, zend.HasHandleObjects, "an XML parser"},
	{"callbackfilteriterator", "callback", zend.ShowsFilterCallback, "an iterator that wraps another"},
	{"callbackfilteriterator", slot("iterator") + "1", zend.ShowsFilterCallback, "an iterator that wraps another"},
	{"outeriterator", "", zend.ShowsInnerIterator, "an iterator that wraps another"},
	{"sqlite3", slot(builtins.Callbacks), zend.ShowsSQLiteCallbacks, "an SQLite3 connection"},
	{"sqlite3", slot(builtins.Authorizer), zend.MayShowAuthorizer, "an SQLite3 connection"},
	{"sqlite3stmt", "", 0, "an SQLite3 statement"},
	{"pdo", slot(builtins.Callbacks), zend.ShowsPDOCallbacks, "a PDO connection"},
	{"pdostatement", slot(builtins.Connection), zend.MayShowStatementConnection, "a PDO statement"},
	{"pdostatement", slot("fetch") + "2", zend.MayShowFetchArguments, "a PDO statement"},
	{"pdostatement", "", zend.ShowsFetchTarget, "a PDO statement"},
	{"fiber", slot(builtins.FiberStack), zend.ShowsFiberStack, "a suspended fiber"},
	{"ziparchive", "", 0, "a ZipArchive"},
}

// blindSpotOf returns what hides a ring from the collector of an engine, or nil.
func blindSpotOf(edges []search.Edge, engine zend.Engine) *blindSpot {
	for _, edge := range edges {
		for i, spot := range blindSpots {
			if !isInternal(edge) || !strings.HasPrefix(edge.Key, spot.key) || spot.class != "" && (edge.Class == nil || !edge.Class.Is(spot.class)) {
				continue
			}
			if spot.until == 0 || !engine.Has(spot.until) {
				return &blindSpots[i]
			}
			break
		}
	}
	return nil
}
