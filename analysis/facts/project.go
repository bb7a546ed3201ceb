package facts

import "regexp"

// Project is what settings and configuration files say of how a program runs. The zero Project says nothing.
type Project struct {
	Reports       func(path string) bool // false for vendor code; nil means that all is reported
	IsDevelopment func(path string) bool // true for what composer.json loads only for development; may be nil
	Jobs          []*regexp.Regexp       // functions and Class::method that run again and again
	LongLived     []*regexp.Regexp       // classes whose objects last as long as the process
	Packages      []string               // that composer.json requires
	IsLibrary     bool
	Services      []Service                 // in order: a later one overrides an earlier
	PackageOf     func(path string) Package // may be nil
}

// Package is what the nearest composer.json says of the code that a fix may change. The zero Package is open to any user.
type Package struct {
	IsApplication bool   // its type is "project", so that all the code that uses it is in the workspace
	OldestPHP     string // such as "7.1"; empty if it does not say
}

// Service is an entry of Symfony's service configuration.
type Service struct {
	Class    string   // in lower case; one that ends in a backslash stands for a namespace
	Folder   string   // for a namespace: where its services are
	Except   []string // and the files and folders there that are none
	Unshared bool
	Handles  []string // the methods that are message handlers
	Listens  []string // and those that are event listeners
	Reset    string   // the method that the kernel calls between jobs
}
