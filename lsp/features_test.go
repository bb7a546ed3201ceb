package lsp

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/uri"

	"zvalens/present"
	"zvalens/workspace"
)

const (
	sharing = "<?php\n$a = ['hello'];\n$b = $a;\n$b[] = 'x';\n$n = 1;\n"
	ring    = "<?php\n$a = array('hello');\n$a[] = &$a;\nunset($a);\n"
)

var withCommands = object{"initializationOptions": object{"commands": []string{"zvalens.showHeap", "zvalens.showDump"}}}

func TestHintSwitchesTakeEffectAtOnce(t *testing.T) {
	e := start(t, nil)
	e.open(scratch, sharing)
	equal(t, map[int]string{1: "$a rc 2", 2: "$a $b rc 3", 3: "copy · $b rc 1 · $a rc 2"}, e.labels(scratch))

	set := func(hints object) map[int]string {
		e.configure(object{"hints": hints})
		e.awaitMethod("workspace/inlayHint/refresh")
		return e.labels(scratch)
	}
	equal(t, map[int]string{3: "copy"}, set(object{"counts": false}))
	equal(t, "$b rc 1 · $a rc 2", set(object{"copies": false})[3])
	contains(t, set(object{"uncounted": true})[4], "$n")
	equal(t, map[int]string{}, set(object{"enabled": false}))

	e.open(scratch, ring+"$o = new stdClass;\nunset($o);\n")
	equal(t, map[int]string{2: "cycle", 3: "leaked"}, set(object{"counts": false, "copies": false, "frees": false}))
	contains(t, set(object{"cycles": false})[5], "free")
}

func TestHintsFollowTheEngineAndTheRange(t *testing.T) {
	e := start(t, nil)
	e.open(scratch, sharing)
	var some []hint
	e.call("textDocument/inlayHint", object{"textDocument": object{"uri": scratch}, "range": find(t, sharing, "$b = $a;")}, &some)
	equal(t, []hint{{position{2, 8}, "$a $b rc 3"}}, some)

	e.configure(object{"php": "5.6"})
	equal(t, "$a $b rc 2", e.labels(scratch)[2])
}

func TestHintPositionsInBothEncodings(t *testing.T) {
	const line = "/* 中😀 */ $a = ['hello'];"
	for encoding, character := range map[string]int{"utf-16": endOf(line).Character, "utf-8": len(line)} {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			e := start(t, object{"capabilities": object{"general": object{"positionEncodings": []string{encoding}}}})
			e.open(scratch, "<?php"+lineEnd+line+lineEnd)
			equal(t, []hint{{position{1, character}, "$a rc 2"}}, e.hints(scratch))
		}
	}
}

type hover struct {
	Contents struct{ Kind, Value string }
	Range    textRange
}

func (e *editor) hover(document, part string) (result hover) {
	e.t.Helper()
	e.call("textDocument/hover", e.at(document, part), &result)
	return result
}

func TestHover(t *testing.T) {
	document := fileURI(folder(t, nil), "a.php")
	e := start(t, nil)
	e.open(document, sharing)
	got := e.hover(document, "$b = ")
	equal(t, "markdown", got.Contents.Kind)
	equal(t, find(t, sharing, "$b"), got.Range)
	contains(t, got.Contents.Value, "b: (refcount=3, is_ref=0)=array (0 => (refcount=1, is_ref=0)='hello')",
		"IS_ARRAY", "[line 2]("+document+"#L2)", "[line 3]("+document+"#L3)", "PHP 8.5")
	if strings.Contains(got.Contents.Value, "command:") {
		t.Errorf("a client that declared no command got a link to one:\n%s", got.Contents.Value)
	}
	equal(t, "null", string(e.answer(e.ask("textDocument/hover", e.at(document, "<?php"))).Result))

	plain := start(t, object{"capabilities": object{}})
	plain.open(scratch, sharing)
	got = plain.hover(scratch, "$b = ")
	equal(t, "plaintext", got.Contents.Kind)
	contains(t, got.Contents.Value, "$b · IS_ARRAY · rc 3", "(line 2)")
}

