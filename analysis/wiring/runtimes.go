package wiring

import (
	"slices"

	"zvalens/analysis/index"
)

// readMiddleware lets every PSR-15 middleware clean up after a request, a library's too: the pipeline is set by configuration that is not read.
func (b *builder) readMiddleware() {
	const middleware = `psr\http\server\middlewareinterface`
	for _, fn := range b.index.MethodsNamed("process") {
		if class := b.index.Link(fn.Class); class.Is(middleware) && !class.IsAbstract() && !b.source.IsTest(fn) {
			b.listen("psr.middleware", Callback{Service: class.Key, Method: "process"})
		}
	}
}

// testClasses are what the tests of a framework extend.
var testClasses = []string{`phpunit\framework\testcase`, `illuminate\foundation\testing\testcase`, `symfony\bundle\frameworkbundle\test\kerneltestcase`}

// IsTestCase reports whether a class holds tests.
func IsTestCase(class *index.Class) bool { return slices.ContainsFunc(testClasses, class.Is) }
