package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/facts"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// This file says what an object of a class costs, and what it keeps alive.

// sizeOf returns what an object of a class takes by itself. It is zero if that is not known.
func sizeOf(engine zend.Engine, class *index.Class) zend.Size {
	if !engine.HasSizes() || class.Builtin != nil || class.Native || class.Opaque || len(class.Layout) == 0 || class.Flags&syntax.Trait != 0 {
		return zend.Size{}
	}
	guards := oneIf(interp.Overrides(class, "__get", "__set", "__isset", "__unset"))
	return zend.Size{Bytes: zend.ObjectBytes(len(class.Layout) + guards), AtLeast: mayInherit(class) || class.IsAbstract()}
}

// mayInherit reports whether a class may have properties from code that is not in the workspace. A half-typed method adds none.
func mayInherit(class *index.Class) bool {
	return class.Incomplete && (class.Decl.Parent != "" || len(class.Decl.Traits) > 0)
}

// sizeHint returns the hint for the first line of a constructor. It has no parts for another function.
func sizeHint(world interp.World, fn *ir.Func) StatementHint {
	hint := StatementHint{Span: syntax.Span{Start: fn.NameSpan.End, End: fn.NameSpan.End}, IsHead: true}
	if fn.IsConstructor() && fn.Class != nil && fn.Code != nil {
		class := world.Index.Link(fn.Class)
		if size := sizeOf(world.Engine, class); size.Bytes > 0 && !mayInherit(class) {
			hint.Parts = []facts.HintPart{{Kind: facts.HintCount, Text: facts.Size(size).String() + " per object, plus what it holds"}}
		}
	}
	return hint
}

type filledKey struct{}

// filledArrays names the properties that the methods of a class add elements to, under keys that are not fixed.
// The one with the most such writes is first.
func filledArrays(x *index.Index, class *index.Class) []string {
	x.ReadClass(class)
	names, _ := class.Cached(filledKey{}, func() any {
		var names []string
		writes := map[string]int{}
		for _, fn := range x.CodeOf(class) {
			for pc, in := range fn.Code {
				if in.Op != ir.Assign || in.C != ir.ThisSlot || fn.IsConstructor() {
					continue
				}
				steps := fn.Steps(int32(pc))
				if len(steps) < 2 || steps[1].Op != ir.StepDim || !slices.ContainsFunc(steps, isVaried) {
					continue
				}
				if prop := class.Prop(fn.PropertyName(steps[0]), x.ScopeOf(fn)); prop != nil && isArray(prop) {
					if writes["$"+prop.Name]++; writes["$"+prop.Name] == 1 {
						names = append(names, "$"+prop.Name)
					}
				}
			}
		}
		slices.SortStableFunc(names, func(a, b string) int { return writes[b] - writes[a] })
		return names
	}).([]string)
	return names
}

// someOf lists two names, or the first ones and how many more there are.
func someOf(names []string, most int, noun string) string {
	if len(names) > most+1 {
		return fmt.Sprintf("%s and %d more %s", strings.Join(names[:most], ", "), len(names)-most, noun)
	} else if len(names) > 1 {
		return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
	}
	return strings.Join(names, "")
}

// contentsOfClass says what an object of a class, which may be nil, takes and keeps alive. It may have nothing to say.
func contentsOfClass(world interp.World, program Program, class *index.Class) string {
	if class == nil || class.Decl == nil || class.Builtin != nil {
		return ""
	} else if class.Flags&syntax.Interface != 0 {
		return contentsOfHeirs(world, program, class)
	}
	var holders []string
	for _, prop := range class.Layout {
		stored, _ := class.Stored(prop.Name)
		if t := cmp.Or(prop.Type, stored); prop.Owner.Builtin == nil && (t != nil && t.MayHold() || isArray(prop)) {
			holders = append(holders, "$"+prop.Name)
		}
	}
	var facts []string
	if size := sizeOf(world.Engine, class); size.Bytes > 0 {
		size.AtLeast = size.AtLeast || class.HasHeirs
		facts = append(facts, "takes "+inWords(size)+" itself")
	}
	if filled := filledArrays(world.Index, class); len(filled) > 0 {
		facts = append(facts, "keeps alive all that its methods add to its "+someOf(filled, 2, "arrays"))
	} else if len(holders) > 0 {
		facts = append(facts, "keeps alive what is in its "+someOf(holders, 2, "properties"))
	}
	if len(facts) == 0 {
		return ""
	}
	return opening(withArticle(class.Label())) + " " + strings.Join(facts, ", and ") + "."
}

// contentsOfHeirs is contentsOfClass for an interface. It speaks of the one class that implements it, or of those that can grow.
func contentsOfHeirs(world interp.World, program Program, face *index.Class) string {
	var all, growing []*index.Class
	for _, decl := range world.Index.Subclasses(face) {
		if class := world.Index.Link(decl); len(all) < maxRelatives && class.Flags&syntax.Interface == 0 && !program.isTest(decl.File.Main) {
			if all = append(all, class); len(filledArrays(world.Index, class)) > 0 {
				growing = append(growing, class)
			}
		}
	}
	switch {
	case len(growing) > 0:
		name := growing[0].Label()
		if name == face.Label() {
			name = growing[0].Name
		}
		return fmt.Sprintf("If it is %s, it keeps alive all that its methods add to its %s.",
			withArticle(name), someOf(filledArrays(world.Index, growing[0]), 2, "arrays"))
	case len(all) == 1:
		if contents := contentsOfClass(world, program, all[0]); contents != "" {
			return all[0].Label() + " implements it. " + contents
		}
	}
	return ""
}
