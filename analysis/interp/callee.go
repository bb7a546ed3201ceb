package interp

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

// target is what a call runs. With neither fn nor signature, it is unknown code.
type target struct {
	fn         *ir.Func
	signature  *builtins.Signature
	scope      *index.Class // self
	static     *index.Class // nil if not known exactly
	name       string       // in lower case; a built-in method's is class::method
	guard      string       // the magic method and property that it runs for
	forwarded  string       // the missing method that __call stands in for
	overridden bool         // fn only shows the shape: another method may run
	lendsThis  bool
	closure    bool // the receiver is a closure, which holds $this and the captures
	constant   bool
	method     bool
	inert      bool // the constructor of a class that has none
}

func (t *target) isUnknown() bool {
	return t.signature == nil && t.fn == nil && !t.inert && (t.method || natives[t.name] == nil)
}

// passing says whether an argument goes by reference.
func (t *target) passing(m *Machine, position int, name string) answer {
	switch {
	case t.forwarded != "":
		return no
	case t.fn != nil:
		return known(takesRef(t.fn, position, name))
	case t.signature != nil:
		params := t.signature.Params
		for i, p := range params {
			if name == p.Name || name == "" && (i == position || p.Variadic && i < position) {
				return known(p.ByRef && t.name != "extract")
			}
		}
		return no
	case !t.isUnknown():
		return no
	case t.method: // an unseen method is taken to be declared like the seen ones of its name
		methods := m.Index.MethodsNamed(t.name)
		for _, fn := range methods[:min(len(methods), 16)] {
			if takesRef(fn, position, name) {
				return maybe
			}
		}
		if len(methods) > 0 {
			return no
		}
	}
	return maybe
}

func takesRef(fn *ir.Func, position int, name string) bool {
	for i, p := range fn.Params {
		if name == fn.Vars[i] || name == "" && (i == position || p.Variadic && i < position) {
			return p.ByRef
		}
	}
	return false
}

func (m *Machine) token(t target) heap.Value {
	for i := len(m.targets) - 1; i >= max(len(m.targets)-4, 0); i-- { // paths that are about to meet get the same token
		if m.targets[i].fn == t.fn && m.targets[i] == t {
			return heap.Value{Kind: heap.Token, N: int64(i)}
		}
	}
	m.targets = append(m.targets, t)
	return heap.Value{Kind: heap.Token, N: int64(len(m.targets) - 1)}
}

func (m *Machine) targetIn(o ir.Operand) *target {
	if v := m.At(m.slot(o)); v.Kind == heap.Token {
		return &m.targets[v.N]
	}
	return &target{}
}

func (m *Machine) builtinClass(name string) *index.Class { return m.Index.Class(name, index.Models()) }

func (m *Machine) exactClass(v heap.Value) *index.Class {
	if c := m.cell(v); c != nil && classOf(c) != nil && !c.Has(heap.HintedClass) {
		if class := classOf(c); c.Has(heap.ExactClass) || class.Flags&syntax.Final != 0 {
			return class
		}
	}
	return nil
}

