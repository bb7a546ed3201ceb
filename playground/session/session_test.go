package session

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

func ask(t testing.TB, s *Session, kind, code string, answer any) {
	t.Helper()
	message, _ := json.Marshal(question{Kind: kind, Code: code, PHP: "8.5"})
	r := reply{Answer: answer}
	if err := json.Unmarshal(s.Answer(message), &r); err != nil || r.Error != "" {
		t.Fatal(err, r.Error)
	}
}

func TestOffsetsCountAsJavaScriptDoes(t *testing.T) {
	const statement = "<?php /* é€😀 */ $a = range(1, 2);"
	var s Session
	var hints []hint
	ask(t, &s, "hints", "<?php", &hints)
	ask(t, &s, "hints", statement+" // 😀", &hints)
	if want := len(utf16.Encode([]rune(statement))); len(hints) != 1 || hints[0].At != want {
		t.Errorf("got %v, not one hint at %d", hints, want)
	}
}

func TestABadQuestionGetsAnError(t *testing.T) {
	for message, want := range map[string]string{
		`{`:                               "unexpected EOF",
		`{"kind": "hints", "php": "4.0"}`: "unknown PHP version",
		`{"kind": "tea", "php": "8.5"}`:   "unknown question",
	} {
		var r reply
		if err := json.Unmarshal(new(Session).Answer([]byte(message)), &r); err != nil || !strings.Contains(r.Error, want) {
			t.Errorf("%s got %q, %v", message, r.Error, err)
		}
	}
}

// BenchmarkEdit is the native side of npm run playground:bench.
func BenchmarkEdit(b *testing.B) {
	text, err := os.ReadFile("testdata/shop.php")
	if err != nil {
		b.Fatal(err)
	}
	var s Session
	var times []time.Duration
	for b.Loop() {
		code := strings.Replace(string(text), "'edit", "'edit"+strings.Repeat("x", len(times)+1), 1)
		started := time.Now()
		ask(b, &s, "hints", code, new([]hint))
		times = append(times, time.Since(started))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
}
