package growth

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/jobs"
	"zvalens/analysis/syntax"
	"zvalens/analysis/wiring"
)

// A driver is PHP that stands for the code which runs a job. As a model, it appears in no message.
// Each call of $next() is new input, and one of $given() a setting or a service.

func compileFunction(parameters, body string) *ir.Func {
	tree := syntax.Parse(fmt.Appendf(nil, "<?php function driver(%s) { %s }", parameters, body))
	defer tree.Recycle()
	return ir.Compile("", tree).Named[0]
}

func isMakeable(class *index.Class) bool {
	return class != nil && class.Key[0] != '@' && !class.IsAbstract() && class.Flags&(syntax.Trait|syntax.Enum) == 0 &&
		(class.Constructor() == nil || class.Constructor().Func != nil && class.Constructor().Func.Flags&(syntax.Private|syntax.Protected) == 0)
}

func arguments(fn *ir.Func, source string) string {
	return strings.TrimSuffix(strings.Repeat(source+"(), ", len(fn.Params)), ", ")
}

// construction makes $object.
func construction(class *index.Class) string {
	args := ""
	if constructor := class.Constructor(); constructor != nil {
		args = arguments(constructor.Func, "$given")
	}
	return fmt.Sprintf(`$object = new \%s(%s);`, class.Name, args)
}

func compileDriver(parameters, setUp, body string) *jobs.Loop {
	return loopIn(compileFunction(parameters, setUp+" while (true) { "+body+" }"))
}

// loopIn returns the loop that ends last in a driver or a stub's worker, or nil.
func loopIn(fn *ir.Func) *jobs.Loop {
	if fn.Traits&ir.HasLoop == 0 {
		return nil
	}
	l := &jobs.Loop{Func: fn}
	for pc, in := range fn.Code {
		if in.Op == ir.Loop {
			l.Top, l.End = in.C, int32(pc)
		} else if in.Op != ir.Call {
			continue
		} else if init, _ := flow.CalleeOf(fn, int32(pc)); init.Op == ir.InitValue && fn.VarName(init.B) == "next" {
			l.Sources = append(l.Sources, int32(pc))
		}
	}
	return l
}

func callbackDriver(triggers []jobs.Trigger) *jobs.Loop {
	call := `$callback($next(), $next(), $next());`
	if slices.ContainsFunc(triggers, func(t jobs.Trigger) bool { return t.Survives }) {
		call = surviving(call)
	}
	return compileDriver("$starters, $callbacks, $next", `foreach ($starters as $start) { $start($next, 0); }`, `foreach ($callbacks as $callback) { `+call+` }`)
}

func surviving(call string) string { return `try { ` + call + ` } catch (\Throwable) {}` }

// These are first given the name of a member, which the caller has written in its code.
var magicByName = wiring.WordsOf("__call __callstatic __get __set __isset")

// driverOf calls a function, or a method on an unknown object of a class, with new input each time.
func driverOf(class *index.Class, fn *ir.Func, survives bool) *jobs.Loop {
	args := arguments(fn, "$next")
	if magicByName[strings.ToLower(fn.Name)] {
		args = strings.Replace(args, "$next", "$given", 1)
	}
	call := callOf(class, fn, args)
	if strings.HasPrefix(call, "$object") {
		call = fmt.Sprintf(`$object = $next(); if (!$object instanceof \%s) { exit; } %s`, class.Name, call)
	}
	if survives {
		call = surviving(call)
	}
	return compileDriver("$next, $given", "", call)
}

func callOf(class *index.Class, fn *ir.Func, args string) string {
	switch {
	case class == nil:
		return fmt.Sprintf(`\%s(%s);`, fn.Name, args)
	case fn.IsConstructor():
		return fmt.Sprintf(`new \%s(%s);`, class.Name, args)
	case fn.IsStatic():
		return fmt.Sprintf(`\%s::%s(%s);`, class.Name, fn.Name, args)
	default:
		return fmt.Sprintf(`$object->%s(%s);`, fn.Name, args)
	}
}

func serviceCall(name string) string { return fmt.Sprintf(`\Zvalens\service(\%s::class)`, name) }

// handling returns what Zvalens\handle() does: it calls each entry with its input and its services, and survives what that throws.
func handling(j *jobs.Job, w *wiring.Wiring, x *index.Index) *ir.Func {
	var body strings.Builder
	for _, entry := range j.Entries {
		args := make([]string, len(entry.Func.Params))
		for i, param := range entry.Func.Params {
			args[i] = `\Zvalens\input()`
			if name := typeName(param.Type); name != "" && (i > 0 || !entry.TakesMessage) && (w.IsBound(name) || w.IsOnlyInjected(x.Class(name, entry.Func.File))) {
				args[i] = serviceCall(name)
			}
		}
		body.WriteString(surviving(callOf(j.Class, entry.Func, strings.Join(args, ", "))))
	}
	return compileFunction("$object", body.String())
}

// constructing returns what Zvalens\handler() does before the loop: it makes the one object that serves every job.
func constructing(class *index.Class) *ir.Func {
	var args []string
	if constructor := class.Constructor(); constructor != nil {
		for _, param := range constructor.Func.Params {
			if args = append(args, `\Zvalens\unknown()`); typeName(param.Type) != "" {
				args[len(args)-1] = serviceCall(typeName(param.Type))
			}
		}
	}
	return compileFunction("", fmt.Sprintf(`$object = new \%s(%s); \Zvalens\adopt($object); return $object;`, class.Name, strings.Join(args, ", ")))
}

// typeName returns the class that a container would be asked for to fill a type, or "".
func typeName(t *ir.Type) string {
	if t == nil || slices.Contains([]string{"self", "static", "parent", "closure"}, t.Class) {
		return ""
	}
	return t.Class
}
