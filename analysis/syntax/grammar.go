//go:build !js

package syntax

import (
	"github.com/VKCOM/php-parser/pkg/ast"
	"github.com/VKCOM/php-parser/pkg/conf"
	"github.com/VKCOM/php-parser/pkg/parser"
)

func runGrammar(text []byte, config conf.Config) (ast.Vertex, error) {
	return parser.Parse(text, config)
}
