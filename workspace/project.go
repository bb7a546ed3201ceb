// Package workspace is the disk side of zvalens: it finds and reads PHP files, and holds a project's
// settings, suppressions and baseline. Every path it takes or returns is absolute, with forward slashes.
package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zvalens/analysis/zend"
)

// The files that shape a project.
const (
	ConfigName   = "zvalens.toml"
	BaselineName = "zvalens-baseline.json"
	composerName = "composer.json"
	ignoreName   = ".gitignore"
	vendorName   = "vendor"
)

// Project is a folder with its settings as they were when it was opened. It is safe for concurrent use.
type Project struct {
	Root         string
	BaselinePath string    // where the baseline is or would be
	Baseline     *Baseline // nil when there is none

	config      config
	composer    composerFile
	composerErr error // matters only when composer.json has to choose the version
	scope       *Scope
}

// Open reads the settings in a folder. Even with an error it returns a usable project, in which
// defaults stand in for the file that could not be read.
func Open(root string) (*Project, error) {
	p := &Project{Root: root, BaselinePath: join(root, BaselineName)}
	var configErr, baselineErr error
	p.config, configErr = readConfig(join(root, ConfigName))
	p.composer, p.composerErr = readComposer(join(root, composerName))
	if p.config.baseline != "" {
		p.BaselinePath = join(root, p.config.baseline)
	}
	p.Baseline, baselineErr = ReadBaseline(p.BaselinePath)
	if errors.Is(baselineErr, fs.ErrNotExist) {
		baselineErr = nil
	}
	p.scope = p.Scope(root)
	if configErr != nil {
		return p, configErr
	}
	return p, baselineErr
}

// Engine returns the engine to assume. A version that is not empty and an opcache that is not nil
// are the user's own choice, and win over the project's files. Even with an error the engine is usable.
func (p *Project) Engine(version string, opcache *bool) (zend.Engine, error) {
	if opcache == nil {
		opcache = &p.config.opcache
	}
	var err error
	if version == "" {
		version = p.config.php
	}
	if version == "" {
		if err = p.composerErr; err == nil {
			version, err = p.composer.version()
		}
	}
	if err == nil {
		var engine zend.Engine
		if engine, err = zend.NewEngine(version, *opcache); err == nil {
			return engine, nil
		}
	}
	fallback, _ := zend.NewEngine(zend.DefaultVersion, *opcache)
	return fallback, err
}

// VersionSource names what chooses the version when the user does not: a file's name, or "default".
func (p *Project) VersionSource() string {
	if p.config.php != "" {
		return ConfigName
	}
	if _, err := p.composer.version(); err == nil && p.composer.platform+p.composer.require != "" {
		return composerName
	}
	return "default"
}

// Jobs returns the functions and methods that zvalens.toml says run again and again, such as
// App\Importer::importRow. A name has no leading backslash, and a * in it stands for any text.
func (p *Project) Jobs() []string { return p.config.jobs }

// LongLived returns the classes whose objects zvalens.toml says live as long as the process, spelled as Jobs are.
func (p *Project) LongLived() []string { return p.config.longLived }

// Reports says whether findings in a file are wanted: it is not in vendor/, ignored by Git or excluded.
func (p *Project) Reports(file string) bool { return p.scope.Reports(file) }

// IsSetting reports whether a change to a file calls for opening the project again.
func (p *Project) IsSetting(file string) bool {
	return file == p.BaselinePath || slices.Contains([]string{ConfigName, composerName, ignoreName}, filepath.Base(file))
}

// FindRoot returns the project around a folder: the nearest folder at or above it with a zvalens.toml,
// or else the nearest with a composer.json. An installed package is no project of its own.
func FindRoot(dir string) (root string, found bool) {
	for ; !TooBroad(dir); dir = Dir(dir) {
		if filepath.Base(Dir(Dir(dir))) == vendorName { // vendor/acme/log
			continue
		}
		if exists(join(dir, ConfigName)) {
			return dir, true
		}
		if root == "" && exists(join(dir, composerName)) {
			root = dir
		}
	}
	return root, root != ""
}

// TooBroad reports whether a folder holds far more than a project, whatever stray files mark it as one:
// the root of the disk, the temporary folder, or the home folder or one above it.
func TooBroad(dir string) bool {
	if Dir(dir) == dir || dir == Abs(os.TempDir()) {
		return true
	}
	home, err := os.UserHomeDir()
	return err == nil && Within(dir, Abs(home))
}

// Abs turns a path as the user or the system spells it into the form that this package uses.
func Abs(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	return filepath.ToSlash(path)
}

// Dir returns the folder that holds a path. The root of a disk is its own folder.
func Dir(path string) string { return filepath.ToSlash(filepath.Dir(path)) }

// Within reports whether path is dir or lies under it.
func Within(dir, path string) bool {
	_, ok := below(dir, path)
	return ok
}

// Rel spells path relative to dir, or leaves it absolute when it is on another drive.
func Rel(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		return filepath.ToSlash(rel)
	}
	return path
}

// below returns the part of path under dir, which is empty for dir itself.
func below(dir, path string) (string, bool) {
	if path == dir {
		return "", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// join resolves a path against a folder, unless it is absolute.
func join(dir, path string) string {
	if filepath.IsAbs(path) {
		return Abs(path)
	}
	return filepath.ToSlash(filepath.Join(dir, path))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