func TestALongDumpIsAClickAway(t *testing.T) {
	document := fileURI(folder(t, nil), "100%.php")
	e := start(t, withCommands)
	e.open(document, "<?php\n$a = ['</script> ``` [x](command:evil)', "+strings.Repeat("1, ", 30)+"'the end'];")
	shown := e.hover(document, "$a").Contents.Value
	if strings.Contains(shown, "the end") || slices.Contains(outline(shown), "command:evil") {
		t.Fatalf("the dump is whole, or more than text:\n%s", shown)
	}
	arguments := regexp.MustCompile(`command:zvalens.showDump\?([^)]*)`).FindStringSubmatch(shown)[1]
	for range 2 { // as VS Code does
		var err error
		arguments, err = url.PathUnescape(arguments)
		check(t, err)
	}
	var params []object
	check(t, json.Unmarshal([]byte(arguments), &params))
	var whole present.Dump
	e.call("zvalens/dump", params[0], &whole)
	contains(t, whole.Text, "</script> ``` [x](command:evil)", "'the end'\n)")
}

func TestDiagnosticsComeAndGo(t *testing.T) {
	e := start(t, nil)
	e.open(scratch, ring)
	leak := e.awaitDiagnostics(scratch, "cycle-leak")[0]
	equal(t, 2, leak.Severity)
	equal(t, 3, leak.Range.Start.Line)
	contains(t, leak.Message, "$a → [1] → $a")
	equal(t, scratch, leak.RelatedInformation[0].Location.URI)
	equal(t, 2, leak.RelatedInformation[0].Location.Range.Start.Line)

	e.replace(scratch, "&", "")
	e.awaitDiagnostics(scratch)
	e.replace(scratch, "= $a", "= &$a")
	e.awaitDiagnostics(scratch, "cycle-leak")
	e.notify("textDocument/didClose", about(scratch))
	e.awaitDiagnostics(scratch)
}

func TestARefusedFileSaysWhyQuietly(t *testing.T) {
	e := start(t, nil)
	e.open(scratch, "<?php $a = "+strings.Repeat("(", 1e5)+"1"+strings.Repeat(")", 1e5)+";")
	refusal := e.awaitDiagnostics(scratch, "incomplete")[0]
	equal(t, 4, refusal.Severity)
	contains(t, refusal.Message, "nest")
}

func TestTypingElsewhereNeverClearsAWarning(t *testing.T) {
	e := start(t, nil)
	e.open(scratch, "<?php\nfunction typed() {\n  /*|*/\n}\nfunction leaks() {\n  $a = [1];\n  $a[] = &$a;\n  unset($a);\n}\n")
	e.awaitDiagnostics(scratch, "cycle-leak")
	for _, keys := range []string{"if ($x", ") {", " $y->"} {
		e.replace(scratch, "/*|*/", keys+"/*|*/")
		var next struct{ Diagnostics []diagnostic }
		check(t, json.Unmarshal(e.awaitMethod("textDocument/publishDiagnostics").Params, &next))
		if len(next.Diagnostics) != 1 || next.Diagnostics[0].Range.Start.Line != 7 {
			t.Errorf("after %q: %+v", keys, next.Diagnostics)
		}
	}
}

const (
	owner  = "<?php\nclass Owner {\n  private $helper;\n  function __construct() {\n    $this->helper = new Helper($this);\n  }\n}\n"
	helper = "<?php /* é */ class Helper { private $owner; function __construct($owner) { $this->owner = $owner; } }\n"
)

func TestARingAcrossFilesFollowsBothOfThem(t *testing.T) {
	savedOnWindows := "\ufeff" + strings.Replace(helper, "é", "\xe9", 1)
	dir := folder(t, map[string]string{"Owner.php": owner, "vendor/x/y/Helper.php": savedOnWindows})
	e := start(t, nil, dir)
	ownerURI, helperURI := e.openFile(dir, "Owner.php"), fileURI(dir, "vendor/x/y/Helper.php")
	starts := map[string]position{}
	for _, edge := range e.awaitDiagnostics(ownerURI, "cycle")[0].RelatedInformation {
		starts[edge.Location.URI] = edge.Location.Range.Start
	}
	equal(t, map[string]position{ownerURI: {4, 4}, helperURI: find(t, helper, "$this->owner").Start}, starts)

	e.open(helperURI, helper)
	e.awaitDiagnostics(helperURI)
	e.forget()
	e.replace(helperURI, "= $owner", "= WeakReference::create($owner)")
	e.awaitDiagnostics(ownerURI)
	e.awaitMethod("workspace/inlayHint/refresh")

	e.notify("textDocument/didClose", about(helperURI))
	e.awaitDiagnostics(ownerURI, "cycle")
	save(t, dir, "vendor/x/y/Helper.php", "<?php class Helper { function __construct($owner) {} }")
	e.changedOnDisk(changed, dir, "vendor/x/y/Helper.php")
	e.awaitDiagnostics(ownerURI)
}

