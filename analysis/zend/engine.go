// Package zend knows what each generation of PHP's engine does with memory.
package zend

import (
	"fmt"
	"slices"
	"strings"
)

// Versions lists the versions that have a memory model, oldest first.
var Versions = []string{
	"5.2", "5.3", "5.4", "5.5", "5.6", "7.0", "7.1", "7.2", "7.3", "7.4", "8.0", "8.1", "8.2", "8.3", "8.4", "8.5", "8.6",
}

// DefaultVersion is assumed when nothing chooses another.
const DefaultVersion = "8.5"

// Engine is a version of PHP and whether OPcache is on. Make one with NewEngine.
type Engine struct {
	number    int // 802 for 8.2
	opcache   bool
	linksOnly bool
}

// NewEngine returns the engine for one of Versions.
func NewEngine(version string, opcache bool) (Engine, error) {
	if !slices.Contains(Versions, version) {
		return Engine{}, fmt.Errorf("unknown PHP version %q: choose one of %s", version, strings.Join(Versions, ", "))
	}
	return Engine{number: int(version[0]-'0')*100 + int(version[2]-'0'), opcache: opcache}, nil
}

// Version returns the version, such as "8.2".
func (e Engine) Version() string { return fmt.Sprintf("%d.%d", e.number/100, e.number%100) }

// OPcache reports whether OPcache is on.
func (e Engine) OPcache() bool { return e.opcache }

// Optimises reports whether OPcache's optimiser may have changed what the code counts.
func (e Engine) Optimises() bool { return e.opcache && !e.linksOnly && e.Has(CountsValues) }

func (e Engine) String() string {
	if e.opcache {
		return "PHP " + e.Version() + " with OPcache"
	}
	return "PHP " + e.Version()
}

// CountsContainers reports whether the engine counts zval containers, as PHP 5 does, or values.
func (e Engine) CountsContainers() bool { return !e.Has(CountsValues) && !e.linksOnly }

// LinksOnly returns an engine with the same language, whose memory shows only who holds whom: it counts
// values, interns every string, has immutable literals and buffers no root. The rings are the same.
func (e Engine) LinksOnly() Engine {
	e.linksOnly = true
	return e
}

// Dialect names the Xdebug that goes with the engine, and so the form of its dumps.
type Dialect uint8

// The dialects.
const (
	Xdebug2ForPHP5 Dialect = iota
	Xdebug2                // PHP 7.0 and 7.1, whose marks for uncounted values no recording confirms
	Xdebug3
)

// Dialect returns the form of the engine's dumps.
func (e Engine) Dialect() Dialect {
	switch {
	case e.Has(hasXdebug3):
		return Xdebug3
	case e.Has(CountsValues):
		return Xdebug2
	default:
		return Xdebug2ForPHP5
	}
}

// SharesEmptyArray reports whether every empty array can be the same immutable one.
func (e Engine) SharesEmptyArray() bool { return e.Has(SharesEmptyArray) || e.linksOnly }
