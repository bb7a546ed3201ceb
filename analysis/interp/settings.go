package interp

import (
	"slices"
	"strings"

	"zvalens/analysis/heap"
	"zvalens/analysis/scalar"
	"zvalens/analysis/zend"
)

// settings are the things that a prediction takes to be as PHP ships, until the code changes them.
type settings uint8

const (
	traceArguments settings = 1 << iota // an exception's trace holds the arguments of calls
	floatText                           // floats are printed to 14 digits, with a point
	dumpFormat                          // Xdebug prints plain text, within its usual limits
	includePath                         // where a relative include is looked for
)

var iniSettings = map[string]settings{
	"zend.exception_ignore_args": traceArguments, "precision": floatText, "serialize_precision": floatText,
	"html_errors": dumpFormat, "xdebug.cli_color": dumpFormat, "include_path": includePath,
	"xdebug.var_display_max_children": dumpFormat, "xdebug.var_display_max_data": dumpFormat, "xdebug.var_display_max_depth": dumpFormat,
}

// noteSetting is told of each call of a built-in.
func (m *Machine) noteSetting(c *Invocation) {
	switch c.Name {
	case "ini_set", "ini_alter", "ini_restore":
		m.changeSetting(m.Arg(c, 0), m.Arg(c, 1))
	case "chdir", "set_include_path", "chroot":
		m.State.doubts |= includePath
	case "setlocale":
		if !m.Engine.Has(zend.PrintsFloatsWithoutLocale) {
			m.State.doubts |= floatText
		}
	}
}

func (m *Machine) changeSetting(name, value heap.Value) {
	const collector = "zend.enable_gc"
	switch {
	case name.Kind != heap.String:
		m.State.doubts, m.LostCells = traceArguments|floatText|dumpFormat|includePath, true
	case name.S == collector && value.Known() && value.Kind != heap.Undef:
		n, _, _ := scalar.LeadingNumber(scalar.String(value))
		m.Collector.Disabled = n.Number() == 0 && !slices.Contains([]string{"on", "yes", "true"}, lower(value.S))
	case name.S == collector, name.S == "zend.assertions", strings.HasPrefix(name.S, "opcache.") && m.Engine.OPcache():
		m.GiveUp() // these decide what is freed, or what runs
	default:
		m.State.doubts |= iniSettings[name.S]
	}
}

// printsPlainly reports whether the text of a known value is known too.
func (m *Machine) printsPlainly(v heap.Value) bool {
	return v.Kind != heap.Float || m.State.doubts&floatText == 0
}

// takesDoubtedFloat reports whether a built-in is given a float whose text is not known, alone or in an array.
func (m *Machine) takesDoubtedFloat(c *Invocation) bool {
	return m.State.doubts&floatText != 0 && intrinsics[c.Name] == nil && slices.ContainsFunc(c.Args, func(arg heap.Value) bool {
		entries, _ := m.EntriesOf(arg)
		return !m.printsPlainly(m.Deref(arg)) || slices.ContainsFunc(entries, func(e Entry) bool { return !m.printsPlainly(m.Deref(e.Slot.Value)) })
	})
}
