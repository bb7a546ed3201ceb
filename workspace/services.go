package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"go.yaml.in/yaml/v3"

	"zvalens/analysis/facts"
)

const (
	servicesName = "services.yaml"
	servicesPath = "config/" + servicesName
)

// readServices reads Symfony's service configuration. What it cannot make sense of says nothing: Symfony is its judge.
func readServices(path string) (services []facts.Service, err error) {
	text, err := readSetting(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var document struct{ Services yaml.Node } // a node, since the order matters
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, &SettingError{Path: path, Message: "not valid YAML: " + strings.TrimPrefix(err.Error(), "yaml: ")}
	}
	for entries := document.Services.Content; len(entries) >= 2; entries = entries[2:] {
		var definition map[string]any
		id := entries[0].Value
		if entries[1].Decode(&definition) == nil && !strings.HasPrefix(id, "_") && definition["alias"] == nil {
			services = append(services, serviceOf(Dir(path), id, definition))
		}
	}
	return services, nil
}

func serviceOf(dir, id string, definition map[string]any) facts.Service {
	class := cmp.Or(stringAt(definition, "class"), stringAt(definition, "namespace"), id)
	service := facts.Service{Class: strings.ToLower(strings.TrimPrefix(class, `\`)), Unshared: definition["shared"] == false}
	if resource := stringAt(definition, "resource"); resource != "" {
		service.Folder = folderOfGlob(dir, resource)
	}
	for _, item := range listOf(definition["exclude"]) {
		glob, _ := item.(string)
		head, choices, hasChoices := strings.Cut(glob, "{") // '../src/{Entity,Kernel.php}'
		choices, tail, _ := strings.Cut(choices, "}")
		for choice := range strings.SplitSeq(choices, ",") {
			if glob != "" && (choice != "" || !hasChoices) {
				service.Except = append(service.Except, folderOfGlob(dir, head+strings.TrimSpace(choice)+tail))
			}
		}
	}
	for _, tag := range listOf(definition["tags"]) {
		name, _ := tag.(string)
		switch method := stringAt(tag, "method"); cmp.Or(name, stringAt(tag, "name")) {
		case "messenger.message_handler":
			service.Handles = append(service.Handles, cmp.Or(method, "__invoke"))
		case "kernel.event_listener":
			service.Listens = append(service.Listens, cmp.Or(method, "on"+strings.NewReplacer(".", "", "_", "").Replace(stringAt(tag, "event"))), "__invoke")
		case "kernel.reset":
			service.Reset = strings.TrimPrefix(method, "?")
		}
	}
	return service
}

// folderOfGlob returns the file or folder that holds all that a pattern matches.
func folderOfGlob(dir, glob string) string {
	if at := strings.IndexAny(glob, "*?{"); at >= 0 {
		glob = glob[:strings.LastIndexByte(glob[:at], '/')+1]
	}
	return join(dir, strings.Replace(glob, "%kernel.project_dir%", "..", 1))
}

func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}
