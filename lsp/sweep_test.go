package lsp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zvalens/workspace"
)

func (e *editor) close(document string) { e.notify("textDocument/didClose", about(document)) }

// accept writes a baseline that accepts the findings of an open document.
func (e *editor) accept(document, baseline string) {
	e.t.Helper()
	e.sync()
	findings, err := e.server.view(e.server.openPaths()[0]).findings(e.t.Context(), nil)
	check(e.t, err)
	check(e.t, os.MkdirAll(filepath.Dir(baseline), 0o750))
	check(e.t, workspace.UpdateBaseline(workspace.Abs(baseline), func(string) bool { return true }, findings))
	e.forget()
	e.changedOnDisk(created, baseline)
	e.awaitDiagnostics(document)
}

func (e *editor) neverPublished(document string) {
	e.t.Helper()
	for _, m := range e.forget() {
		if m.Method == "textDocument/publishDiagnostics" && strings.Contains(string(m.Params), document) && strings.Contains(string(m.Params), `"code"`) {
			e.t.Errorf("published %s", m.Params)
		}
	}
}

func TestClosedFilesHaveTheirFindings(t *testing.T) {
	dir := folder(t, map[string]string{
		"zvalens.toml": "exclude = [\"old/\"]\n", "old/a.php": ring, "vendor/x/y/a.php": ring, "z.php": ring,
		"Owner.php": owner, "Helper.php": helper,
	})
	e := start(t, nil, dir)
	ownerURI, last := fileURI(dir, "Owner.php"), fileURI(dir, "z.php")
	equal(t, position{4, 4}, e.awaitDiagnostics(ownerURI, "cycle")[0].Range.Start)
	e.awaitDiagnostics(last, "cycle-leak")
	e.neverPublished("a.php")

	helperURI := e.openFile(dir, "Helper.php")
	e.replace(helperURI, "= $owner", "= WeakReference::create($owner)")
	e.awaitDiagnostics(ownerURI)
	e.close(helperURI)
	e.awaitDiagnostics(ownerURI, "cycle")

	check(t, os.Remove(filepath.Join(dir, "z.php")))
	e.changedOnDisk(deleted, dir, "z.php")
	e.awaitDiagnostics(last)

	e.configure(object{"findings": object{"openFilesOnly": true}})
	e.awaitDiagnostics(ownerURI)
	e.configure(object{"findings": object{"openFilesOnly": false}})
	e.awaitDiagnostics(ownerURI, "cycle")
}

func TestClosingAFileKeepsItsFindings(t *testing.T) {
	dir := folder(t, map[string]string{"a.php": ring})
	e := start(t, nil, dir)
	a := e.openFile(dir, "a.php")
	e.replace(a, "&$a", "1")
	e.awaitDiagnostics(a)
	e.forget()
	e.close(a)
	e.awaitDiagnostics(a, "cycle-leak")
}

func TestFindingsWaitForRequests(t *testing.T) {
	dir := folder(t, map[string]string{"a.php": ring, "b.php": ring})
	e := connect(t, newServer(Options{}))
	e.server.answering.Add(1)
	e.initialize(nil, dir)
	e.awaitIndex()
	b := e.openFile(dir, "b.php")
	equal(t, "leaked", e.labels(b)[3])
	e.neverPublished(".php")
	e.server.answering.Add(-1)
	e.awaitDiagnostics(b, "cycle-leak")
	e.awaitDiagnostics(fileURI(dir, "a.php"), "cycle-leak")
}

func TestARuleThatHidesNothingIsMarked(t *testing.T) {
	dir := folder(t, map[string]string{"zvalens.toml": "[[ignore]]\ncode = 'cycle'\nclass = 'Owner'\n", "Owner.php": owner})
	e := start(t, nil, dir)
	contains(t, e.awaitDiagnostics(fileURI(dir, "zvalens.toml"), "unused-ignore")[0].Message, "hides nothing")
	save(t, dir, "zvalens.toml", "")
	e.changedOnDisk(changed, dir, "zvalens.toml")
	e.awaitDiagnostics(fileURI(dir, "zvalens.toml"))
}

