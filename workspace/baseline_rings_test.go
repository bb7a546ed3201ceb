package workspace_test

import (
	"testing"

	"zvalens/analysis/facts"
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
		expectMessages(t, finding.Subject, project.Filter(nil, []facts.Finding{other, finding}), "$helpers")
	}
	expectMessages(t, "one entry hides one", project.Filter(nil, []facts.Finding{longer, same}), "Proxy")
	expectMessages(t, "another function", project.Filter(nil, []facts.Finding{ring("App::set", same.Code, same.Subject)}), "Command")
}
