package ignore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"zvalens/analysis"
	"zvalens/analysis/facts"
)

// Unused returns the remark on a comment or a rule that hides nothing.
func Unused(place facts.Place, subject, message string) facts.Finding {
	return facts.Finding{Place: place, Code: facts.CodeUnusedIgnore, Severity: facts.Information, Subject: subject, Message: message}
}

// unusedComments reports the comments that hid none of a file's findings. shown are those that are left.
func unusedComments(file *analysis.File, comments []suppression, shown []facts.Finding, fullyAnalysed bool) (unused []facts.Finding) {
	report := func(s *suppression) {
		if message := s.complaint(file, shown, fullyAnalysed); message != "" {
			unused = append(unused, Unused(s.Place, s.code, message))
		}
	}
	for i := range comments {
		s, excused := &comments[i], false
		if s.code == facts.CodeUnusedIgnore || s.complaint(file, shown, fullyAnalysed) == "" {
			continue
		}
		for j := range comments {
			if other := &comments[j]; other.code == facts.CodeUnusedIgnore && other.isWellFormed() && (other.line == s.line || contains(other.covered, s.Start)) {
				other.used, excused = true, true
			}
		}
		if !excused {
			report(s)
		}
	}
	// A comment that lists unused-ignore beside another code says that it may or may not be needed.
	for i, s := range comments {
		hasCompany := slices.ContainsFunc(comments, func(other suppression) bool { return other.Place == s.Place && other.code != s.code })
		if s.code == facts.CodeUnusedIgnore && !hasCompany {
			report(&comments[i])
		}
	}
	return unused
}

// complaint says what is wrong with a comment, if anything.
func (s *suppression) complaint(file *analysis.File, shown []facts.Finding, fullyAnalysed bool) string {
	switch {
	case !s.isWellFormed():
		return fmt.Sprintf("%s%s means nothing: write %[1]s or %[1]s-file.", ignoreMarker, s.suffix)
	case s.code == "":
		return "This comment names no code, so it hides nothing. Write one after it, as in " + ignoreMarker + " cycle."
	case !slices.Contains(facts.Codes, s.code):
		if s.mayBeReason && nearestCode(s.code) == "" {
			return ""
		}
		return UnknownCode(s.code)
	case s.used || !fullyAnalysed:
		return ""
	}
	if i := slices.IndexFunc(shown, func(f facts.Finding) bool { return s.reaches(file, f.Place) }); i >= 0 {
		return fmt.Sprintf("This comment names %s, but the finding on line %d is %s.", s.code, shown[i].Line, shown[i].Code)
	}
	return fmt.Sprintf("This comment hides nothing: there is no %s finding where it applies.", s.code)
}

// UnknownCode says that there is no such code, and which may be meant.
func UnknownCode(code string) string {
	if near := nearestCode(code); near != "" {
		return fmt.Sprintf("There is no code %q: did you mean %s?", code, near)
	}
	return fmt.Sprintf("There is no code %q. The codes are %s.", code, strings.Join(facts.Codes, ", "))
}

// maxSlips is how many letters may differ in a misspelling. Swapping two counts twice.
const maxSlips = 2

func nearestCode(word string) string {
	for _, code := range facts.Codes {
		if levenshtein.ComputeDistance(word, code) <= maxSlips {
			return code
		}
	}
	return ""
}
