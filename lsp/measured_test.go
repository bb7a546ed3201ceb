package lsp

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zvalens/measure/result"
)

const (
	busCode = `<?php
class Bus {
  private array $listeners = [];
  function on($listener) {
    $this->listeners[] = $listener;
  }
  function all() {
    return $this->listeners;
  }
}
`
	jobCode = "<?php\nfunction handle(Bus $bus, $job) {\n  $bus->on($job);\n}\n"
	// The analysis sees by itself that this one grows.
	loopCode = "<?php\n$log = [];\nwhile ($job = fgets(STDIN)) {\n  $log[] = new stdClass;\n}\n"

	measuredHint = "+1.1 KB/job measured"
)

func placeIn(file, text string, role result.Role, first, line, last int) result.Place {
	return result.Place{File: file, Line: line, Role: role, Scope: result.NewScope([]byte(text), first, last)}
}

func busHolder(busFile string) result.Holder {
	return result.Holder{
		Holder: `App\Bus::$listeners`, Label: "Bus::$listeners", Entry: "closure", EntriesPerJob: 1, BytesPerJob: 1160,
		Places: []result.Place{
			placeIn(busFile, busCode, result.Declares, 3, 3, 3), placeIn(busFile, busCode, result.Adds, 4, 5, 6),
			placeIn("job.php", jobCode, result.Calls, 2, 3, 4), {File: "phar://tool.phar/a.php", Line: 1, Role: result.Calls},
		},
		Path: []result.Step{
			{Kind: result.StaticProperty, Owner: `App\Kernel`, Name: "$services", Element: true},
			{Kind: result.Property, Owner: `App\Bus`, Name: "$listeners"},
		},
		Series: []result.Point{{Jobs: 10, Bytes: 11600}, {Jobs: 1000, Bytes: 1160000}},
	}
}

func reportOf(root string, holders ...result.Holder) result.Report {
	return result.Report{Version: 1, Root: root, Verdict: result.Grows, Processes: []result.Process{
		{Verdict: result.Grows, Jobs: 2400, BytesPerJob: 1260, UnexplainedBytesPerJob: 100, Holders: holders},
	}}
}

type runSummary struct {
	Message  string
	Location location
}

func (e *editor) openReport(report result.Report) (summary runSummary) {
	e.t.Helper()
	text, err := json.Marshal(report)
	check(e.t, err)
	dir := e.t.TempDir()
	save(e.t, dir, "report.json", "\uFEFF"+string(text))
	e.call("zvalens/openReport", object{"uri": fileURI(dir, "report.json")}, &summary)
	return summary
}

// measuredLines gives the 0-based lines that have a measured hint.
func (e *editor) measuredLines(document string) (lines []int) {
	e.t.Helper()
	for _, h := range e.hints(document) {
		if strings.HasPrefix(h.Label, measuredHint) {
			lines = append(lines, h.Position.Line)
		}
	}
	return lines
}

func startOnBus(t *testing.T) (e *editor, dir string) {
	dir = folder(t, map[string]string{"bus.php": busCode, "job.php": jobCode})
	e = start(t, object{"initializationOptions": object{"commands": []string{"zvalens.showHeap"}}}, dir)
	e.awaitIndex()
	return e, dir
}

func TestAReportMarksTheCode(t *testing.T) {
	e, dir := startOnBus(t)
	summary := e.openReport(reportOf(dir, busHolder("bus.php")))
	equal(t, "Memory rose by 1.2 KB for each of 2,400 jobs. Of that, 100 B is in no holder that PHP code can see. "+
		"What grows: Bus::$listeners.", summary.Message)
	equal(t, location{fileURI(dir, "bus.php"), find(t, busCode, "$this->listeners[] = $listener;")}, summary.Location)

	problem := e.awaitDiagnostics(fileURI(dir, "bus.php"), "measured")[0] // before it is opened
	equal(t, summary.Location.Range, problem.Range)
	equal(t, "Bus::$listeners grew in a measured run: +1 closure for each job, about 1.1 KB. "+
		"It is kept by Kernel::$services[…] → Bus.", problem.Message)
	equal(t, fileURI(dir, "job.php"), problem.RelatedInformation[0].Location.URI)

	bus := e.openFile(dir, "bus.php")
	equal(t, []int{4}, e.measuredLines(bus))
	for _, holder := range []string{"$listeners = []", "listeners[] ="} {
		contains(t, e.hover(bus, holder).Contents.Value, "**Measured**", "1.1 KB", "job.php#L3", "Show the heap")
	}
	if other := e.hover(bus, "$listener;").Contents.Value; other == "" || strings.Contains(other, "Measured") {
		t.Errorf("the hover of another variable on the line is %q", other)
	}
	actions := e.actions(bus, "$this->listeners[]")
	equal(t, 1, len(actions))
	equal(t, "Show what grows", actions[0].Title)

	e.call("zvalens/clearReport", nil, new(any))
	e.awaitDiagnostics(bus)
	equal(t, nil, e.measuredLines(bus))
}

func TestMeasuredHeap(t *testing.T) {
	e, dir := startOnBus(t)
	holder := busHolder("bus.php")
	holder.Path[1].Owner = "<b>\u202e"
	e.openReport(reportOf(dir, holder))
	type drawing struct {
		Nodes, Edges []struct{ Label string }
		Series       []struct{ Size string }
	}
	var heaps []drawing
	job := e.openFile(dir, "job.php")
	e.call("zvalens/measured", e.at(job, "on("), &heaps)
	equal(t, []drawing{{
		Nodes:  []struct{ Label string }{{"Kernel::$services"}, {`<b>\u202e`}, {"+1 closure for each job"}},
		Edges:  []struct{ Label string }{{"[…]"}, {"->listeners"}},
		Series: []struct{ Size string }{{"11 KB"}, {"1.1 MB"}},
	}}, heaps)
	e.call("zvalens/measured", e.at(job, "handle"), &heaps)
	equal(t, []drawing{}, heaps)
}

