package analysis

import (
	"slices"
	"strings"
	"testing"

	"zvalens/analysis/facts"
)

// typist edits one file of a project, and looks at the findings of all after each key.
type typist struct {
	sample
	standing *Standing
	others   []string
}

func newTypist(t *testing.T, others ...*File) *typist {
	ty := &typist{sample: open(t, "", "8.2", others...), standing: NewStanding()}
	for _, other := range others {
		ty.others = append(ty.others, other.path)
		ty.standing.Follow(other)
	}
	return ty
}

// write returns each warning as its code and the text that it marks.
func (ty *typist) write(text string) (warnings []string) {
	ty.sample = ty.edited(text)
	ty.standing.Follow(ty.file)
	for _, path := range append(ty.others, ty.file.path) {
		found, err := ty.snapshot.Findings(ty.t.Context(), path, ty.engine)
		ty.check(err)
		for _, f := range ty.standing.With(ty.snapshot.File(path), ty.engine, found) {
			if f.Code != facts.CodeSyntax {
				warnings = append(warnings, string(f.Severity)+" "+f.Code+" "+string(ty.snapshot.File(path).Text()[f.Start:f.End]))
			}
		}
	}
	return warnings
}

const (
	standingRing = `<?php
class A
{
    private $f;

    function __construct()
    {
        «1
        $this->f = fn () => 1;
        «2
    }
    «3
}`
	standingWorker = `<?php
class Log
{
    public static $all = [];

    static function add($job)
    {
        «1
        self::$all[] = $job;
        «2
    }
}
function work($queue)
{
    while ($job = $queue->pop()) {
        «3
        Log::add($job);
        «4
    }
}`
)

// typedAt puts text at one mark of a program, and takes out the others.
func typedAt(program, mark, text string) string {
	return strings.NewReplacer("«"+mark, text, "«1", "", "«2", "", "«3", "", "«4", "").Replace(program)
}

func TestAWarningStaysWhileAStatementIsTyped(t *testing.T) {
	statements := []string{`$total = strlen("a b") + 1;`, `if (PHP_OS) { echo 'x'; }`, "foreach ([1] as $n) {\n            echo $n;\n        }", `/* so */`, "$sum =\n            1;"}
	for program, marks := range map[string]string{standingRing: "12", standingWorker: "1234"} {
		for _, mark := range strings.Split(marks, "") {
			for _, statement := range statements {
				ty := newTypist(t)
				want := ty.write(typedAt(program, mark, ""))
				for n := range len(statement) + 1 {
					if got := ty.write(typedAt(program, mark, statement[:n])); len(want) != 1 || !endAlike(got, want) {
						t.Errorf("after %q at %s: got %q, want %q", statement[:n], mark, got, want)
					}
				}
			}
		}
	}
}

// endAlike allows a warning to mark the line above as well, where that has become part of its statement.
func endAlike(got, want []string) bool {
	return slices.EqualFunc(got, want, func(a, b string) bool {
		x, y := strings.SplitN(a, " ", 3), strings.SplitN(b, " ", 3)
		return x[0] == y[0] && x[1] == y[1] && strings.HasSuffix(x[2], y[2])
	})
}

func TestAWarningGoesAtTheLastKeyOfItsFix(t *testing.T) {
	for _, c := range []struct{ program, mark, fix string }{
		{standingWorker, "2", `array_pop(self::$all);`},
		{standingWorker, "4", `Log::$all = [];`},
		{standingRing, "2", `$this->f = null;`},
	} {
		ty := newTypist(t)
		for n := range len(c.fix) + 1 {
			got := ty.write(typedAt(c.program, c.mark, c.fix[:n]))
			if isShown := slices.ContainsFunc(got, func(s string) bool { return strings.HasPrefix(s, "warning") }); isShown != (n < len(c.fix)) {
				t.Errorf("after %q: %q", c.fix[:n], got)
			}
		}
	}
}

func TestAWarningStaysWhileAnotherFileIsHalfTyped(t *testing.T) {
	log, worker, _ := strings.Cut(standingWorker, "function work")
	ty := newTypist(t, Parse("/log.php", []byte(typedAt(log, "1", ""))))
	want := ty.write(typedAt("<?php function work"+worker, "3", ""))
	if got := ty.write(typedAt("<?php function work"+worker, "3", "if (")); len(want) != 1 || !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnErrorElsewhereKeepsNoWarning(t *testing.T) {
	broken := typedAt(standingRing, "3", "function g() { foo( }")
	for _, fixed := range []string{strings.Replace(broken, "fn", "static fn", 1), strings.Replace(broken, "$this->f = fn () => 1;", "(", 1)} {
		ty := newTypist(t)
		ty.write(typedAt(standingRing, "3", ""))
		if before, after := ty.write(broken), ty.write(fixed); len(before) != 1 || len(after) != 0 {
			t.Errorf("before: %q, after: %q", before, after)
		}
	}
}
