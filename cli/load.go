package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"zvalens/analysis"
	"zvalens/analysis/zend"
	"zvalens/workspace"
)

// job is the paths of a command line that belong to one project.
type job struct {
	root           string
	marked         bool // zvalens.toml or composer.json says that all of root is one project
	files, folders []string
	context        []string // folders that are read and not reported

	project      *workspace.Project
	engine       zend.Engine          // of that project; see engineOf
	inner        []*workspace.Project // those inside it that have files to report on
	innerEngines map[*workspace.Project]zend.Engine
	snapshot     *analysis.Snapshot
	reported     []string               // the files that were asked for and read
	unread       []*workspace.ReadError // those that were asked for and not read
	unasked      bool                   // the project reports on files that were not asked for

	changes   *workspace.Changes // nil without --diff
	stale     int                // baseline entries that matched nothing
	faults    faults
	unwritten bool // a fix could not be saved
}

// plan sorts paths into projects. Those outside any marked project are taken together.
func (a *app) plan(args []string) ([]*job, error) {
	var jobs []*job
	for _, arg := range args {
		if arg == "" {
			return nil, errors.New("a path is empty")
		}
		path := workspace.Abs(arg)
		info, err := os.Stat(path)
		if err != nil {
			return nil, &workspace.ReadError{Path: path, Err: errors.Unwrap(err)}
		}
		dir := path
		if !info.IsDir() {
			dir = workspace.Dir(path)
		}
		root, marked := workspace.FindRoot(dir)
		i := slices.IndexFunc(jobs, func(j *job) bool { return j.marked == marked && (!marked || j.root == root) })
		if i < 0 {
			i, jobs = len(jobs), append(jobs, &job{root: root, marked: marked})
		}
		j := jobs[i]
		if !marked {
			j.root = a.looseRoot(j.root, dir)
		}
		if info.IsDir() {
			j.folders = append(j.folders, path)
		} else {
			j.files = append(j.files, path)
		}
	}
	return jobs, nil
}

// looseRoot widens the folder where an unmarked job's baseline and .gitignore are looked for, to hold dir.
// That folder is never crawled.
func (a *app) looseRoot(root, dir string) string {
	if root == "" {
		root = dir
		if workspace.Within(a.dir, dir) && !workspace.TooBroad(a.dir) {
			root = a.dir
		}
	}
	for !workspace.Within(root, dir) && workspace.Dir(root) != root {
		root = workspace.Dir(root)
	}
	return root
}

// configure reads a job's settings. It comes before load, so that a typo is told at once.
func (a *app) configure(j *job) (err error) {
	if j.project, err = workspace.OpenSettings(j.root); err != nil {
		return err
	}
	a.tellServicesFault(j.project)
	j.engine, err = j.project.Engine(a.php, a.opcache)
	return err
}

func (a *app) tellServicesFault(project *workspace.Project) {
	if project.ServicesErr != nil {
		a.tell("%v. Its services are left out.", project.ServicesErr)
	}
}

// configureInner reads the settings of the projects inside a job's own, as in a monorepo. All share its one snapshot.
func (a *app) configureInner(ctx context.Context, j *job) error {
	j.innerEngines = map[*workspace.Project]zend.Engine{}
	for _, path := range j.reported {
		project := j.project.Of(path)
		if _, known := j.innerEngines[project]; known || project == j.project {
			continue
		}
		if err := cmp.Or(ctx.Err(), project.ConfigErr); err != nil {
			return err
		}
		a.tellServicesFault(project)
		engine, err := project.Engine(a.php, a.opcache)
		if err != nil { // a test's fixture may be broken on purpose
			a.tell("%s. Its files are checked on %s.", a.explainError(err), engine)
		}
		j.inner, j.innerEngines[project] = append(j.inner, project), engine
	}
	return nil
}

// engineOf returns the engine that a file is checked on.
func (j *job) engineOf(path string) zend.Engine {
	if engine, isInner := j.innerEngines[j.project.Of(path)]; isInner {
		return engine
	}
	return j.engine
}

