package lsp

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
)

var freshSeeds = flag.Int("seeds", 4, "how many runs of random changes to compare with a new server")

// In testdata/changing.txtar, «a¦b» is a choice between two texts, and a file that comes out empty does not exist.
var choice = regexp.MustCompile(`(?s)«(.*?)»`)

// changing is a project on disk, and an editor that is told of each change to it.
type changing struct {
	*editor
	dir       string
	templates map[string]string
	chosen    map[string][]int
	hidden    map[string]bool // folders that are moved away
	opened    []string
}

func newChanging(t *testing.T, r *rand.Rand) *changing {
	archive, err := txtar.ParseFile("testdata/changing.txtar")
	check(t, err)
	c := &changing{dir: folder(t, nil), templates: map[string]string{}, chosen: map[string][]int{}, hidden: map[string]bool{}}
	for _, file := range archive.Files {
		c.templates[file.Name] = string(file.Data)
		c.chosen[file.Name] = make([]int, len(choice.FindAll(file.Data, -1)))
		c.write(t, file.Name)
		if strings.HasPrefix(file.Name, "src/") && !strings.Contains(file.Name, "/Extra/") && r.IntN(2) == 0 {
			c.opened = append(c.opened, file.Name)
		}
	}
	c.editor = c.newEditor(t)
	return c
}

func (c *changing) newEditor(t *testing.T) *editor {
	// Without "initialized" the server starts no work of its own, so the test decides when that is done.
	e := connect(t, newServer(Options{}))
	e.call("initialize", object{"workspaceFolders": folderList(c.dir), "capabilities": object{
		"workspace": object{"didChangeWatchedFiles": object{"dynamicRegistration": true}},
	}}, new(any))
	e.server.phase.Store(phaseRunning)
	e.server.loader.wake.raise()
	e.server.publisher.now()
	for _, name := range c.opened {
		e.open(fileURI(c.dir, name), c.text(name))
	}
	return e
}

func (c *changing) text(name string) string {
	chosen := c.chosen[name]
	return choice.ReplaceAllStringFunc(c.templates[name], func(all string) string {
		texts, at := strings.Split(strings.Trim(all, "«»"), "¦"), chosen[0]
		chosen = chosen[1:]
		return texts[at%len(texts)]
	})
}

// write returns the kind of event. Every file has one time, as those of an archive may, so that only an event tells of a change.
func (c *changing) write(t testing.TB, name string) (kind int) {
	path := filepath.Join(c.dir, name)
	if kind = changed; !existsOnDisk(path) {
		kind = created
	}
	if strings.TrimSpace(c.text(name)) == "" {
		check(t, os.RemoveAll(path))
		return deleted
	}
	save(t, c.dir, name, c.text(name))
	check(t, os.Chtimes(path, time.Unix(1e9, 0), time.Unix(1e9, 0)))
	return kind
}

// The folders that are moved and replaced as a whole.
var movable = []string{"config", "vendor/acme/log", "src/Extra", "tools"}

