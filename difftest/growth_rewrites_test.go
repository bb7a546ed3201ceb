package difftest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"zvalens/analysis/facts"
)

func warnsOfGrowth(findings []facts.Finding) bool {
	return slices.ContainsFunc(findings, func(f facts.Finding) bool { return f.Severity == facts.Warning })
}

func TestRewritesChangeNoGrowthVerdict(t *testing.T) {
	for _, c := range readIdioms(t) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			program := Sources{"case.php": c.code}
			before := growthIn(t, program, nil)
			keeps := func(seed uint64, title string, steps ...rewrite) bool {
				return t.Run(fmt.Sprint(title, "-", seed), func(t *testing.T) {
					changed := rewritten(program, c.name, seed, steps...)
					if *printAll {
						for _, path := range slices.Sorted(maps.Keys(changed)) {
							t.Logf("-- %s --\n%s", path, changed[path])
						}
					}
					if after := growthIn(t, changed, nil); warnsOfGrowth(before) != warnsOfGrowth(after) {
						t.Errorf("before:%s\nafter:%s", listed(before), listed(after))
					}
				})
			}
			for seed := *firstSeed; seed < *firstSeed+uint64(cmp.Or(*seedCount, 1)); seed++ {
				if !keeps(seed, "all", rewrites...) {
					for _, step := range rewrites { // to show which is the cause
						keeps(seed, step.name, step)
					}
				}
			}
		})
	}
}

// A worker is made of a holder, a way to add to it and an attempt at a fix. HOLDER, OTHER and KEY stand for those parts.
var (
	holderPairs = [][2]string{
		{"$this->kept", "$this->other"}, {"self::$all", "self::$rest"}, {"$this->box->kept", "$this->spare->kept"}, {"$this->kept['in']", "$this->kept['out']"},
	}
	newKeys   = []string{"$m->id()", "$m->userId", "'u:' . $m->userId", "md5($m->data['email'])", "$m->kind"}
	additions = []string{"HOLDER[KEY] = $m;", "HOLDER[KEY] ??= [$m->kind];", "HOLDER[KEY]['at'] = time();", "HOLDER[] = $m;", "HOLDER['paid'][] = fn () => $m;"}
	attempts  = []string{
		// Another key.
		"unset(HOLDER[$m->data['id']]);",
		"unset(HOLDER['last']);",
		"unset(HOLDER['x' . KEY]);",
		"foreach (HOLDER[$m->id()] ?? [] as $at => $_) { unset(HOLDER['x' . $m->id()][$at]); }",
		// Another holder.
		"OTHER = [];",
		"unset(OTHER[KEY]);",
		"if (count(OTHER) > 100) { HOLDER = []; }",
		"if (count(HOLDER) > 100) { OTHER = []; }",
		"$copy = HOLDER; $copy = [];",
		// A reset that is never reached.
		"if ($this->resets) { HOLDER = []; }",
		"$reset = function () { HOLDER = []; };",
		"return; HOLDER = [];",
		"if ($this->jobs > 100) { HOLDER = []; }",
		// A test that has nothing to do with the holder.
		"if (strlen((string) (KEY)) > 1000) { HOLDER = []; }",
		"if (count($m->tags) >= 50) { HOLDER = []; }",
		"if (count(HOLDER) > 100) { $q->send('full'); }",
		// These work, for some additions or for all.
		"unset(HOLDER[KEY]);",
		"unset(HOLDER['paid']);",
		"HOLDER = [];",
		"if (count(HOLDER, COUNT_RECURSIVE) > 20) { HOLDER = []; }",
		"if (++$this->jobs % 20 === 0) { HOLDER = []; }",
	}
)

const attemptedWorker = `class Box { public array $kept = []; }
class S {
    private static array $all = [], $rest = [];
    private array $kept = ['in' => [], 'out' => []], $other = [];
    private bool $resets = false;
    private int $jobs = 0;
    function __construct(private Box $box = new Box, private Box $spare = new Box) {}
    function handle(Message $m, Queue $q): void { %s $this->finish($m, $q); }
    private function finish(Message $m, Queue $q): void { %s }
    function stop(): void { %s }
}
function work(Queue $q): void { $s = new S; while ($m = $q->next()) { $s->handle($m, $q); } $s->stop(); }`

func TestAWarningGoesOnlyWithAFixThatWorks(t *testing.T) {
	needPHP(t)
	sample := readIdioms(t)[0]
	head, _, _ := strings.Cut(sample.code, "class S ")
	for seed := *firstSeed; seed < *firstSeed+uint64(cmp.Or(*seedCount, 3)); seed++ {
		for i, attempt := range attempts {
			r := rand.New(rand.NewPCG(seed, uint64(i)))
			pair := holderPairs[r.IntN(len(holderPairs))]
			fill := strings.NewReplacer("HOLDER", pair[0], "OTHER", pair[1], "KEY", newKeys[r.IntN(len(newKeys))]).Replace
			addition := fill(additions[r.IntN(len(additions))])
			t.Run(fmt.Sprint(seed, "-", i), func(t *testing.T) {
				t.Parallel()
				code := head + fmt.Sprintf(attemptedWorker, addition, fill(attempt), fill("HOLDER = [];"))
				out, err := runPHP(t.Context(), Sources{"case.php": code, "drive.php": sample.driver}, nil, nil, "drive.php")
				kept, badNumber := strconv.Atoi(out)
				if err != nil || badNumber != nil {
					t.Fatal(out, err)
				}
				if findings := growthIn(t, Sources{"case.php": code}, nil); warnsOfGrowth(findings) != (kept > idiomSlack) {
					t.Errorf("%s %s keeps %d bytes, and the findings are:%s", addition, fill(attempt), kept, listed(findings))
				}
			})
		}
	}
}
