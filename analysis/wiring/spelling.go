package wiring

import (
	"fmt"
	"strings"

	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// A slip in a stub would leave a worker unseen, which looks like one that does not grow. This file finds such slips.

// The names that docs/stubs.md lists, in lower case. Each attribute has the arguments that it takes by name.
var (
	stubAttributes = map[string]Words{
		"worker": WordsOf("name unit packages sandbox"), "handles": WordsOf("extends attribute parameter tag methods message"),
		"service": WordsOf("lifetime lazy"), "standsfor": WordsOf("absent"), "also": nil, "remedy": WordsOf("text"), "rows": WordsOf("pages"),
	}
	stubFunctions = WordsOf(`handler payload handle service input unknown chance instance request announce cleanup resetservices
		declares isinput isknowntobe maybesame isinloop lasts`)
)

// StubSpace is the namespace of the attributes and functions that stubs are written with.
const StubSpace = `zvalens\`

// SlipIn says what zvalens would not understand in the text of a stub, or returns "".
func SlipIn(text []byte) string {
	file := compileStub(text)
	r := &reader{index: (*index.Index)(nil).With(nil), isOwnFile: func(*ir.File) bool { return true }, graphs: map[*ir.Func]*flow.Graph{}}
	var attributes []ir.Attribute
	for _, class := range file.Classes {
		attributes = append(attributes, class.Attributes...)
	}
	for _, fn := range file.Funcs {
		attributes = append(attributes, fn.Attributes...)
		if r.attribute(file, fn.Attributes, `zvalens\handles`) != nil && r.attribute(file, fn.Attributes, `zvalens\worker`) == nil {
			return fn.ShortName() + `() has the attribute Handles, and so needs #[\Zvalens\Worker] too`
		}
		for _, in := range fn.Code {
			if in.Op != ir.InitCall {
				continue
			} else if slip := slipInName(fn.Const(in.B).S, func(name string) bool { return stubFunctions[name] }); slip != "" {
				return slip
			}
		}
	}
	for _, attribute := range attributes {
		if slip := slipInName(attribute.Key, func(name string) bool { _, isKnown := stubAttributes[name]; return isKnown }); slip != "" {
			return slip
		}
		name, isOurs := strings.CutPrefix(attribute.Key, StubSpace)
		for _, argument := range r.initial(file, attribute.Args).entries {
			if isOurs && argument.key.text != "" && !stubAttributes[name][argument.key.text] {
				return fmt.Sprintf("the attribute %s has no argument %s", attribute.Key, argument.key.text)
			}
		}
	}
	return ""
}

func slipInName(spelled string, isKnown func(string) bool) string {
	switch before, name, isOurs := strings.Cut(strings.ToLower(spelled), StubSpace); {
	case !isOurs || strings.Contains(name, `\`):
	case before != "" && isKnown(name):
		return fmt.Sprintf(`inside a namespace, write \Zvalens\%s with its first backslash`, spelled[len(before)+len(StubSpace):])
	case before == "" && !isKnown(name):
		return "zvalens has no " + spelled
	}
	return ""
}
