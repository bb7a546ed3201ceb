package builtins

import (
	_ "embed"
	"iter"
	"sort"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// PHP74, PHP82 and PHP85 name the binaries to reflect on.
//go:generate php gen/signatures.php signatures.txt $PHP74 $PHP82 $PHP85

// signatureTable has one row to a line: a key, then up to four fields, with tabs between. The rows
// are sorted, so most are searched where they lie.
//
//go:embed signatures.txt
var signatureTable string

// Param is a parameter of a built-in function or method.
type Param struct {
	Name                      string // without the $
	ByRef, Variadic, Optional bool
	PreferRef                 bool // ByRef, but it also accepts a value that is not a variable
	Types                     []string
}

// Signature is what reflection says of a built-in function or method. Built-in types are in lower
// case, a nullable type includes "null", and an undeclared type is empty. It must not be changed.
type Signature struct {
	Name    string
	Params  []Param
	Returns []string
	Static  bool
}

// Class is a built-in class or interface. It must not be changed.
type Class struct {
	Name, Parent       string
	Interfaces         []string // inherited ones too
	IsInterface, Final bool
	Methods            map[string]*Signature // its own only, by name in lower case
}

// Nearly every name in the user's code is looked up here, so these rows are listed once, and each is parsed on first use.
var (
	functionRows = lazyRows("function ", func(_, row string) *Signature { return parseSignature(row) })
	classRows    = lazyRows("class ", parseClass)
)

type lazyRow[T any] struct {
	text   string
	parsed atomic.Pointer[T]
}

func lazyRows[T any](prefix string, parse func(name, row string) *T) func(name string) *T {
	rows := sync.OnceValue(func() map[string]*lazyRow[T] {
		rows := map[string]*lazyRow[T]{}
		for rest := range rowsAfter(prefix) {
			name, text, _ := strings.Cut(rest, "\t")
			rows[name] = &lazyRow[T]{text: text}
		}
		return rows
	})
	return func(name string) *T {
		row := rows()[name]
		if row == nil {
			return nil
		}
		if row.parsed.Load() == nil {
			row.parsed.CompareAndSwap(nil, parse(name, row.text))
		}
		return row.parsed.Load()
	}
}

// Function returns the built-in function with a name in lower case, or nil.
func Function(lowerName string) *Signature { return functionRows(lowerName) }

// ClassNamed returns the built-in class or interface with a name in lower case, or nil.
func ClassNamed(lowerName string) *Class { return classRows(lowerName) }

func parseClass(lowerName, row string) *Class {
	fields := rowFields(row)
	class := &Class{
		Name: fields[0], Parent: fields[1], Interfaces: splitList(fields[2], " "),
		IsInterface: fields[3] == "interface", Final: fields[3] == "final",
		Methods: map[string]*Signature{},
	}
	for rest := range rowsAfter("method " + lowerName + " ") {
		name, row, _ := strings.Cut(rest, "\t")
		class.Methods[name] = parseSignature(row)
	}
	return class
}

// Constant reports whether name, in its exact case, is a built-in constant. The value is an int64,
// float64, bool or string, or nil where it may depend on the platform or the version.
func Constant(name string) (value any, known bool) {
	row, ok := signatureRow("constant " + name)
	if !ok {
		return nil, false
	}
	switch kind, text, _ := strings.Cut(row, "\t"); kind {
	case "integer":
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n, true
		}
	case "double":
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return f, true
		}
	case "boolean":
		return text == "true", true
	case "string":
		return text, true
	}
	return nil, true
}

func parseSignature(row string) *Signature {
	fields := rowFields(row)
	signature := &Signature{Name: fields[0], Returns: splitList(fields[2], "|"), Static: fields[3] == "static"}
	for text := range strings.FieldsSeq(fields[1]) {
		name, rest, _ := strings.Cut(text, ":")
		flags, types, _ := strings.Cut(rest, ":")
		signature.Params = append(signature.Params, Param{
			Name:      name,
			ByRef:     strings.Contains(flags, "&"),
			PreferRef: strings.Contains(flags, "~"),
			Variadic:  strings.Contains(flags, "*"),
			Optional:  strings.Contains(flags, "?"),
			Types:     splitList(types, "|"),
		})
	}
	return signature
}

func rowFields(row string) (fields [4]string) {
	for i := range fields {
		fields[i], row, _ = strings.Cut(row, "\t")
	}
	return fields
}

func splitList(text, separator string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, separator)
}

// signatureRow returns the fields of the row with a key.
func signatureRow(key string) (string, bool) {
	for row := range rowsAfter(key + "\t") {
		return row, true
	}
	return "", false
}

// rowsAfter yields the rest of each row that starts with prefix.
func rowsAfter(prefix string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := sort.Search(len(signatureTable), func(offset int) bool {
			return signatureTable[strings.LastIndexByte(signatureTable[:offset], '\n')+1:] >= prefix
		})
		for line := range strings.Lines(signatureTable[start:]) {
			rest, ok := strings.CutPrefix(line, prefix)
			if !ok || !yield(strings.TrimRight(rest, "\r\n")) {
				return
			}
		}
	}
}
