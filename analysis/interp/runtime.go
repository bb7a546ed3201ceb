package interp

import (
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
)

// Runtime is all that a Library may ask of the machine, besides its memory.
type Runtime interface {
	// Arguments and values.
	Arg(c *Invocation, i int) heap.Value
	CellOf(v heap.Value) *heap.Cell
	ExpectList(v heap.Value)
	TypesHere(v heap.Value) heap.Types
	Probably(v heap.Value, types heap.Types) bool
	Narrow(v heap.Value, to heap.Types)
	HasType(v heap.Value, types heap.Types) Answer
	Truth(v heap.Value) Answer
	Equals(strict bool, a, b heap.Value) Answer
	IsInstance(v heap.Value, name string, wanted *index.Class) Answer
	ToString(v heap.Value) heap.Value
	ToArray(a, raw heap.Value) heap.Value
	KeyOf(v heap.Value) heap.Value
	Hold(v heap.Value) heap.Value
	OrUnknown(v heap.Value) heap.Value

	// Unknown values.
	Unknown(types heap.Types, why heap.Reason) heap.Value
	UnknownString(maybeSame ...heap.Value) heap.Value
	UnknownElement(array *heap.Cell) heap.Value
	UnknownOfSignature(names []string, scope *index.Class) heap.Value
	FromOutside(v heap.Value, why heap.Reason) heap.Value
	ExposeString(v heap.Value)
	Pure(op int, a, b heap.Value, types heap.Types) heap.Value
	SignOf(v heap.Value) (heap.Value, bool) // of an unknown integer, after AssumeSign
	AssumeSign(v, sign heap.Value)

	// Slots and arrays.
	Temporary(v heap.Value) heap.Loc
	Write(loc heap.Loc, v heap.Value)
	Fill(loc heap.Loc, v heap.Value)
	NoteWrite(loc heap.Loc, old heap.Value)
	ForgetRefAliases(loc heap.Loc)
	EntriesOf(v heap.Value) ([]Entry, bool)
	KnownEntries(c *heap.Cell) []Entry
	ArrayOf(entries []Entry, keys Keying) heap.Value
	KeepingRefs(entries []Entry, keys Keying) heap.Value
	EmptyArray() heap.Value
	Duplicate(v heap.Value) heap.Value
	WritableArray(loc heap.Loc, why Intent) heap.ID
	Element(id heap.ID, rawKey heap.Value, appending bool, why Intent) heap.Loc
	LookUp(id heap.ID, key heap.Value) heap.Value
	MergeInto(array heap.ID, source *heap.Cell)
	SizeOf(id heap.ID) heap.Value

	// Objects.
	BuiltinClass(name string) *index.Class
	ClassCalled(name string) *index.Class
	ExactClass(v heap.Value) *index.Class
	NewObject(class *index.Class) heap.Value
	EmptyClosure(t Target, this heap.Value) heap.Value
	FetchProperty(base heap.Loc, name heap.Value, why Intent) heap.Loc
	PropertiesOf(object heap.Value, scope *index.Class) heap.Value
	HasDynamicProperty(object, name heap.Value) (set, sure bool)
	BuildTable(id heap.ID) (heap.Value, bool)
	StorageOf(object heap.Value) heap.Loc
	StoredIn(storage heap.Value) heap.Value
	IsNativeStorage(v heap.Value) bool

	// Calls and errors.
	TakesReference(c *Invocation, position int) bool
	Callable(v heap.Value) (Target, heap.Value)
	FunctionNamed(names ...string) Target
	CallValue(callback heap.Value, args ...heap.Value) heap.Value
	CallMethod(object heap.Value, name string, args ...heap.Value) heap.Value
	RunUnseenCode(why heap.Reason)
	Raise(class string)
	MayThrow()

	// The run.
	Assumes(a Assumptions) bool
	Spent() bool
	RunsScript() bool // the root is the entry script, and not a function for any caller
	IsRunning() bool  // nothing has thrown or exited
	InModel() bool    // the caller is the model of a built-in class
	Scope() *index.Class
	Unknowns() int                       // forks and calls of unknown code, so far
	GiveUp()                             // no count on this path can be trusted
	OpenResource() (opened int, ok bool) // how many were opened before, if known
	DoubtResourceNumbers()
	DoubtObjectNumbers()
}

func (m *Machine) RunsScript() bool      { return !m.symbolic }
func (m *Machine) IsRunning() bool       { return m.State.Flow == Running }
func (m *Machine) InModel() bool         { return IsModel(m.Act.Fn) }
func (m *Machine) Scope() *index.Class   { return m.Act.Scope }
func (m *Machine) Unknowns() int         { return m.events }
func (m *Machine) GiveUp()               { m.State.lost = true }
func (m *Machine) MayThrow()             { m.mayThrow = true }
func (m *Machine) DoubtResourceNumbers() { m.State.resources = -1 }
func (m *Machine) DoubtObjectNumbers()   { m.State.handles.unsure = true }

func (m *Machine) ClassCalled(name string) *index.Class { return m.Index.Class(name, m.Act.Fn.File) }

func (m *Machine) OpenResource() (opened int, ok bool) {
	if m.State.resources < 0 || m.State.foreign || len(m.State.included) > 0 {
		return 0, false
	}
	m.State.resources++
	return int(m.State.resources) - 1, true
}

func (m *Machine) HasType(v heap.Value, types heap.Types) Answer {
	return m.ask(question{kind: hasType, a: v, types: types})
}

func (m *Machine) Equals(strict bool, a, b heap.Value) Answer {
	if strict {
		return m.compare(isIdentical, a, b)
	}
	return m.compare(isEqual, a, b)
}

func signOf(v heap.Value) question { return question{kind: resultOf, a: v, b: heap.Text("(sign)")} }

func (m *Machine) SignOf(v heap.Value) (heap.Value, bool) { return m.recall(signOf(v)) }

func (m *Machine) AssumeSign(v, sign heap.Value) {
	m.remember(signOf(v), sign)
	m.assume(question{kind: isTruthy, a: v}, true)
}

func (m *Machine) HasDynamicProperty(object, name heap.Value) (set, sure bool) {
	_, set = m.Follow(object, Step{true, name})
	c := m.CellOf(object)
	return set, !c.Has(heap.Open|heap.Outside) && (m.tableOf(c) == nil || !m.tableOf(c).Has(heap.Open))
}

func (m *Machine) TakesReference(c *Invocation, position int) bool {
	return c.Passing(m, position, "") == Yes
}
