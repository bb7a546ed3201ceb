package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/git-pkgs/gitignore"

	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

// config is zvalens.toml.
type config struct {
	php       string
	opcache   bool
	exclude   []string
	baseline  string
	severity  map[string]facts.Severity // by code
	jobs      []string
	longLived []string
	stubs     []string
	rules     []ignoreRule
}

func (c config) baselinePath(root string) string { return join(root, cmp.Or(c.baseline, BaselineName)) }

const severityOff facts.Severity = "off"

var severities = []facts.Severity{facts.Error, facts.Warning, facts.Information, severityOff}

// SettingError is a fault in zvalens.toml, composer.json or a baseline.
type SettingError struct {
	Path    string
	Line    int // 0 when the fault has no one line
	Message string
}

func (e *SettingError) Error() string {
	if e.Line == 0 {
		return e.Path + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message)
}

func readConfig(path string) (config, error) {
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return config{}, nil
	} else if err != nil {
		return config{}, err
	}
	c := config{severity: map[string]facts.Severity{}}
	if err := eachSetting(string(text), c.set); err != nil {
		if fault, ok := errors.AsType[toml.ParseError](err); ok {
			if strings.Contains(fault.Message, "escape") || strings.Contains(fault.Message, "hexadecimal digits") {
				fault.Message += quotesAdvice
			}
			return config{}, &SettingError{Path: path, Line: fault.Position.Line, Message: fault.Message}
		}
		return config{}, &SettingError{Path: path, Message: err.Error()}
	}
	if c.rules, err = readRules(path, string(text)); err != nil {
		return config{}, err
	}
	return c, nil
}

// eachSetting calls set for each key in order, but for the rules. It does so from within the decoder, which gives an error its line.
func eachSetting(text string, set func(key toml.Key, value any) error) error {
	var document toml.Primitive
	meta, err := toml.Decode(text, &document)
	if err != nil {
		return err
	}
	for _, key := range meta.Keys() {
		if key[0] == rulesKey {
			continue
		}
		value := document
		for _, name := range key {
			var table map[string]toml.Primitive
			if err := meta.PrimitiveDecode(value, &table); err != nil {
				return err
			}
			value = table[name]
		}
		if err := meta.PrimitiveDecode(value, &setting{key, set}); err != nil {
			return err
		}
	}
	return nil
}

type setting struct {
	key toml.Key
	set func(key toml.Key, value any) error
}

func (s *setting) UnmarshalTOML(value any) error { return s.set(s.key, value) }

func (c *config) set(key toml.Key, value any) error {
	if len(key) == 2 && key[0] == "severity" {
		return c.setSeverity(key[1], value)
	}
	var ok bool
	var wanted string
	var err error
	switch key.String() {
	case "php":
		if c.php = fmt.Sprint(value); len(c.php) == 1 { // 8 or 8.0, without quotes
			c.php += ".0"
		}
		_, err = zend.NewEngine(c.php, false)
		return err
	case "exclude":
		return c.setExclude(value)
	case "jobs":
		c.jobs, err = functionName.list("jobs", value)
		return err
	case "long-lived":
		c.longLived, err = className.list("long-lived", value)
		return err
	case "stubs":
		c.stubs, err = stubPatterns(value)
		return err
	case "opcache":
		c.opcache, ok = value.(bool)
		wanted = "true or false"
	case "baseline":
		c.baseline, ok = value.(string)
		wanted = "a path in quotes"
	case "severity":
		_, ok = value.(map[string]any)
		wanted = `a table: [severity], then lines such as cycle = "error"`
	default:
		return fmt.Errorf("unknown setting %q: there are php, opcache, exclude, baseline, jobs, long-lived, stubs, [severity] and [[ignore]]", key)
	}
	if !ok {
		return fmt.Errorf("%s must be %s", key, wanted)
	}
	return nil
}

func (c *config) setSeverity(code string, value any) error {
	level := facts.Severity(fmt.Sprint(value))
	if !slices.Contains(facts.Codes, code) {
		return fmt.Errorf("unknown code %q under [severity]: there are %s", code, strings.Join(facts.Codes, ", "))
	}
	if !slices.Contains(severities, level) {
		return fmt.Errorf("unknown severity %q: choose error, warning, information or off", level)
	}
	c.severity[code] = level
	return nil
}

func (c *config) setExclude(value any) error {
	notAList := errors.New(`exclude must be a list of patterns, such as ["tests/", "*.blade.php"]`)
	list, ok := value.([]any)
	if !ok {
		return notAList
	}
	for _, item := range list {
		pattern, ok := item.(string)
		if !ok {
			return notAList
		}
		if strings.HasPrefix(pattern, "./") { // which in .gitignore syntax matches nothing
			pattern = pattern[1:]
		}
		trial := gitignore.New("")
		trial.AddPatterns([]byte(pattern), "")
		if faults := trial.Errors(); len(faults) > 0 {
			return fmt.Errorf("bad pattern %q in exclude: %s", item, faults[0].Message)
		}
		c.exclude = append(c.exclude, pattern)
	}
	return nil
}
