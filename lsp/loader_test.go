package lsp

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"zvalens/analysis"
	"zvalens/workspace"
)

func TestIndexFollowsTheDisk(t *testing.T) {
	dir := folder(t, map[string]string{"src/a.php": "<?php 1;", "vendor/x/y/b.php": "<?php 2;", "notes.txt": "text"})
	e := start(t, nil, dir)
	e.awaitMethod("$/progress", `"begin"`, "Indexing")
	e.awaitIndex()
	equal(t, "<?php 2;", e.known(fileURI(dir, "vendor/x/y/b.php")))
	equal(t, "none", e.known(fileURI(dir, "notes.txt")))

	// The same size and time, so only the event can tell.
	before, err := os.Stat(filepath.Join(dir, "src/a.php"))
	check(t, err)
	save(t, dir, "src/a.php", "<?php 3;")
	check(t, os.Chtimes(filepath.Join(dir, "src/a.php"), before.ModTime(), before.ModTime()))
	e.changedOnDisk(changed, dir, "src/a.php")
	e.awaitKnown(fileURI(dir, "src/a.php"), "<?php 3;")

	save(t, dir, "src/new.phtml", "<?= 4 ?>")
	e.changedOnDisk(created, dir, "src/new.phtml")
	e.awaitKnown(fileURI(dir, "src/new.phtml"), "<?= 4 ?>")

	check(t, os.Rename(filepath.Join(dir, "src"), filepath.Join(dir, "lib")))
	e.changedOnDisk(deleted, dir, "src")
	e.changedOnDisk(created, dir, "lib")
	e.awaitKnown(fileURI(dir, "src/a.php"), "none")
	e.awaitKnown(fileURI(dir, "lib/a.php"), "<?php 3;")

	check(t, os.Remove(filepath.Join(dir, "lib/a.php")))
	e.changedOnDisk(deleted, dir, "lib/a.php")
	e.awaitKnown(fileURI(dir, "lib/a.php"), "none")

	check(t, os.RemoveAll(filepath.Join(dir, "vendor")))
	e.changedOnDisk(deleted, dir, "vendor")
	e.awaitKnown(fileURI(dir, "vendor/x/y/b.php"), "none")
}

func TestOpenBuffersWinOverTheDisk(t *testing.T) {
	dir := folder(t, map[string]string{"a.php": "<?php 'disk';", "b.php": "<?php"})
	a := fileURI(dir, "a.php")
	e := start(t, nil, dir)
	e.open(a, "<?php 'buffer';")
	e.awaitIndex()
	save(t, dir, "a.php", "<?php 'disk again';")
	save(t, dir, "b.php", "<?php 'later';")
	e.changedOnDisk(changed, dir, "a.php")
	e.changedOnDisk(changed, dir, "b.php")
	e.awaitKnown(fileURI(dir, "b.php"), "<?php 'later';")
	equal(t, "<?php 'buffer';", e.known(a))

	e.notify("textDocument/didClose", about(a))
	e.awaitKnown(a, "<?php 'disk again';")

	e.open(scratch, "<?php")
	e.awaitKnown(scratch, "<?php")
	e.notify("textDocument/didClose", about(scratch))
	e.awaitKnown(scratch, "none")
}

