package difftest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// debianLibraries is the folder that Debian installs PHP libraries in.
const debianLibraries = "/usr/share/php"

var neededExtension = regexp.MustCompile(`(?m)^// Needs ext-(\w+)`)

func TestGrowthCasesOnRealPHP(t *testing.T) {
	needPHP(t)
	for _, path := range casePaths(t, "growth", ".txtar") {
		t.Run(caseName(path), func(t *testing.T) {
			t.Parallel()
			checkOnlyLeakyGrows(t, path)
		})
	}
}

func TestGrowthLibraryCasesOnRealPHP(t *testing.T) {
	needPHP(t)
	for _, path := range casePaths(t, "growth-libraries", ".txtar") {
		t.Run(caseName(path), func(t *testing.T) {
			t.Parallel()
			needDebianLibraries(t, path)
			checkOnlyLeakyGrows(t, path)
		})
	}
}

func checkOnlyLeakyGrows(t *testing.T, path string) {
	t.Helper()
	measure := readText(t, filepath.Join(testdata, "growth", "measure.php"))
	for variant, files := range readLeakCase(t, path).variants {
		files["measure.php"] = measure
		out, err := runPHP(t.Context(), files, nil, nil, "measure.php", "drive.php")
		if err != nil {
			t.Fatalf("%s: %v", variant, err)
		}
		const smallestEntry = 16 // a zval in a packed array
		kept, err := strconv.Atoi(strings.TrimSpace(out))
		if err != nil || variant == "leaky" && kept < smallestEntry || variant != "leaky" && kept != 0 {
			t.Errorf("%s keeps %q bytes a job", variant, out)
		}
	}
}

// needDebianLibraries returns the vendor folders of a case in testdata/growth-libraries. If one of
// them or an extension that the case needs is missing, it skips the test, or fails it in CI.
func needDebianLibraries(t *testing.T, path string) (folders []string) {
	t.Helper()
	text := readText(t, path)
	var needs struct {
		Packages []string `json:"packages"`
		Vendor   []string `json:"vendor"`
	}
	for _, section := range txtar.Parse([]byte(text)).Files {
		if section.Name == "case.json" {
			if err := json.Unmarshal(section.Data, &needs); err != nil {
				t.Fatal(err)
			}
		}
	}
	if len(needs.Packages) == 0 || len(needs.Vendor) == 0 {
		t.Fatal("a library case needs packages and vendor")
	}
	need := func(err error) {
		t.Helper()
		if err != nil && os.Getenv("CI") == "true" {
			t.Fatalf("need Debian's %s: %v", strings.Join(needs.Packages, " "), err)
		} else if err != nil {
			t.Skipf("need Debian's %s: %v", strings.Join(needs.Packages, " "), err)
		}
	}
	for _, name := range needs.Vendor {
		folder := filepath.Join(debianLibraries, name)
		_, err := os.Stat(folder)
		need(err)
		folders = append(folders, folder)
	}
	var settings []string
	for _, match := range neededExtension.FindAllStringSubmatch(text, -1) {
		if setting := "extension=" + match[1]; !slices.Contains(settings, setting) {
			settings = append(settings, setting)
		}
	}
	_, err := runPHP(t.Context(), nil, settings, nil, "-r", ";")
	need(err)
	return folders
}