func TestAnOpenFileThatIsRenamedOnDiskLeavesTheProject(t *testing.T) {
	dir := folder(t, map[string]string{"Owner.php": owner, "Helper.php": helper, "a.php": ring})
	e := start(t, nil, dir)
	ownerURI, helperURI, a := e.openFile(dir, "Owner.php"), e.openFile(dir, "Helper.php"), e.openFile(dir, "a.php")
	e.awaitDiagnostics(a, "cycle-leak")
	e.forget()
	for old, name := range map[string]string{"Helper.php": "Aide.php", "a.php": "b.php"} {
		check(t, os.Rename(filepath.Join(dir, old), filepath.Join(dir, name)))
	}
	e.changedOnDisk(deleted, dir, "Helper.php")
	e.changedOnDisk(deleted, dir, "a.php")
	e.awaitDiagnostics(fileURI(dir, "b.php"), "cycle-leak")
	e.awaitDiagnostics(a)
	equal(t, "leaked", e.labels(a)[3])
	e.awaitLabel(ownerURI, 4, "cycle") // with Helper declared twice, neither would count
	contains(t, e.labels(helperURI)[0], "rc n+2")
}

func TestTwoProjectsInOneWindowKeepTheirClassesApart(t *testing.T) {
	parent := folder(t, map[string]string{
		"one/composer.json": "{}", "one/Owner.php": owner, "one/z.php": ring,
		"two/composer.json": "{}", "two/Owner.php": owner, "two/Helper.php": helper,
	})
	one, two := filepath.Join(parent, "one"), filepath.Join(parent, "two")
	for _, folders := range [][]string{{one, two}, {parent}} {
		e := start(t, nil, folders...)
		e.awaitDiagnostics(fileURI(two, "Owner.php"), "cycle")
		e.awaitDiagnostics(fileURI(one, "z.php"), "cycle-leak")
		e.neverPublished("one/Owner.php")
		if label := e.labels(e.openFile(one, "Owner.php"))[4]; strings.Contains(label, "cycle") {
			t.Errorf("with the folders %v, the hint is %q", folders, label)
		}
	}
}

func TestTheBaselineIsFollowedWhenItsFolderMoves(t *testing.T) {
	dir := folder(t, map[string]string{"zvalens.toml": "baseline = 'ci/accepted.json'\n", "a.php": ring})
	e := start(t, nil, dir)
	a := e.openFile(dir, "a.php")
	e.awaitDiagnostics(a, "cycle-leak")
	e.accept(a, filepath.Join(dir, "ci/accepted.json"))
	check(t, os.Rename(filepath.Join(dir, "ci"), filepath.Join(dir, "old")))
	e.changedOnDisk(deleted, dir, "ci")
	e.awaitDiagnostics(a, "cycle-leak")
	check(t, os.Rename(filepath.Join(dir, "old"), filepath.Join(dir, "ci")))
	e.changedOnDisk(created, dir, "ci")
	e.awaitDiagnostics(a)
}

func TestAClientWithoutActionLiteralsGetsCommands(t *testing.T) {
	e := start(t, object{"capabilities": object{"workspace": object{"applyEdit": true}}})
	e.open(scratch, storedClosure)
	var commands []struct {
		Title, Command string
		Arguments      []json.RawMessage
	}
	e.call("textDocument/codeAction", object{
		"textDocument": object{"uri": scratch}, "range": find(t, storedClosure, "$this->handler ="), "context": object{"diagnostics": []any{}},
	}, &commands)
	apply := object{"command": commands[0].Command, "arguments": commands[0].Arguments}
	e.ask("workspace/executeCommand", apply)
	e.awaitMethod("workspace/applyEdit", commands[0].Title, `"newText"`)
	e.replace(scratch, "return 1", "return 2")
	e.wantError(e.ask("workspace/executeCommand", apply), -32801)
}

func TestWordsThatTakeLongComeWithARefresh(t *testing.T) {
	var chain strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&chain, "function step%d($o) { step%d($o); }\n", i, i+1)
	}
	dir := folder(t, map[string]string{"zvalens.toml": "exclude = ['steps.php']", "steps.php": "<?php\n" + chain.String()})
	e := start(t, nil, dir)
	e.awaitIndex()
	a := fileURI(dir, "a.php")
	e.open(a, slowRing)
	e.replace(a, "make", "build") // a new declaration drops all summaries
	contains(t, e.labels(a)[3], "$o rc 2")
	e.awaitLabel(a, 3, "cycle")
}

const slowRing = "<?php\nfunction make() {\n$o = new stdClass;\n$o->self = $o;\nstep0(new ArrayObject);\n}\n"

func TestACleanUpInAnotherFileEndsAGrowthWarning(t *testing.T) {
	dir := folder(t, map[string]string{
		"zvalens.toml": "",
		"Log.php":      `<?php class Log { private array $lines = []; function add($line) { $this->lines[] = $line; } function clear() { $this->lines = []; } }`,
		"work.php": `<?php interface Queue { function next(): ?string; }
function work(Queue $queue) { $log = new Log(); while ($line = $queue->next()) { $log->add($line); /* done */ } }`,
	})
	e := start(t, nil, dir)
	log, work := e.openFile(dir, "Log.php"), e.openFile(dir, "work.php")
	e.awaitDiagnostics(log, "growth")
	e.replace(work, "/* done */", "$log->clear();")
	e.awaitDiagnostics(log)
	e.replace(work, "$log->clear();", "")
	e.awaitDiagnostics(log, "growth")
}

