package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"zvalens/analysis/check"
	"zvalens/analysis/check/growth"
	"zvalens/analysis/facts"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/jobs"
	"zvalens/analysis/wiring"
	"zvalens/analysis/zend"
)

// Coverage lists the jobs that the growth check runs, and says what may keep others from it.
func (s *Snapshot) Coverage(ctx context.Context, engine zend.Engine) (coverage facts.Coverage, _ error) {
	if s.index == nil {
		return coverage, ctx.Err()
	}
	pass := s.checker(ctx, engine)
	_ = survive(func() error { // the findings of every file meet the same fault
		coverage.Jobs = growth.Jobs(pass)
		if s.project.Jobs != nil || s.project.LongLived != nil {
			classes, functions := declaredNames(pass)
			coverage.Advice = slices.Concat(unmatched("jobs", s.project.Jobs, functions), unmatched("long-lived", s.project.LongLived, classes))
		}
		w := pass.Jobs.WiringOf(&ir.File{Path: s.project.Root + "/"})
		for _, worker := range w.OwnWorkers() {
			if !slices.ContainsFunc(pass.Jobs.Jobs(), func(job *jobs.Job) bool { return job.Worker != nil && job.Worker.Name == worker.Name }) {
				coverage.Advice = append(coverage.Advice, fmt.Sprintf("The Handles of the stub %s() match no method. Check the names in them.", worker.Func.ShortName()))
			}
		}
		for _, fn := range w.UnusedWorkers() {
			coverage.Advice = append(coverage.Advice, fmt.Sprintf("The stub %s() is not used, since Composer requires none of its packages. Check their names.", fn.ShortName()))
		}
		for _, name := range w.Uncovered() {
			coverage.Advice = append(coverage.Advice, fmt.Sprintf("No stub covers %s, so the code that it calls is not seen as a job. Name that under jobs in zvalens.toml, or add a stub.", name))
		}
		return nil
	})
	return coverage, ctx.Err()
}

// declaredNames returns those of all classes, and of the project's own functions and methods.
func declaredNames(pass check.Pass) (classes, functions []string) {
	for _, file := range pass.Index.Files() {
		for _, class := range file.Classes {
			classes = append(classes, class.Name)
		}
		for _, fn := range file.Funcs {
			if fn.Name != "" && fn.Outer == nil && pass.Jobs.Reports(file) {
				functions = append(functions, fn.FullName())
			}
		}
	}
	return classes, functions
}

func unmatched(setting string, patterns []facts.Pattern, names []string) (advice []string) {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(names, pattern.MatchString) {
			advice = append(advice, fmt.Sprintf("'%s' under %s in zvalens.toml matches nothing.%s", pattern.Text, setting, Suggestion(pattern.Text, names)))
		}
	}
	return advice
}

// Suggestion returns a sentence, after a space, with the nearest of some names. A name without its namespace is as near as the whole.
func Suggestion(wanted string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	wanted = strings.ToLower(wanted)
	short := ir.Unqualified(wanted)
	best, least := "", [2]int{}
	for _, name := range names {
		lower := strings.ToLower(name)
		distance := [2]int{levenshtein.ComputeDistance(short, ir.Unqualified(lower)), levenshtein.ComputeDistance(wanted, lower)}
		if best == "" || slices.Compare(distance[:], least[:]) < 0 {
			best, least = name, distance
		}
	}
	return " The nearest name is " + best + "."
}

// Why says of each holder with a name, such as Bus::$listeners, whether it grows. If there is none, it returns the names of all.
func (s *Snapshot) Why(ctx context.Context, holder string, engine zend.Engine) (answers []facts.Why, names []string, _ error) {
	if s.index == nil {
		return nil, nil, ctx.Err()
	}
	className, property, _ := strings.Cut(strings.TrimPrefix(holder, `\`), "::$")
	isMeant := func(name string) bool {
		return strings.EqualFold(name, className) || strings.HasSuffix(strings.ToLower(name), `\`+strings.ToLower(className))
	}
	pass := s.checker(ctx, engine)
	err := survive(func() error {
		for _, g := range growth.Reported(pass) { // those of stubs, and variables
			owner, name, _ := strings.Cut(g.FullName, "::$")
			if g.Prop == nil && name == property && isMeant(owner) && !slices.ContainsFunc(answers, func(why facts.Why) bool { return why.Holder == g.FullName }) {
				answers = append(answers, growth.WhyGrowing(pass, g))
			}
		}
		var props []*index.Prop
		for _, file := range pass.Index.Files() {
			for _, decl := range file.Classes {
				for _, prop := range decl.Props {
					names = append(names, decl.Name+"::$"+prop.Name)
				}
				if class := pass.Index.Link(decl); answers == nil && isMeant(decl.Name) && class.Prop(property, class) != nil {
					props = append(props, class.Prop(property, class))
				}
			}
		}
		for _, prop := range props {
			why, _ := growth.Why(pass, prop, math.MaxInt)
			answers = append(answers, why)
		}
		return nil
	})
	return answers, names, err
}

// SlipInStub says what zvalens would not understand in a stub that is valid PHP, or returns "".
func SlipInStub(text []byte) string { return wiring.SlipIn(text) }
