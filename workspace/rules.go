package workspace

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"zvalens/analysis/facts"
)

const rulesKey = "ignore"

// ignoreRule is an [[ignore]] table of zvalens.toml.
type ignoreRule struct {
	line          int
	code          string
	target        string         // the holder and the class as written, for messages
	holder, class *regexp.Regexp // nil where the rule names none
}

func (r ignoreRule) describes(finding facts.Finding) bool {
	return (r.holder == nil || slices.ContainsFunc(finding.Holders, r.holder.MatchString)) &&
		(r.class == nil || slices.ContainsFunc(finding.Classes, r.class.MatchString))
}

// ruleStart finds where rules begin. The decoder keeps only one position for all the tables of a list.
var ruleStart = regexp.MustCompile(`(?m)^[ \t]*(\[+[ \t]*)?["']?` + rulesKey + `["']?[ \t]*[\]=.]`)

func readRules(path, text string) ([]ignoreRule, error) {
	lines := []int{0}
	for _, at := range ruleStart.FindAllStringIndex(text, -1) {
		lines = append(lines, 1+strings.Count(text[:at[0]], "\n"))
	}
	lineOf := func(rule int) int { return lines[min(rule+1, len(lines)-1)] }
	var document struct{ Ignore []map[string]any }
	if _, err := toml.Decode(text, &document); err != nil {
		return nil, &SettingError{Path: path, Line: lineOf(0), Message: "ignore must be a list of rules: start each with [[ignore]]"}
	}
	var rules []ignoreRule
	for i, table := range document.Ignore {
		rule, err := parseRule(table)
		if rule.line = lineOf(i); err != nil {
			return nil, &SettingError{Path: path, Line: rule.line, Message: err.Error()}
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// parseRule lets an unknown code pass, since that is an unused-ignore finding.
func parseRule(table map[string]any) (rule ignoreRule, err error) {
	var targets []string
	pattern := func(kind nameKind, key, text string) (*regexp.Regexp, error) {
		name, err := kind.parse(key, text)
		targets = append(targets, name)
		return namePattern(name), err
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		text, isText := table[key].(string)
		switch {
		case !slices.Contains([]string{"code", "holder", "class", "reason"}, key):
			err = fmt.Errorf("unknown key %q in [[ignore]]: there are code, holder, class and reason, and other settings go above it", key)
		case !isText:
			err = fmt.Errorf("%s in [[ignore]] must be text in quotes", key)
		case key == "code":
			rule.code = strings.ToLower(text)
		case key == "holder":
			rule.holder, err = pattern(holderName, key, text)
		case key == "class":
			rule.class, err = pattern(className, key, text)
		}
		if err != nil {
			return rule, err
		}
	}
	if rule.code == "" {
		return rule, errors.New(`[[ignore]] needs a code, such as code = "cycle"`)
	}
	if rule.target = strings.Join(targets, " and "); rule.target == "" {
		return rule, errors.New(`[[ignore]] needs a holder or a class: to hide a code everywhere, set it to "off" under [severity]`)
	}
	return rule, nil
}
