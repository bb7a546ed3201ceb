package interp

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
	"zvalens/analysis/zend"
)

// Target is what a call runs. With neither fn nor signature, it is unknown code.
type Target struct {
	Fn         *ir.Func
	Signature  *builtins.Signature
	Scope      *index.Class // self
	static     *index.Class // nil if not known exactly
	Name       string       // in lower case; a built-in method's is class::method
	guard      string       // the magic method and property that it runs for
	forwarded  string       // the missing method that __call stands in for
	spelled    bool         // and the code names it, so that name is interned
	refused    string       // the class of the error that a call is sure to throw
	invoked    *ir.Func     // the closure whose parameters __invoke() has
	unused     bool         // of a call under way: its caller drops the result
	Overridden bool         // fn only shows the shape: another method may run
	LendsThis  bool
	Closure    bool // the receiver is a closure, which holds $this and the captures
	constant   bool
	Method     bool
	unlisted   bool // it has a model, though reflection gives it no signature
	inert      bool // the constructor of a class that has none
}

func (t *Target) IsUnknown() bool {
	return t.Signature == nil && t.Fn == nil && !t.inert && !t.unlisted
}

// Passing says whether an argument goes by reference.
func (t *Target) Passing(m *Machine, position int, name string) Answer {
	switch {
	case t.forwarded != "":
		return No
	case t.Fn != nil:
		return Known(takesRef(t.Fn, position, name))
	case t.invoked != nil:
		return Known(takesRef(t.invoked, position, name))
	case t.Signature != nil:
		params := t.Signature.Params
		for i, p := range params {
			if name == p.Name || name == "" && (i == position || p.Variadic && i < position) {
				return Known(p.ByRef && (t.Name != "extract" || !m.Assumes(LinksOnly) && !m.Boxed()))
			}
		}
		return No
	case !t.IsUnknown():
		return No
	case t.Method: // an unseen method is taken to be declared like the seen ones of its name
		methods := m.Index.MethodsNamed(t.Name)
		for _, fn := range methods[:min(len(methods), maxNamesakes)] {
			if takesRef(fn, position, name) {
				return Maybe
			}
		}
		if len(methods) > 0 {
			return No
		}
	default: // and so is a function that is declared more than once
		if all := m.Index.FuncsNamed(t.Name); len(all) > 0 && !slices.ContainsFunc(all, func(fn *ir.Func) bool { return takesRef(fn, position, name) }) {
			return No
		}
	}
	return Maybe
}

func takesRef(fn *ir.Func, position int, name string) bool {
	for i, p := range fn.Params {
		if name == fn.Vars[i] || name == "" && (i == position || p.Variadic && i < position) {
			return p.ByRef
		}
	}
	last := len(fn.Params) - 1
	return name != "" && last >= 0 && fn.Params[last].Variadic && fn.Params[last].ByRef
}

func (m *Machine) token(t Target) heap.Value {
	for i := len(m.targets) - 1; i >= max(len(m.targets)-4, 0); i-- { // paths that are about to meet get the same token
		if m.targets[i].Fn == t.Fn && m.targets[i] == t {
			return heap.Value{Kind: heap.Token, N: int64(i)}
		}
	}
	m.targets = append(m.targets, t)
	return heap.Value{Kind: heap.Token, N: int64(len(m.targets) - 1)}
}

func (m *Machine) targetIn(o ir.Operand) *Target {
	if v := m.At(m.Slot(o)); v.Kind == heap.Token {
		return &m.targets[v.N]
	}
	return &Target{}
}

func (m *Machine) BuiltinClass(name string) *index.Class { return m.Index.Class(name, index.Models()) }

func (m *Machine) ExactClass(v heap.Value) *index.Class {
	if c := m.CellOf(v); c != nil && ClassOf(c) != nil && !c.Has(heap.HintedClass) {
		if class := ClassOf(c); c.Has(heap.ExactClass) || class.Flags&syntax.Final != 0 {
			return class
		}
	}
	return nil
}

