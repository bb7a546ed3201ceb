package lsp

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"zvalens/analysis/zend"
)

func (e *editor) wantEngine(document, want string) {
	e.t.Helper()
	got := e.engine(document)
	equal(e.t, want, fmt.Sprintf("%s %v %s", got.PHP, got.OPcache, got.Source))
}

func TestEngineFollowsTheProjectAndTheSettings(t *testing.T) {
	dir := folder(t, map[string]string{"old/composer.json": `{"require": {"php": "^5.3"}}`})
	file := fileURI(dir, "a.php")
	e := start(t, nil, dir)
	e.wantEngine(file, "8.5 false default")
	e.wantEngine(fileURI(dir, "old/src/a.php"), "5.6 false composer.json")

	save(t, dir, "zvalens.toml", "php = \"7.4\"\nopcache = true\n")
	e.changedOnDisk(created, dir, "zvalens.toml")
	e.awaitMethod("zvalens/engineChanged")
	e.wantEngine(file, "7.4 true zvalens.toml")
	e.wantEngine(scratch, "7.4 true zvalens.toml")

	e.configure(object{"php": "8.2", "opcache": false})
	e.awaitMethod("zvalens/engineChanged")
	e.wantEngine(file, "8.2 false settings")
	e.configure(object{"php": "", "opcache": nil})
	e.wantEngine(file, "7.4 true zvalens.toml")
}

func TestSettingsWinOverOptionsAndOptionsOverFlags(t *testing.T) {
	e := connect(t, newServer(Options{PHP: "5.6", OPcache: new(true)}))
	e.initialize(object{"initializationOptions": object{"php": "7.4", "opcache": false}})
	e.wantEngine(scratch, "7.4 false settings")
	e.configure(object{"hints": []any{}})
	e.wantEngine(scratch, "7.4 false settings")
	e.configure(object{"php": "8.0"})
	e.wantEngine(scratch, "8.0 false settings")
	e.configure(object{"php": "", "opcache": nil})
	e.wantEngine(scratch, "5.6 true command line")
}

func TestSettingsAreAskedFor(t *testing.T) {
	e := connect(t, newServer(Options{}))
	for i, version := range []string{"7.0", "8.1"} {
		e.mu.Lock()
		e.configuration = object{"php": version}
		e.mu.Unlock()
		if i == 0 {
			e.initialize(object{"capabilities": object{"workspace": object{"configuration": true}}})
		} else {
			e.notify("workspace/didChangeConfiguration", object{"settings": nil})
		}
		e.awaitMethod("workspace/configuration", `"zvalens"`)
		e.awaitMethod("zvalens/engineChanged")
		e.wantEngine(scratch, version+" false settings")
	}
}

func TestABadSettingCostsOnlyItself(t *testing.T) {
	e := start(t, object{"initializationOptions": object{"php": "9.9", "opcache": true}})
	e.awaitMethod("window/showMessage", "9.9", "8.5")
	e.wantEngine(scratch, "8.5 true default")
	e.configure(object{"php": 8.2, "hints": object{"frees": "[no](command:x)"}})
	e.awaitMethod("window/showMessage", "in quotes")
	e.awaitMethod("window/showMessage", "hints.frees must be true or false", "[no] (command:x)")
}

func TestAFaultInZvalensTomlIsShownOnItsLine(t *testing.T) {
	dir := folder(t, map[string]string{"zvalens.toml": "php = \"8.2\"\n\nexclud = []\n"})
	e := start(t, nil, dir)
	fault := e.awaitDiagnostics(fileURI(dir, "zvalens.toml"), "")[0]
	equal(t, 2, fault.Range.Start.Line)
	contains(t, fault.Message, "exclud")
	e.awaitMethod("window/showMessage", "zvalens.toml:3")

	save(t, dir, "zvalens.toml", "php = \"8.2\"\n")
	e.changedOnDisk(changed, dir, "zvalens.toml")
	e.awaitDiagnostics(fileURI(dir, "zvalens.toml"))
}

func TestTheDocsListEveryHintSwitchWithItsDefault(t *testing.T) {
	page, err := os.ReadFile("../docs/protocol.md")
	check(t, err)
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `hints\\.(\\w+)` \\| `(\\w+)`").FindAllStringSubmatch(string(page), -1) {
		documented[row[1]] = row[2]
	}
	defaults := defaultSettings(Options{})
	actual := map[string]string{"enabled": fmt.Sprint(defaults.hintsEnabled)}
	for kind, on := range defaults.hintKinds {
		actual[string(kind)] = fmt.Sprint(on)
	}
	equal(t, actual, documented)
}

func TestADocumentMayHaveItsOwnEngine(t *testing.T) {
	const lesson, code = "zvalens-lesson:/a.php", "<?php\n$a = [1];\n$b = $a;\n"
	e := start(t, object{"initializationOptions": object{"php": "7.4"}})
	e.open(lesson, code)
	e.open(scratch, code)
	e.call(methodSetEngine, about(lesson), new(any))
	equal(t, zend.DefaultVersion, e.engine(lesson).PHP)
	e.call(methodSetEngine, object{"textDocument": object{"uri": lesson}, "php": "5.6", "opcache": true}, new(any))
	e.awaitLabel(lesson, 2, "rc 2")
	e.awaitLabel(scratch, 2, "rc 3")
	equal(t, "7.4", e.engine(scratch).PHP)
	e.wantError(e.ask(methodSetEngine, object{"textDocument": object{"uri": lesson}, "php": "4.0"}), -32602)
}