func TestIncludedFilesAreLoadedAndLetGo(t *testing.T) {
	dir := folder(t, map[string]string{
		"a.php": "<?php\n// here\n", "lib/b.tpl": "<?php require __DIR__ . '/c.php';", "lib/c.php": "<?php $shared = new stdClass;",
	})
	e := start(t, nil)
	a := e.openFile(dir, "a.php")
	e.replace(a, "// here", "require __DIR__ . '/lib/b.tpl';\n$mine = $shared;")
	e.awaitKnown(fileURI(dir, "lib/c.php"), "<?php $shared = new stdClass;")
	contains(t, e.labels(a)[2], "rc 2")
	e.replace(a, "require", "echo")
	e.awaitKnown(fileURI(dir, "lib/c.php"), "none")
}

func TestProjectSettingsShapeDiagnostics(t *testing.T) {
	dir := folder(t, map[string]string{
		"zvalens.toml": "exclude = [\"old/\"]\n[severity]\ncycle-leak = \"error\"\n",
		"a.php":        ring, "old/a.php": ring, "vendor/x/y/a.php": ring,
	})
	e := start(t, nil, dir)
	for _, name := range []string{"old/a.php", "vendor/x/y/a.php"} {
		document := e.openFile(dir, name)
		contains(t, string(e.awaitMethod("textDocument/publishDiagnostics", document).Params), `"diagnostics":[]`)
		equal(t, "leaked", e.labels(document)[3])
	}
	a := e.openFile(dir, "a.php")
	equal(t, 1, e.awaitDiagnostics(a, "cycle-leak")[0].Severity)

	e.sync()
	v := e.server.view(pathOf(uri.URI(a)))
	accepted, err := v.findings(t.Context(), nil)
	check(t, err)
	baseline := workspace.NewBaseline(v.project.BaselinePath)
	baseline.Replace(func(string) bool { return true }, accepted)
	check(t, baseline.Write())
	e.changedOnDisk(created, dir, "zvalens-baseline.json")
	e.awaitDiagnostics(a)
}

func TestIdleIgnoresAreMarkedOnceTheProjectIsIndexed(t *testing.T) {
	dir := folder(t, map[string]string{
		"zvalens.toml": "\n[[ignore]]\ncode = 'cylce'\nclass = 'A'\n",
		"a.php":        "<?php\n// zvalens-ignore cycle\n$a = 1;\n",
	})
	e := start(t, nil, dir)
	contains(t, string(e.awaitMethod("textDocument/publishDiagnostics", "zvalens.toml").Params), "did you mean cycle?", `"line":1`)
	a := e.openFile(dir, "a.php")
	e.awaitDiagnostics(a, "unused-ignore")
	e.replace(a, "1;", "(;") // half-typed code may be what the comment is for
	e.awaitDiagnostics(a)
	e.replace(a, "(;", "2;")
	e.awaitDiagnostics(a, "unused-ignore")
	v := e.server.view(pathOf(uri.URI(a)))
	v.indexing = true
	findings, err := v.findings(t.Context(), nil)
	check(t, err)
	equal(t, 0, len(findings))
}

func TestBaselineOfAMonorepoCoversItsPackages(t *testing.T) {
	dir := folder(t, map[string]string{"composer.json": "{}", "a/composer.json": "{}", "a/a.php": ring})
	e := start(t, nil, dir)
	a := e.openFile(dir, "a/a.php")
	e.awaitDiagnostics(a, "cycle-leak")
	e.sync()
	accepted, err := e.server.view(pathOf(uri.URI(a))).findings(t.Context(), nil)
	check(t, err)
	check(t, workspace.UpdateBaseline(workspace.Abs(dir)+"/"+workspace.BaselineName, func(string) bool { return true }, accepted))
	e.changedOnDisk(created, dir, workspace.BaselineName)
	e.awaitDiagnostics(a)
}

