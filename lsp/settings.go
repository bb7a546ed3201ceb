package lsp

import (
	"errors"
	"fmt"
	"maps"
	"reflect"

	"go.lsp.dev/protocol"

	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
	"zvalens/present"
)

const settingsSection = "zvalens"

// settings are the user's choices in the editor; see docs/protocol.md.
type settings struct {
	php           string // empty when the project chooses
	phpSource     string
	opcache       *bool // nil when the project chooses
	openFilesOnly bool
	hintsEnabled  bool
	hintKinds     map[facts.HintKind]bool
}

func defaultSettings(options Options) settings {
	return settings{
		php: options.PHP, phpSource: "command line", opcache: options.OPcache,
		hintsEnabled: true, hintKinds: present.DefaultHintKinds(),
	}
}

// with returns the settings changed by those that a client gave. A bad value costs only itself.
// An empty php and a null opcache withdraw the client's choice, which leaves that of the flags.
func (s settings) with(given map[string]any, flags Options) (settings, []error) {
	var faults []error
	if value, present := given["php"]; present {
		if version, err := phpVersion(value); err != nil {
			faults = append(faults, err)
		} else if version == "" {
			s.php, s.phpSource = flags.PHP, "command line"
		} else {
			s.php, s.phpSource = version, "settings"
		}
	}
	readSwitch := func(name string, value any, set func(bool)) {
		if on, isBool := value.(bool); isBool {
			set(on)
		} else if value != nil {
			faults = append(faults, fmt.Errorf("%s must be true or false, not %s", name, mustMarshal(value)))
		}
	}
	if value, present := given["opcache"]; present && value == nil {
		s.opcache = flags.OPcache
	}
	readSwitch("opcache", given["opcache"], func(on bool) { s.opcache = &on })

	findings, err := asObject("findings", given["findings"])
	if err != nil {
		faults = append(faults, err)
	}
	readSwitch("findings.openFilesOnly", findings["openFilesOnly"], func(on bool) { s.openFilesOnly = on })

	hints, err := asObject("hints", given["hints"])
	if err != nil {
		faults = append(faults, err)
	}
	readSwitch("hints.enabled", hints["enabled"], func(on bool) { s.hintsEnabled = on })
	s.hintKinds = maps.Clone(s.hintKinds)
	for kind := range s.hintKinds {
		readSwitch("hints."+string(kind), hints[string(kind)], func(on bool) { s.hintKinds[kind] = on })
	}
	return s, faults
}

func phpVersion(value any) (string, error) {
	version, isString := value.(string)
	if !isString && value != nil {
		return "", errors.New(`php must be a version in quotes, such as "8.2"`)
	}
	if version != "" {
		if _, err := zend.NewEngine(version, false); err != nil {
			return "", err
		}
	}
	return version, nil
}

// asObject takes an empty array for an empty object: Lua cannot tell them apart.
func asObject(name string, value any) (map[string]any, error) {
	object, isObject := value.(map[string]any)
	if list, isList := value.([]any); isObject || value == nil || isList && len(list) == 0 {
		return object, nil
	}
	return nil, fmt.Errorf("%s must be an object", name)
}

// readSettings lays a client's settings over base, and tells the user what it had to ignore.
func (s *server) readSettings(base settings, value any) settings {
	given, err := asObject(settingsSection, value)
	next, faults := base.with(given, s.options)
	for _, fault := range append(faults, err) {
		if fault != nil {
			s.show(protocol.MessageTypeWarning, "ignored a setting: %v", fault)
		}
	}
	return next
}

type configurationParams struct {
	Settings any `json:"settings"`
}

func (s *server) didChangeConfiguration(params *configurationParams) error {
	sections, _ := params.Settings.(map[string]any)
	if section := sections[settingsSection]; section != nil {
		s.configure(section)
	} else {
		s.configurationStale.raise()
	}
	return nil
}

func (s *server) fetchConfiguration() {
	s.mu.Lock()
	asked := s.configurations
	s.mu.Unlock()
	var sections []any
	params := &protocol.ConfigurationParams{Items: []protocol.ConfigurationItem{{Section: new(settingsSection)}}}
	if s.call(protocol.MethodWorkspaceConfiguration, params, &sections) != nil || len(sections) != 1 {
		return
	}
	next := s.readSettings(s.initial, sections[0])
	s.changeSettings(func() {
		// Settings that the client sent meanwhile are newer than this answer.
		if s.configurations == asked {
			s.settings = next
		}
	})
}

func (s *server) configure(section any) {
	next := s.readSettings(s.initial, section)
	s.changeSettings(func() {
		s.settings = next
		s.configurations++
	})
}

func (s *server) currentSettings() settings {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings
}

func (s *server) changeSettings(change func()) {
	s.mu.Lock()
	before := s.settings
	change()
	changed := !reflect.DeepEqual(before, s.settings)
	s.mu.Unlock()
	if changed {
		s.engineMayHaveChanged()
	}
}

func (s *server) engineMayHaveChanged() {
	s.notify(methodEngineChanged, struct{}{})
	s.factsMayHaveChanged()
}

func (s *server) factsMayHaveChanged() {
	s.hintsStale.raise()
	s.publisher.now()
}
