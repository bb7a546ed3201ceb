package holds

import (
	"slices"
	"strings"
)

// listenerRows say which methods of well-known libraries keep a callback in their object. They apply
// only where the library itself is not in the workspace.
var listenerRows = []struct {
	namespace, methods string
	callback           int
}{
	{`evenement\`, "on once", 1},
	{`react\`, "on once", 1}, // its streams, sockets, servers and processes are all Evenement emitters
	{`ratchet\`, "on once", 1},
	{`swoole\`, "on", 1},
	{`openswoole\`, "on", 1},
	{`symfony\component\eventdispatcher\`, "addlistener", 1},
	{`symfony\contracts\eventdispatcher\`, "addlistener", 1},
	{`illuminate\contracts\events\`, "listen", 1},
	{`illuminate\events\`, "listen", 1},
}

// Listeners is the name of the hidden property in which such an object keeps its callbacks.
const Listeners = "(listeners)"

// invokeLibrary applies a method of a class that is only known by its name.
func (g *graph) invokeLibrary(receiver value, method string, args []value, used bool) value {
	keep := func(at int) {
		g.storeFor(Link{From: Port{Input: This}, To: Port{Input: Param(at)}, Via: NameOf(Listeners)}, receiver.node, args[at].node)
	}
	for _, row := range listenerRows {
		if strings.HasPrefix(receiver.unseen, row.namespace) && row.callback < len(args) && slices.Contains(strings.Fields(row.methods), method) {
			keep(row.callback)
			g.extend(receiver.node)
		}
	}
	for at, arg := range args { // the search knows which generators are kept
		if method == "__construct" && (g.nodes[arg.node].supplier != 0 || arg.class != nil && arg.class.Is("generator")) {
			keep(at)
		}
	}
	return g.invokeUnseen(args, used)
}

// KeptListener returns the position of the callback that a wanted link says an unseen object keeps, or -1.
func KeptListener(wanted []Link) int {
	for _, link := range wanted {
		if link.Via == NameOf(Listeners) && link.From.Input == This {
			return link.To.Input.Position()
		}
	}
	return -1
}
