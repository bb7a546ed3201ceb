package builtins

import (
	"slices"
	"strings"
	"testing"
)

// A misspelt name, or a method listed under a class that only inherits it, would never be looked up.
func TestHoldingsNameRealParameters(t *testing.T) {
	for name, holding := range holdings {
		signature := Function(name)
		if class, method, ok := strings.Cut(name, "::"); ok && ClassNamed(class) != nil {
			signature = ClassNamed(class).Methods[method]
		}
		if signature == nil {
			t.Errorf("%s is not a built-in", name)
			continue
		}
		params := signature.Params
		for _, where := range slices.Concat(holding.Keeps, holding.Keys, []Where{holding.Holder}) {
			if int(where) >= len(params) && !params[len(params)-1].Variadic {
				t.Errorf("%s has no argument %d", name, where)
			}
		}
	}
}
