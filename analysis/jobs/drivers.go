package jobs

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// A driver is PHP that stands for the code which runs a job. As a model, it appears in no message.
// Each call of $next() is new input, and one of $given() a setting or a service.

func compileFunction(parameters, body string) *ir.Func {
	return ir.Compile("", syntax.Parse(fmt.Appendf(nil, "<?php function driver(%s) { %s }", parameters, body))).Named[0]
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

func compileDriver(parameters, setUp, body string) *loop {
	fn := compileFunction(parameters, setUp+" while (true) { "+body+" }")
	l := &loop{fn: fn}
	for pc, in := range fn.Code {
		if in.Op == ir.Loop {
			l.top, l.end = in.C, int32(pc)
		} else if in.Op != ir.Call {
			continue
		} else if init, _ := initOf(fn, int32(pc)); init.Op == ir.InitValue && fn.VarName(init.B) == "next" {
			l.sources = append(l.sources, int32(pc))
		}
	}
	return l
}

func callbackDriver(triggers []trigger) *loop {
	call := `$callback($next(), $next(), $next());`
	if slices.ContainsFunc(triggers, func(t trigger) bool { return t.survives }) {
		call = surviving(call)
	}
	return compileDriver("$starters, $callbacks, $next", `foreach ($starters as $start) { $start($next, 0); }`, `foreach ($callbacks as $callback) { `+call+` }`)
}

func surviving(call string) string { return `try { ` + call + ` } catch (\Throwable) {}` }

// driverOf calls some functions, or methods of a class, with new input each time. A framework survives what they throw.
func driverOf(class *index.Class, functions []*ir.Func, survives, isShared bool) *loop {
	var body strings.Builder
	setUp := ""
	if isShared && isMakeable(class) {
		setUp = construction(class)
	}
	for _, fn := range functions {
		args := arguments(fn, "$next")
		var call string
		switch {
		case class == nil:
			call = fmt.Sprintf(`\%s(%s);`, fn.Name, args)
		case fn.IsConstructor():
			call = fmt.Sprintf(`new \%s(%s);`, class.Name, args)
		case fn.IsStatic():
			call = fmt.Sprintf(`\%s::%s(%s);`, class.Name, fn.Name, args)
		case setUp != "":
			call = fmt.Sprintf(`$object->%s(%s);`, fn.Name, args)
		default:
			call = fmt.Sprintf(`$object = $next(); if (!$object instanceof \%s) { exit; } $object->%s(%s);`, class.Name, fn.Name, args)
		}
		if survives {
			call = surviving(call)
		}
		body.WriteString(call)
	}
	return compileDriver("$next, $given", setUp, body.String())
}
