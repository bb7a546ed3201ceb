package builtins

import (
	_ "embed"
	"iter"
	"sort"
	"strconv"
	"strings"
	"sync"
)

// PHP74, PHP82 and PHP85 name the binaries to reflect on.
//go:generate php gen/signatures.php signatures.txt $PHP74 $PHP82 $PHP85

// signatureTable has one row to a line: a key, then up to four fields, with tabs between. The rows
// are sorted, so they are searched where they lie and start-up pays nothing.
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

// Misses are not kept, so these never outgrow the table.
var parsedFunctions, parsedClasses sync.Map

// Function returns the built-in function with a name in lower case, or nil.
func Function(lowerName string) *Signature {
	if parsed, ok := parsedFunctions.Load(lowerName); ok {
		return parsed.(*Signature)
	}
	row, ok := signatureRow("function " + lowerName)
	if !ok {
		return nil
	}
	parsed, _ := parsedFunctions.LoadOrStore(strings.Clone(lowerName), parseSignature(row))
	return parsed.(*Signature)
}

// ClassNamed returns the built-in class or interface with a name in lower case, or nil.
func ClassNamed(lowerName string) *Class {
	if parsed, ok := parsedClasses.Load(lowerName); ok {
		return parsed.(*Class)
	}
	row, ok := signatureRow("class " + lowerName)
	if !ok {
		return nil
	}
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
	parsed, _ := parsedClasses.LoadOrStore(strings.Clone(lowerName), class)
	return parsed.(*Class)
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