func TestAnOpenFileThatIsRenamedBeforeTheIndexIsMadeLeavesTheProject(t *testing.T) {
	dir := folder(t, map[string]string{"a.php": ring})
	e := connect(t, newServer(Options{}))
	e.server.loader.mu.Lock()
	e.initialize(nil, dir)
	a := e.openFile(dir, "a.php")
	e.sync()
	check(t, os.Rename(filepath.Join(dir, "a.php"), filepath.Join(dir, "b.php")))
	e.awaitDiagnostics(a, "cycle-leak")
	e.forget()
	e.server.loader.mu.Unlock()
	e.awaitDiagnostics(fileURI(dir, "b.php"), "cycle-leak")
	e.awaitDiagnostics(a)
}

func TestAFileThatIsRenamedBeforeItsOpeningArrivesLeavesTheProject(t *testing.T) {
	for _, gone := range []string{"old/a.php", "old"} {
		dir := folder(t, map[string]string{"new/a.php": ring})
		e := start(t, nil, dir)
		a, unsaved := fileURI(dir, "old/a.php"), fileURI(dir, "new/unsaved.php")
		e.open(a, ring)
		e.open(unsaved, ring)
		e.awaitDiagnostics(a, "cycle-leak") // so far it may be a file that was never saved
		e.changedOnDisk(created, dir, "new")
		e.changedOnDisk(deleted, dir, gone)
		e.awaitDiagnostics(a)
		e.replace(unsaved, "<?php", "<?php ")
		e.awaitDiagnostics(unsaved, "cycle-leak")
	}
}

func TestAnAcceptedFindingMayMoveToAnotherFile(t *testing.T) {
	const growing = "<?php function %s(Q $q) { while ($id = $q->next()) { Seen::$ids[$id] = 1; } }"
	dir := folder(t, map[string]string{
		"composer.json": "{}", "Seen.php": "<?php interface Q { function next(): ?string; } class Seen { static $ids = []; }",
		"old.php": fmt.Sprintf(growing, "first"), "new.php": fmt.Sprintf(growing, "second"),
		"zvalens-baseline.json": `{"version": 1, "findings": [
			{"file": "old.php", "function": "first", "code": "growth", "subject": "Seen::$ids", "count": 1}]}`,
	})
	e := start(t, nil, dir)
	e.awaitDiagnostics(fileURI(dir, "new.php"), "growth")
	e.replace(e.openFile(dir, "old.php"), "Seen::$ids[$id] = 1;", "")
	e.awaitDiagnostics(fileURI(dir, "new.php"))
}

func TestAPackageInAMonorepoHasItsOwnJobs(t *testing.T) {
	dir := folder(t, map[string]string{
		"composer.json": "{}", "p/zvalens.toml": "jobs = ['Importer::row']\n",
		"p/a.php": "<?php class Importer { private $seen = []; function row(string $id) { $this->seen[$id] = 1; } }",
	})
	start(t, nil, dir).awaitDiagnostics(fileURI(dir, "p/a.php"), "growth")
}

func TestWarningsStayWhileCodeIsHalfTyped(t *testing.T) {
	dir := folder(t, map[string]string{
		"Log.php":    "<?php\nclass Log {\n  public $all = [];\n  function add($job) {\n    $this->all[] = $job;\n  }\n}\n",
		"worker.php": "<?php\nfunction work($queue) {\n  $log = new Log;\n  while ($job = $queue->pop()) {\n    $log->add($job);\n    \n  }\n}\n",
	})
	e := start(t, nil, dir)
	log := fileURI(dir, "Log.php")
	e.awaitDiagnostics(log, "growth")
	worker := e.openFile(dir, "worker.php")
	e.replace(worker, "    \n", "    $log->all = \n")
	save(t, dir, "ring.php", "<?php $a = [1]; $a[] = &$a; unset($a);")
	e.changedOnDisk(1, dir, "ring.php")
	e.await("the sweep to pass Log.php", func(m message) bool {
		if m.Method == "textDocument/publishDiagnostics" && strings.Contains(string(m.Params), `Log.php","diagnostics":[]`) {
			t.Error("the warning has gone")
		}
		return m.Method == "textDocument/publishDiagnostics" && strings.Contains(string(m.Params), "cycle-leak")
	})
	e.replace(worker, "all = ", "all = [];")
	e.awaitDiagnostics(log)
}
