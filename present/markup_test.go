package present

import "testing"

func TestProse(t *testing.T) {
	for given, want := range map[string]string{
		"Copy-on-write: PHP 8.2 shares it (rc 2..3, n+1).": "Copy-on-write: PHP 8.2 shares it (rc 2..3, n+1).",
		"$a and $this->log hold it, as does A::__get().":   "`$a` and `$this->log` hold it, as does `A::__get()`.",
		"$a → [1] → $a":            "`$a` → `[1]` → `$a`",
		"see www.example.com or `": "see `www.example.com` or `` ` ``",
		"1. a\n\xe9\u202e":         "`1`. `a\\n\\xe9\\u202e`",
	} {
		if got := (Markdown{}).prose(given); got != want {
			t.Errorf("%q became %q, not %q", given, got, want)
		}
	}
}
