package index

import (
	"fmt"
	"testing"

	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

func TestAnEditLinksAgainOnlyWhatItChanges(t *testing.T) {
	files := func(texts map[string]string) map[string]*ir.File {
		compiled := map[string]*ir.File{}
		for path, text := range texts {
			compiled[path] = ir.Compile(path, syntax.Parse([]byte("<?php "+text)))
		}
		return compiled
	}
	texts := map[string]string{"/base": "class Base {}", "/child": "class Child extends Base {}", "/leaf": "class Leaf { function run() {} }"}
	for i := range maxTop {
		texts[fmt.Sprint("/", i)] = ""
	}
	before := (*Index)(nil).With(files(texts))
	child, leaf := before.Class("child", nil), before.Class("leaf", nil)
	before.Implementations(leaf, "run")

	after := before.With(files(map[string]string{"/base": "class Base { function added() {} }"}))
	if after.Class("leaf", nil) != leaf {
		t.Error("a class that the edit leaves alone is linked again")
	}
	if after.Class("child", nil).Method("added") == nil || child.Method("added") != nil {
		t.Error("a child should have its parent's new method, in the new index alone")
	}
	for _, heir := range []string{"function run() {}", ""} {
		after = after.With(files(map[string]string{"/heir": "class Heir extends Leaf { " + heir + " }"}))
		found, _ := after.Implementations(after.Class("leaf", nil), "run")
		if !after.Class("leaf", nil).HasHeirs || (len(found) == 2) != (heir != "") {
			t.Errorf("with an heir that has %q, the implementations are %v", heir, found)
		}
	}
}
