package wiring

import (
	"slices"

	"zvalens/analysis/index"
)

// testClasses are what the tests of a framework extend.
var testClasses = []string{`phpunit\framework\testcase`, `illuminate\foundation\testing\testcase`, `symfony\bundle\frameworkbundle\test\kerneltestcase`}

// IsTestCase reports whether a class holds tests.
func IsTestCase(class *index.Class) bool { return slices.ContainsFunc(testClasses, class.Is) }
