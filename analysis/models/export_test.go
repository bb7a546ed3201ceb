package models

import (
	"maps"
	"slices"
)

// Modelled lists the functions and methods that have a model here.
func Modelled() []string { return slices.Sorted(maps.Keys(natives)) }
