package workspace_test

import (
	"testing"

	"zvalens/analysis/facts"
	"zvalens/workspace"
)

func TestBaselineKnowsARingByItsHolds(t *testing.T) {
	root := tree(t, "zvalens-baseline.json", `{"version": 1, "findings": [
		{"file": "a.php", "function": "App::add", "code": "cycle", "subject": "App → $commands[] → Lazy → $app → App", "count": 1}]}`)
	ring := func(function, code, subject string) facts.Finding {
		return facts.Finding{Place: facts.Place{Path: root + "/a.php"}, Function: function, Code: code, Message: subject, Subject: subject}
	}
	same := ring("App::add", facts.CodeCycle, "App → $commands[] → Command → $app → App")
	turned := ring("App::add", facts.CodeCycleLeak, "Lazy → $app → App → $commands[] → Lazy")
	longer := ring("App::add", facts.CodeCycle, "App → $commands[] → Proxy → $inner → Lazy → $app → App")
	other := ring("App::add", facts.CodeCycle, "App → $helpers[] → Lazy → $app → App")
	project := open(t, root)
	for _, finding := range []facts.Finding{same, turned, longer} {
		expectMessages(t, finding.Subject, shownIn(project, nil, []facts.Finding{other, finding}), "$helpers")
	}
	expectMessages(t, "one entry hides one", shownIn(project, nil, []facts.Finding{longer, same}), "Proxy")
	expectMessages(t, "another function", shownIn(project, nil, []facts.Finding{ring("App::set", same.Code, same.Subject)}), "Command")
}

func TestAnEntryWithNoStatementHidesEachWayToCloseItsRing(t *testing.T) {
	root := tree(t, "zvalens-baseline.json", `{"version": 1, "findings": [
		{"file": "a.php", "function": "App::add", "code": "cycle", "subject": "App → $next → Lazy → $app → App", "count": 1}]}`)
	ring := func(function, subject string) facts.Finding {
		return facts.Finding{
			Place: facts.Place{Path: root + "/a.php"}, Function: function, Code: facts.CodeCycle, Severity: facts.Warning,
			Message: function + " " + subject, Subject: subject, Holders: []string{"App::$next"},
		}
	}
	same, respelled := ring("App::add", "App → $next → Lazy → $app → App"), ring("App::add", "App → $next → Eager → $app → App")
	project := open(t, root)
	expectMessages(t, "twice", shownIn(project, nil, []facts.Finding{same, same}))
	expectMessages(t, "twice in another spelling", shownIn(project, nil, []facts.Finding{respelled, respelled}))
	expectMessages(t, "one is named outright", shownIn(project, nil, []facts.Finding{respelled, same}), "Eager")
	expectMessages(t, "in another function", shownIn(project, nil, []facts.Finding{ring("App::set", same.Subject), same}), "App::set")
}

func TestARemarkThatBecomesAWarningTakesNoEntryOfItsSibling(t *testing.T) {
	project := open(t, tree(t))
	ring := func(digest string, severity facts.Severity) facts.Finding {
		return facts.Finding{
			Place: facts.Place{Path: project.Root + "/a.php"}, Code: facts.CodeCycle, Subject: "A → $a → A",
			Message: digest, Digest: digest, Severity: severity,
		}
	}
	accepted := []facts.Finding{ring("fixed", facts.Warning), ring("worse", facts.Information)}
	must(t, workspace.UpdateBaseline(project.BaselinePath, func(string) bool { return true }, accepted))
	expectMessages(t, "", shownIn(open(t, project.Root), nil, []facts.Finding{ring("worse", facts.Warning)}), "worse")
}

func TestARingThatMovesMayBeSpelledFromAnotherObject(t *testing.T) {
	root := tree(t, "zvalens-baseline.json", `{"version": 1, "findings": [
		{"file": "gone.php", "function": "Builder::build", "code": "cycle", "subject": "Row → $table → Table → $rows[] → Row", "count": 1}]}`)
	moved := facts.Finding{
		Place: facts.Place{Path: root + "/a.php"}, Function: "Table::add", Code: facts.CodeCycle,
		Subject: "Table → $rows[] → Row → $table → Table", Holders: []string{"Table::$rows", "Row::$table"},
	}
	expectMessages(t, "", shownIn(open(t, root), nil, []facts.Finding{moved}))
}
