package workspace_test

import (
	"strings"
	"testing"

	"zvalens/workspace"
)

func TestVersionChoice(t *testing.T) {
	require := func(constraint string) string { return `{"require": {"php": "` + constraint + `"}}` }
	for _, c := range []struct{ flag, toml, composer, want, source string }{
		{"", "", "{}", "8.5", "default"},
		{"5.6", `php = "7.4"`, require("^8.1"), "5.6", "zvalens.toml"},
		{"", `php = "7.4"`, require("^8.1"), "7.4", "zvalens.toml"},
		{"", "severity = {cycle = 'off'}\nphp = 7.3", "{}", "7.3", "zvalens.toml"},
		{"", `php = 8.0`, "not JSON", "8.0", "zvalens.toml"},
		{"", "\uFEFFphp = '7.1'\r\n", "{}", "7.1", "zvalens.toml"},
		{"", "\xFF\xFEp\x00h\x00p\x00=\x007\x00.\x002\x00", "{}", "7.2", "zvalens.toml"},
		{"", "", `{"require": {"php": ">=7.2"}, "config": {"platform": {"php": "7.3.33"}}}`, "7.3", "composer.json"},
		{"", "", `{"config": {"platform": {"php": "8.1"}}}`, "8.1", "composer.json"},
		{"", "", `{"config": {"platform": {"php": "8"}}}`, "8.0", "composer.json"},
		{"", "", `{"config": {"platform": {"php": "8.9.0"}}}`, "8.6", "composer.json"},
		{"", "", `{"require": {"php": "^7.0"}, "config": {"platform": {"php": false}}}`, "7.4", "composer.json"},
		{"", "", `{"require": [], "config": []}`, "8.5", "default"},
		{"", "", "\uFEFF" + require("^5.3"), "5.6", "composer.json"},
		{"", "", require("~7.1"), "7.4", "composer.json"},
		{"", "", require("~7.1.3"), "7.1", "composer.json"},
		{"", "", require("^7.4|~8.0.0"), "8.0", "composer.json"},
		{"", "", require("~8.1.0 || ~8.2.0"), "8.2", "composer.json"},
		{"", "", require(">=7.2.5 <8.3"), "8.2", "composer.json"},
		{"", "", require(">= 7.2, < 8"), "7.4", "composer.json"},
		{"", "", require("7.4 - 8.1"), "8.1", "composer.json"},
		{"", "", require("8.3.*"), "8.3", "composer.json"},
		{"", "", require("8.2.12"), "8.2", "composer.json"},
		{"", "", `{"require": {"php-64bit": "^7.2"}}`, "7.4", "composer.json"},
		{"", "", `{"require": {"php": ">=7.1", "php-64bit": "<8.2"}}`, "8.1", "composer.json"},
		{"", "", `{"config": {"platform": {"php-64bit": "8.1.2"}}}`, "8.1", "composer.json"},
		{"", "", require("*"), "8.5", "composer.json"},
		{"", "", require("^8.1"), "8.5", "composer.json"},
		{"", "", require("^8.6"), "8.6", "composer.json"},
		{"", "", require("^9.0"), "8.6", "composer.json"},
	} {
		project := open(t, tree(t, "zvalens.toml", c.toml, "composer.json", c.composer))
		engine, err := project.Engine(c.flag, nil)
		if err != nil || engine.Version() != c.want || project.VersionSource() != c.source {
			t.Errorf("%+v: got %v from %s, %v", c, engine, project.VersionSource(), err)
		}
	}
}

func TestFlagOverridesOPcache(t *testing.T) {
	project := open(t, tree(t, "zvalens.toml", "opcache = true"))
	if engine, _ := project.Engine("", nil); !engine.OPcache() {
		t.Error("the setting was not used")
	}
	if engine, _ := project.Engine("", new(false)); engine.OPcache() {
		t.Error("the flag did not win")
	}
}

