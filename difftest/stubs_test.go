package difftest

import (
	"regexp"
	"strings"
	"testing"

	"zvalens/analysis"
	"zvalens/analysis/facts"
)

// TestStubsOfTheManual runs the examples of docs/stubs.md as they stand there.
func TestStubsOfTheManual(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```(?:php|toml)\n(.*?)```").FindAllStringSubmatch(readText(t, "../docs/stubs.md"), -1)
	worker, settings, hooks := blocks[0][1], blocks[1][1], blocks[2][1]
	perMessage := strings.NewReplacer("$consumer = \\Zvalens\\handler();", "", "handle($consumer)", `handle(Zvalens\handler())`).Replace(worker)
	const remembers, hooksUp = `$this->seen[$message->id] = true;`, `$this->hooks->after(fn () => $message);`
	for name, c := range map[string]struct{ worker, body, want string }{
		"no runtime":                 {"<?php", remembers, ""},
		"one consumer":               {worker, remembers, "Mailer::$seen gains an entry for each message"},
		"a consumer for each":        {perMessage, remembers, ""},
		"a library's holder":         {perMessage, hooksUp, "Hooks::$hooks gains a closure"},
		"a holder that a job clears": {worker, hooksUp + `$this->hooks->clear();`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			sources := Sources{
				"zvalens.toml": settings, "tools/zvalens/acme.stub": c.worker, "tools/zvalens/hooks.stub": hooks,
				"src/Mailer.php": `<?php class Mailer implements Acme\Queue\Consumer {
					private array $seen = [];
					public function __construct(private Acme\Queue\Hooks $hooks) {}
					public function consume($message): void { ` + c.body + ` }
				}`,
			}
			got := ""
			for _, finding := range growthWith(t, sources, new(analysis.Snapshot)) {
				if finding.Severity != facts.Information {
					got += finding.Message
				}
			}
			if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
				t.Errorf("want %q, got %q", c.want, got)
			}
		})
	}
}