type textEdit struct {
	Range   textRange
	NewText string
}

type codeAction struct {
	Title, Kind string
	Diagnostics []diagnostic
	Command     *struct {
		Command   string
		Arguments []object
	}
	Edit struct {
		Changes         map[string][]textEdit
		DocumentChanges []struct {
			TextDocument struct{ Version int }
			Edits        []textEdit
		}
	}
}

func (e *editor) actions(document, part string) (actions []codeAction) {
	e.t.Helper()
	e.call("textDocument/codeAction", object{
		"textDocument": object{"uri": document}, "range": find(e.t, e.texts[document], part), "context": object{"diagnostics": []any{}},
	}, &actions)
	return actions
}

const storedClosure = "<?php\nclass Client {\n  private $handler;\n  function __construct() {\n" +
	"    /* 😀 */ $this->handler = function () {\n      return 1;\n    };\n  }\n}\n"

func TestEveryQuickFixRemovesItsWarning(t *testing.T) {
	e := start(t, nil)
	e.open(scratch, storedClosure)
	equal(t, 0, len(e.actions(scratch, "private")))
	actions := e.actions(scratch, "$this")
	contains(t, actions[0].Title, "static")
	contains(t, actions[len(actions)-1].Title, "Ignore")
	for _, action := range actions {
		e.change(scratch, object{"text": storedClosure})
		equal(t, e.awaitDiagnostics(scratch, "cycle"), action.Diagnostics)
		equal(t, 4, action.Diagnostics[0].Range.End.Line)
		equal(t, "quickfix", action.Kind)
		edits := action.Edit.Changes[scratch]
		slices.SortStableFunc(edits, func(a, b textEdit) int {
			return cmp.Or(a.Range.Start.Line-b.Range.Start.Line, a.Range.Start.Character-b.Range.Start.Character)
		})
		for _, change := range slices.Backward(edits) {
			e.change(scratch, object{"range": change.Range, "text": change.NewText})
		}
		e.awaitDiagnostics(scratch)
	}
}

func TestFixesNameTheVersionTheyAreFor(t *testing.T) {
	e := start(t, object{"capabilities": object{"textDocument": object{"codeAction": actionLiterals}, "workspace": object{"workspaceEdit": object{"documentChanges": true}}}})
	e.open(scratch, ring)
	e.replace(scratch, "hello", "hi")
	changes := e.actions(scratch, "unset")[0].Edit.DocumentChanges
	equal(t, 2, changes[0].TextDocument.Version)
	equal(t, []textEdit{{textRange{position{3, 0}, position{3, 0}}, "$a = null;\n"}}, changes[0].Edits)
}

type heap struct {
	Engine         string
	Statement      location
	Previous, Next *location
	Nodes          []struct {
		Label   string
		Garbage bool
	}
	Edges []struct {
		InRing bool
		Made   *location
	}
	Collector []struct{ Stage string }
}

func TestShowTheRingLeadsToTheHeap(t *testing.T) {
	e := start(t, withCommands)
	e.open(scratch, ring+"$b = 1;\n")
	show := e.actions(scratch, "unset")[1]
	equal(t, "Show the ring", show.Title)
	equal(t, "zvalens.showHeap", show.Command.Command)

	params := show.Command.Arguments[0]
	var got heap
	e.call("zvalens/heap", params, &got)
	equal(t, location{scratch, find(t, ring, "unset($a);")}, got.Statement)
	equal(t, []int{2, 4}, []int{got.Previous.Range.Start.Line, got.Next.Range.Start.Line})
	equal(t, "free", got.Collector[len(got.Collector)-1].Stage)
	var ringLines []int
	for _, edge := range got.Edges {
		if edge.InRing && edge.Made != nil {
			ringLines = append(ringLines, edge.Made.Range.Start.Line)
		}
	}
	equal(t, []int{2, 2}, ringLines) // the reference holds the array, and the array the reference

	params["php"] = "5.2"
	contains(t, string(e.answer(e.ask("zvalens/heap", params)).Result), `"engine":"PHP 5.2"`, `"collector":[]`)
	params["php"] = "4.0"
	e.wantError(e.ask("zvalens/heap", params), invalidParams)
}