func TestAResultFollowsEditsUntilOneOfItsFunctionsChanges(t *testing.T) {
	e, dir := startOnBus(t)
	bus, job := e.openFile(dir, "bus.php"), e.openFile(dir, "job.php")
	e.openReport(reportOf(dir, busHolder("bus.php")))

	e.replace(bus, "class Bus", "// One.\r\n// Two.\nclass Bus")
	e.replace(bus, "return $this", "return (array) $this")
	equal(t, []int{6}, e.measuredLines(bus))
	equal(t, 6, e.awaitDiagnostics(bus, "measured")[0].Range.Start.Line)

	e.replace(bus, "listeners[]", "listeners[0]")
	e.awaitDiagnostics(bus)
	equal(t, nil, e.measuredLines(bus))
	e.replace(bus, "listeners[0]", "listeners[]")
	equal(t, []int{6}, e.measuredLines(bus))

	e.replace(job, "$bus->on($job);", "")
	equal(t, nil, e.measuredLines(bus))
}

func TestARunConfirmsAGrowthWarningInPlace(t *testing.T) {
	dir := folder(t, map[string]string{"loop.php": loopCode})
	e := start(t, nil, dir)
	loop := e.openFile(dir, "loop.php")
	before := e.awaitDiagnostics(loop, "growth")[0].Message
	e.openReport(reportOf(dir, result.Holder{
		Holder: "$log", Label: "$log", Entry: "stdClass", EntriesPerJob: 1, BytesPerJob: 1160,
		Places: []result.Place{placeIn("loop.php", loopCode, result.Adds, 3, 4, 5)},
	}))
	e.awaitLabel(loop, 3, measuredHint+" · ")
	e.replace(loop, "<?php", "<?php ")
	after := e.awaitDiagnostics(loop, "growth")[0].Message
	equal(t, "Confirmed by a measured run: +1 stdClass for each job, about 1.1 KB. "+before, after)
}

func TestALeakInALibraryIsListedAtTheUsersCall(t *testing.T) {
	dir := folder(t, map[string]string{"composer.json": "{}", "vendor/a/bus.php": busCode, "job.php": jobCode})
	e := start(t, nil, dir)
	holder, job := busHolder("vendor/a/bus.php"), fileURI(dir, "job.php")
	installed := filepath.Join(folder(t, map[string]string{"bus.php": busCode}), "bus.php")
	equal(t, job, e.openReport(reportOf(dir, busHolder(installed))).Location.URI)
	equal(t, job, e.openReport(reportOf(dir, holder)).Location.URI)
	e.awaitDiagnostics(job, "measured")

	holder.Places = holder.Places[:2]
	e.openReport(reportOf(dir, holder))
	e.awaitDiagnostics(fileURI(dir, "vendor/a/bus.php"), "measured")
	e.awaitDiagnostics(job)
	e.call("zvalens/clearReport", nil, new(any))
	e.awaitDiagnostics(fileURI(dir, "vendor/a/bus.php"))
}

func TestAReportFindsItsFiles(t *testing.T) {
	dir := folder(t, map[string]string{"bin/worker": busCode, "job.php": jobCode})
	link := filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink(dir, link))
	e := start(t, nil, link)
	for _, root := range []string{dir, "/in/a/container"} {
		report := reportOf(root, busHolder("bin/worker"))
		report.Processes = append(report.Processes, report.Processes[0]) // a fork
		summary := e.openReport(report)
		contains(t, summary.Message, "What grows: Bus::$listeners.")
		equal(t, fileURI(link, "bin/worker"), summary.Location.URI)
	}
	e.awaitDiagnostics(fileURI(link, "bin/worker"), "measured")
}

func TestARunWithNothingToMarkSaysWhy(t *testing.T) {
	e := start(t, nil, folder(t, nil))
	contains(t, e.openReport(reportOf("/another/project", busHolder("bus.php"))).Message,
		"Not marked, because its code has been edited or is not here: Bus::$listeners.")
	for want, process := range map[string]result.Process{
		"Nothing grew in 2,400 jobs.": {Verdict: result.Steady, Jobs: 2400},
		"It was too short.":           {Verdict: result.Undecided, Reason: "It was too short."},
	} {
		report := result.Report{Version: 1, Root: "/", Verdict: process.Verdict, Processes: []result.Process{process}}
		equal(t, want, e.openReport(report).Message)
	}
}

func TestAFileThatIsNoReportIsRefusedAndLeavesTheResults(t *testing.T) {
	e, dir := startOnBus(t)
	bus := e.openFile(dir, "bus.php")
	e.openReport(reportOf(dir, busHolder("bus.php")))
	save(t, dir, "other.json", `{"name": "a/b"}`)
	save(t, dir, "newer.json", `{"version": 99, "root": "/"}`)
	for name, reason := range map[string]string{
		"bus.php": "not a JSON report", "other.json": "not a JSON report", "newer.json": "upgrade zvalens",
		"absent": "absent", ".": "a folder",
	} {
		refusal := e.answer(e.ask("zvalens/openReport", object{"uri": fileURI(dir, name)})).Error
		if refusal == nil {
			t.Fatalf("%s was opened", name)
		}
		contains(t, refusal.Message, "Cannot open ", reason)
	}
	equal(t, []int{4}, e.measuredLines(bus))
}
