package cycle

import (
	"slices"
	"testing"

	"zvalens/analysis/builtins"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/search"
	"zvalens/analysis/syntax"
)

// The Subjects are the ones that version 0.1.0 wrote to a baseline for these calls.
func TestAliasesOfHandles(t *testing.T) {
	for call, want := range map[string]string{
		`curl_setopt($this->h, CURLOPT_WRITEFUNCTION, [$this, 'm'])`:           "A → $h → object → $(curl_setopt)[] → A",
		`curl_setopt($this->h, 20011, [$this, 'm'])`:                           "A → $h → object → $(curl_setopt 20011)[] → A",
		`curl_setopt_array($this->h, [CURLOPT_WRITEFUNCTION => [$this, 'm']])`: "A → $h → object → $(curl_setopt_array)[][] → A",
	} {
		fn := ir.Compile("/a.php", syntax.Parse([]byte("<?php "+call+";"))).Main
		made := interp.Spot{Func: fn, PC: int32(slices.IndexFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.Call }))}
		edges := []search.Edge{
			{From: search.FromObject, Name: "A", Key: "h", OfThis: true},
			{From: search.FromObject, Key: builtins.SlotKey(builtins.CurlOption, "20011"), Made: []interp.Spot{made}},
			{From: search.FromArray, Key: "0", IsInt: true},
		}
		if got := aliases(edges); !slices.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", call, got, want)
		}
	}
}
