package present

import (
	"testing"

	"zvalens/analysis/facts"
)

func TestTheWholeDumpIsIndented(t *testing.T) {
	const dump = `a: (refcount=1, is_ref=0)=array (0 => (refcount=1, is_ref=0)='x, \' array (', 'k; }' => (refcount=2, is_ref=0)=` +
		`class A { public $p = (immutable, is_ref=0)=array (); public $q = (refcount=1, is_ref=0)=class B {  } }, …)`
	const want = `a: (refcount=1, is_ref=0)=array (
  0 => (refcount=1, is_ref=0)='x, \' array (',
  'k; }' => (refcount=2, is_ref=0)=class A {
    public $p = (immutable, is_ref=0)=array ();
    public $q = (refcount=1, is_ref=0)=class B {  }
  },
  …
)`
	if got := WholeDump(&facts.Hover{Dump: dump}).Text; got != want {
		t.Errorf("got\n%s", got)
	}
	const native = "string(7) \"array (\" refcount(2)"
	if got := WholeDump(&facts.Hover{Dump: native, IsNative: true}).Text; got != native {
		t.Errorf("the output of debug_zval_dump() became\n%s", got)
	}
}
