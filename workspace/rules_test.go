package workspace_test

import (
	"slices"
	"testing"

	"zvalens/analysis/facts"
)

func TestJobsAndLongLived(t *testing.T) {
	project := open(t, tree(t, "zvalens.toml", `jobs = ['\App\Importer::row()', 'tick', 'App\*::handle']`+"\n"+`long-lived = ['App\Café\*']`))
	matches := func(patterns []facts.Pattern, name string) bool {
		return slices.ContainsFunc(patterns, func(p facts.Pattern) bool { return p.MatchString(name) })
	}
	for name, want := range map[string]bool{`app\importer::ROW`: true, "tick": true, `App\Mail\Send::handle`: true, "ticker": false, `App\Importer::rows`: false} {
		if matches(project.Facts().Jobs, name) != want {
			t.Errorf("%s is a job: want %v", name, want)
		}
	}
	if longLived := project.Facts().LongLived; !matches(longLived, `App\Café\Menu`) || matches(longLived, `App\Menu`) {
		t.Errorf("long-lived: %v", longLived)
	}
}

func TestIgnoreRules(t *testing.T) {
	ring := facts.Finding{
		Code: facts.CodeCycle, Holders: []string{`App\Box::$items`, `Routing\Controller::$middleWare`}, Classes: []string{`App\Http\Home`, "Closure"},
	}
	for rule, hides := range map[string]bool{
		`code = 'cycle', holder = 'Routing\Controller::$middleWare'`:  true,
		`code = 'Cycle', holder = '\routing\CONTROLLER::$middleWare'`: true,
		`code = 'cycle', holder = '*::$middle*', reason = 'idiom'`:    true,
		`code = 'cycle', holder = 'routing\*'`:                        true,
		`code = 'cycle', class = 'app\*'`:                             true,
		`code = 'cycle', class = 'App\*', holder = '*::$items'`:       true,
		`code = 'cycle', class = 'Other', holder = '*::$items'`:       false,
		`code = 'cycle', holder = 'Routing\Controller::$middleware'`:  false,
		`code = 'cycle', holder = 'Controller::$middleWare'`:          false,
		`code = 'cycle', class = 'App\Http'`:                          false,
		`code = 'growth', class = '*'`:                                false,
	} {
		project := open(t, tree(t, "zvalens.toml", "ignore = [{"+rule+"}]"))
		if shown := shownIn(project, nil, []facts.Finding{ring}); hides != (len(shown) == 0) {
			t.Errorf("%s: hidden is %v", rule, !hides)
		}
	}
}
