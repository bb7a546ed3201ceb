package builtins

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFunctionSignatures(t *testing.T) {
	for name, want := range map[string]*Signature{
		"array_push": {Name: "array_push", Returns: []string{"int"}, Params: []Param{
			{Name: "array", ByRef: true, Types: []string{"array"}},
			{Name: "values", Variadic: true, Optional: true, Types: []string{"mixed"}},
		}},
		"error_get_last": {Name: "error_get_last", Returns: []string{"array", "null"}},
		"each":           {Name: "each", Params: []Param{{Name: "arr", ByRef: true}}},
		"array_pus":      nil,
		"zzz":            nil,
		"":               nil,
	} {
		if diff := cmp.Diff(want, Function(name)); diff != "" {
			t.Errorf("Function(%q) (-want +got):\n%s", name, diff)
		}
	}
	if !Function("extract").Params[0].PreferRef {
		t.Error("extract must accept a value that is not a variable")
	}
}

func TestClassSignatures(t *testing.T) {
	stack := ClassNamed("splstack")
	if stack.Name != "SplStack" || stack.Parent != "SplDoublyLinkedList" || len(stack.Methods) != 0 {
		t.Errorf("SplStack is %+v", stack)
	}
	if got := ClassNamed("arrayobject").Methods["count"].Returns; !cmp.Equal(got, []string{"int"}) {
		t.Errorf("the tentative return type of ArrayObject::count is %q", got)
	}
	if closure := ClassNamed("closure"); !closure.Final || !closure.Methods["fromcallable"].Static {
		t.Errorf("Closure is %+v", closure)
	}
	if iterator := ClassNamed("iterator"); !iterator.IsInterface || !cmp.Equal(iterator.Interfaces, []string{"Traversable"}) {
		t.Errorf("Iterator is %+v", iterator)
	}
	if ClassNamed("spl") != nil {
		t.Error("a prefix of a name is not a class")
	}
}

func TestConstantValues(t *testing.T) {
	for name, want := range map[string]any{
		"E_WARNING": int64(2), "M_PI": math.Pi, "INF": math.Inf(1), "TRUE": true, "DATE_ATOM": `Y-m-d\TH:i:sP`,
		"E_ALL": nil, "PHP_EOL": nil, "PHP_VERSION_ID": nil, "DIRECTORY_SEPARATOR": nil, "SIGUSR1": nil, "STDIN": nil,
	} {
		if got, known := Constant(name); !known || got != want {
			t.Errorf("Constant(%q) = %v, %v; want %v, true", name, got, known, want)
		}
	}
	if _, known := Constant("e_warning"); known {
		t.Error("constants are case-sensitive")
	}
}

func TestEverySignatureRowCanBeFound(t *testing.T) {
	for line := range strings.Lines(signatureTable) {
		key, want, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		if got, _ := signatureRow(key); got != want {
			t.Fatalf("the row of %q is %q, want %q", key, got, want)
		}
	}
}
