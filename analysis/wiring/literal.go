package wiring

import (
	"slices"

	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
)

// literal is what configuration code plainly says of a value. The zero literal says nothing.
type literal struct {
	text    string    // a string; a constant of a library's class is Class::NAME, whether that is installed or not
	truth   heap.Kind // True or False
	entries []pair    // of an array
	closure *ir.Func
	made    string // in lower case: the class of an object that is made here
	asked   string // in lower case: the name by which an object comes from the container
}

type pair struct{ key, value literal }

// name returns a string as a name, in which neither letter case nor a leading backslash matters.
func (l literal) name() string { return ir.KeyOf(l.text) }

// at returns an entry of an array, or an argument: by its name, or else by its position among those with none.
func (l literal) at(name string, position int) literal {
	for _, entry := range l.entries {
		if name != "" && entry.key.text == name || entry.key.text == "" && position == 0 {
			return entry.value
		} else if entry.key.text == "" {
			position--
		}
	}
	return literal{}
}

func (l literal) get(name string) literal { return l.at(name, -1) }

// items returns the values of an array that have no name, or else the literal itself.
func (l literal) items() (items []literal) {
	if l.entries == nil {
		return []literal{l}
	}
	for _, entry := range l.entries {
		if entry.key.text == "" {
			items = append(items, entry.value)
		}
	}
	return items
}

// names returns the strings among the items, as names.
func (l literal) names() (names []string) {
	for _, item := range l.items() {
		if item.text != "" {
			names = append(names, item.name())
		}
	}
	return names
}

// reader reads literals out of code.
type reader struct {
	index     *index.Index
	isOwnFile func(*ir.File) bool
	graphs    map[*ir.Func]*flow.Graph
	reading   []flow.Value
}

func (r *reader) graph(fn *ir.Func) *flow.Graph {
	if r.graphs[fn] == nil {
		r.index.ReadCode(fn)
		r.graphs[fn] = flow.Of(fn)
	}
	return r.graphs[fn]
}

func constantOf(file *ir.File, v heap.Value) (l literal) {
	switch v.Kind {
	case heap.String:
		l.text = v.S
	case heap.True, heap.False:
		l.truth = v.Kind
	case heap.Literal:
		keys, values := file.Arrays[v.N].Entries()
		l.entries = make([]pair, len(values))
		for i, value := range values {
			if l.entries[i].value = constantOf(file, value); keys != nil {
				l.entries[i].key = constantOf(file, keys[i])
			}
		}
	}
	return l
}

func (r *reader) initial(file *ir.File, init ir.Init) literal {
	if init.Code != nil {
		return r.returned(init.Code)
	}
	return constantOf(file, init.Value)
}

// returned returns the first result of a function that says anything, or all that it yields as an array.
func (r *reader) returned(fn *ir.Func) (result literal) {
	r.index.ReadCode(fn)
	for pc, in := range fn.Code {
		operand := func(o ir.Operand) literal { return r.read(flow.Value{Func: fn, PC: int32(pc), Operand: o}) }
		if in.Op == ir.Yield {
			result.entries = append(result.entries, pair{operand(in.C), operand(in.B)})
		} else if in.Op == ir.Return && fn.Traits&ir.IsGenerator == 0 {
			if result = operand(in.B); !result.isUnknown() {
				break
			}
		}
	}
	return result
}

func (l literal) isUnknown() bool {
	return l.text == "" && l.entries == nil && l.closure == nil && l.made == "" && l.asked == "" && l.truth == heap.Undef
}

// property returns the default of a property that a class has.
func (r *reader) property(class *index.Class, name string) literal {
	if class == nil || class.Prop(name, class) == nil {
		return literal{}
	}
	return r.initial(class.Prop(name, class).File, class.Prop(name, class).Default)
}

// read takes a value that is set in several places to be the first that says anything, with all the elements that are added to it.
func (r *reader) read(v flow.Value) (l literal) {
	switch fn := v.Func; {
	case v.Operand == ir.None || slices.Contains(r.reading, v):
		return l
	case ir.IsConst(v.Operand):
		return constantOf(fn.File, fn.Const(v.Operand))
	case v.Operand == ir.ThisSlot && fn.Class != nil:
		return literal{asked: fn.Class.Key}
	}
	r.reading = append(r.reading, v)
	defer func() { r.reading = r.reading[:len(r.reading)-1] }()
	writes := r.graph(v.Func).Definitions(v.PC, v.Operand)
	slices.Sort(writes)
	for _, pc := range writes {
		if part := r.written(v.Func, pc, v.Operand); l.isUnknown() {
			l = part
		} else if l.entries != nil {
			l.entries = slices.Concat(l.entries, part.entries)
		}
	}
	return l
}

