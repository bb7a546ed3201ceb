package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/git-pkgs/gitignore"
	"github.com/pelletier/go-toml/v2"

	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

// config is zvalens.toml. Its values check themselves as they are decoded, so that an error has a line.
type config struct {
	PHP      versionSetting   `toml:"php"`
	OPcache  bool             `toml:"opcache"`
	Exclude  []excludeSetting `toml:"exclude"`
	Baseline string           `toml:"baseline"`
	Severity struct {
		CycleLeak  severitySetting `toml:"cycle-leak"`
		Cycle      severitySetting `toml:"cycle"`
		CopyInLoop severitySetting `toml:"copy-in-loop"`
		Syntax     severitySetting `toml:"syntax"`
		Incomplete severitySetting `toml:"incomplete"`
	} `toml:"severity"`
}

const (
	topLevelKeys = "php, opcache, exclude, baseline and [severity]"
	severityKeys = "cycle-leak, cycle, copy-in-loop, syntax and incomplete"
)

const severityOff facts.Severity = "off"

// severity returns what the user chose for a code, or "".
func (c *config) severity(code string) facts.Severity {
	switch code {
	case facts.CodeCycleLeak:
		return c.Severity.CycleLeak.level
	case facts.CodeCycle:
		return c.Severity.Cycle.level
	case facts.CodeCopyInLoop:
		return c.Severity.CopyInLoop.level
	case facts.CodeSyntax:
		return c.Severity.Syntax.level
	case facts.CodeIncomplete:
		return c.Severity.Incomplete.level
	}
	return ""
}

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
	text, err := readSetting(path)
	if errors.Is(err, fs.ErrNotExist) {
		return config{}, nil
	} else if err != nil {
		return config{}, err
	}
	var c config
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&c); err != nil {
		return config{}, configError(path, err)
	}
	return c, nil
}

func configError(path string, err error) error {
	fault := &SettingError{Path: path, Message: strings.TrimPrefix(err.Error(), "toml: ")}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := &unknown.Errors[0]
		known := topLevelKeys
		if key := first.Key(); len(key) > 1 && key[0] == "severity" {
			known = severityKeys
		}
		fault.Line, _ = first.Position()
		fault.Message = fmt.Sprintf("unknown setting %q: there are %s", strings.Join(first.Key(), "."), known)
	} else if invalid, ok := errors.AsType[*toml.DecodeError](err); ok {
		fault.Line, _ = invalid.Position()
	}
	return fault
}

type versionSetting struct{ version string }

func (s *versionSetting) UnmarshalText(text []byte) error {
	s.version = string(text)
	_, err := zend.NewEngine(s.version, false)
	return err
}

type severitySetting struct{ level facts.Severity }

func (s *severitySetting) UnmarshalText(text []byte) error {
	switch s.level = facts.Severity(text); s.level {
	case facts.Error, facts.Warning, facts.Information, severityOff:
		return nil
	}
	return fmt.Errorf("unknown severity %q: choose error, warning, information or off", text)
}

type excludeSetting struct{ pattern string }

func (s *excludeSetting) UnmarshalText(text []byte) error {
	s.pattern = string(text)
	if rest, ok := strings.CutPrefix(s.pattern, "./"); ok {
		s.pattern = "/" + rest // in .gitignore syntax ./x matches nothing
	}
	trial := gitignore.New("")
	trial.AddPatterns([]byte(s.pattern), "")
	if faults := trial.Errors(); len(faults) > 0 {
		return fmt.Errorf("bad pattern %q: %s", text, faults[0].Message)
	}
	return nil
}
