package lsp

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
	"zvalens/workspace"
)

// project is a folder's settings, with what went wrong in reading them.
type project struct {
	*workspace.Project
	ownEngine   zend.Engine // kept, since working it out from composer.json is slow
	baseline    stamp       // of its file, when that was read
	fault       error
	engineFault error           // matters only while the project chooses the version
	idleRules   []facts.Finding // the rules of zvalens.toml that name no known code
}

func newProject(opened *workspace.Project, fault error) *project {
	engine, engineFault := opened.Engine("", nil)
	baseline, _ := stampOf(opened.BaselinePath)
	review := opened.Review()
	idleRules := review.Shown(review.UnusedRules(opened, false), nil)
	return &project{Project: opened, baseline: baseline, ownEngine: engine, fault: fault, engineFault: engineFault, idleRules: idleRules}
}

func (p *project) engine(chosen settings) zend.Engine {
	engine, _ := p.Engine(cmp.Or(chosen.php, p.ownEngine.Version()), chosen.opcache) // both versions are known ones
	return engine
}

func (p *project) faults(chosen settings) []error {
	if chosen.php != "" {
		return []error{p.fault, p.ServicesErr}
	}
	return []error{p.fault, p.ServicesErr, p.engineFault}
}

// noProject stands in for an unsaved document in a window with no folder.
var noProject = newProject(&workspace.Project{}, nil)

// owns reports whether a file is the user's to hear about and change.
func (p *project) owns(path string) bool { return p == noProject || !isOnDisk(path) || p.Reports(path) }

// projects knows the workspace folders, and which project a document belongs to.
type projects struct {
	mu        sync.Mutex
	folders   []string
	byDir     map[string]*project
	byRoot    map[string]*project
	forgotten int // how often those were dropped
}

func (p *projects) changeFolders(added, removed []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	kept := slices.DeleteFunc(slices.Clone(p.folders), func(folder string) bool { return slices.Contains(removed, folder) })
	p.folders = append(kept, added...)
	p.byDir, p.byRoot = nil, nil
	p.forgotten++
}

func (p *projects) currentFolders() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.folders
}

// forget makes the next question read the settings again.
func (p *projects) forget() { p.changeFolders(nil, nil) }

func (p *projects) timesForgotten() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.forgotten
}

// baselineMoved reports whether a baseline has changed with no event of its own, as when its folder
// is renamed or lies outside the workspace. With search, it also looks for one in a new place.
func (p *projects) baselineMoved(search bool) bool {
	return slices.ContainsFunc(p.opened(), func(project *project) bool {
		now, _ := stampOf(project.BaselinePath)
		return now != project.baseline || search && project.HasAnotherBaseline()
	})
}

func (p *projects) opened() []*project {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.byRoot))
}

// hasSettingsIn reports whether a folder holds, or held, a file that a project in use depends on.
func (p *projects) hasSettingsIn(dir string) bool {
	return slices.ContainsFunc(p.opened(), func(project *project) bool { return project.HasSettingsIn(dir) })
}

// of returns the project of a document. An unsaved one belongs to that of the first folder.
func (p *projects) of(path string) *project {
	if isOnDisk(path) {
		return p.around(workspace.Dir(path))
	}
	if folders := p.currentFolders(); len(folders) > 0 {
		return p.around(folders[0])
	}
	return noProject
}

func (p *projects) around(dir string) *project {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byDir == nil {
		p.byDir, p.byRoot = map[string]*project{}, map[string]*project{}
	}
	if p.byDir[dir] == nil {
		root := p.rootAround(dir)
		if p.byRoot[root] == nil {
			p.byRoot[root] = newProject(workspace.Open(root))
		}
		p.byDir[dir] = p.byRoot[root]
	}
	return p.byDir[dir]
}

func (p *projects) rootAround(dir string) string {
	if root, found := workspace.FindRoot(dir); found {
		return root
	}
	nearest := ""
	for _, folder := range p.folders {
		if workspace.Within(folder, dir) && len(folder) > len(nearest) {
			nearest = folder
		}
	}
	if nearest == "" {
		return dir
	}
	return nearest
}

// isSetting reports whether a project in use depends on a file.
func (p *projects) isSetting(path string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, opened := range p.byRoot {
		if opened.IsSetting(path) {
			return true
		}
	}
	return noProject.IsSetting(path)
}

// roots returns, sorted, the folders to index: each workspace folder with the rest of the project
// around it, as `zvalens check` would read it, and the projects of open documents outside those.
func (p *projects) roots(openPaths []string) []string {
	var roots []string
	for _, folder := range p.currentFolders() {
		if root := p.around(folder).Root; !workspace.TooBroad(root) {
			roots = append(roots, root)
		}
	}
	ofFolders := roots
	for _, path := range openPaths {
		if !isOnDisk(path) || slices.ContainsFunc(ofFolders, func(root string) bool { return workspace.Within(root, path) }) {
			continue
		}
		if root, found := workspace.FindRoot(workspace.Dir(path)); found {
			roots = append(roots, root)
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}
