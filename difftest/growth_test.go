package difftest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
	"zvalens/workspace"
)

func TestGrowthFindings(t *testing.T) {
	for _, path := range slices.Concat(casePaths(t, "growth", ".txtar"), casePaths(t, "growth-hard", ".txtar")) {
		t.Run(caseName(path), func(t *testing.T) { checkGrowthCase(t, readLeakCase(t, path), nil) })
	}
}

func TestGrowthFindingsThroughLibraries(t *testing.T) {
	needPHP(t)
	for _, path := range casePaths(t, "growth-libraries", ".txtar") {
		t.Run(caseName(path), func(t *testing.T) { checkGrowthCase(t, readLeakCase(t, path), needDebianLibraries(t, path)) })
	}
}

func checkGrowthCase(t *testing.T, c leakCase, libraries []string) {
	t.Helper()
	for _, wrong := range growthIn(t, c.variants["fixed"], libraries) {
		t.Errorf("false alarm at fixed%s:%d: %s", wrong.Path, wrong.Line, wrong.Message)
	}
	if len(c.Lines) == 0 {
		return
	}
	findings := growthIn(t, c.variants["leaky"], libraries)
	switch at := slices.IndexFunc(findings, c.isOnRing); {
	case at >= 0 && c.KnownMiss != "":
		t.Error("the leak is found now: remove knownMiss")
	case at < 0 && c.KnownMiss == "":
		t.Errorf("missed: %s (%d findings on other lines)", c.Kind, len(findings))
	case at >= 0 && c.Tier == "worker" && findings[at].Severity != facts.Warning:
		t.Errorf("the job is not seen: %s", findings[at].Message)
	}
}

// growthIn checks a project on disk, with some libraries in its vendor folder. The paths of its findings start at the project.
func growthIn(t *testing.T, sources Sources, libraries []string) []facts.Finding {
	t.Helper()
	return growthWith(t, sources, new(analysis.Snapshot).With(filesIn(t, libraries...)...))
}

func filesIn(t *testing.T, folders ...string) []*analysis.File {
	t.Helper()
	paths, _, err := workspace.Discover(t.Context(), folders...)
	if err != nil {
		t.Fatal(err)
	}
	files, _, err := workspace.Load(t.Context(), paths, func(_, _ int) {})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// growthWith is growthIn for libraries that are already read. An internal error fails the test.
func growthWith(t *testing.T, sources Sources, installed *analysis.Snapshot) (findings []facts.Finding) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root := workspace.Abs(t.TempDir())
	for name, text := range sources {
		if path := filepath.Join(root, name); name != "drive.php" && name != "outside.php" {
			must(os.MkdirAll(filepath.Dir(path), 0o700))
			must(os.WriteFile(path, []byte(text), 0o600))
		}
	}
	files := filesIn(t, root)
	project, err := workspace.Open(root)
	must(err)
	engine, err := zend.NewEngine("8.2", false)
	must(err)
	known := project.Facts()
	known.Reports = func(path string) bool { return workspace.Within(root, path) }
	snapshot := installed.In(known).With(files...)
	for _, file := range files {
		all, err := snapshot.Findings(t.Context(), file.Path(), engine)
		must(err)
		for _, f := range all {
			f.Path, f.Related = strings.TrimPrefix(f.Path, root), slices.Clone(f.Related)
			for i := range f.Related {
				f.Related[i].Path = strings.TrimPrefix(f.Related[i].Path, root)
			}
			if f.Code == facts.CodeGrowth {
				findings = append(findings, f)
			} else if strings.Contains(f.Message, "internal error") {
				t.Error(f.Message)
			}
		}
	}
	return findings
}

// A library has paths that only some configuration takes. A run must not take them for the user's.
func TestGrowthNeedsMoreThanAPathInALibrary(t *testing.T) {
	const library = `<?php
class Container {
    static Container $instance;
    private array $shared, $instances;
    function make(string $class) {
        if (isset($this->instances[$class])) { return $this->instances[$class]; }
        $object = new $class;
        if (isset($this->shared[$class])) { $this->instances[$class] = $object; }
        return $object;
    }
}
function app(string $class) { return Container::$instance->make($class); }
interface Encoder { function encode($value); }
class TracingEncoder implements Encoder { private $traces = []; function encode($value) { $this->traces[] = $value; } }
class PlainEncoder implements Encoder { private $types = []; function encode($value) { $this->types[gettype($value)] = true; } }
class Connection {
    protected $logs = false;
    protected $log = [];
    function reconnect() {}
    function query($sql) { if ($this->logs) { $this->log[] = $sql; } }
}`
	vendor := t.TempDir()
	if err := os.WriteFile(filepath.Join(vendor, "library.php"), []byte(library), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, job := range map[string]string{
		"an object that the container does not share": `app(Batch::class)->add($message);`,
		"one implementation of several":               `$encoder->encode($message);`,
		"a switch that one path has looked at":        `if ($message->isBig) { $db->reconnect(); } $db->query($message->sql);`,
	} {
		worker := `<?php
interface Queue { function next(); }
class Batch { private array $all = []; function add($one) { $this->all[] = $one; } }
function work(Queue $queue, Connection $db, Encoder $encoder) { while ($message = $queue->next()) { ` + job + ` } }`
		if findings := growthIn(t, Sources{"src/worker.php": worker}, []string{vendor}); len(findings) > 0 {
			t.Errorf("%s: %v", name, findings)
		}
	}
}

func TestAnObjectMadeByALateJobIsNoChain(t *testing.T) {
	findings := growthWith(t, Sources{"a.php": `<?php
		final class Report {
			private array $lines = [];
			public function add(array $lines): void { $this->lines = array_merge($this->lines, $lines); }
		}
		final class Checker {
			private ?Report $report = null;
			public function check($row): void { ($this->report ??= new Report())->add([sprintf('%d checked', $row->id)]); }
		}
		#[Symfony\Component\Messenger\Attribute\AsMessageHandler]
		final class Handler {
			public function __construct(private readonly Checker $checker) {}
			public function __invoke(stdClass $message): void { if ($message->row !== null) { $this->checker->check($message->row); } }
		}`}, new(analysis.Snapshot))
	if len(findings) != 1 || !strings.HasPrefix(findings[0].Message, "Report::$lines gains") {
		t.Errorf("got %v", findings)
	}
}

func TestALibrarysLogBehindASwitchIsARemark(t *testing.T) {
	findings := growthWith(t, Sources{"composer.json": `{"type": "library"}`, "a.php": `<?php
		class Debug {
			public static $isOn = false, $switched = [], $always = [];
			public static function start() { self::$isOn = true; }
			public static function warn($text) { if (self::$isOn) { self::$switched[] = ['text' => $text]; } }
			public static function note($text) { self::$always[] = ['text' => $text]; }
		}`}, new(analysis.Snapshot))
	if len(findings) != 2 {
		t.Fatalf("got %v", findings)
	}
	for _, f := range findings {
		isSwitched := strings.HasPrefix(f.Message, "Debug::$switched")
		if isSwitched != (f.Severity == facts.Information) || isSwitched != strings.Contains(f.Message, "A static flag guards it") {
			t.Errorf("%v: %s", f.Severity, f.Message)
		}
	}
}
