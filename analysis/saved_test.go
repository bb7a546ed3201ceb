package analysis

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestFilesAsTheyAreSaved checks that each form of a file has the hints and findings of the clean one, on the same lines.
func TestFilesAsTheyAreSaved(t *testing.T) {
	worker, err := os.ReadFile("testdata/worker.php")
	if err != nil {
		t.Fatal(err)
	}
	// No namespace, which must come first; the empty lines leave a form room for one of its own.
	clean := strings.Replace(string(worker), "<?php\n\nnamespace App\\Queue;\n\nuse Closure;", "<?php\n\n\n\n", 1) +
		"$page = [new stdClass];\nforeach ($page as $item) {\n$shown = $item;\n}\n$page[] = &$page;\nunset($page);\n"
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	keywords := regexp.MustCompile(`\b(function|class|new|return|foreach|as|while|unset|private|public|final|const|use|try|catch|finally|null|true|array|static|match|default|echo|is_array|array_map|stdClass)\b([^'])`)
	forms := []struct{ name, path, text string }{
		{"CRLF", samplePath, replace("\n", "\r\n")},
		{"CR", samplePath, replace("\n", "\r")},
		{"a BOM", samplePath, "\xEF\xBB\xBF" + clean},
		{"a shebang", "/bin/worker", replace("<?php\n", "#!/usr/bin/env php\n<?php")},
		{"Latin-1", samplePath, replace("'first'", "'premi\xE8re'", "Runs jobs", "Ex\xE9cute")},
		{"GBK", samplePath, replace("'first'", "'\xB5\xDA\xD2\xBB'", "Runs jobs", "\xD4\xCB\xD0\xD0")},
		{"Chinese and emoji", samplePath, replace("    $", "/* 任务 🐘 */ $", "'first'", "'第一 🐘'")},
		{"a template", "/page.phtml", replace("<?php\n", "<html><?= 'title' ?>\n<?php", "as $item) {\n", "as $item): ?>\n<li><?php ", "$item;\n}\n", "$item; ?></li>\n<?php endforeach;\n") + "?></html>"},
		{"an .inc file", "/worker.inc", clean},
		{"__halt_compiler", samplePath, clean + "__halt_compiler(); $a[] = &$a; } \x00\xFF\x01"},
		{"keywords in upper case", samplePath, keywords.ReplaceAllStringFunc(replace("<?php", "<?PHP"), strings.ToUpper)},
		{"spaces and accents in the path", "/mes projets/été/tâche.php", clean},
		{"a Windows drive", "c:/Users/Zoë/worker.php", clean},
	}
	for _, version := range []string{"5.6", "8.5"} {
		want := open(t, clean, version)
		if len(want.findings()) != 5 {
			t.Fatalf("the clean file should have five findings:\n%s", describeFindings(want.findings()))
		}
		for _, form := range forms {
			t.Run(form.name+" on "+version, func(t *testing.T) {
				file := Parse(form.path, []byte(form.text))
				got := sample{t, new(Snapshot).With(file), file, want.engine}
				if diff := cmp.Diff(want.hintsByLine(), got.hintsByLine()); diff != "" {
					t.Errorf("hints (-clean +saved):\n%s", diff)
				}
				if diff := cmp.Diff(describeFindings(want.findings()), describeFindings(got.findings())); diff != "" {
					t.Errorf("findings (-clean +saved):\n%s", diff)
				}
				failOnFaults(t, form.name)
			})
		}
	}
}
