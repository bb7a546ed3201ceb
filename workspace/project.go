// Package workspace is the disk side of zvalens: it finds and reads PHP files, and holds a project's
// settings, ignore rules and baseline. Every path it takes or returns is absolute, with forward slashes.
package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
)

// The files that shape a project.
const (
	ConfigName   = "zvalens.toml"
	BaselineName = "zvalens-baseline.json"
	composerName = "composer.json"
	lockName     = "composer.lock"
	ignoreName   = ".gitignore"
	vendorName   = "vendor"
)

// Project is a folder with its settings as they were when it was opened. It is safe for concurrent use.
type Project struct {
	Root         string
	BaselinePath string    // where the baseline is or would be
	BaselineRoot string    // the folder that the baseline was made for: Root, or one above it
	Baseline     *Baseline // nil when there is none
	ConfigErr    error     // why zvalens.toml says nothing
	ServicesErr  error     // why a file of Symfony's service configuration says nothing; it stops no check

	outerPaths     []string // the baselines of folders further up, which accept findings too
	outerBaselines []*Baseline

	config      config
	composer    composerFile
	composerErr error // matters only when composer.json has to choose the version
	services    serviceFiles
	stubs       [][]byte
	runtimes    []string
	described   []string // the paths of the stubs and of what shows the runtimes
	scope       *Scope
	packages    *packages
	facts       func() *facts.Project
	family      *family
	outer       *Project // nil unless Of has found this one inside another
}

// Open reads the settings and the baseline of a folder. Even with an error it returns a usable project,
// in which defaults stand in for the file that could not be read.
func Open(root string) (*Project, error) {
	p, err := OpenSettings(root)
	return p, cmp.Or(err, p.ReadBaselines())
}

// OpenSettings is Open without reading the baseline.
func OpenSettings(root string) (*Project, error) {
	p := &Project{Root: root, family: &family{}, packages: &packages{root: root}}
	p.readSettings()
	return p, p.ConfigErr
}

func (p *Project) readSettings() {
	p.config, p.ConfigErr = readConfig(p.ConfigPath())
	p.composer, p.composerErr = readComposer(join(p.Root, composerName))
	p.services, p.ServicesErr = readServices(p.Root)
	if p.runtimes = p.readRuntimes(); p.ConfigErr == nil {
		p.stubs, p.ConfigErr = p.readStubs()
	}
	p.scope, p.facts = p.Scope(p.Root), sync.OnceValue(p.inheritedFacts)
	p.findBaselines()
}

// findBaselines looks in the folders above too, up to the top of the repository: a check of a
// monorepo accepts the findings of all its packages in one file.
func (p *Project) findBaselines() {
	p.BaselineRoot, p.BaselinePath = p.Root, p.config.baselinePath(p.Root)
	hasOwn := p.config.baseline != "" || Exists(p.BaselinePath)
	for dir := p.Root; !isFolder(join(dir, ".git")) && !TooBroad(Dir(dir)); {
		dir = Dir(dir)
		outer, _ := readConfig(join(dir, ConfigName)) // its faults are told to whoever checks that folder
		switch path := outer.baselinePath(dir); {
		case !Exists(path) || path == p.BaselinePath:
		case hasOwn:
			p.outerPaths = append(p.outerPaths, path)
		default:
			p.BaselineRoot, p.BaselinePath, hasOwn = dir, path, true
		}
	}
}

// HasAnotherBaseline reports whether the project would find its baseline elsewhere, were it opened now.
func (p *Project) HasAnotherBaseline() bool {
	now := &Project{Root: p.Root, config: p.config}
	now.findBaselines()
	return now.BaselinePath != p.BaselinePath
}

// UseBaseline sets the project's baselines aside for the one at path, which it does not read.
func (p *Project) UseBaseline(path string) {
	p.BaselineRoot, p.BaselinePath, p.outerPaths = p.Root, path, nil
}

// ReadBaselines reads those of the project's baselines that exist, unless a project of its family has.
func (p *Project) ReadBaselines() (fault error) {
	read := func(path string) *Baseline {
		b, err := p.family.baseline(path)
		if !errors.Is(err, fs.ErrNotExist) {
			fault = cmp.Or(fault, err)
		}
		return b
	}
	p.Baseline, p.outerBaselines = read(p.BaselinePath), nil
	for _, path := range p.outerPaths {
		if b := read(path); b != nil {
			p.outerBaselines = append(p.outerBaselines, b)
		}
	}
	return fault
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
	if _, err := p.composer.version(); err == nil && (p.composer.platform != "" || len(p.composer.require) > 0) {
		return composerName
	}
	return "default"
}