// classNamed resolves a name in lower case. exact is false where it may stand for a subclass.
func (m *Machine) classNamed(name string) (class *index.Class, exact bool) {
	scope := m.Act.Scope
	if name != "self" && name != "static" && name != "parent" {
		name = strings.TrimPrefix(name, `\`)
		if class = m.Index.Class(name, m.Act.Fn.File); class == nil && !m.Assumes(Isolation) {
			class = m.aliasedClass(name)
		}
		return class, true
	}
	switch {
	case scope == nil:
		return nil, false
	case name == "parent":
		return scope.Parent, true
	case name == "static" && m.Act.static != nil:
		return m.Act.static, true
	case name == "static":
		if this := m.CellOf(m.At(m.Slot(ir.ThisSlot))); this != nil && ClassOf(this) != nil && ClassOf(this).Is(scope.Key) {
			scope = ClassOf(this)
		}
		return scope, scope.Flags&syntax.Final != 0
	default:
		return scope, scope.Flags&syntax.Trait == 0
	}
}

// classOperand returns the class that an operand names or has, and its name in lower case if that is known.
func (m *Machine) classOperand(o ir.Operand) (class *index.Class, name string, exact bool) {
	if ir.IsConst(o) {
		name = m.Act.Fn.Lower(o)
	} else if v := m.peek(o); v.Kind == heap.String {
		name = strings.ToLower(v.S)
	} else if c := m.CellOf(v); c != nil && ClassOf(c) != nil {
		return ClassOf(c), ClassOf(c).Key, m.ExactClass(v) != nil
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
		return m.Act.Fn.Const(o).S, m.Act.Fn.Lower(o)
	}
	name := m.peek(o).S
	return name, strings.ToLower(name)
}

func (m *Machine) FunctionNamed(names ...string) Target {
	for _, name := range names {
		if !strings.Contains(name, `\`) {
			if signature := builtins.Function(name); signature != nil {
				if own := m.Index.Func(name, m.Act.Fn.File); own == nil || own.File != m.Act.Fn.File || m.Engine.Has(zend.RefusesRedeclaredBuiltins) {
					return Target{Signature: signature, Name: name}
				}
			} else if intrinsics[name] != nil && strings.HasPrefix(name, "xdebug_") || IsModel(m.Act.Fn) && m.library.Has(name) {
				return Target{Name: name, unlisted: true}
			}
		}
		if all := m.Index.FuncsNamed(name); len(all) > 0 && m.Assumes(Hints) {
			return Target{Fn: m.Index.Func(name, m.Act.Fn.File), Name: name}
		} else if len(all) > 0 {
			return Target{Fn: m.Index.RunningFunc(name, m.Act.Fn.File, m.State.included...), Name: name}
		}
	}
	return Target{Name: names[len(names)-1]}
}

// resolved is what the name in an InitCall has come to.
type resolved struct {
	fn        *ir.Func
	signature *builtins.Signature
	name      string
	unlisted  bool
}

// calledFunction resolves an InitCall. A search meets the same ones over and over.
func (m *Machine) calledFunction(in *ir.Instr) Target {
	fn := m.Act.Fn
	r, ok := m.pools.functions[in]
	if !ok {
		t := m.FunctionNamed(slices.Compact([]string{fn.Lower(in.B), fn.Lower(in.C)})...)
		if r = (resolved{t.Fn, t.Signature, t.Name, t.unlisted}); t.Signature != nil || len(m.Index.FuncsNamed(t.Name)) < 2 {
			m.pools.functions[in] = r
		}
	}
	return Target{Fn: r.fn, Signature: r.signature, Name: r.name, unlisted: r.unlisted}
}

func MethodTarget(method *index.Method, name string) Target {
	t := Target{Fn: method.Func, Scope: method.Owner, Name: name, Method: true, Overridden: method.Flags&syntax.Abstract != 0}
	if t.Fn == nil {
		t.Signature, t.Name = method.Signature, method.Owner.Key+"::"+name
	}
	return t
}

// methodOf resolves a call on an object.
func (m *Machine) methodOf(object heap.Value, written, name string) Target {
	c := m.CellOf(object)
	unknown := Target{Name: name, Method: true}
	if c == nil || name == "" || strings.Contains(name, "::") { // a callable may name parent::method
		return unknown
	}
	class, scope := ClassOf(c), m.Act.Scope
	if class == nil {
		return unknown
	}
	exact := m.ExactClass(object)
	method := class.Method(name)
	if scope != nil && scope != class && class.Is(scope.Key) {
		if own := scope.Method(name); own != nil && own.Owner == scope && own.Flags&syntax.Private != 0 {
			method = own
		}
	}
	if method == nil || !index.Visible(method.Flags, method.Owner, scope) && class.Method("__call") != nil {
		if magic := class.Method("__call"); magic != nil && magic.Func != nil && exact != nil && !class.Incomplete {
			t := MethodTarget(magic, name)
			t.forwarded, t.static = written, exact
			return t
		}
		if exact != nil && method == nil && listsAllMethods(class) && class.Method("__call") == nil {
			unknown.refused = "error"
		}
		return unknown
	}
	t := MethodTarget(method, name)
	t.static = exact
	if name == "__invoke" && IsClosure(c) {
		t.invoked = FuncOf(c)
	}
	if exact == nil && (method.Flags|method.Owner.Flags)&(syntax.Private|syntax.Final) == 0 {
		found, complete := m.Index.Implementations(class, name)
		t.Overridden = t.Overridden || !complete || len(found) > 1
	}
	t.Overridden = t.Overridden || c.Has(heap.HintedClass) && !m.Assumes(Hints)
	return t
}

// listsAllMethods reports whether a method that a class lacks here is sure not to exist.
func listsAllMethods(class *index.Class) bool {
	return !class.Incomplete && !class.Native && class.Flags&syntax.Trait == 0
}

// staticMethod resolves Class::name(), and returns the $this that it runs with, if any.
func (m *Machine) staticMethod(class *index.Class, exact, forwards bool, written, name string) (Target, heap.Value) {
	this := m.At(m.Slot(ir.ThisSlot))
	if class == nil || name == "" || strings.Contains(name, "::") {
		if forwards {
			return Target{Name: name, Method: true}, this
		}
		return Target{Name: name, Method: true}, heap.Value{}
	}
	method := class.Method(name)
	if class.Flags&syntax.Enum != 0 && intrinsics["enum::"+name] != nil {
		return Target{Name: "enum::" + name, Scope: class, unlisted: true}, heap.Value{}
	}
	hasThis := m.CellOf(this) != nil && m.Act.Scope != nil && m.Act.Scope.Is(class.Key)
	sure := exact && !m.Assumes(NoErrors)
	if sure && method != nil && m.isHidden(method.Flags, method.Owner) {
		method = nil
	}
	var t Target
	switch magic := class.Method("__callstatic"); {
	case method != nil:
		t = MethodTarget(method, name)
		if sure && method.Flags&syntax.Static == 0 && m.CellOf(this) == nil && !m.symbolic && m.Engine.Has(zend.ThrowsWhereItWarned) {
			t.refused = "error"
		}
	case hasThis || magic == nil || magic.Func == nil || !exact || class.Incomplete:
		t = Target{Name: name, Method: true}
		if sure && magic == nil && listsAllMethods(class) && (m.CellOf(this) == nil && !m.symbolic || class.Method("__call") == nil) {
			t.refused = "error"
		}
		if hasThis {
			return t, this
		}
		return t, heap.Value{}
	default:
		t, method = MethodTarget(magic, name), magic
		t.forwarded = written
	}
	if !exact && method.Flags&(syntax.Private|syntax.Final) == 0 {
		found, complete := m.Index.Implementations(class, name)
		t.Overridden = t.Overridden || !complete || len(found) > 1 || class.Flags&syntax.Trait != 0 && !m.Assumes(Hints)
	}
	if method.Flags&syntax.Static == 0 && hasThis {
		t.static, t.LendsThis = m.Act.static, true
		return t, this
	}
	if forwards {
		t.static = m.Act.static
	} else if exact {
		t.static = class
	}
	return t, heap.Value{}
}

// onlyDirect are the built-ins that work on their caller's variables, and so cannot be called through a value.
var onlyDirect = []string{"extract", "compact", "get_defined_vars", "func_get_args", "func_get_arg", "func_num_args"}

// namedBy records the string that names a method, since __call() is given that very one.
func (m *Machine) namedBy(t Target, name heap.Value) Target {
	if t.spelled = t.forwarded != "" && name.ID == 0; t.forwarded != "" {
		m.ExposeString(name)
	}
	return t
}

// Callable resolves a value that is called, and returns its receiver without counting it.
func (m *Machine) Callable(v heap.Value) (Target, heap.Value) {
	bare, c := m.Deref(v), m.CellOf(v)
	switch {
	case bare.Kind == heap.String:
		class, name, isMethod := strings.Cut(bare.S, "::")
		if !isMethod {
			t := m.FunctionNamed(strings.ToLower(strings.TrimPrefix(bare.S, `\`)))
			if slices.Contains(onlyDirect, t.Name) && m.Engine.Has(zend.RefusesDynamicScope) {
				t.refused = "error"
			}
			return t, heap.Value{}
		}
		return m.namedStatic(class, name)
	case bare.Known(), c != nil && c.Types == heap.TArray && !c.Has(heap.Open) && c.Len != 2:
		return Target{refused: "error"}, v
	case c == nil:
	case IsClosure(c):
		t := c.Meta.(Target)
		t.Closure, t.refused = true, ""
		return t, bare
	case c.IsObject() && ClassOf(c) != nil && !ClassOf(c).Is("closure"):
		return m.methodOf(v, "__invoke", "__invoke"), v
	case c.Types == heap.TArray && !c.Has(heap.Open) && c.Len == 2:
		receiver, name := m.LookUp(bare.ID, heap.IntValue(0)), m.Deref(m.LookUp(bare.ID, heap.IntValue(1)))
		if class := m.Deref(receiver); class.Kind == heap.String && name.Kind == heap.String {
			t, this := m.namedStatic(class.S, name.S)
			return m.namedBy(t, name), this
		} else if name.Kind == heap.String {
			return m.namedBy(m.methodOf(receiver, name.S, strings.ToLower(name.S)), name), receiver
		}
	}
	return Target{}, v
}

func (m *Machine) namedStatic(className, name string) (Target, heap.Value) {
	class, exact := m.classNamed(strings.ToLower(className))
	return m.staticMethod(class, exact, false, name, strings.ToLower(name))
}

// checkVisible throws if the running code may not call a method, which may be nil. sure says that it is the one that runs.
func (m *Machine) checkVisible(method *index.Method, sure bool) {
	if method != nil && !index.Visible(method.Flags, method.Owner, m.Act.Scope) && (!sure || !m.isHidden(method.Flags, method.Owner) || !m.fails("error")) {
		m.mayRaise("error")
	}
}

func (m *Machine) initCall(in *ir.Instr) {
	var t Target
	var receiver heap.Value
	dest := in.A
	switch in.Op {
	case ir.InitCall:
		t = m.calledFunction(in)
	case ir.InitValue:
		t, receiver = m.Callable(m.Raw(in.B))
	case ir.InitStatic:
		class, _, exact := m.classOperand(in.B)
		written, name := m.nameOperand(in.C)
		forwards := ir.IsConst(in.B) && strings.Contains(" self static parent ", " "+m.Act.Fn.Lower(in.B)+" ")
		t, receiver = m.staticMethod(class, exact, forwards, written, name)
		t = m.namedBy(t, m.peek(in.C))
	case ir.InitMethod:
		receiver = m.Raw(in.B)
		if m.TypesHere(receiver)&heap.TObject == 0 && m.Deref(receiver).Kind != heap.Symbol {
			m.Raise("error")
			return
		} else if m.mayLack(receiver, heap.TObject, "error") {
			return
		}
		m.Narrow(m.Deref(receiver), heap.TObject)
		written, name := m.nameOperand(in.C)
		t = m.namedBy(m.methodOf(receiver, written, name), m.peek(in.C))
		t.LendsThis = in.B == ir.ThisSlot
		if !m.Assumes(NoErrors) && t.Fn != nil && t.forwarded == "" {
			m.checkVisible(t.Scope.Method(name), m.ExactClass(receiver) != nil)
		}
	default:
		t, receiver = m.instantiate(in)
		dest++
	}
	if m.State.Flow != Running || m.refusesCall(t) {
		return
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
