package growth

import (
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/holds"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/ir/flow"
	"zvalens/analysis/syntax"
	"zvalens/analysis/wiring"
)

// This file says what the result of a call is made from, should no code be run for it.

// What built-in functions give.
var (
	fewResults = wiring.WordsOf(`get_class get_called_class get_parent_class gettype get_debug_type ord str_word_count substr_count
		preg_match preg_match_all log log10 strpos stripos strrpos mb_strpos
		key array_key_first array_key_last array_keys array_rand zvalens_top`)  // a key that an array has already, or the name of a field
	sizes         = wiring.WordsOf("count sizeof strlen mb_strlen")
	chances       = wiring.WordsOf("uniqid microtime time hrtime date gmdate rand mt_rand random_int random_bytes pcntl_fork")
	clocks        = wiring.WordsOf("datetime::__construct datetimeimmutable::__construct date_create date_create_immutable")
	objectNumbers = wiring.WordsOf("spl_object_id spl_object_hash")
	roundings     = wiring.WordsOf("intval floatval abs floor ceil round intdiv")

	// These spell their arguments another way, and leave out next to nothing.
	respellings = wiring.WordsOf(`strtolower strtoupper mb_strtolower mb_strtoupper ucfirst lcfirst ucwords strtr str_replace
		trim ltrim rtrim sprintf md5 sha1 hash`)

	// These take the name of a class, a method or a constant as their first argument.
	nameTakers = wiring.WordsOf(`class_exists interface_exists trait_exists enum_exists method_exists property_exists is_subclass_of is_a
		class_implements class_parents class_uses get_class_methods get_class_vars constant defined function_exists enum::from enum::tryfrom
		reflectionclass::__construct reflectionmethod::__construct reflectionproperty::__construct reflectionenum::__construct
		reflectionfunction::__construct ` + wiring.Configuration)
)

// resultOf returns the label of a call's result: by default, it is made from the receiver and the arguments.
func (m *runner) resultOf(c *interp.Invocation) label {
	if nameTakers[c.Name] {
		m.takesAsName(m.Arg(c, 0))
	}
	var few [4]label
	from := few[:0]
	for _, arg := range c.Args {
		from = append(from, m.counting(m.Deref(arg), m.of(arg)))
	}
	isOfJob := false
	if c.Receiver.ID != 0 && !m.isLibrary(m.Running().Fn) {
		from, isOfJob = append(from, m.of(c.Receiver)), m.Deref(c.Receiver).ID > m.began.cell
	}
	result := derive(nameOf(c.Name), from...)
	switch {
	case wiring.JobIdentities[c.Name]:
		return label{name: mix(result.name, uint64(m.pass)), source: FromChance}
	case wiring.FewAnswers[c.Name] && len(c.Args) == 0 && isUnseen(c), c.Name == "format" && isUnseen(c) && comesRound(m.Arg(c, 0).S):
		return result.few()
	case isBuiltin(c):
		return m.resultOfBuiltin(c, from, result)
	case m.job == nil && m.asksToAccept(c):
		result.shows = from[0].asKey()
		return result
	case len(c.Args) > 0 || isOfJob || result.isNew():
		return result
	}
	return label{} // it may answer differently each time
}

// asksToAccept reports whether a call asks an object from before for a mere yes or no about something new, as has() and supports() do.
// That is a look-up in the object's table, unless a job shows that there is no end of such input.
func (m *runner) asksToAccept(c *interp.Invocation) bool {
	if !isUnseen(c) || len(c.Args) == 0 || c.Receiver.ID == 0 || m.of(c.Receiver).isNew() || !m.of(c.Args[0]).isNew() {
		return false
	}
	use := flow.UseOf(m.Running().Fn, m.Running().PC)
	return use != nil && (use.Op == ir.JumpIf && use.X&ir.Keep == 0 || use.Op == ir.Unary && syntax.Op(use.X) == syntax.Not)
}

func (m *runner) resultOfBuiltin(c *interp.Invocation, from []label, result label) label {
	switch {
	case fewResults[c.Name], m.hasFewResults(c, from):
		return result.few()
	case chances[c.Name], clocks[c.Name] && len(c.Args) == 0:
		return m.novel(FromChance)
	case len(c.Args) == 0:
		return result
	case sizes[c.Name]:
		return label{name: result.name, isOwn: from[0].isOwn}
	case respellings[c.Name]:
		if at := slices.IndexFunc(from, label.isNew); at >= 0 && !slices.ContainsFunc(from[at+1:], label.isNew) {
			result.core = from[at].asKey()
		}
	case objectNumbers[c.Name]:
		return m.identityOf(m.Arg(c, 0))
	case roundings[c.Name], c.Name == "max" && len(from) > 1:
		if i := slices.IndexFunc(from, func(l label) bool { return l.huge > 0 }); i >= 0 {
			result.tally = from[i].tally
		}
	case len(from) > 1 && (c.Name == "in_array" || c.Name == "array_key_exists" || c.Name == "array_search"):
		if result = result.few(); from[0].isNew() {
			m.looksUp(&result, c.Raw(1), from[0])
		}
	case !result.isNew() && c.Signature != nil && !builtins.Lookup(c.Name).Has(builtins.Pure):
		result.name = 0
	}
	return result
}

// identityOf returns the label of an object's number.
func (m *runner) identityOf(object heap.Value) label {
	l := label{name: mix(nameOf("identity"), uint64(object.ID))}
	if c := m.CellOf(object); c != nil && object.ID > m.setUp && (!c.Has(heap.Symbolic) || m.own(m.Current(), object).isNew()) {
		l.source, l.object = FromIdentity, object.ID
	}
	return l
}

