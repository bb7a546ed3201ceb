package ir_test

import (
	"slices"
	"testing"

	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

func TestAttributesAreKeptByTheirFullNames(t *testing.T) {
	file := ir.Compile("/a.php", syntax.Parse([]byte(`<?php namespace App; use Lib\Tag as Mark;
		#[Mark('a', methods: ['b']), Own] /** Text. */ #[\Top(new Thing(1, 2) + 3)]
		final class Handler {
			#[Mark] public int $count = 0;
			function plain(#[Mark] $given) { return '#[Mark]'; }
			#[Mark(Handler::class)] public static function marked() {}
		}`)))
	keys := func(attributes []ir.Attribute) (all []string) {
		for _, attribute := range attributes {
			all = append(all, attribute.Key)
		}
		return all
	}
	class := file.Classes[0]
	for i, c := range []struct{ got, want []string }{
		{keys(class.Attributes), []string{`lib\tag`, `app\own`, "top"}},
		{keys(class.Methods[0].Attributes), nil},
		{keys(class.Methods[1].Attributes), []string{`lib\tag`}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("declaration %d has %q, want %q", i, c.got, c.want)
		}
	}
}
