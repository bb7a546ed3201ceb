package difftest

import (
	"bytes"
	"context"
	_ "embed"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"zvalens/analysis"
)

var phpSource = flag.String("php-src", "", "a checkout of php-src, whose tests TestPHPsOwnTests runs")

//go:embed probe.php
var addDumps string

var (
	phptFolders = []string{"Zend/tests", "tests/lang", "tests/classes", "ext/standard/tests/array", "ext/spl/tests"}
	phptProgram = regexp.MustCompile(`(?ms)^--FILE--\r?\n(.*?)^--[A-Z_]+--`)
	// A test is left out if it needs settings or input, or uses files, the clock or chance.
	phptUnfit = regexp.MustCompile(`(?m)^--(INI|ENV|GET|POST|ARGS)--`)
	usesWorld = regexp.MustCompile(`(?i)\b(include|require|__FILE__|__DIR__|fopen|file_|unlink|mkdir|(mt_|array_)?rand|(str_)?shuffle|` +
		`(micro|hr)?time|u?sleep|ini_set|ob_|STDIN|__halt_compiler)|\$_[A-Z]+`)
	probedDump = regexp.MustCompile(`(?s)@@<(.*?)\n>@@`)
	confined   = []string{
		"display_errors=0", "log_errors=0", "allow_url_fopen=0", "open_basedir=.",
		"disable_functions=exec,system,shell_exec,passthru,popen,proc_open,fsockopen,pfsockopen,stream_socket_client,stream_socket_server," +
			"mail,error_log,gethostbyname,dns_get_record",
	}
)

// TestPHPsOwnTests adds a dump after each plain top-level statement of programs that nobody here wrote.
func TestPHPsOwnTests(t *testing.T) {
	if *phpSource == "" {
		t.Skip("it needs -php-src")
	}
	needPHP(t)
	for _, folder := range phptFolders {
		var mu sync.Mutex
		totals := make([]score, len(LiveEngines))
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		walked := filepath.WalkDir(filepath.Join(*phpSource, folder), func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) != ".phpt" {
				return err
			}
			script, ok := probed(t, readText(t, path))
			for i := 0; ok && i < len(LiveEngines); i++ {
				group.Go(func() error {
					s, err := judgeProbed(t.Context(), script, LiveEngines[i])
					if len(s.wrong) > 0 {
						t.Errorf("%s on %s: %d wrong, the first at %s", path, LiveEngines[i], len(s.wrong), s.wrong[0])
					}
					mu.Lock()
					defer mu.Unlock()
					totals[i].add(s)
					return err
				})
			}
			return err
		})
		if err := group.Wait(); err != nil || walked != nil {
			t.Fatal(err, walked)
		}
		for i, engine := range LiveEngines {
			t.Logf("%-26s %-12s %s", folder, engine, &totals[i])
		}
	}
}

// probed writes the program of a test, with its dumps, in a folder of its own.
func probed(t *testing.T, test string) (script string, ok bool) {
	program := phptProgram.FindStringSubmatch(test)
	if program == nil || phptUnfit.MatchString(test) || usesWorld.MatchString(program[1]) {
		return "", false
	}
	command := exec.CommandContext(t.Context(), "php", "-d", "display_errors=0", "-d", "log_errors=0", "-r", strings.TrimPrefix(addDumps, "<?php"))
	command.Stdin = strings.NewReader(program[1])
	text, err := command.Output()
	if err != nil {
		return "", false // it is not PHP that can be read
	}
	folder, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, Entry), text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(folder, Entry), true
}

// judgeProbed scores nothing for a script that does not run to its end, or dumps a line break.
func judgeProbed(ctx context.Context, script, engineName string) (score, error) {
	options := []string{"-n"}
	for _, setting := range slices.Concat(settingsOf(engineName), confined) {
		options = append(options, "-d", setting)
	}
	limited, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	command := exec.CommandContext(limited, "php", append(options, Entry)...)
	command.Dir = filepath.Dir(script)
	out, failure := command.Output()
	var lines []string
	for _, dump := range probedDump.FindAllSubmatch(out, -1) {
		if lines = append(lines, string(dump[1])); failure != nil || bytes.ContainsRune(dump[1], '\n') {
			return score{}, ctx.Err()
		}
	}
	text, err := os.ReadFile(script)
	if err != nil || lines == nil {
		return score{}, err
	}
	engine, err := engineNamed(engineName)
	if err != nil {
		return score{}, err
	}
	predicted, err := new(analysis.Snapshot).With(analysis.Parse(script, text)).Dump(ctx, script, engine)
	return compare(predicted, [][]string{lines}), err
}
