package workspace

import (
	"fmt"
	"slices"

	"zvalens/analysis/facts"
	"zvalens/ignore"
)

// UnusedRules is Filter for the zvalens.toml of the project, or of one inside it. It reports the rules that name no known code.
// If all of that project has been filtered, it also reports those that hid nothing.
func (r *Review) UnusedRules(of *Project, wholeProject bool) []facts.Finding {
	var unused []facts.Finding
	for i, rule := range of.config.rules {
		var message string
		switch seen := r.ruleCodes[&of.config.rules[i]]; {
		case !slices.Contains(facts.Codes, rule.code):
			message = ignore.UnknownCode(rule.code)
		case !wholeProject || slices.Contains(seen, rule.code):
			continue
		case len(seen) > 0:
			message = fmt.Sprintf("This rule names %s, but the finding with %s is %s.", rule.code, rule.target, slices.Min(seen))
		default:
			message = fmt.Sprintf("This rule hides nothing: no %s finding has %s.", rule.code, rule.target)
		}
		place := facts.Place{Path: of.ConfigPath(), Line: max(rule.line, 1)}
		unused = append(unused, ignore.Unused(place, rule.code+" "+rule.target, message))
	}
	return slices.DeleteFunc(unused, r.isOff)
}
