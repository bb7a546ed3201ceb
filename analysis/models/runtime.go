package models

import (
	"fmt"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/heap"
	"zvalens/analysis/interp"
	"zvalens/analysis/zend"
)

// resourceText is the Meta of a resource: what a dump shows for it.
type resourceText struct {
	handle int
	kind   string
}

func (r resourceText) String() string {
	return fmt.Sprintf("resource(%d) of type (%s)", r.handle, r.kind)
}

// The CLI has opened three standard streams and their context before the script starts.
const firstResource = 5

const closedResource = "Unknown"

// fopen knows the streams that cannot fail to open.
func fopen(m machine, c *interp.Invocation) (heap.Value, bool) {
	if m.Assumes(interp.LinksOnly) {
		id, _ := m.New(heap.Plain, heap.TResource, 0)
		return heap.To(id), true
	}
	name := m.Arg(c, 0).S
	if len(c.Args) != 2 || !strings.HasPrefix(name, "php://") {
		return heap.Nil, false
	}
	id, cell := m.New(heap.Plain, heap.TResource, 0)
	if name != "php://memory" {
		m.DoubtResourceNumbers() // some open a second stream inside
	}
	if opened, ok := m.OpenResource(); ok && m.Engine.Has(zend.DumpsAreKnown) && !m.Engine.Has(zend.MovesResourceNumbers) {
		cell.Meta = resourceText{firstResource + opened, "stream"}
	}
	return heap.To(id), true
}

func fclose(m machine, c *interp.Invocation) (heap.Value, bool) {
	if cell := m.CellOf(c.Raw(0)); cell != nil && cell.Types == heap.TResource {
		if text, ok := cell.Meta.(resourceText); ok && text.kind == closedResource {
			return heap.Nil, false
		} else if ok {
			m.Edit(m.Arg(c, 0).ID).Meta = resourceText{text.handle, closedResource}
		}
		return heap.BoolValue(true), true
	}
	return heap.Nil, false
}

func isResource(m machine, _ *interp.Invocation, v heap.Value) interp.Answer {
	if m.isHandleResource(v) {
		return interp.Yes
	}
	if m.TypesHere(v)&heap.TResource == 0 {
		return interp.No
	}
	if c := m.CellOf(v); c != nil && !c.Has(heap.Outside) {
		if text, ok := c.Meta.(resourceText); ok {
			return interp.Known(text.kind != closedResource)
		}
	}
	return interp.Maybe
}

func init() {
	register(map[string]native{
		"fopen": fopen, "fclose": fclose, "is_resource": asking(isResource),
		"filter_var": func(m machine, c *interp.Invocation) (heap.Value, bool) {
			const filterCallback = 1024
			if filter, ok := m.intArg(c, 1, 0); len(c.Args) > 2 && (!ok || filter == filterCallback) && m.TypesHere(c.Args[2])&heap.TArray != 0 {
				return m.applyEffect(c, &builtins.Entry{Effect: builtins.Calls}), true
			}
			return heap.Nil, false
		},
	})
}