// classNamed resolves a name in lower case. exact is false where it may stand for a subclass.
func (m *Machine) classNamed(name string) (class *index.Class, exact bool) {
	scope := m.act.scope
	if name != "self" && name != "static" && name != "parent" {
		return m.Index.Class(strings.TrimPrefix(name, `\`), m.act.fn.File), true
	}
	switch {
	case scope == nil:
		return nil, false
	case name == "parent":
		return scope.Parent, true
	case name == "static" && m.act.static != nil:
		return m.act.static, true
	case name == "static":
		if this := m.cell(m.At(m.slot(ir.ThisSlot))); this != nil && classOf(this) != nil && classOf(this).Is(scope.Key) {
			scope = classOf(this)
		}
		return scope, scope.Flags&syntax.Final != 0
	default:
		return scope, scope.Flags&syntax.Trait == 0
	}
}

// classOperand returns the class that an operand names or has, and its name in lower case if that is known.
func (m *Machine) classOperand(o ir.Operand) (class *index.Class, name string, exact bool) {
	if ir.IsConst(o) {
		name = m.act.fn.Lower(o)
	} else if v := m.peek(o); v.Kind == heap.String {
		name = strings.ToLower(v.S)
	} else if c := m.cell(v); c != nil && classOf(c) != nil {
		return classOf(c), classOf(c).Key, m.exactClass(v) != nil
	} else {
		return nil, "", false
	}
	if class, exact = m.classNamed(name); class != nil {
		name = class.Key
	} else if name == "parent" {
		name = ""
	}
	return class, name, exact
}

func (m *Machine) nameOperand(o ir.Operand) (written, lower string) {
	if ir.IsConst(o) {
		return m.act.fn.Const(o).S, m.act.fn.Lower(o)
	}
	name := m.peek(o).S
	return name, strings.ToLower(name)
}

func (m *Machine) functionNamed(names ...string) target {
	for _, name := range names {
		if !strings.Contains(name, `\`) {
			if signature := builtins.Function(name); signature != nil {
				if own := m.Index.Func(name, m.act.fn.File); own == nil || own.File != m.act.fn.File || m.Engine.Since(8, 0) {
					return target{signature: signature, name: name}
				}
			} else if natives[name] != nil && (isModel(m.act.fn) || strings.HasPrefix(name, "xdebug_")) {
				return target{name: name}
			}
		}
		if fn := m.Index.Func(name, m.act.fn.File); fn != nil {
			return target{fn: fn, name: name}
		}
	}
	return target{name: names[len(names)-1]}
}

// resolved is what the name in an InitCall has come to.
type resolved struct {
	fn        *ir.Func
	signature *builtins.Signature
	name      string
}

// calledFunction resolves an InitCall. A search meets the same ones over and over.
func (m *Machine) calledFunction(in *ir.Instr) target {
	fn := m.act.fn
	r, ok := m.pools.functions[in]
	if !ok {
		t := m.functionNamed(slices.Compact([]string{fn.Lower(in.B), fn.Lower(in.C)})...)
		r = resolved{t.fn, t.signature, t.name}
		m.pools.functions[in] = r
	}
	return target{fn: r.fn, signature: r.signature, name: r.name}
}

func methodTarget(method *index.Method, name string) target {
	t := target{fn: method.Func, scope: method.Owner, name: name, method: true, overridden: method.Flags&syntax.Abstract != 0}
	if t.fn == nil {
		t.signature, t.name = method.Signature, method.Owner.Key+"::"+name
	}
	return t
}

// methodOf resolves a call on an object.
func (m *Machine) methodOf(object heap.Value, written, name string) target {
	c := m.cell(object)
	unknown := target{name: name, method: true}
	if c == nil || name == "" {
		return unknown
	}
	class, scope := classOf(c), m.act.scope
	if class == nil {
		return unknown
	}
	exact := m.exactClass(object)
	method := class.Method(name)
	if scope != nil && scope != class && class.Is(scope.Key) {
		if own := scope.Method(name); own != nil && own.Owner == scope && own.Flags&syntax.Private != 0 {
			method = own
		}
	}
	if method == nil || !index.Visible(method.Flags, method.Owner, scope) && class.Method("__call") != nil {
		if magic := class.Method("__call"); magic != nil && magic.Func != nil && exact != nil && !class.Incomplete {
			t := methodTarget(magic, name)
			t.forwarded, t.static = written, exact
			return t
		}
		return unknown
	}
	t := methodTarget(method, name)
	t.static = exact
	if exact == nil && (method.Flags|method.Owner.Flags)&(syntax.Private|syntax.Final) == 0 {
		found, complete := m.Index.Implementations(class, name)
		t.overridden = t.overridden || !complete || len(found) > 1
	}
	t.overridden = t.overridden || c.Has(heap.HintedClass) && !m.Presume
	return t
}

// staticMethod resolves Class::name(), and returns the $this that it runs with, if any.
func (m *Machine) staticMethod(class *index.Class, exact, forwards bool, written, name string) (target, heap.Value) {
	this := m.At(m.slot(ir.ThisSlot))
	if class == nil {
		if forwards {
			return target{name: name, method: true}, this
		}
		return target{name: name, method: true}, heap.Value{}
	}
	method := class.Method(name)
	if class.Flags&syntax.Enum != 0 && natives["enum::"+name] != nil {
		return target{name: "enum::" + name, scope: class}, heap.Value{}
	}
	hasThis := m.cell(this) != nil && m.act.scope != nil && m.act.scope.Is(class.Key)
	var t target
	switch magic := class.Method("__callstatic"); {
	case method != nil:
		t = methodTarget(method, name)
	case hasThis || magic == nil || magic.Func == nil || !exact || class.Incomplete:
		if hasThis {
			return target{name: name, method: true}, this
		}
		return target{name: name, method: true}, heap.Value{}
	default:
		t, method = methodTarget(magic, name), magic
		t.forwarded = written
	}
	if !exact && method.Flags&(syntax.Private|syntax.Final) == 0 {
		found, complete := m.Index.Implementations(class, name)
		t.overridden = t.overridden || !complete || len(found) > 1 || class.Flags&syntax.Trait != 0 && !m.Presume
	}
	if method.Flags&syntax.Static == 0 && hasThis {
		t.static, t.lendsThis = m.act.static, true
		return t, this
	}
	if forwards {
		t.static = m.act.static
	} else if exact {
		t.static = class
	}
	return t, heap.Value{}
}

// callable resolves a value that is called, and returns its receiver without counting it.
func (m *Machine) callable(v heap.Value) (target, heap.Value) {
	bare, c := m.Deref(v), m.cell(v)
	switch {
	case bare.Kind == heap.String:
		class, name, isMethod := strings.Cut(bare.S, "::")
		if !isMethod {
			return m.functionNamed(strings.ToLower(strings.TrimPrefix(bare.S, `\`))), heap.Value{}
		}
		return m.namedStatic(class, name)
	case c == nil:
	case isClosure(c):
		t := c.Meta.(target)
		t.closure = true
		return t, bare
	case c.IsObject() && classOf(c) != nil && !classOf(c).Is("closure"):
		return m.methodOf(v, "__invoke", "__invoke"), v
	case c.Types == heap.TArray && !c.Has(heap.Open) && c.Len == 2:
		receiver, name := m.lookUp(bare.ID, heap.IntValue(0)), m.Deref(m.lookUp(bare.ID, heap.IntValue(1)))
		if class := m.Deref(receiver); class.Kind == heap.String && name.Kind == heap.String {
			return m.namedStatic(class.S, name.S)
		} else if name.Kind == heap.String {
			return m.methodOf(receiver, name.S, strings.ToLower(name.S)), receiver
		}
	}
	return target{}, v
}

func (m *Machine) namedStatic(className, name string) (target, heap.Value) {
	class, exact := m.classNamed(strings.ToLower(className))
	return m.staticMethod(class, exact, false, name, strings.ToLower(name))
}

func (m *Machine) initCall(in *ir.Instr) {
	var t target
	var receiver heap.Value
	dest := in.A
	switch in.Op {
	case ir.InitCall:
		t = m.calledFunction(in)
	case ir.InitValue:
		t, receiver = m.callable(m.raw(in.B))
	case ir.InitStatic:
		class, _, exact := m.classOperand(in.B)
		written, name := m.nameOperand(in.C)
		forwards := ir.IsConst(in.B) && strings.Contains(" self static parent ", " "+m.act.fn.Lower(in.B)+" ")
		t, receiver = m.staticMethod(class, exact, forwards, written, name)
	case ir.InitMethod:
		receiver = m.raw(in.B)
		if m.types(receiver)&heap.TObject == 0 && m.Deref(receiver).Kind != heap.Symbol {
			m.raise("error")
			return
		}
		m.narrow(m.Deref(receiver), heap.TObject)
		written, name := m.nameOperand(in.C)
		t = m.methodOf(receiver, written, name)
		t.lendsThis = in.B == ir.ThisSlot
		if t.fn != nil && t.forwarded == "" && !index.Visible(t.fn.Flags, t.scope, m.act.scope) {
			m.mayRaise("error")
		}
	default:
		t, receiver = m.instantiate(in)
		dest++
	}
	if receiver.Kind != heap.Undef {
		receiver = m.Own(m.Load(receiver))
	}
	if in.Op != ir.InitNew {
		m.done(in.B)
		m.done(in.C)
	}
	m.setTemp(dest, m.token(t))
	m.setTemp(dest+1, receiver)
}
