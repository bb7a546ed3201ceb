package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/git-pkgs/vers"

	"zvalens/analysis/zend"
)

// composerFile is what composer.json says about PHP and installed packages.
type composerFile struct {
	path      string
	platform  string // config.platform.php
	require   string // require.php
	vendorDir string
}

func readComposer(path string) (composerFile, error) {
	text, err := readSetting(path)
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
	return composerFile{
		path:      path,
		platform:  stringAt(document, "config", "platform", "php"),
		require:   stringAt(document, "require", "php"),
		vendorDir: stringAt(document, "config", "vendor-dir"),
	}, nil
}

func stringAt(value any, keys ...string) string {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	text, _ := value.(string)
	return text
}

func jsonError(path string, text []byte, err error) error {
	fault := &SettingError{Path: path, Message: "not valid JSON: " + err.Error()}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		fault.Line = 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
	}
	return fault
}

// version returns the newest modelled version that the file allows.
func (c composerFile) version() (string, error) {
	key, constraint := "require.php", c.require
	if c.platform != "" {
		key, constraint = "config.platform.php", "<="+c.platform
	}
	if constraint == "" {
		return zend.DefaultVersion, nil
	}
	if allowed, err := vers.ParseNative(constraint, "composer"); err == nil {
		for _, version := range slices.Backward(zend.Versions) {
			if overlaps(allowed, "~"+version+".0") {
				return version, nil
			}
		}
		if overlaps(allowed, ">="+zend.DefaultVersion) { // a PHP newer than any model gets the newest
			return zend.DefaultVersion, nil
		}
	}
	return "", &SettingError{Path: c.path, Message: fmt.Sprintf(
		"%s allows no known version of PHP: correct it, or set php in %s", key, ConfigName)}
}

func overlaps(allowed *vers.Range, constraint string) bool {
	other, err := vers.ParseNative(constraint, "composer")
	return err == nil && !allowed.Intersect(other).IsEmpty()
}
