package jobs

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// census is the jobs of a program, and the places where a fault stopped the search for them.
type census struct {
	jobs   []*Job
	faults []Outcome
}

func (p *Program) addJobsIn(file *ir.File, all *census) {
	if !p.Reports(file) {
		return
	}
	add := func(place *ir.Func, find func() []*Job) {
		if fault := p.survive(func() {
			all.jobs = append(all.jobs, slices.DeleteFunc(find(), func(job *Job) bool { return job == nil || p.isTest(job.Func) })...)
		}); fault != nil {
			all.faults = append(all.faults, Outcome{Job: &Job{Func: place}, Err: fault})
		}
	}
	mayRegister := namesServer(file)
	for _, fn := range file.Funcs {
		add(fn, func() []*Job { return p.jobsOf(fn, mayRegister) })
	}
	var rows []entry
	for _, row := range entries {
		if file.Classes != nil && p.runs(file, row.runtime) &&
			(row.attribute == "" || bytes.Contains(p.world.Text(file), []byte(row.attribute))) {
			rows = append(rows, row)
		}
	}
	for _, decl := range file.Classes {
		add(file.Main, func() []*Job { return []*Job{p.entriesOf(decl, rows)} })
	}
}

func (p *Program) jobsOf(fn *ir.Func, mayRegister bool) (jobs []*Job) {
	if fn.Flags&syntax.Damaged != 0 {
		return nil // a half-typed line may be the one that cleans up
	}
	for _, l := range p.loopsOf(fn) {
		jobs = append(jobs, &Job{Func: fn, PC: l.top, Unit: "job", Where: "the loop in " + ShortName(fn), loop: l})
	}
	if mayRegister {
		triggers, ends := p.triggersOf(fn)
		if first := slices.IndexFunc(triggers, trigger.isJob); first >= 0 {
			where := "the callbacks that " + ShortName(fn) + " registers"
			jobs = append(jobs, &Job{Func: fn, PC: triggers[first].pc, Unit: "event", Where: where, triggers: triggers, ends: ends})
		}
	}
	if fn.Class == nil && fn.Name != "" && p.isNamedJob(fn.File, fn.Name) {
		jobs = append(jobs, &Job{Func: fn, PC: -1, Unit: "call", Where: ShortName(fn) + "()", methods: []*ir.Func{fn}})
	}
	return jobs
}

func (p *Program) isNamedJob(file *ir.File, name string) bool {
	return slices.ContainsFunc(p.ProjectOf(file).Jobs, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}

// entriesOf returns the job that a class's methods are, or nil.
func (p *Program) entriesOf(decl *ir.Class, rows []entry) *Job {
	if decl.Key[0] == '@' || decl.Flags&(syntax.Interface|syntax.Trait|syntax.Enum|syntax.Damaged) != 0 {
		return nil
	}
	class := p.world.Index.Link(decl)
	job := &Job{PC: -1, class: class}
	service := p.serviceOf(class)
	for _, row := range rows {
		if row.class != "" && !class.Is(row.class) || job.runtime != nil && job.runtime != row.runtime {
			continue
		}
		for _, fn := range p.entryMethods(class, row) {
			job.add(fn, row)
		}
	}
	for _, tagged := range [...]struct {
		methods []string
		row     entry
	}{{service.Handles, entry{runtime: messenger, shared: true, unit: "message"}}, {service.Listens, entry{runtime: symfonyWorker, shared: true, unit: "request"}}} {
		for _, name := range tagged.methods {
			if method := class.Method(strings.ToLower(name)); method != nil && method.Func != nil && p.runs(decl.File, tagged.row.runtime) {
				job.add(method.Func, tagged.row)
			}
		}
	}
	for i := 0; i < len(decl.Methods) && p.ProjectOf(decl.File).Jobs != nil; i++ {
		if fn := decl.Methods[i]; p.isNamedJob(decl.File, decl.Name+"::"+fn.Name) {
			job.add(fn, entry{runtime: anyServer, shared: true, unit: "call"})
		}
	}
	if job.methods == nil {
		return nil
	}
	job.shared = job.shared && !service.Unshared
	return job
}

func (j *Job) add(fn *ir.Func, row entry) {
	if fn.Code == nil || fn.Flags&syntax.Damaged != 0 || slices.Contains(j.methods, fn) {
		return
	}
	if j.methods = append(j.methods, fn); j.Func == nil {
		j.Func, j.Unit, j.Where, j.runtime, j.shared = fn, row.unit, ShortName(fn)+"()", row.runtime, row.shared
	}
}

func (p *Program) runs(file *ir.File, r *runtime) bool {
	required := p.ProjectOf(file).Packages
	return r.packages == nil || slices.ContainsFunc(r.packages, func(name string) bool { return slices.Contains(required, name) })
}

func (p *Program) entryMethods(class *index.Class, row entry) (methods []*ir.Func) {
	for name := range strings.FieldsSeq(row.methods) {
		if method := class.Method(name); method != nil && method.Func != nil && !class.IsAbstract() {
			methods = append(methods, method.Func)
		}
	}
	if row.methods != "" {
		return methods
	}
	text := p.world.Text(class.Decl.File)
	for _, fn := range class.Decl.Methods {
		isInvoke := strings.EqualFold(fn.Name, "__invoke")
		switch {
		case fn.Flags&(syntax.Private|syntax.Protected|syntax.Static) != 0 || strings.HasPrefix(fn.Name, "__") && !isInvoke:
		case row.parameter != "" && (len(fn.Params) == 0 || fn.Params[0].Type == nil || fn.Params[0].Type.Class != row.parameter):
		case row.attribute != "" && !hasAttribute(text, fn.Start, row.attribute) && (!isInvoke || !classHasAttribute(text, class, row.attribute)):
		default:
			methods = append(methods, fn)
		}
	}
	return methods
}

// lastAttributes matches the attributes, and any comments among them, that some text ends in. The tree has none of them.
var lastAttributes = regexp.MustCompile(`(?s)(#\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*\]|/\*(?:[^*]|\*[^/])*\*+/|\b(?:final|readonly|abstract)\b|\s)*$`)

// attributeRoom is how far before a declaration its attributes are looked for.
const attributeRoom = 2000

func hasAttribute(text []byte, declaration int32, name string) bool {
	attributes := lastAttributes.Find(text[max(declaration-attributeRoom, 0):declaration])
	return regexp.MustCompile(`(?i)(#\[|[,\\])\s*` + name + `\b`).Match(attributes)
}

func classHasAttribute(text []byte, class *index.Class, name string) bool {
	heads := regexp.MustCompile(`(?i)\bclass\s+`+regexp.QuoteMeta(class.Label())+`\b`).FindAllIndex(text[:class.Decl.End], -1)
	return slices.ContainsFunc(heads, func(head []int) bool { return hasAttribute(text, int32(head[0]), name) })
}
