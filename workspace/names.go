package workspace

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// quotesAdvice answers the commonest slip: in double quotes, TOML reads the \t of App\table as a tab.
const quotesAdvice = " (put a name with backslashes in single quotes)"

// nameKind is a kind of PHP name that zvalens.toml can hold. In any of them * stands for any text.
type nameKind struct {
	what, example string
	form          *regexp.Regexp
}

const (
	identifier = `[\w*[:^ascii:]]+`
	qualified  = identifier + `(\\` + identifier + `)*`
)

var (
	className    = nameKind{"a class", `App\Cache\*`, regexp.MustCompile(`^` + qualified + `$`)}
	functionName = nameKind{"a function or method", `App\Importer::importRow`, regexp.MustCompile(`^` + qualified + `(::` + identifier + `)?$`)}
	// Not every holder is a property, so this refuses only a member that lacks its dollar sign.
	holderName = nameKind{"a holder", `App\Bus::$listeners`, regexp.MustCompile(`^[^:]+$|[$*(]`)}
)

func (k nameKind) parse(key, text string) (string, error) {
	name := strings.TrimPrefix(text, `\`)
	if k == functionName {
		name = strings.TrimSuffix(name, "()")
	}
	switch {
	case strings.ContainsFunc(name, unicode.IsControl):
		return "", fmt.Errorf("%s: %q has a control character%s", key, text, quotesAdvice)
	case !k.form.MatchString(name):
		return "", fmt.Errorf(`%s: "%s" does not name %s, as '%s' does`, key, text, k.what, k.example)
	}
	return name, nil
}

func (k nameKind) list(key string, value any) ([]string, error) {
	notAList := fmt.Errorf("%s must be a list, such as ['%s']", key, k.example)
	items, ok := value.([]any)
	if !ok {
		return nil, notAList
	}
	var names []string
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			return nil, notAList
		}
		name, err := k.parse(key, text)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// namePattern matches names as PHP compares them: letter case counts only in a variable or property.
func namePattern(glob string) *regexp.Regexp {
	pattern := strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\$`, `(?-i)\$`).Replace(regexp.QuoteMeta(glob))
	return regexp.MustCompile(`(?is)^\\?` + pattern + `$`)
}
