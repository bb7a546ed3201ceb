package facts

import "regexp"

// Project is what settings and configuration files say of how a program runs. The zero Project says nothing.
type Project struct {
	Root          string
	Stubs         [][]byte                  // the text of the project's own
	Reports       func(path string) bool    // false for vendor code; nil means that all is reported
	IsDevelopment func(path string) bool    // true for what composer.json loads only for development; may be nil
	Jobs          []Pattern                 // functions and Class::method that run again and again
	LongLived     []Pattern                 // classes whose objects last as long as the process
	Packages      []string                  // that composer.json requires
	IsLibrary     bool                      // composer.json gives it a type, and not "project"
	IsApplication bool                      // it gives that
	Services      []Service                 // in order: a later one overrides an earlier
	PackageOf     func(path string) Package // may be nil
}

// Package is what the nearest composer.json says of the code that a fix may change. The zero Package is open to any user.
type Package struct {
	IsApplication bool   // its type is "project", so that all the code that uses it is in the workspace
	OldestPHP     string // such as "7.1"; empty if it does not say
}

// Service is an entry of Symfony's service configuration. Its names are in lower case.
type Service struct {
	ID, Class, Alias, Decorates string
	// For a folder of services, ID is their namespace, and Resource and Except are patterns that start at Dir.
	Dir, Resource  string
	Except         []string
	IsForInstances bool // it only gives its tags to the services that are of its Class
	Unshared       bool
	IsManual       bool // interfaces and attributes give it no tags
	Tags           []Tag
}

// Tag is a tag of a service.
type Tag struct{ Name, Method, Event string }

// Pattern is a name in the settings, in which * stands for any text.
type Pattern struct {
	*regexp.Regexp
	Text string
}