func (r *reader) written(fn *ir.Func, pc int32, slot ir.Operand) literal {
	if pc == flow.Entry {
		return r.given(fn, slot)
	}
	in := &fn.Code[pc]
	operand := func(o ir.Operand) literal { return r.read(flow.Value{Func: fn, PC: pc, Operand: o}) }
	switch in.Op {
	case ir.Move:
		return operand(in.B)
	case ir.Assign:
		if steps := fn.Steps(pc); len(steps) == 1 && slot == in.C {
			return literal{entries: []pair{{operand(steps[0].B), operand(in.B)}}}
		}
		return operand(in.B)
	case ir.Read, ir.Send:
		if slot == in.A {
			return r.place(fn, pc)
		}
	case ir.NewArray:
		return literal{entries: []pair{}}
	case ir.AddElement:
		if in.X&ir.Spread != 0 {
			return operand(in.B)
		}
		return literal{entries: []pair{{operand(in.C), operand(in.B)}}}
	case ir.ClassConst:
		return r.classConstant(fn, in)
	case ir.Closure:
		r.index.ReadCode(fn.File.Funcs[in.B])
		return literal{closure: fn.File.Funcs[in.B]}
	case ir.InitNew:
		return literal{made: r.className(fn, in.B)}
	case ir.Call:
		return r.result(r.callAt(fn, pc))
	}
	return literal{}
}

// given takes a parameter with a class for a type to be filled by the container.
func (r *reader) given(fn *ir.Func, slot ir.Operand) literal {
	if i := int(slot - ir.FirstVar); i >= 0 && i < len(fn.Params) {
		return literal{asked: classOfType(fn.Params[i].Type)}
	}
	r.index.ReadCode(fn.Outer)
	for _, capture := range fn.Captures {
		made := slices.IndexFunc(fn.Outer.Code, func(in ir.Instr) bool { return in.Op == ir.Closure && fn.File.Funcs[in.B] == fn })
		if capture.Inner == slot && made >= 0 {
			return r.read(flow.Value{Func: fn.Outer, PC: int32(made), Operand: capture.Outer})
		}
	}
	return literal{}
}

func classOfType(t *ir.Type) string {
	if t == nil {
		return ""
	}
	return t.Class
}

func (r *reader) place(fn *ir.Func, pc int32) literal {
	root, steps := fn.Code[pc].C, fn.Steps(pc)
	switch {
	case len(steps) == 0:
		return r.read(flow.Value{Func: fn, PC: pc, Operand: root})
	case len(steps) == 1 && root == ir.ThisSlot && steps[0].Op == ir.StepProp && ir.IsConst(steps[0].B):
		class, name := r.index.ClassIn(fn, "self"), fn.Const(steps[0].B).S
		if class != nil && class.Prop(name, class) != nil && classOfType(class.Prop(name, class).Type) != "" {
			return literal{asked: class.Prop(name, class).Type.Class}
		}
		return r.property(class, name)
	default:
		return literal{}
	}
}

func (r *reader) className(fn *ir.Func, o ir.Operand) string {
	if !ir.IsConst(o) {
		return ""
	} else if class := r.index.ClassIn(fn, fn.Lower(o)); class != nil {
		return class.Key
	}
	return fn.Lower(o)
}

func (r *reader) classConstant(fn *ir.Func, in *ir.Instr) literal {
	if !ir.IsConst(in.B) || !ir.IsConst(in.C) {
		return literal{}
	}
	class, name := r.index.ClassIn(fn, fn.Lower(in.B)), fn.Const(in.C).S
	if name == "class" {
		return literal{text: r.className(fn, in.B)}
	}
	if class != nil {
		if constant, owner := class.Const(name); constant != nil && r.isOwnFile(owner.Decl.File) && !slices.ContainsFunc(r.reading, func(v flow.Value) bool { return v.Func == constant.Init.Code }) {
			return r.initial(owner.Decl.File, constant.Init)
		}
	}
	return literal{text: r.className(fn, in.B) + "::" + name}
}

func (r *reader) result(c call) literal {
	switch {
	case c.isClosure && c.receiver().asked != "": // $this->method(...)
		return literal{entries: []pair{{value: c.receiver()}, {value: literal{text: c.name}}}}
	case c.name == "array_merge":
		return literal{entries: slices.Concat(c.arg("", 0).entries, c.arg("", 1).entries)}
	case Resolves(c.name):
		return literal{asked: c.arg("", 0).name()}
	default:
		return literal{}
	}
}

// Resolves reports whether containers give a service from a function or method with a name in lower case.
func Resolves(callee string) bool {
	return slices.Contains([]string{"app", "resolve", "make", "makewith", "get"}, callee)
}

// attribute returns the arguments of each attribute of a list that has one of some names.
func (r *reader) attribute(file *ir.File, list []ir.Attribute, names ...string) (found []literal) {
	for _, attribute := range list {
		if slices.Contains(names, attribute.Key) {
			found = append(found, r.initial(file, attribute.Args))
		}
	}
	return found
}
