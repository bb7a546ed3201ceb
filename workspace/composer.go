package workspace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/git-pkgs/vers"

	"zvalens/analysis/zend"
)

// composerFile is what composer.json says about PHP and installed packages.
type composerFile struct {
	path        string
	platform    string   // config.platform.php
	require     []string // require.php and require.php-64bit, where given
	vendorDir   string
	packages    []string // all that it requires
	kind        string   // its type
	development []string // the folders and files that only autoload-dev names
}

func readComposer(path string) (composerFile, error) {
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return composerFile{}, nil
	} else if err != nil {
		return composerFile{}, err
	}
	// Not a struct: Composer allows false for a platform package, and PHP writes an empty object as [].
	var document any
	if err := json.Unmarshal(text, &document); err != nil {
		return composerFile{}, jsonError(path, text, err)
	}
	require := []string{stringAt(document, "require", "php"), stringAt(document, "require", "php-64bit")}
	packages, _ := valueAt(document, "require").(map[string]any)
	return composerFile{
		packages:    slices.Sorted(maps.Keys(packages)),
		kind:        stringAt(document, "type"),
		path:        path,
		development: developmentPaths(document, Dir(path)),
		platform:    cmp.Or(stringAt(document, "config", "platform", "php"), stringAt(document, "config", "platform", "php-64bit")),
		require:     slices.DeleteFunc(require, func(constraint string) bool { return constraint == "" }),
		vendorDir:   stringAt(document, "config", "vendor-dir"),
	}, nil
}

// isLibrary is for findings, and needs the type to be given: Composer's default is "library", but applications leave it out too.
func (c composerFile) isLibrary() bool { return c.kind != "" && !c.isApplication() }

func (c composerFile) isApplication() bool { return c.kind == "project" }

func developmentPaths(document any, root string) []string {
	released := autoloadPaths(valueAt(document, "autoload"), root)
	return slices.DeleteFunc(autoloadPaths(valueAt(document, "autoload-dev"), root), func(folder string) bool {
		return slices.ContainsFunc(released, func(path string) bool { return Within(folder, path) })
	})
}

// autoloadPaths returns the paths in an autoload section, at any depth.
func autoloadPaths(section any, root string) (paths []string) {
	switch section := section.(type) {
	case string:
		return []string{Abs(filepath.Join(root, section))}
	case []any:
		for _, item := range section {
			paths = append(paths, autoloadPaths(item, root)...)
		}
	case map[string]any:
		for key, item := range section {
			if key != "exclude-from-classmap" {
				paths = append(paths, autoloadPaths(item, root)...)
			}
		}
	}
	return paths
}

func valueAt(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func stringAt(value any, keys ...string) string {
	text, _ := valueAt(value, keys...).(string)
	return text
}

func jsonError(path string, text []byte, err error) error {
	fault := &SettingError{Path: path, Message: "not valid JSON: " + err.Error()}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		fault.Line = 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
	}
	return fault
}

// version returns the newest modelled version that the file allows. An open range such as ^8.1 stops at the default.
func (c composerFile) version() (string, error) {
	key, constraints := "require.php", c.require
	if c.platform != "" {
		key, constraints = "config.platform.php", []string{"<=" + c.platform}
	}
	if len(constraints) == 0 {
		return zend.DefaultVersion, nil
	}
	if c.platform == "" && overlap("~"+zend.DefaultVersion+".0", constraints) {
		return zend.DefaultVersion, nil
	}
	for _, version := range slices.Backward(zend.Versions) {
		if overlap("~"+version+".0", constraints) {
			return version, nil
		}
	}
	if overlap(">="+zend.DefaultVersion, constraints) { // a PHP newer than any model gets the newest
		return zend.Versions[len(zend.Versions)-1], nil
	}
	return "", &SettingError{Path: c.path, Message: fmt.Sprintf(
		"%s allows no known version of PHP: correct it, or set php in %s", key, ConfigName)}
}

// oldestVersion returns the oldest modelled version that the file allows, or "" if it names none.
func (c composerFile) oldestVersion() string {
	if len(c.require) == 0 && c.platform == "" {
		return ""
	}
	for _, version := range zend.Versions {
		wanted := "~" + version + ".0"
		if len(c.require) > 0 && overlap(wanted, c.require) || c.platform != "" && overlap(wanted, []string{">=" + c.platform}) {
			return version
		}
	}
	return zend.Versions[0] // a constraint that cannot be read rules nothing out
}

// overlap reports whether some version meets wanted and all the constraints.
func overlap(wanted string, constraints []string) bool {
	allowed, err := vers.ParseNative(wanted, "composer")
	for i := 0; i < len(constraints) && err == nil; i++ {
		var other *vers.Range
		if other, err = vers.ParseNative(constraints[i], "composer"); err == nil {
			allowed = allowed.Intersect(other)
		}
	}
	return err == nil && !allowed.IsEmpty()
}