func TestABufferOpenedThroughALinkWinsToo(t *testing.T) {
	dir := folder(t, map[string]string{"packages/p/a.php": "<?php 'disk';"})
	if err := os.Symlink(filepath.Join(dir, "packages/p"), filepath.Join(dir, "link")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	e := start(t, nil, dir)
	e.awaitIndex()
	e.open(fileURI(dir, "link/a.php"), "<?php 'buffer';")
	e.awaitKnown(fileURI(dir, "packages/p/a.php"), "none")
	e.notify("textDocument/didClose", about(fileURI(dir, "link/a.php")))
	e.awaitKnown(fileURI(dir, "packages/p/a.php"), "<?php 'disk';")
	e.awaitKnown(fileURI(dir, "link/a.php"), "none")
}

func TestFoldersComeAndGo(t *testing.T) {
	files := map[string]string{"a.php": "<?php"}
	first, second, third := folder(t, files), folder(t, files), folder(t, files)
	e := start(t, nil, first, second, filepath.Join(first, "missing"))
	e.awaitIndex()
	equal(t, "<?php", e.known(fileURI(first, "a.php")))
	e.notify("workspace/didChangeWorkspaceFolders", object{"event": object{"added": folderList(third), "removed": folderList(first)}})
	e.awaitIndex()
	equal(t, "none", e.known(fileURI(first, "a.php")))
	equal(t, "<?php", e.known(fileURI(second, "a.php")))
	equal(t, "<?php", e.known(fileURI(third, "a.php")))
}

func TestTheProjectAroundAFolderOrALoneFileIsIndexed(t *testing.T) {
	dir := folder(t, map[string]string{"composer.json": "{}", "src/a.php": "<?php", "vendor/x/y/b.php": "<?php 2;"})
	library := fileURI(dir, "vendor/x/y/b.php")
	start(t, object{"rootUri": fileURI(dir, "src"), "workspaceFolders": nil}).awaitKnown(library, "<?php 2;")

	e := start(t, nil)
	e.openFile(dir, "src/a.php")
	e.awaitKnown(library, "<?php 2;")
}

func TestWithoutAWatcherSavingLooksAtTheDisk(t *testing.T) {
	dir := folder(t, map[string]string{"a.php": "<?php", "b.php": "<?php 1;"})
	e := start(t, object{"capabilities": object{}}, dir)
	a := e.openFile(dir, "a.php")
	e.awaitKnown(fileURI(dir, "b.php"), "<?php 1;")
	save(t, dir, "b.php", "<?php 22;")
	save(t, dir, "zvalens.toml", `php = "5.6"`)
	e.notify("textDocument/didSave", about(a))
	e.awaitKnown(fileURI(dir, "b.php"), "<?php 22;")
	e.wantEngine(a, "5.6 false zvalens.toml")
}

func TestTheOpenFileIsAnsweredBeforeTheIndexAndAgainAfter(t *testing.T) {
	dir := folder(t, map[string]string{"Owner.php": owner, "Helper.php": helper})
	e := connect(t, newServer(Options{}))
	e.server.loader.mu.Lock() // holds the loader up
	e.initialize(nil, dir)
	document := e.openFile(dir, "Owner.php")
	contains(t, e.hover(document, "$this").Contents.Value, "IS_OBJECT")
	e.awaitDiagnostics(document)
	equal(t, "none", e.known(fileURI(dir, "Helper.php")))

	e.server.loader.mu.Unlock()
	e.awaitDiagnostics(document, "cycle")
	e.awaitMethod("workspace/inlayHint/refresh")
	e.awaitLabel(document, 4, "cycle")
}

func TestNeitherEditsNorChangesOnDiskLoseTheOther(t *testing.T) {
	dir := folder(t, map[string]string{"a.php": "<?php $v0 = [new stdClass];"})
	e := start(t, nil, dir)
	document := e.openFile(dir, "a.php")
	const rounds = 200
	for i := 1; i <= rounds; i++ {
		save(t, dir, fmt.Sprint(i, ".php"), "<?php")
		e.changedOnDisk(created, dir, fmt.Sprint(i, ".php"))
		e.replace(document, fmt.Sprint("$v", i-1), fmt.Sprint("$v", i))
		contains(t, e.labels(document)[0], fmt.Sprintf("$v%d ", i))
	}
	for i := 1; i <= rounds; i++ {
		e.awaitKnown(fileURI(dir, fmt.Sprint(i, ".php")), "<?php")
	}
}

func TestIncludesAreFollowedAsTheyWereNoted(t *testing.T) {
	dir := folder(t, map[string]string{"noted.php": "<?php", "typed.php": "<?php"})
	e := start(t, nil)
	e.open(fileURI(dir, "a.php"), "<?php require __DIR__ . '/noted.php';")
	e.sync()
	l, open := newLoader(e.server), e.server.openPaths()
	l.includes, l.read = l.includesOf(open), map[string]*analysis.File{}
	e.replace(fileURI(dir, "a.php"), "noted", "typed")
	e.sync()
	equal(t, map[string]bool{workspace.Abs(filepath.Join(dir, "noted.php")): true}, l.includedBy(open, &tree{}))
}