// mutate makes one change, and says which.
func (c *changing) mutate(r *rand.Rand) string {
	names := slices.Sorted(maps.Keys(c.templates))
	var slots []string
	for _, name := range names {
		slots = append(slots, slices.Repeat([]string{name}, len(c.chosen[name]))...)
	}
	name := slots[r.IntN(len(slots))]
	c.chosen[name][r.IntN(len(c.chosen[name]))] += 1 + r.IntN(2)
	at := slices.IndexFunc(movable, func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
	switch document := fileURI(c.dir, name); {
	case slices.Contains(c.opened, name):
		c.texts[document] = c.text(name)
		c.change(document, object{"text": c.text(name)})
		if r.IntN(2) == 0 {
			return "type in " + name
		}
		c.changedOnDisk(c.write(c.t, name), c.dir, name)
		c.notify("textDocument/didSave", about(document))
		return "save " + name
	case at < 0 || !c.hidden[movable[at]] && r.IntN(2) == 0:
		c.changedOnDisk(c.write(c.t, name), c.dir, name)
		return "write " + name
	}
	dir, kind := movable[at], changed
	check(c.t, os.RemoveAll(filepath.Join(c.dir, dir)))
	if c.hidden[dir] {
		kind = created
	} else if r.IntN(2) == 0 {
		kind = deleted
	}
	c.hidden[dir] = kind == deleted
	for _, name := range names {
		if strings.HasPrefix(name, dir+"/") && kind != deleted {
			c.write(c.t, name)
		}
	}
	c.changedOnDisk(kind, c.dir, dir)
	return fmt.Sprint("event ", kind, " for the folder ", dir)
}

// work does up to so many rounds of what the server would do in the background, with no pauses between them.
func (e *editor) work(rounds int) {
	e.sync()
	for s := e.server; rounds > 0 && len(s.loader.wake)+len(s.publisher.wake) > 0; rounds-- {
		if len(s.publisher.wake) > 0 { // first, so that it sees what is half loaded
			<-s.publisher.wake
			s.publisher.lastEdit, s.publisher.sweep.rested = time.Time{}, time.Time{}
			s.publisher.work()
		} else {
			<-s.loader.wake
			s.loader.work()
		}
	}
	e.sync()
}

var hoverable = regexp.MustCompile(`(?:array \$|private \$|\$this->|\$made = )\w`)

// look adds what an editor is shown to what it was shown before.
func (c *changing) look(e *editor, shown map[string]string) map[string]string {
	e.work(math.MaxInt)
	for _, m := range e.forget() {
		var params struct {
			URI         string
			Diagnostics json.RawMessage
		}
		if strings.Contains(string(m.Params), "internal error") {
			c.t.Errorf("the server panicked: %s", m.Params)
		} else if m.Method == "textDocument/publishDiagnostics" {
			check(c.t, json.Unmarshal(m.Params, &params))
			if shown[params.URI] = string(params.Diagnostics); shown[params.URI] == "[]" {
				delete(shown, params.URI)
			}
		}
	}
	for _, name := range c.opened {
		document, text := fileURI(c.dir, name), c.text(name)
		shown["hints of "+name] = fmt.Sprint(e.hints(document))
		var hovers []string
		for _, at := range hoverable.FindAllStringIndex(text, -1) {
			var result hover
			e.call("textDocument/hover", object{"textDocument": object{"uri": document}, "position": endOf(text[:at[1]-1])}, &result)
			hovers = append(hovers, result.Contents.Value)
		}
		shown["hovers of "+name] = strings.Join(hovers, "\n")
	}
	return shown
}

func TestAfterRandomChangesTheServerEqualsANewOne(t *testing.T) {
	const steps = 40
	changes, seen := 0, map[string]bool{}
	for seed := range uint64(*freshSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 24))
			c, shown := newChanging(t, r), map[string]string{}
			for step := range steps {
				before, done := maps.Clone(shown), []string{}
				for more := step > 0; more; more = r.IntN(4) == 0 {
					done = append(done, c.mutate(r))
					c.work(r.IntN(3))
				}
				fresh := c.newEditor(t)
				if diff := cmp.Diff(c.look(fresh, map[string]string{}), c.look(c.editor, shown)); diff != "" {
					t.Fatalf("step %d, after %q (-new +old):\n%s", step, done, diff)
				}
				check(t, fresh.input.Close())
				if !maps.Equal(before, shown) {
					changes++
				}
				for _, code := range []string{"growth", "cycle", "cycle-leak", "copy-in-loop"} {
					seen[code] = seen[code] || strings.Contains(fmt.Sprint(shown), `"code":"`+code+`"`)
				}
			}
		})
	}
	if changes < *freshSeeds*steps/3 || slices.Contains(slices.Collect(maps.Values(seen)), false) {
		t.Errorf("only %d steps changed what is shown, and the findings were %v", changes, seen)
	}
}
