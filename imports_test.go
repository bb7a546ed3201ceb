package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// What docs/architecture.md allows. A package that has no row of its own goes by the nearest folder above it.
const (
	values    = "analysis/facts analysis/heap analysis/syntax analysis/scalar analysis/builtins analysis/zend "
	code      = values + "analysis/ir analysis/ir/flow analysis/index analysis/memo "
	searching = code + "analysis/holds analysis/interp "
	api       = "analysis analysis/facts analysis/zend "
)

var allowedImports = map[string]string{
	"analysis/facts":    "",
	"analysis/builtins": "",
	"analysis/heap":     "",
	"analysis/memo":     "",
	"analysis/syntax":   "github.com/VKCOM/php-parser/...",
	"analysis/sites":    "analysis/syntax",
	"analysis/zend":     "analysis/heap",
	"analysis/scalar":   "analysis/heap analysis/syntax",
	"analysis/dump":     "analysis/heap analysis/scalar analysis/zend",
	"analysis/ir":       "analysis/builtins analysis/heap analysis/scalar analysis/syntax",
	"analysis/ir/flow":  "analysis/heap analysis/ir",
	"analysis/index":    "analysis/builtins analysis/heap analysis/ir analysis/memo analysis/syntax",
	"analysis/holds":    "analysis/builtins analysis/heap analysis/index analysis/ir analysis/ir/flow analysis/memo analysis/syntax",
	"analysis/interp":   code + "analysis/dump",
	"analysis/models":   code + "analysis/interp",
	"analysis/search":   searching,
	"analysis/stubs":    "",
	"analysis/wiring":   code + "analysis/stubs",
	"analysis/jobs":     searching + "analysis/wiring",
	"analysis/growth":   searching + "analysis/wiring analysis/jobs",
	"analysis/view":     searching + "analysis/dump analysis/jobs analysis/growth",
	"analysis/check":    searching + "analysis/search analysis/jobs analysis/growth analysis/check/...",
	"analysis":          "analysis/...",
	"present":           "analysis/facts measure/result",
	"ignore":            api,
	"workspace":         api + "analysis/syntax ignore",
	"process":           "",
	"measure":           "analysis/facts analysis/sites measure/result process workspace",
	"measure/result":    "",
	"lsp":               api + "analysis/check/explain ignore measure/result present workspace go.lsp.dev/...",
	"playground":        api + "ignore present playground/...",
	"cli":               api + "analysis/check/explain cli/... lsp measure/... present process workspace",
	"bench":             api + "analysis/syntax lsp present workspace go.lsp.dev/...",
	"difftest":          "analysis/facts difftest",
	".":                 "cli",
}

func mayImport(folder, imported string) bool {
	doesIO := slices.Contains([]string{"os", "net", "syscall"}, strings.Split(imported, "/")[0])
	if doesIO && strings.HasPrefix(folder, "analysis") {
		return false
	}
	imported, isOwn := strings.CutPrefix(imported, "zvalens/")
	if !isOwn && !strings.HasPrefix(imported, "github.com/VKCOM/") && !strings.HasPrefix(imported, "go.lsp.dev/") {
		return true
	}
	row, ok := allowedImports[folder]
	for !ok {
		folder = path.Dir(folder)
		row, ok = allowedImports[folder]
		if folder == "analysis" { // a new layer must say what it may know
			return false
		}
	}
	return slices.ContainsFunc(strings.Fields(row), func(allowed string) bool {
		tree, isTree := strings.CutSuffix(allowed, "/...")
		return imported == tree || isTree && strings.HasPrefix(imported, tree+"/")
	})
}

func TestImportsFollowTheArchitecture(t *testing.T) {
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules" || entry.Name() == "testdata":
			return fs.SkipDir
		case filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if imported, _ := strconv.Unquote(spec.Path.Value); !mayImport(filepath.ToSlash(filepath.Dir(name)), imported) {
				t.Errorf("%s may not import %s", name, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
