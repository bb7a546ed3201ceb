package syntax

import (
	"strings"
	"testing"
)

func TestAnErrorNamesItsCause(t *testing.T) {
	for code, want := range map[string]string{
		"<?php\n$a = 1;":                                     "no second <?php",
		"$a = 1;\n<?PHP $b = 1;":                             "no second <?php",
		"$a = [1]\n$b = $a;":                                 `a semicolon is missing after "]"`,
		"$a = 'é'\r\n$b = $a;":                               "a semicolon is missing after the string",
		"$a = 1;\n$a++":                                      `a semicolon is missing after "++"`,
		"function f() { return $a }":                         `a semicolon is missing after "$a"`,
		"if ($a) {\n}\nfoo()\nbar();":                        `a semicolon is missing after ")"`,
		"$f = function () {\n    f();\n}\n$f();":             `a semicolon is missing after "}"`,
		"$a = f(\n    1\n)\n$b = 2;":                         `a semicolon is missing after ")"`,
		"class A {\n    public $a\n    public $b;\n}":        `a semicolon is missing after "$a"`,
		"use A\\B\nuse C;":                                   `a semicolon is missing after "A\B"`,
		"$a = 1 $b = 2;":                                     `"$b" is not expected here`,
		"$a = [\n    'a' => 1\n    'b' => 2,\n];":            `the string is not expected after "1"`,
		"$a = f(1;\n$b = 2;":                                 `a "(" is never closed`,
		"$a = [1, 2\n$b = 2;":                                `a "[" is never closed`,
		"$a = f(1));":                                        `")" is not expected here`,
		"$a = 'text;\n$b = 2;":                               "this string is never closed",
		"function f() {\n    $a =\n}":                        `something is missing after "="`,
		"function f() {\n    if ($a)\n}":                     `something is missing after ")"`,
		"if ($a && ) {\n}":                                   `in the head of this block: ")" is not expected here`,
		"function f() {\n    $a = <<<EOT\n    text\n}\nf();": "this heredoc is never closed",
	} {
		if problems := Parse([]byte("<?php\n" + code)).Problems; len(problems) != 1 || !strings.HasSuffix(problems[0].Message, want) {
			t.Errorf("%q: got %v, want %s", code, problems, want)
		}
	}
}