// engines returns those that the reported files are checked on.
func (j *job) engines() (engines []zend.Engine) {
	for _, path := range j.reported {
		if engine := j.engineOf(path); !slices.Contains(engines, engine) {
			engines = append(engines, engine)
		}
	}
	if engines == nil {
		return []zend.Engine{j.engine}
	}
	return engines
}

// load reads the job's paths, the marked project around them and the files they include.
func (a *app) load(ctx context.Context, j *job) error {
	crawled := slices.Concat(j.folders, j.context)
	if j.marked {
		crawled = append(crawled, j.root)
	}
	paths, unlisted, err := workspace.Discover(ctx, crawled...)
	if err != nil {
		return err
	}
	files, unread, err := workspace.Load(ctx, withNamed(paths, j.files), a.progress("Reading"))
	if err != nil {
		return err
	}
	asked := j.asked()
	for _, file := range files {
		if ctx.Err() != nil { // each package's settings are read on the way
			return ctx.Err()
		}
		if asked(file.Path()) {
			j.reported = append(j.reported, file.Path())
		} else if !j.unasked {
			j.unasked = workspace.Within(j.root, file.Path()) && j.project.Reports(file.Path())
		}
	}
	j.unread = slices.DeleteFunc(append(unlisted, unread...), func(e *workspace.ReadError) bool { return !asked(e.Path) })
	project := j.project.Facts()
	project.Reports = func(path string) bool { return asked(path) || j.project.Reports(path) }
	snapshot := analysis.Unrecorded().In(project).WithInner(j.project.InnerFacts).With(files...)
	j.snapshot, err = workspace.WithIncludes(ctx, snapshot, j.reported...)
	return err
}

// coversProject reports whether the job has read every file that its project reports on.
func (j *job) coversProject() bool { return !j.unasked && len(j.unread) == 0 }

// withNamed adds the files named on the command line. One that is a link replaces its target, or the
// classes in it would be declared twice.
func withNamed(found, named []string) []string {
	targets := map[string]bool{}
	for _, path := range named {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			targets[workspace.Abs(target)] = true
		}
	}
	paths := append(slices.DeleteFunc(found, func(path string) bool { return targets[path] }), named...)
	slices.Sort(paths)
	return slices.Compact(paths)
}

// asked returns a test for the files to report on. No rule hides a file that is named outright.
func (j *job) asked() func(path string) bool {
	named := map[string]bool{}
	for _, path := range j.files {
		named[path] = true
	}
	scopes := make([]*workspace.Scope, len(j.folders))
	for i, folder := range j.folders {
		scopes[i] = j.project.Scope(folder)
	}
	return func(path string) bool {
		for i, folder := range j.folders {
			if workspace.Within(folder, path) && scopes[i].Reports(path) {
				return true
			}
		}
		return named[path]
	}
}

// loadFile prepares a command that works on one file.
func (a *app) loadFile(ctx context.Context, arg string) (*job, *analysis.File, error) {
	jobs, err := a.plan([]string{arg})
	if err != nil {
		return nil, nil, err
	}
	j := jobs[0]
	if len(j.files) == 0 {
		return nil, nil, &workspace.ReadError{Path: j.folders[0], Err: errors.New("it is a folder, and this command takes one file")}
	}
	if err := a.configure(j); err != nil {
		return nil, nil, err
	}
	if err := a.load(ctx, j); err != nil {
		return nil, nil, err
	}
	file := j.snapshot.File(j.files[0])
	switch {
	case len(j.unread) > 0:
		return nil, nil, j.unread[0]
	case file == nil:
		return nil, nil, &workspace.ReadError{Path: j.files[0], Err: os.ErrNotExist}
	case file.Refusal() != "":
		return nil, nil, &workspace.ReadError{Path: file.Path(), Err: errors.New(file.Refusal())}
	}
	return j, file, nil
}
