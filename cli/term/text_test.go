package term_test

import (
	"encoding/json"
	"strings"
	"testing"

	"zvalens/cli/term"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"$a → 数 😀 \uFFFD":       "$a → 数 😀 \uFFFD",
		"\x1b[2J\x07\x00\x7f":   `\x1B[2J\x07\x00\x7F`,
		"a\r\nb\t":              `a\r\nb\t`,
		"caf\xe9 \x9b \xe6\x95": `caf\xE9 \x9B \xE6\x95`,
		"\u009b\u202e\u2028":    `\u{9B}\u{202E}\u{2028}`,
	} {
		if got := term.Escape(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestCodeExpandsTabsByWidth(t *testing.T) {
	if got := term.Code("\uFEFF\t数\tx"); got != "    数  x" {
		t.Errorf("got %q", got)
	}
}

func TestJSONIsSafeAndExact(t *testing.T) {
	const name = "a\x1b\u009b\u202e\x7f→.php"
	var out strings.Builder
	if err := term.WriteJSON(&out, name); err != nil {
		t.Fatal(err)
	}
	var back string
	line := strings.TrimSpace(out.String())
	if err := json.Unmarshal([]byte(line), &back); err != nil || back != name || term.Escape(line) != line {
		t.Errorf("got %q, %v", line, err)
	}
}
