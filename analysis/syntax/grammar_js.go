package syntax

import (
	"unsafe"

	"github.com/VKCOM/php-parser/pkg/ast"
	"github.com/VKCOM/php-parser/pkg/conf"
	_ "github.com/VKCOM/php-parser/pkg/parser" // links the functions below
)

// runGrammar does what parser.Parse does for PHP 8. That function would also link the grammars of PHP 5 and 7,
// which are never used and would be a download of 350 kB. The library has no public way to take only one.
func runGrammar(text []byte, config conf.Config) (ast.Vertex, error) {
	parser := newParser(newLexer(text, config), config)
	runParser(parser)
	return rootOf(parser), nil
}

//go:linkname newLexer github.com/VKCOM/php-parser/internal/php8.NewLexer
func newLexer(text []byte, config conf.Config) unsafe.Pointer

//go:linkname newParser github.com/VKCOM/php-parser/internal/php8.NewParser
func newParser(lexer unsafe.Pointer, config conf.Config) unsafe.Pointer

//go:linkname runParser github.com/VKCOM/php-parser/internal/php8.(*Parser).Parse
func runParser(parser unsafe.Pointer) int

//go:linkname rootOf github.com/VKCOM/php-parser/internal/php8.(*Parser).GetRootNode
func rootOf(parser unsafe.Pointer) ast.Vertex