// ConfigPath returns where zvalens.toml is or would be.
func (p *Project) ConfigPath() string { return join(p.Root, ConfigName) }

// Facts returns what the settings, composer.json and Symfony's configuration say of how the program runs.
func (p *Project) Facts() facts.Project {
	project := facts.Project{
		Root: p.Root, Packages: slices.Concat(p.composer.packages, p.runtimes), IsLibrary: p.composer.isLibrary(), IsApplication: p.composer.isApplication(),
		Services: p.services.services, Stubs: p.stubs, PackageOf: p.packages.of,
	}
	project.IsDevelopment = func(path string) bool {
		return slices.ContainsFunc(p.composer.development, func(folder string) bool { return Within(folder, path) })
	}
	if p.scope != nil {
		project.Reports = p.Reports
	}
	for _, name := range p.config.jobs {
		project.Jobs = append(project.Jobs, facts.Pattern{Regexp: namePattern(name), Text: name})
	}
	for _, name := range p.config.longLived {
		project.LongLived = append(project.LongLived, facts.Pattern{Regexp: namePattern(name), Text: name})
	}
	return project
}

// Reports says whether findings in a file are wanted: it is not in a vendor folder, ignored by Git or excluded.
func (p *Project) Reports(file string) bool { return p.scope.Reports(file) }

// IsSetting reports whether a change to a file calls for opening the project again.
func (p *Project) IsSetting(file string) bool {
	return file == p.BaselinePath || slices.Contains(p.outerPaths, file) ||
		slices.Contains([]string{ConfigName, BaselineName, composerName, lockName, ignoreName}, filepath.Base(file)) ||
		p.services.isServiceFile(file) || p.isStub(file) || strings.HasSuffix(file, "Caddyfile")
}

// HasSettingsIn is IsSetting for a folder that has come, gone or been replaced.
func (p *Project) HasSettingsIn(dir string) bool {
	found := slices.ContainsFunc(slices.Concat(p.services.paths, p.services.dumps, p.described), func(path string) bool { return Within(dir, path) })
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case found:
			return fs.SkipAll
		case err == nil && slices.Contains(skippedFolders, entry.Name()) && entry.IsDir():
			return fs.SkipDir
		}
		found = err == nil && !entry.IsDir() && p.IsSetting(join(dir, name))
		return nil // a folder that cannot be read says nothing
	})
	return found
}

// FindRoot returns the project around a folder: the nearest folder at or above it with a zvalens.toml,
// or else the nearest with a composer.json. An installed package is no project of its own.
func FindRoot(dir string) (root string, found bool) {
	for ; !TooBroad(dir); dir = Dir(dir) {
		if filepath.Base(Dir(Dir(dir))) == vendorName { // vendor/acme/log
			continue
		}
		if Exists(join(dir, ConfigName)) {
			return dir, true
		}
		if root == "" && Exists(join(dir, composerName)) {
			root = dir
		}
	}
	return root, root != ""
}

// TooBroad reports whether a folder holds far more than a project, whatever stray files mark it as one:
// the root of the disk, the temporary folder, or the home folder or one above it.
func TooBroad(dir string) bool {
	if Dir(dir) == dir || samePath(dir, Abs(os.TempDir())) {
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
	if drive := filepath.VolumeName(path); len(drive) == len("c:") { // in lower case, as editors' URIs have it
		path = strings.ToLower(drive) + path[len(drive):]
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
	if samePath(path, dir) {
		return "", true
	}
	dir = strings.TrimSuffix(dir, "/")
	if len(path) <= len(dir) || path[len(dir)] != '/' || !samePath(path[:len(dir)], dir) {
		return path, false
	}
	return path[len(dir)+1:], true
}

func samePath(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

// join resolves a path against a folder, unless it is absolute.
func join(dir, path string) string {
	if filepath.IsAbs(path) {
		return Abs(path)
	}
	return filepath.ToSlash(filepath.Join(dir, path))
}

// Exists reports whether there is a file or folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
