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

// otherRuntimes are the queues and servers that call the user's code, and that no built-in stub knows.
var otherRuntimes = WordsOf(`bernard/bernard cakephp/queue chrisboulton/php-resque clue/framework-x codeigniter4/queue dereuromark/cakephp-queue
	easyswoole/easyswoole ecotone/ecotone enqueue/enqueue enqueue/enqueue-bundle hhxsv5/laravel-s imiphp/imi mateusjunges/laravel-kafka
	php-amqplib/rabbitmq-bundle php-pm/php-pm resque/php-resque slm/queue spiral/framework swarrot/swarrot swoft/framework swooletw/laravel-swoole
	temporal/sdk topthink/think-queue topthink/think-swoole woocommerce/action-scheduler yiisoft/queue yiisoft/yii2-queue`)

// Uncovered returns those that the project requires. Once it names jobs or has stubs of its own, it is taken to have seen to them.
func (w *Wiring) Uncovered() (packages []string) {
	for _, name := range w.project.Packages {
		if otherRuntimes[name] && w.project.Jobs == nil && w.project.Stubs == nil {
			packages = append(packages, name)
		}
	}
	return packages
}
