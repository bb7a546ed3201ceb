package syntax

import "slices"

var superglobals = []string{"_GET", "_POST", "_COOKIE", "_FILES", "_SERVER", "_ENV", "_REQUEST", "_SESSION"}

// IsSuperglobal reports whether a variable is one of the arrays that PHP shows in every scope. $GLOBALS is not among them.
func IsSuperglobal(name string) bool {
	return name != "" && name[0] == '_' && slices.Contains(superglobals, name)
}
