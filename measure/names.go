package measure

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"zvalens/analysis/sites"
	"zvalens/measure/result"
)

// className drops the file and line that PHP puts in the name of an anonymous class.
func className(name string) string {
	name, _, _ = strings.Cut(name, "\x00")
	return name
}

func funcName(fn *sites.Func) string {
	switch {
	case fn == nil:
		return ""
	case fn.Name == "" && fn.Outer != nil && fn.Outer.Name == "":
		return funcName(fn.Outer)
	case fn.Name == "" && fn.Outer != nil:
		return "a closure in " + funcName(fn.Outer)
	case fn.Name == "":
		return "a closure"
	case fn.Class == nil:
		return fn.Name + "()"
	case fn.Class.Name == "":
		return "class@anonymous::" + fn.Name + "()"
	}
	return fn.Class.Name + "::" + fn.Name + "()"
}

// locate reads the file and line in the owner of a capture or an argument, or in the name of an anonymous class.
func (c *code) locate(owner string) (f *file, line int) {
	start, colon := strings.LastIndexByte(owner, 0)+1, strings.LastIndexByte(owner, ':')
	if colon < start {
		return nil, 0
	}
	digits, _, _ := strings.Cut(owner[colon+1:], "$")
	line, _ = strconv.Atoi(digits)
	return c.file(owner[start:colon]), line
}

// class returns a class's declaration, or nil if its file was not seen.
func (c *code) class(name string) *class {
	if f, line := c.locate(name); f != nil {
		for _, declared := range slices.Backward(f.Classes) {
			if declared.Name == "" && f.line(declared.Start) <= line && line <= f.line(declared.End-1) {
				return &class{declared, f}
			}
		}
	}
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.classes[strings.ToLower(name)]
}

func (c *code) isInProject(className string) bool {
	declared := c.class(className)
	return declared != nil && declared.file.inProject
}

// lineage returns a class, its parents and all their traits.
func (c *code) lineage(declared *class) (all []*class) {
	if declared != nil {
		all = append(all, declared)
	}
	for i := 0; i < len(all); i++ {
		for _, name := range all[i].Bases {
			if base := c.class(name); base != nil && !slices.Contains(all, base) {
				all = append(all, base)
			}
		}
	}
	return all
}

// variable is a name in a function, or at the top level of a file if fn is nil.
type variable struct {
	file *file
	fn   *sites.Func
	name string
}

// variableOf returns the variable that a label stands for. Its file is nil if the label is no variable, or was not seen.
func (c *code) variableOf(l label) variable {
	switch l.kind {
	case "local":
		s := c.site(numbers(l.owner)[0])
		return variable{s.file, s.fn, l.name}
	case "static-variable":
		s := c.site(numbers(l.owner)[0])
		return variable{s.file, s.fn, s.name}
	case "capture", "bound":
		if f, line := c.locate(l.owner); f != nil {
			return variable{f, f.funcAt(line), l.name}
		}
	case "argument":
		if f, line := c.locate(l.owner); f != nil {
			for fn := f.funcAt(line); fn != nil; fn = fn.Outer {
				if at, err := strconv.Atoi(l.name); err == nil && at < len(fn.Params) {
					return variable{f, fn, fn.Params[at]}
				}
			}
		}
		return variable{name: "…"}
	}
	return variable{name: l.name}
}

func (c *code) step(l label) result.Step {
	switch l.kind {
	case "property", "collection":
		return result.Step{Kind: result.Property, Owner: className(l.owner), Name: "$" + l.name}
	case "static-property", "this":
		return result.Step{Kind: result.Kind(l.kind), Owner: className(l.owner), Name: "$" + l.name}
	case "table":
		return result.Step{Kind: result.Table, Name: l.name}
	}
	v := c.variableOf(l)
	step := result.Step{Kind: result.Kind(l.kind), Owner: funcName(v.fn), Name: "$" + v.name}
	switch {
	case l.kind == "argument":
		step.Kind = result.Local
	case l.kind == "bound":
		step.Kind = result.This
	case l.kind == "capture" && v.file != nil && v.file.isStatic(v.fn, v.name):
		step.Kind = result.StaticVariable
	case (l.kind == "global" || l.kind == "local") && !c.spells(v.name): // extract() or $GLOBALS[$key] has made it from data
		step.Name = "$…"
	}
	if l.kind == "capture" && !strings.HasPrefix(step.Owner, "a closure") { // an arrow function
		step.Owner = strings.TrimSuffix("a closure in "+step.Owner, " in ")
	}
	return step
}

// spells reports whether any code that was seen has a variable of that name.
func (c *code) spells(name string) bool {
	word := regexp.MustCompile(`(\$|GLOBALS\[['"])` + regexp.QuoteMeta(strings.ToValidUTF8(name, "\uFFFD")) + `([^\w]|$)`)
	return len(c.writesTo(name)) > 0 || slices.ContainsFunc(c.order, func(f *file) bool { return word.Match(f.text) })
}

// pathTo lists the steps from a root to a node of a census.
func (c *code) pathTo(n *node, in *census) (steps []result.Step) {
	for p := n.path; p != nil; p = p.parent {
		step := c.step(p.label)
		step.Element = p != n.path && in.at(p).entries[0] > 0
		steps = append(steps, step)
	}
	slices.Reverse(steps)
	return steps
}
