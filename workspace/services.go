package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"zvalens/analysis/facts"
)

// serviceFiles is what Symfony's YAML and XML configuration says. What cannot be made sense of says nothing: Symfony is its judge.
type serviceFiles struct {
	root     string
	paths    []string // that were read
	dumps    []string // of the compiled container
	services []facts.Service
}

// servicePatterns are in the order in which a kernel loads them in production.
var servicePatterns = []string{
	"{,src/,src/*/,src/*/*/}Resources/config/*.{yaml,yml,xml}", "config/*.xml", // a bundle's own
	"config/packages/*.{yaml,yml}", "config/services.{yaml,yml}", "config/services_prod.{yaml,yml}",
}

func readServices(root string) (files serviceFiles, err error) {
	files.root = root
	for _, pattern := range servicePatterns {
		for _, path := range glob(root, pattern) {
			err = cmp.Or(err, files.read(path)) // a file that cannot be read costs only its own services
		}
	}
	files.dumps = glob(root, dumpPattern)
	files.services = append(files.services, readContainerDump(root, files.dumps, files.paths)...)
	return files, err
}

// glob returns the files that a pattern matches from a folder, in order.
func glob(dir, pattern string) (paths []string) {
	base, rest := doublestar.SplitPattern(pattern)
	names, _ := doublestar.Glob(os.DirFS(join(dir, base)), rest, doublestar.WithFilesOnly())
	for _, name := range names {
		paths = append(paths, join(join(dir, base), name))
	}
	slices.Sort(paths)
	return paths
}

// isServiceFile reports whether a file is, or would be, part of the configuration.
func (f serviceFiles) isServiceFile(path string) bool {
	return slices.Contains(f.paths, path) || slices.ContainsFunc(append(servicePatterns[:len(servicePatterns):len(servicePatterns)], dumpPattern), func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, Rel(f.root, path))
	})
}

type serviceSection struct {
	Imports  []any
	Services yaml.Node // a node, since the order matters
}

func (f *serviceFiles) read(path string) error {
	if slices.Contains(f.paths, path) {
		return nil
	}
	f.paths = append(f.paths, path)
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if strings.HasSuffix(path, ".xml") {
		services, err := servicesInXML(text)
		if f.services = append(f.services, services...); err != nil {
			return &SettingError{Path: path, Message: "not valid XML: " + err.Error()}
		}
		return nil
	}
	if !bytes.Contains(text, []byte("services")) && !bytes.Contains(text, []byte("imports")) {
		return nil // most are a bundle's settings, in which Symfony takes patterns that YAML does not allow
	}
	var document struct {
		Always     serviceSection `yaml:",inline"`
		Production serviceSection `yaml:"when@prod"`
	}
	if err := yaml.Unmarshal(text, &document); err != nil {
		return &SettingError{Path: path, Message: "not valid YAML: " + strings.TrimPrefix(err.Error(), "yaml: ")}
	}
	return cmp.Or(f.readSection(Dir(path), document.Always), f.readSection(Dir(path), document.Production))
}

func (f *serviceFiles) readSection(dir string, section serviceSection) error {
	for _, imported := range section.Imports {
		pattern := cmp.Or(stringAt(imported), stringAt(imported, "resource"))
		if strings.HasSuffix(pattern, "/") {
			pattern += "*"
		}
		for _, path := range glob(dir, pattern) {
			if doublestar.MatchUnvalidated("**/*.{yaml,yml,xml}", path) {
				if err := f.read(path); err != nil {
					return err
				}
			}
		}
	}
	var defaults any
	for entries := section.Services.Content; len(entries) >= 2; entries = entries[2:] {
		var definition any
		switch id := entries[0].Value; {
		case entries[1].Decode(&definition) != nil:
		case id == "_defaults":
			defaults = definition
		case id == "_instanceof":
			for types := entries[1].Content; len(types) >= 2; types = types[2:] {
				tags := tagsOf(valueAt(definition, types[0].Value))
				f.services = append(f.services, facts.Service{Class: serviceName(types[0].Value), IsForInstances: true, Tags: tags})
			}
		default:
			f.services = append(f.services, f.serviceOf(dir, id, definition, defaults))
		}
	}
	return nil
}

func serviceName(id string) string { return strings.ToLower(strings.TrimLeft(id, `@\`)) }

func (f *serviceFiles) serviceOf(dir, id string, definition, defaults any) facts.Service {
	service := facts.Service{ID: serviceName(cmp.Or(stringAt(definition, "namespace"), id))}
	if service.Alias = serviceName(cmp.Or(stringAt(definition), stringAt(definition, "alias"))); service.Alias != "" {
		return service
	}
	service.Unshared, service.Decorates = valueAt(definition, "shared") == false, serviceName(stringAt(definition, "decorates"))
	service.IsManual = valueAt(definition, "autoconfigure") == false || valueAt(definition, "autoconfigure") == nil && valueAt(defaults, "autoconfigure") == false
	service.Tags = append(tagsOf(defaults), tagsOf(definition)...)
	if resource := stringAt(definition, "resource"); resource == "" {
		service.Class = serviceName(cmp.Or(stringAt(definition, "class"), id))
	} else {
		service.Dir, service.Resource = dir, f.expanded(dir, resource)
	}
	for _, pattern := range listOf(valueAt(definition, "exclude")) {
		service.Except = append(service.Except, f.expanded(dir, stringAt(pattern)))
	}
	return service
}

func (f *serviceFiles) expanded(dir, pattern string) string {
	return strings.Replace(pattern, "%kernel.project_dir%", Rel(dir, f.root), 1)
}

// tagsOf reads each of the three forms: `name`, `{name: name, method: m}` and `{name: {method: m}}`.
func tagsOf(definition any) (tags []facts.Tag) {
	for _, tag := range listOf(valueAt(definition, "tags")) {
		name := cmp.Or(stringAt(tag), stringAt(tag, "name"))
		if short, _ := tag.(map[string]any); name == "" && len(short) == 1 {
			for name, tag = range short {
			}
		}
		tags = append(tags, facts.Tag{Name: name, Method: stringAt(tag, "method"), Event: stringAt(tag, "event")})
	}
	return tags
}

func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}
