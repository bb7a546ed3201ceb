package syntax

// EachChild calls visit with each node directly below n, those in its function or class included.
func (n *Node) EachChild(visit func(*Node)) {
	some := func(kid *Node) {
		if kid != nil {
			visit(kid)
		}
	}
	function := func(f *Func) {
		if f == nil {
			return
		}
		for i := range f.Params {
			some(f.Params[i].Default)
		}
		for _, use := range f.Uses {
			visit(use)
		}
		some(f.Body)
	}
	for _, kid := range n.Kids {
		some(kid)
	}
	if n.Decl == nil {
		return
	}
	function(n.Decl.Func)
	if class := n.Decl.Class; class != nil {
		for _, constant := range class.Consts {
			some(constant.Value)
		}
		for i := range class.Props {
			some(class.Props[i].Default)
			function(class.Props[i].Get)
			function(class.Props[i].Set)
		}
		for _, method := range class.Methods {
			function(method)
		}
	}
}

func (n *Node) height() int {
	below := 0
	n.EachChild(func(kid *Node) { below = max(below, kid.height()) })
	return below + 1
}
