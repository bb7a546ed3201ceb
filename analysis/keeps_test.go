package analysis

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/facts"
)

const (
	keepsTypes = `class Lazy { public $a; } `
	keepsClass = `class Owner {
    public $h; public $k;
    function make() { %s }
    function m() { return 0; }
    static function s() {}
    function g() { yield 1; }
    function e($o) { return new Exception; }
    function __toString() { return 'x'; }
}
`
	keepsDriver = `foreach (['curl', 'xml', 'dom', 'xsl', 'pdo', 'pdo_sqlite', 'sqlite3', 'zip'] as $name) { extension_loaded($name) || dl($name); }
if (class_exists('PDOStatement')) { class Statement extends PDOStatement { private function __construct() {} } }
$owner = new Owner;
try { $owner->make(); } catch (Throwable $unsupported) { exit('-'); }
$weak = WeakReference::create($owner);
unset($owner);
if (!$weak->get()) { exit('free'); }
gc_collect_cycles(); gc_collect_cycles();
echo $weak->get() ? 'never' : 'gc';`
)

// eachKeepsCase visits each recorded outcome in testdata/keeps.txt.
func eachKeepsCase(t *testing.T, visit func(version, outcome, code string)) {
	t.Helper()
	text, err := os.ReadFile("testdata/keeps.txt")
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(string(text))), func(line string) bool { return line[0] == '#' })
	versions := strings.Fields(lines[0])
	for _, line := range lines[1:] {
		fields := strings.Fields(line)
		for i, version := range versions {
			if fields[i] != "-" {
				visit(version, fields[i], strings.Join(fields[len(versions):], " "))
			}
		}
	}
}

func TestWhatBuiltinsKeep(t *testing.T) {
	wrong := map[string]bool{}
	eachKeepsCase(t, func(version, want, code string) {
		program := "<?php " + keepsTypes + fmt.Sprintf(keepsClass, code)
		got, findings := "free", open(t, program, version).warnings()
		if len(findings) > 0 {
			got = "gc"
		}
		if slices.ContainsFunc(findings, func(f facts.Finding) bool { return strings.Contains(f.Message, "it never looks inside") }) {
			got = "never"
		}
		if strings.Contains(describeFindings(findings), "$(") {
			t.Errorf("a hidden name shows: %s", describeFindings(findings))
		}
		if strings.HasPrefix(code, "missed:") {
			wrong[code] = wrong[code] || got != want
		} else if got != want {
			t.Errorf("on PHP %s got %s, want %s: %s", version, got, want, code)
		}
	})
	for code, isWrong := range wrong {
		if !isWrong {
			t.Errorf("this is right now, so take its mark off: %s", code)
		}
	}
	failOnFaults(t, "keeps.txt")
}

func TestKeepsOnRealPHP(t *testing.T) {
	running, compared := phpVersion(t), 0
	eachKeepsCase(t, func(version, want, code string) {
		if version != running {
			return
		}
		got := php(t, "<?php "+keepsTypes+fmt.Sprintf(keepsClass, code)+keepsDriver, "-d", "error_reporting=0")
		if compared++; got != want && got != "-" {
			t.Errorf("PHP gives %s, not %s: %s", got, want, code)
		}
	})
	if compared == 0 {
		t.Skipf("nothing is recorded for PHP %s", running)
	}
}

// A handle that comes from outside has no class to be named by, and version 0.1.0 spelled it by the call.
func TestHandlesOfUnknownClass(t *testing.T) {
	for code, want := range map[string]string{
		`curl_setopt($this->h, CURLOPT_WRITEFUNCTION, [$this, 'm']);`:                                     "Owner → $h → curl handle → Owner",
		`xml_set_object($this->h, $this);`:                                                                "Owner → $h → XML parser → Owner",
		`$c = curl_init(); curl_setopt($c, CURLOPT_PRIVATE, $this); curl_multi_add_handle($this->h, $c);`: "Owner → $h → curl multi handle → CurlHandle → Owner",
	} {
		findings := open(t, "<?php "+fmt.Sprintf(keepsClass, code), "8.2").warnings()
		if len(findings) != 1 || findings[0].Subject != want {
			t.Errorf("want %s, got:\n%s", want, describeFindings(findings))
		}
	}
}
