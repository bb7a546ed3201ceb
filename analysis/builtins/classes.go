// Package builtins says what PHP's own functions and classes do with the values they are given.
package builtins

import _ "embed"

// ClassModels is PHP source that holds values as the built-in classes do. A method that it leaves out
// is treated by its signature, as one that may keep, drop or return anything.
//
//go:embed classes.php
var ClassModels []byte

// DumpsPlainly reports whether Xdebug shows a built-in class's objects by their declared properties.
func DumpsPlainly(lowerName string) bool {
	return lowerName == "stdclass" || lowerName == "exception" || lowerName == "error"
}
