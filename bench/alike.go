package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// This file generates projects of many classes that are alike, in each way that could make the work grow with their square.

const fewClasses = 200

// In these, # stands for the number of a class and % for that of the next.
const (
	implementation = `class C# implements Part {
    private $owner, $part;
    function setOwner($owner) { $this->owner = $owner; }
    function add(Part $part) { $this->part = $part; $part->setOwner($this); }
    function put($part) { $this->part = $part; $part->setOwner($this); }
}`
	namesake = `class Owner { private $part; function __construct() { $this->part = new Part($this); } }
class Part { function __construct(private $owner) {} }
function make() { return new Owner; }`
	handler = `class Message# { public string $id; }
class Handler# {
    private array $done = [];
    function __construct(private Store $store) {}
    function __invoke(Message# $message) { $this->store->add($message->id); $this->done[] = $message; }
}`
	queuedJob = `class Service# {
    private $seen = [];
    function __construct(private $next) {}
    function add($id) { $this->seen[$id] = true; }
}
class Job# implements \Illuminate\Contracts\Queue\ShouldQueue {
    public string $id;
    function handle(Service# $service) { $service->add($this->id); }
}`
	binding = `$this->app->singleton(Service#::class, fn ($app) => new Service#($app->make(Service%::class)));` + "\n"
)

func manyImplementations(dir string, n int) error {
	return writeProject(dir, n, implementation, map[string]string{"src/Part.php": inApp("interface Part { function setOwner($owner); }")})
}

func manyNamesakes(dir string, n int) error {
	return writeProject(dir, n, namesake, map[string]string{})
}

func manyServices(dir string, n int) error {
	return writeProject(dir, n, handler, map[string]string{
		"src/Store.php": inApp("class Store { private array $seen = []; function add($id) { $this->seen[$id] = true; } }"),
		"config/services.yaml": "services:\n  _defaults: {autowire: true}\n  App\\Store: ~\n" +
			strings.Join(numbered("  App\\Handler#:\n    tags: [messenger.message_handler]\n", n), ""),
	})
}

func manyBindings(dir string, n int) error {
	return writeProject(dir, n, queuedJob, map[string]string{
		"src/Provider.php": inApp(`class Provider extends \Illuminate\Support\ServiceProvider { function register() {` +
			strings.Join(numbered(binding, n), "") + "} }"),
	})
}

func inApp(code string) string { return "<?php\nnamespace App;\n" + code + "\n" }

func numbered(pattern string, n int) (texts []string) {
	for i := range n {
		texts = append(texts, strings.NewReplacer("#", fmt.Sprint(i), "%", fmt.Sprint((i+1)%n)).Replace(pattern))
	}
	return texts
}

// writeProject writes some files, and n of a pattern, each in a folder of its own.
func writeProject(dir string, n int, pattern string, files map[string]string) error {
	files["composer.json"] = `{"require": {"php": "^8.2", "symfony/messenger": "*"}}`
	for i, code := range numbered(pattern, n) {
		files[fmt.Sprintf("src/%d/code.php", i)] = inApp(code)
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
