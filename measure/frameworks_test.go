package measure

import (
	"slices"
	"strings"
	"testing"

	"zvalens/measure/result"
)

// TestFrameworkWorkers runs real workers from Debian's packages, each with a leak and with its fixed twin.
func TestFrameworkWorkers(t *testing.T) {
	const jobs = "400"
	work := map[string][]string{
		"laravel": {"artisan", "queue:work", "--stop-when-empty", "--sleep=0"},
		"symfony": {"bin/console", "messenger:consume", "async", "--limit=" + jobs},
	}
	for _, test := range []struct {
		app, job, holder, place string
		opcache                 bool
	}{
		{"laravel", "PriceCart", `App\RateBus::$subscribers`, "app/RateBus.php:11", false},
		{"laravel", "AuditCart", `App\Audit::$trail`, "app/Audit.php:18", true},
		{"laravel", "WatchCart", `Illuminate\Events\Dispatcher::$listeners`, "app/Jobs/WatchCart.php:11", false},
		{"laravel", "LogQueries", `Illuminate\Database\Connection::$queryLog`, "app/Jobs/LogQueries.php:13", true},
		{"laravel", "LinkCarts", `App\Jobs\LinkCarts::$names`, "app/Jobs/LinkCarts.php:15", false},
		{"symfony", "Outbox", `App\Outbox::$events`, "src/Outbox.php:11", true},
		{"symfony", "Entities", `Doctrine\ORM\UnitOfWork::$identityMap`, "src/Handler.php:16", false},
	} {
		for _, variant := range []string{"leaky", "fixed"} {
			t.Run(test.app+"/"+test.job+"/"+variant, func(t *testing.T) {
				t.Parallel()
				needLibraries(t, "Illuminate/Foundation", "Symfony/Bundle/FrameworkBundle", "Symfony/Component/Messenger/Bridge/Doctrine")
				dir, e := unpack(t, "../testdata/framework-workers/"+test.app+".txtar"), engine{"php", test.opcache}
				if ran := runIn(t, dir, e.command(t, "fill.php", test.job, variant, jobs)); ran.status != 0 {
					t.Fatalf("%+v", ran)
				}
				report, ran := measureIn(t, dir, e.command(t, work[test.app]...))
				p := report.Processes[0]
				if ran.status != 0 || p.Jobs < 400 || p.Jobs > 401 || (variant == "fixed") != (report.Verdict == result.Steady) {
					t.Fatalf("%s\n%s", brief(report), ran.stderr)
				}
				i := slices.IndexFunc(p.Holders, func(h result.Holder) bool { return h.Holder == test.holder })
				hasExtras := len(p.Holders) > 1 && test.job != "Entities" // Doctrine keeps an entity in several tables
				if variant == "leaky" && (i < 0 || hasExtras || !slices.Contains(placesOf(p.Holders[i]), test.place)) {
					t.Errorf("want %s at %s, got %s", test.holder, test.place, brief(report))
				}
			})
		}
	}
}

// A framework starts with many loops that fill something. None of them is a job.
func TestStartUpIsNoLeak(t *testing.T) {
	t.Parallel()
	needLibraries(t, "Illuminate/Foundation")
	dir := unpack(t, "../testdata/framework-workers/laravel.txtar")
	runIn(t, dir, usual.command(t, "fill.php", "PriceCart", "leaky", "8"))
	for _, args := range []string{"--version", "queue:work --stop-when-empty --sleep=0"} {
		if report, ran := measureIn(t, dir, usual.command(t, strings.Fields("artisan "+args)...)); report.Verdict != result.Undecided {
			t.Errorf("%s: %s\n%s", args, brief(report), ran.stderr)
		}
	}
}
