package difftest

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"zvalens/analysis/dump"
	"zvalens/analysis/heap"
	"zvalens/analysis/index"
	"zvalens/analysis/interp"
	"zvalens/analysis/ir"
	"zvalens/analysis/models"
	"zvalens/analysis/syntax"
)

// The counts in a function body, found with no knowledge of its callers, must hold for each of them.
func TestGeneratedCallers(t *testing.T) {
	campaign{seeds: 100, engines: LiveEngines[:1], leastExact: 90, generate: generateCalled, judge: judgeCounts}.run(t)
}

// So must those of a run that is hurried, wherever that begins.
func TestGeneratedHurried(t *testing.T) {
	for _, generate := range []func(uint64, []family) program{generateCalled, generateProbed} {
		campaign{seeds: 50, engines: LiveEngines[:1], leastExact: 90, generate: generate, judge: func(ctx context.Context, p program, engine string) (score, error) {
			return judgeRuns(ctx, p, engine, &interp.Haste{}, &interp.Haste{After: 100}, &interp.Haste{After: 300}, &interp.Haste{After: 1000})
		}}.run(t)
	}
}

func TestCountsHoldForAwkwardArguments(t *testing.T) {
	needPHP(t)
	for name, c := range map[string]struct{ function, call string }{
		"a property that the caller has bound":   {`$o) { $o->p = 1; $x = &$o->p;`, `$o->p = 0; $r = &$o->p; f($o);`},
		"one reference twice":                    {`&$a, &$b) { $x = new stdClass; $a = $x; $y = $b;`, `f($r, $r);`},
		"a reference written, a property read":   {`&$a, $o) { $x = new stdClass; $a = $x; $y = $o->p;`, `f($o->p, $o);`},
		"a property written, a reference read":   {`&$a, $o) { $x = new stdClass; $o->p = $x; $y = $a;`, `f($o->p, $o);`},
		"one object twice":                       {`$a, $b) { $x = new stdClass; $a->p = $x; $y = $b->p;`, `f($o, $o);`},
		"a property of unknown name":             {`$o, $name) { $x = 1; $o->$name = &$x;`, `f($o, 'p');`},
		"an object that is written as an array":  {`$a) { $a['k'] = 1; $a->count(); $x = [$a];`, `f(new ArrayObject);`},
		"a string whose property is tested":      {`$s) { $a = $s->p ?? 1; if (!is_string($s)) { return; } $x = [$s];`, `f('a');`},
		"an array whose property is tested":      {`$s) { if (isset($s->p) || !is_array($s)) { return; } $x = [$s];`, `f([]);`},
		"a tested property, stored before":       {`$a, $b) { $x = new stdClass; $a->p = $x; $y = $b->p ?? null;`, `f($o, $o);`},
		"a property that a built-in works out":   {`DatePeriod $p) { $x = $p->start;`, `f(new DatePeriod(new DateTime, new DateInterval('P1D'), 1));`},
		"a static that only one path has set":    {`$n) { if ($n) { A::$s = true; } if (!is_object(A::$s)) { return; } $x = [$n];`, `class A { static $s; } A::$s = $o; f(0);`},
		"an empty array added to another":        {`array $a) { $x = []; $x += $a;`, `f([]);`},
		"a reference parameter that is left out": {`&$x = null) { $x = new stdClass; $y = $x; $z = $x;`, `f();`},
	} {
		text := fmt.Sprintf("function f(%s\n"+probe+" }\n$o = new stdClass; %s", c.function, "x", c.call)
		s, err := judgeRuns(t.Context(), program{statements: []statement{simple(text)}, envs: [][]string{nil}}, LiveEngines[0], nil, &interp.Haste{})
		if err != nil || s.exact == 0 || len(s.wrong) > 0 {
			t.Errorf("%s: %v %v %v", name, err, s.wrong, s.doubted)
		}
	}
}

var (
	probePattern = regexp.MustCompile(`^xdebug_debug_zval\("(\w+)(?:\['(\w)'\])?"\)`)
	countPattern = regexp.MustCompile(`^(\d+) \S+: \((?:refcount=(\d+)|interned|immutable), is_ref=([01])\)`)
)

func judgeCounts(ctx context.Context, p program, engine string) (score, error) {
	return judgeRuns(ctx, p, engine, nil)
}

