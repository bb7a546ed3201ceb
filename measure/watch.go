package measure

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"zvalens/analysis/sites"
)

// watcher follows one process.
type watcher struct {
	code    *code
	link    link
	process *os.Process

	pid         int
	php, script string
	forked      bool
	started     time.Time

	files, reports int
	loaded         map[string]*file // by the name that PHP gives it
	repeats        map[*site]*repeat
	stretches      []*stretch // those with a census, and the latest of each site
	paths          paths
	censusCost     int
	inCensuses     int               // microseconds, by unhinderedClock
	awaited        map[*site]*census // suspended loops, whose locals belong to that census
	trails         map[*site][]*trail

	first, last reading
	passes      map[int]int // of each site, when last heard
	hasEnded    bool        // its script has; shutdown functions and destructors may still run
	outOfMemory *frame
	isCrowded   bool   // a census has reached mostNodes
	fault       string // why the watch ended early
	progress    atomic.Pointer[Progress]
}

// frame is a line that a function has come to.
type frame struct {
	file     *file // nil if it was not rewritten
	name     string
	line     int
	function string
}

func newWatcher(code *code, l link, hello []string) *watcher {
	return &watcher{
		code: code, link: l, pid: numbers(hello[0])[0], php: hello[1], script: hello[2], forked: hello[3] == "1", started: time.Now(),
		loaded: map[string]*file{}, repeats: map[*site]*repeat{},
		paths: paths{}, awaited: map[*site]*census{}, trails: map[*site][]*trail{},
	}
}

// watch answers the process until it has gone.
func (w *watcher) watch() {
	defer func() {
		if fault := recover(); fault != nil { // the program goes on, unwatched
			w.fault = fmt.Sprint("internal error: ", fault)
		}
	}()
	for {
		message, err := w.link.receive()
		switch {
		case err != nil:
		case message[0] == "source":
			err = w.sendSource(message[1], message[2])
		case message[0] == "pass":
			err = w.answerPass(numbers(message[1]), message[2], message[3])
		case message[0] == "end":
			w.read(message[1])
			w.hasEnded = true
			if w.passes = parsePasses(message[2]); message[3] != "" {
				w.outOfMemory = &frame{file: w.fileNamed(message[3]), name: message[3], line: numbers(message[4])[0]}
			}
			err = w.link.send("go")
		}
		if fault, ok := errors.AsType[probeFault](err); ok {
			w.fault = string(fault)
		}
		if err != nil {
			return
		}
	}
}

func (w *watcher) read(text string) reading {
	if w.last = parseReading(text, w.files); w.first == (reading{}) {
		w.first = w.last
	}
	return w.last
}

func (w *watcher) sendSource(name, text string) error {
	f := w.code.load(name, []byte(text), name == w.script)
	w.loaded[name] = f
	w.files++
	if text = f.rewritten; name == w.script {
		text = withoutShebang(text)
	}
	first, countdowns := f.countdowns()
	isWary := slices.ContainsFunc(f.Statics, func(s sites.Static) bool { return s.Builds })
	return w.link.send(text, strconv.Itoa(first), countdowns, flag(isWary))
}

func (w *watcher) answerPass(head []int, reading, frames string) error {
	s, at := w.code.site(head[0]), pass{count: head[1], inFiber: head[3] == 1, reading: w.read(reading)}
	for parts := strings.Split(frames, "\x00"); len(parts) > 3; parts = parts[3:] {
		if at.frames == nil { // PHP may know it by another name than it was included by, as with a phar's alias
			w.loaded[parts[0]] = s.file
		}
		at.frames = append(at.frames, frame{w.fileNamed(parts[0]), parts[0], numbers(parts[1])[0], parts[2]})
	}
	if !s.repeats() {
		return w.link.send("go", strconv.Itoa(w.noteCallers(s, head[2], at.frames)))
	}
	if c := w.awaited[s]; c != nil {
		delete(w.awaited, s)
		locals, err := w.link.ask("locals")
		if err != nil {
			return err
		}
		c.add(locals, w.paths)
	}
	countdown, wanted, err := w.follow(s, at)
	if err != nil {
		return err
	}
	return w.link.send("go", strconv.Itoa(countdown), spell(wanted), flag(w.repeats[s].stretch.awaitsCollection))
}

// takeCensus adds a census to a stretch, and returns the sites that should report their next pass.
func (w *watcher) takeCensus(st *stretch, isJustCollected bool) (wanted []int, err error) {
	clear(w.awaited)
	var suspended []*site
	for s, r := range w.repeats {
		if s != st.site && s.kind != functionSite && r.canSuspend {
			suspended = append(suspended, s)
		}
	}
	began := unhinderedClock(w.pid, w.started)
	collects, err := w.mayCollect(st)
	if err != nil {
		return nil, err
	}
	answer, err := w.link.ask("census", flag(len(suspended) > 0), flag(collects))
	if err != nil {
		return nil, err
	}
	c := &census{
		reading: w.read(answer[1]), jobs: st.jobs, freed: numbers(answer[0])[0],
		passes: parsePasses(answer[2]), index: map[*path]int{},
	}
	if c.isClean = collects || isJustCollected; c.isClean {
		st.cleanAt = st.jobs
	}
	c.unhindered = began - w.inCensuses
	w.inCensuses += unhinderedClock(w.pid, w.started) - began
	c.add(answer[3:], w.paths)
	c.resident = cmp.Or(residentBytes(w.pid), c.resident)
	w.addHiddenTables(c)
	for _, s := range suspended {
		if c.passes[s.id] > w.passes[s.id] {
			w.awaited[s], wanted = c, append(wanted, s.id)
		}
	}
	st.censuses, w.passes = append(thinned(st.censuses), c), c.passes
	w.isCrowded = w.isCrowded || len(c.nodes) >= mostNodes
	suspects := st.suspects()
	st.noteSuspects(suspects)
	wanted = append(wanted, w.seekCallers(st, suspects[:min(len(suspects), mostSuspects)])...)
	w.censusCost += c.cost()
	return wanted, nil
}

// fileNamed also finds the files that a forked process has from its parent.
func (w *watcher) fileNamed(name string) *file {
	if f := w.loaded[name]; f != nil {
		return f
	}
	return w.code.file(name)
}
