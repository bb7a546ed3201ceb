package builtins

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var phpBinary = flag.String("php", "php", "the PHP, 8.0 or later, that judges the table of effects")

func TestMostCalledAreListed(t *testing.T) {
	text, err := os.ReadFile("testdata/most-called.txt")
	names := strings.Fields(string(text))
	if err != nil || len(names) != 300 {
		t.Fatalf("want 300 names, got %d: %v", len(names), err)
	}
	for _, name := range names {
		if !Lookup(name).Listed {
			t.Errorf("%s has no effect in the table", name)
		}
	}
}

func TestClosestNameWins(t *testing.T) {
	for name, want := range map[string]Effect{
		"array_flip": Converts, "array_udiff_assoc": Calls, "array_slice": Selects, "stream_context_create": Stores, "stream_get_line": Reads,
		"date_time_set": Selects, "datetime::format": Converts, "datetime::settime": Selects, "datetime::__construct": Keeps,
		"dateperiod::getstartdate": Keeps, "no_such_function": Keeps,
	} {
		if got := Lookup(name).Effect; got != want {
			t.Errorf("%s: effect %d, want %d", name, got, want)
		}
	}
}

// harmless lists the functions that may be called with any argument: they start no process, open no
// connection, write no file and do not wait.
const harmless = `*printf str* substr* *trim chop uc* lcfirst implode join explode add*slashes quotemeta nl2br wordwrap chunk_split html* preg_*
	mb_str* mb_substr* mb_check_encoding mb_detect_encoding mb_convert_case iconv* utf8_* basename dirname pathinfo realpath parse_str parse_url
	url* rawurl* http_build_query base* quoted_printable_* convert_* sscanf pack unpack range escapeshell* getenv ini_get token_* number_format
	get_* gettype class_* *_exists defined is_* ctype_* json_* serialize var_* print_r array_* in_array count sizeof version_compare levenshtein
	similar_text soundex metaphone ord chr *val abs ceil floor round fmod pow sqrt bin* dec* hex* octdec md5* sha1* crc32 hash hash_equals hash_hmac
	hash_init hash_update hash_final hash_copy uniqid date* gmdate idate getdate localtime *mktime checkdate timezone_* spl_object_* extension_loaded
	file file_get_contents filesize file*time fileperms filetype stat lstat readfile glob scandir fread fwrite fput* fget* fscanf feof fseek ftell fstat rewind`

const streamsHarmless = "stream_get_* stream_is_local stream_resolve_include_path"

// TestEffectsOnRealPHP checks that no Reads adds a holder to an argument, and no Converts to any but a string.
func TestEffectsOnRealPHP(t *testing.T) {
	if _, err := exec.LookPath(*phpBinary); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	folder := t.TempDir()
	run := func(input string, args ...string) string {
		command := exec.CommandContext(t.Context(), *phpBinary, append([]string{"-n", "-d", "allow_url_fopen=0"}, args...)...)
		command.Dir, command.Stdin = folder, strings.NewReader(input)
		out, err := command.Output()
		if err != nil {
			t.Fatalf("php: %v: %s", err, out)
		}
		return string(out)
	}
	var names []string
	for name := range strings.FieldsSeq(run("", "-r", `echo implode(' ', get_defined_functions()['internal']);`)) {
		list := harmless
		if strings.HasPrefix(name, "stream_") {
			list = streamsHarmless
		}
		if Lookup(name).Effect >= Converts && fit(list, name, false) > 0 {
			names = append(names, name)
		}
	}
	probe, err := filepath.Abs("testdata/probe.php")
	if err != nil {
		t.Fatal(err)
	}
	called, keepStrings := 0, 0
	for line := range strings.Lines(run(strings.Join(names, " "), probe)) {
		switch name, fact, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case fact == "called":
			called++
		case fact == "string" && Lookup(name).Effect == Converts:
			keepStrings++
		default:
			t.Errorf("%s adds a holder to a %s, which its effect denies", name, fact)
		}
	}
	if t.Logf("%d of %d functions returned; %d kept a string", called, len(names), keepStrings); called < 250 || keepStrings < 10 {
		t.Error("the probe has stopped seeing what it should")
	}
}
