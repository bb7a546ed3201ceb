package measure

import (
	"fmt"
	"os"
	"time"
)

// label is one step of a path, as the probe names it. Census.php and Roots.php give the kinds.
type label struct{ kind, owner, name string }

// path is a node of the census, which keeps its identity from one census to the next.
type path struct {
	label
	parent *path
}

// node is what a census counted under one path.
type node struct {
	*path
	owners      int // the objects or variables that have this slot filled
	firstOwner  int // the id of the first such object
	objects     int
	objectBytes int
	dataBytes   int // arrays and strings, which may be shared and so counted too often
	spareBytes  int
	text        int
	opaque      int // values of unknown size
	strings     int
	entries     [3]int // by depth
	lastEntry   [3]*path
	middleEntry [3]*path
}

// nodeFields is how many numbers Census.php sends for a node.
const nodeFields = 20

// mostNodes is how many it tells apart.
const mostNodes = 20_000

// bytesPerUnit makes text comparable with entries: it is the least that an entry takes.
const bytesPerUnit = 16

// units is a node's size in a measure that is exact, which its bytes are not.
func (n *node) units() float64 {
	return float64(n.entries[0]+n.entries[1]+n.entries[2]+n.objects) + float64(n.text)/bytesPerUnit
}

// census is one count of all that a process holds.
type census struct {
	reading
	jobs       int
	freed      int         // the bytes of garbage that were collected just before, or -1 if the collector was left alone
	unhindered int         // the microseconds so far by unhinderedClock, without those of censuses
	isClean    bool        // it has no garbage in it, as zvalens or PHP had just run the collector
	passes     map[int]int // of each site
	nodes      []node      // each after its parent
	index      map[*path]int
}

// paths gives equal paths one address.
type paths map[path]*path

func (p paths) intern(key path) *path {
	if p[key] == nil {
		p[key] = &key
	}
	return p[key]
}

// add reads what Census::report() sent.
func (c *census) add(fields []string, known paths) {
	labelAt := func(i int) label { return label{fields[1+3*i], fields[2+3*i], fields[3+3*i]} }
	values := numbers(fields[0])
	parents := make([]*path, 1, len(values)/nodeFields) // the first stands for the roots' parent
	for v := values[nodeFields:]; len(v) > 0; v = v[nodeFields:] {
		n := node{
			path: known.intern(path{labelAt(v[1]), parents[v[0]]}), owners: v[2], firstOwner: v[3], objects: v[4],
			objectBytes: v[5], dataBytes: v[6], spareBytes: v[7], text: v[8], opaque: v[9], strings: v[10], entries: [3]int(v[11:14]),
		}
		for depth, entry := range v[14:17] {
			if entry != 0 {
				n.lastEntry[depth] = known.intern(path{label: labelAt(entry)})
				n.middleEntry[depth] = known.intern(path{label: labelAt(v[17+depth])})
			}
		}
		parents = append(parents, n.path)
		c.addNode(n)
	}
}

func (c *census) addNode(n node) {
	if _, isThere := c.index[n.path]; !isThere {
		c.index[n.path], c.nodes = len(c.nodes), append(c.nodes, n)
	}
}

// at returns the node of a path, which is empty if nothing was there.
func (c *census) at(p *path) *node {
	if i, ok := c.index[p]; ok {
		return &c.nodes[i]
	}
	return &node{path: p}
}

// bytes returns the size of all that was found, and how much of it is only there because arrays grow by doubling.
func (c *census) bytes() (total, spare int) {
	for i := range c.nodes {
		total, spare = total+c.nodes[i].objectBytes+c.nodes[i].dataBytes, spare+c.nodes[i].spareBytes
	}
	return total, spare
}

func (c *census) units() (total float64) {
	for i := range c.nodes {
		total += c.nodes[i].units()
	}
	return total
}

// missed returns the bytes in use that the census did not find: code, garbage, and what extensions keep.
func (c *census) missed() int {
	found, _ := c.bytes()
	return c.memory - found
}

// cost is about the microseconds that the census took. It is worked out, so that a busy machine changes no verdict.
func (c *census) cost() int {
	cost := 300.0
	for i := range c.nodes {
		cost += 5 + c.nodes[i].units()/5 + 1.5*float64(c.nodes[i].objects)
	}
	return int(cost)
}

// residentBytes returns 0 where there is no /proc.
func residentBytes(pid int) int {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if pages := numbers(string(text)); len(pages) > 1 {
		return pages[1] * os.Getpagesize()
	}
	return 0
}

// unhinderedClock counts microseconds. Where there is a /proc, it stands still while a process is ready to run and others run.
func unhinderedClock(pid int, since time.Time) int {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid))
	clock := int(time.Since(since).Microseconds())
	if nanoseconds := numbers(string(text)); len(nanoseconds) > 1 {
		clock -= nanoseconds[1] / 1000
	}
	return clock
}

// reading is what can be had without a census. The probe's own memory and time are left out.
type reading struct {
	memory, limit      int
	time, clock        int // microseconds of CPU, and by the clock
	resident           int // all that the process takes from the system; only its peak, except at a census on Linux
	collections, swept int // the collector's runs, and the values that they freed
	waits              int // how often it has blocked
	roots              int
	collectorIsOn      bool
	files              int // how many have been loaded
}

func parseReading(text string, files int) reading {
	v := numbers(text)
	return reading{
		memory: v[0], limit: v[1], resident: v[2], time: v[3], clock: v[4], waits: v[5],
		collections: v[6], swept: v[7], roots: v[8], collectorIsOn: v[9] == 1, files: files,
	}
}

func parsePasses(text string) map[int]int {
	passes := map[int]int{}
	for v := numbers(text); len(v) > 1; v = v[2:] {
		passes[v[0]] = v[1]
	}
	return passes
}
