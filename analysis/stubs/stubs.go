// Package stubs has short PHP that says what frameworks do with the user's code. docs/stubs.md describes its language.
package stubs

import "embed"

// Files holds one stub for each family of packages.
//
//go:embed *.php
var Files embed.FS