func TestFaultsInSettings(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"zvalens.toml", "\n\nexlude = []", `:3: unknown setting "exlude": there are php,`},
		{"zvalens.toml", "[severity]\ncycles = 'off'", `:2: unknown code "cycles" under [severity]: there are cycle-leak,`},
		{"zvalens.toml", "\n[severities]\ncycle = 'off'", `:2: unknown setting "severities"`},
		{"zvalens.toml", "[severity]\n\ncycle = 'loud'", `:3: unknown severity "loud"`},
		{"zvalens.toml", "[severity]\n\ncycle = false", `:3: unknown severity "false"`},
		{"zvalens.toml", "\nphp = '6.0'", `:2: unknown PHP version "6.0"`},
		{"zvalens.toml", "\nphp = 6.0", `:2: unknown PHP version "6.0"`},
		{"zvalens.toml", "\nseverty.cycle = 'off'", `:2: unknown setting "severty.cycle"`},
		{"zvalens.toml", "\n[[severity]]\ncycle = 'off'", `:2: severity must be a table`},
		{"zvalens.toml", "\nopcache = 'yes'", `:2: opcache must be true or false`},
		{"zvalens.toml", "\nexclude = 'tests'", `:2: exclude must be a list`},
		{"zvalens.toml", "exclude = [\n'a',\n'[[:nope:]]']", `:1: bad pattern`},
		{"zvalens.toml", "php = '8.2'\nphp = '8.3'", `:2: `},
		{"zvalens.toml", "\nphp = \"8.2\n", `:2: `},
		{"zvalens.toml", "\njobs = 'run'", `:2: jobs must be a list, such as ['App\Importer::importRow']`},
		{"zvalens.toml", "\njobs = ['A->run']", `:2: jobs: "A->run" does not name a function or method`},
		{"zvalens.toml", `jobs = ["App\Job::run"]`, `:1: invalid escape in string '\J' (put a name with backslashes in single quotes)`},
		{"zvalens.toml", `long-lived = ["App\table"]`, `:1: long-lived: "App\table" has a control character (put a name`},
		{"zvalens.toml", "stubs = 'tools/*.php'", `:1: stubs must be a list of patterns`},
		{"zvalens.toml", "stubs = ['tools/*.php']", `: the stubs pattern "tools/*.php" matches no file`},
		{"zvalens.toml", "long-lived = ['A::$b']", `:1: long-lived: "A::$b" does not name a class`},
		{"zvalens.toml", "\n[ignore]\ncode = 'cycle'", `:2: ignore must be a list of rules`},
		{"zvalens.toml", "[[ignore]]\nclass = 'A'\n[[ignore]]\ncode = 'cycle'\nclass = 'A'", `:1: [[ignore]] needs a code`},
		{"zvalens.toml", "[[ignore]]\ncode = 'cycle'\nclass = 'A'\n[[ignore]]\ncode = 'cycle'", `:4: [[ignore]] needs a holder or a class`},
		{"zvalens.toml", "[[ignore]]\ncode = 'cycle'\nholders = 'A::$b'", `:1: unknown key "holders" in [[ignore]]`},
		{"zvalens.toml", "[[ignore]]\ncode = 'cycle'\nholder = 'A::b'", `:1: holder: "A::b" does not name a holder`},
		{"zvalens.toml", "\nignore = [{code = 'cycle', class = ['A']}]", `:2: class in [[ignore]] must be text in quotes`},
		{"composer.json", "{\n\"require\": {},\n}", `:3: not valid JSON`},
		{"composer.json", `{"require": {"php": "^4.0"}}`, `: require.php allows no known version`},
		{"composer.json", `{"require": {"php": "newest"}}`, `: require.php allows no known version`},
		{"zvalens-baseline.json", `{"version": 2, "findings": {}}`, `: baseline version 2 needs a newer zvalens`},
		{"zvalens-baseline.json", "{\n<<<<<<< HEAD", `:2: not valid JSON`},
		{"zvalens-baseline.json", `[]`, `: not a baseline`},
	} {
		project, err := workspace.Open(tree(t, c.name, c.text))
		engine, engineErr := project.Engine("", nil)
		if err == nil {
			err = engineErr
		}
		if err == nil || !strings.Contains(err.Error(), c.name+c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
		if engine.Version() != "8.5" {
			t.Errorf("%q: fell back to %v", c.text, engine)
		}
	}
}

func TestFindRoot(t *testing.T) {
	top := tree(t,
		"home/composer.json", "", "home/zvalens.toml", "",
		"home/app/composer.json", "", "home/app/vendor/acme/log/composer.json", "", "home/app/vendor/acme/log/zvalens.toml", "",
		"home/mono/zvalens.toml", "", "home/mono/packages/a/composer.json", "")
	t.Setenv("HOME", top+"/home")
	t.Setenv("USERPROFILE", top+"/home")
	for dir, want := range map[string]string{
		"home/app/src":                 "home/app",
		"home/app/vendor/acme/log/src": "home/app",
		"home/mono/packages/a":         "home/mono",
		"home/scratch":                 "",
		"home":                         "",
	} {
		root, found := workspace.FindRoot(top + "/" + dir)
		if got := strings.TrimPrefix(root, top+"/"); got != want || found != (want != "") {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}

func TestReports(t *testing.T) {
	top := tree(t, ".git/HEAD", "", ".gitignore", "*.tmp.php\nscratch/\n",
		"app/.gitignore", "\uFEFF/cache/\r\n*.gen.php\r\n", "app/src/.gitignore", "!keep.gen.php\n/local.php\n",
		"app/cache/.gitignore", "old.php",
		"app/zvalens.toml", `exclude = ["./legacy", "tests/**/fixtures", "*.blade.php"]`,
		"app/composer.json", `{"config": {"vendor-dir": "libs"}}`)
	root := top + "/app"
	project := open(t, root)
	for path, want := range map[string]bool{
		"src/A.php": true, "src/Vendor/A.php": true, "src/cache/a.php": true, "src/keep.gen.php": true,
		"local.php": true, "src/legacy/a.php": true, "tests/a.php": true,
		"vendor/a.php": false, "tools/vendor/a.php": false, "libs/a.php": false, "cache/a.php": false,
		"src/a.gen.php": false, "keep.gen.php": false, "src/local.php": false, "src/a.tmp.php": false,
		"legacy/a.php": false, "tests/unit/fixtures/a.php": false, "views/a.blade.php": false,
	} {
		if got := project.Reports(root + "/" + path); got != want {
			t.Errorf("%s: reported is %v", path, got)
		}
	}
	for _, named := range []string{"vendor/acme", "libs", "cache", "legacy", "scratch"} {
		if !project.Scope(root + "/" + named).Reports(root + "/" + named + "/a.php") {
			t.Errorf("%s was named, and yet is hidden", named)
		}
	}
	if project.Scope(root + "/cache").Reports(root + "/cache/old.php") {
		t.Error("a named folder's own .gitignore was not used")
	}
}

func TestStubsThatCannotBeUsed(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"tools/queue.php", "<?php", "end this stub's name in .stub"},
		{"tools/queue.stub", "<?php function worker( {", "this stub is not valid PHP"},
	} {
		_, err := workspace.Open(tree(t, "zvalens.toml", "stubs = ['tools/*']", c.name, c.text))
		if err == nil || !strings.Contains(err.Error(), c.name+": "+c.want) {
			t.Errorf("%s: got %v, want %s", c.name, err, c.want)
		}
	}
}