// hasFewResults reports whether a call gives a value from a small set, whatever its other arguments are.
func (m *runner) hasFewResults(c *interp.Invocation, from []label) bool {
	number := func(i int) (int64, bool) { return m.Arg(c, i).N, m.Arg(c, i).Kind == heap.Int }
	switch c.Name {
	case "date", "gmdate", "datetime::format", "datetimeimmutable::format", "datetimeinterface::format":
		return comesRound(m.Arg(c, 0).S)
	case "substr", "mb_substr":
		start, _ := number(1)
		length, _ := number(2)
		return length > 0 && length <= maxFewCharacters || start < 0 && start >= -maxFewCharacters
	case "rand", "mt_rand", "random_int":
		low, hasLow := number(0)
		high, hasHigh := number(1)
		return hasLow && hasHigh && high >= low && uint64(high-low) < maxFewNumbers
	case "min":
		return len(from) > 1 && slices.ContainsFunc(from, func(l label) bool { return !l.isNew() })
	case "pathinfo":
		const extension = 4
		part, _ := number(1)
		return part == extension
	}
	return false
}

// comesRound reports whether a format gives a date few texts: they repeat each year, or change only once a day.
func comesRound(format string) bool {
	return format != "" && !strings.ContainsAny(format, "Uuvcr") && (!strings.ContainsAny(format, "YyoXx") || !strings.ContainsAny(format, "HGhgisB"))
}

// answerBuiltin returns, owned, the result of a built-in that is given what jobs have added to, if its model would lose that. Otherwise Undef.
func (m *runner) answerBuiltin(c *interp.Invocation) heap.Value {
	subject := m.CellOf(c.Raw(0))
	switch {
	case len(c.Args) == 0:
	case sizes[c.Name] && (!interp.IsModel(m.Running().Fn) || m.Running().Fn.Name == "count" || wiring.IsStub(m.Running().Scope)):
		if subject == nil || !subject.IsObject() {
			return m.hugeSize(c.Args[0])
		}
	case c.Name == "zvalens_key" && len(c.Args) > 1 && !interp.Overrides(m.classOf(c.Args[0]), "gethash"): // of an SplObjectStorage
		return m.relabel(m.NewSymbol(heap.TInt), m.identityOf(m.Arg(c, 1)))
	case c.Name == "in_array" || c.Name == "array_key_exists":
		if m.contains(c.Raw(1), c.Raw(0), c.Name != "in_array") {
			return heap.BoolValue(true)
		}
	case c.Name == "array_merge" && len(c.Args) == 2 && isList(subject) && m.isUnknownArray(m.Arg(c, 1)): // what is merged with a list is one too
		merged := m.NewArray()
		for _, slot := range subject.Slots {
			if slot.Kind != heap.Undef {
				m.Append(merged, m.Retain(slot.Value))
				m.EditSlots(merged).Slots[len(m.Get(merged).Slots)-1].Made = slot.Made
			}
		}
		m.Append(merged, m.NewUnknown(heap.TAny, heap.UnknownCall))
		return heap.To(merged)
	case subject == nil || subject.IsObject() || len(m.gainsIn(c.Args[0])) == 0 || !c.Used:
	case c.Name == "array_values" || c.Name == "array_reverse", c.Name == "array_filter" && m.keepsAll(c):
		return m.Load(c.Args[0])
	}
	return heap.Value{}
}

// isList reports whether a cell, which may be nil, is an array that is known to have entries, and only under numbers.
func isList(c *heap.Cell) bool {
	return c != nil && c.Types == heap.TArray && len(c.Slots) > 0 && !c.Has(heap.Symbolic) &&
		!slices.ContainsFunc(c.Keys, func(key heap.Value) bool { return key.Kind != heap.Int && key.Types != heap.TInt })
}

func (m *runner) isUnknownArray(v heap.Value) bool {
	c := m.CellOf(v)
	return c != nil && c.Has(heap.Symbolic) && len(c.Slots) == 0 && c.Types&heap.TArray != 0
}

// contains reports whether an array has a value, or a key, that a job has written.
func (m *runner) contains(array, needle heap.Value, asKey bool) bool {
	c := m.CellOf(array)
	for at := 0; c != nil && !c.IsObject() && at < len(c.Slots); at++ {
		item := c.Slots[at].Value
		if asKey {
			item = c.Keys[at]
		}
		if c.Slots[at].Kind != heap.Undef && !c.Slots[at].Found && m.isSame(item, needle) {
			return true
		}
	}
	return false
}

// keepsAll reports whether a call of array_filter() is sure to keep every entry.
func (m *runner) keepsAll(c *interp.Invocation) bool {
	if len(c.Args) != 2 || !interp.IsClosure(m.CellOf(c.Args[1])) {
		return false
	}
	// Only a plain comparison is run twice.
	if test := m.bodyOf(c.Args[1]); test == nil || test.Traits&ir.MakesCalls != 0 || m.facts.Summary(test).Does&holds.Writes != 0 {
		return false
	}
	m.trying = true
	defer func() { m.trying = false }()
	return !slices.ContainsFunc(m.CellOf(c.Args[0]).Slots, func(entry heap.Slot) bool {
		if entry.Kind == heap.Undef {
			return false
		}
		keeps := m.CallValue(c.Args[1], entry.Value)
		m.Drop(keeps)
		return keeps.Kind != heap.True
	})
}