// judgeRuns runs the analysis once for each haste.
func judgeRuns(ctx context.Context, p program, engine string, hastes ...*interp.Haste) (s score, err error) {
	sources := p.sources()
	lines, err := realDumps(ctx, sources, engine, p.envs[0])
	if err != nil {
		return s, err
	}
	for _, haste := range hastes {
		predicted, err := predictCounts(ctx, sources, engine, haste)
		if err != nil {
			return s, err
		}
		s.add(scoreCounts(lines, predicted))
	}
	return s, nil
}

// scoreCounts scores each real dump against the count predicted for its line. A line is "exact"
// here if something was claimed of it, and held.
func scoreCounts(lines []string, predicted map[int]dump.Count) (s score) {
	for _, text := range lines {
		match := countPattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		line, _ := strconv.Atoi(match[1])
		refcount, _ := strconv.Atoi(match[2])
		count, reached := predicted[line]
		s.knowable++
		switch {
		case !reached:
			s.wrong = append(s.wrong, mismatch{line, noLine, text})
		case count.Mixed:
			s.doubted = append(s.doubted, mismatch{line, count.String(), text})
		case admits(count, refcount, match[3] == "1"):
			s.exact++
		default:
			s.wrong = append(s.wrong, mismatch{line, count.String(), text})
		}
	}
	return s
}

// admits reports whether a count allows what PHP showed. A refcount of zero is a value that is not counted.
func admits(count dump.Count, refcount int, isRef bool) bool {
	open := count.Outside || count.Unbounded
	switch {
	case isRef && !count.Ref:
		return count.Outside && count.Least <= 1 // what comes from outside may be a reference
	case isRef && count.NotRef: // the number is that of the value, which the dump of a reference hides
		return true
	case !isRef && !count.NotRef:
		return false
	case count.Uncounted != "":
		return refcount == 0
	case refcount == 0:
		return open || count.Unless != ""
	}
	return refcount >= count.Least && (open || refcount <= count.Most)
}

// countObserver gathers the count at each probe of a function, over all paths, by line.
type countObserver struct {
	texts  map[*ir.File][]byte
	entry  *ir.File
	counts map[int]dump.Count
}

func (o *countObserver) Text(file *ir.File) []byte { return o.texts[file] }

func (o *countObserver) Line(file *ir.File, offset int32) int {
	return 1 + bytes.Count(o.texts[file][:min(int(offset), len(o.texts[file]))], []byte("\n"))
}

func (o *countObserver) probeAt(in *ir.Instr) []string {
	if in.Op != ir.Stmt {
		return nil
	}
	return probePattern.FindStringSubmatch(string(o.texts[o.entry][in.Pos:in.A]))
}

func (o *countObserver) Statement(m *interp.Machine, in *ir.Instr) {
	probe := o.probeAt(in)
	if probe == nil {
		return
	}
	v, known := m.Variable(probe[1])
	if key := probe[2]; key != "" && known {
		v, known = m.Follow(v, interp.Step{Key: heap.Text(key)})
	}
	count, line := dump.Count{Mixed: true}, o.Line(o.entry, in.Pos)
	if known && !m.Lost() {
		count = dump.CountOf(&m.Memory, v)
	}
	if earlier, ok := o.counts[line]; ok {
		count = count.Join(earlier)
	}
	o.counts[line] = count
}

func predictCounts(ctx context.Context, sources Sources, engineName string, haste *interp.Haste) (counts map[int]dump.Count, err error) {
	engine, err := engineNamed(engineName)
	if err != nil {
		return nil, err
	}
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the analysis panics: %v", fault)
		}
	}()
	o := &countObserver{texts: map[*ir.File][]byte{}, counts: map[int]dump.Count{}}
	files := map[string]*ir.File{}
	for name, text := range sources {
		file := ir.Compile("/"+name, syntax.Parse([]byte(text)))
		files[file.Path], o.texts[file] = file, []byte(text)
	}
	o.entry = files["/"+Entry]
	world := interp.World{Index: (*index.Index)(nil).With(files), Engine: engine, Library: models.Library{}, Source: o, Haste: haste}
	for _, fn := range o.entry.Funcs {
		if slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return o.probeAt(&in) != nil }) {
			if err := interp.Observe(ctx, world, fn, fn, o); err != nil {
				return nil, err
			}
		}
	}
	return o.counts, nil
}
