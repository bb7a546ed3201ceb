package workspace

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"zvalens/analysis"
)

// This file reads what tells how a project is run, besides composer.json and Symfony's services.

func stubPatterns(value any) (patterns []string, err error) {
	list, ok := value.([]any)
	for _, item := range list {
		pattern, isText := item.(string)
		ok, patterns = ok && isText && doublestar.ValidatePattern(pattern), append(patterns, pattern)
	}
	if !ok {
		return nil, errors.New(`stubs must be a list of patterns, such as ["tools/zvalens/*.stub"]`)
	}
	return patterns, nil
}

// readStubs refuses a stub that is half-written, since a worker that is not seen would pass for one that does not grow.
func (p *Project) readStubs() (texts [][]byte, err error) {
	for _, pattern := range p.config.stubs {
		paths := glob(p.Root, pattern)
		if paths == nil {
			return nil, &SettingError{Path: p.ConfigPath(), Message: fmt.Sprintf("the stubs pattern %q matches no file.%s", pattern, analysis.Suggestion(pattern, p.stubFiles()))}
		}
		p.described = append(p.described, paths...)
		for _, path := range paths {
			text, err := ReadText(path)
			if err != nil {
				return nil, err
			} else if IsPHP(path) {
				return nil, &SettingError{Path: path, Message: "end this stub's name in .stub, or its classes would be read as the real ones"}
			} else if analysis.Parse(path, text).ProblemCount() > 0 {
				return nil, &SettingError{Path: path, Message: "this stub is not valid PHP"}
			} else if slip := analysis.SlipInStub(text); slip != "" {
				return nil, &SettingError{Path: path, Message: slip}
			}
			texts = append(texts, text)
		}
	}
	return texts, nil
}

// stubFiles returns, from the root, the files near it that a pattern may have been meant for.
func (p *Project) stubFiles() (names []string) {
	for _, path := range glob(p.Root, "{*,*/*,*/*/*}.stub") {
		names = append(names, Rel(p.Root, path))
	}
	return names
}

func (p *Project) isStub(file string) bool {
	return slices.ContainsFunc(p.config.stubs, func(pattern string) bool { return doublestar.MatchUnvalidated(join(p.Root, pattern), file) })
}

// FrankenPHP runs a worker where its Caddyfile says so, with no package to show it.
const caddyfiles = "{.,*}/*Caddyfile"

var workerDirective = regexp.MustCompile(`(?m)^\s*worker\b`)

// readRuntimes returns the names by which stubs know the runtimes that are no packages.
func (p *Project) readRuntimes() []string {
	if !slices.Contains(p.composer.packages, "symfony/runtime") {
		return nil
	}
	for _, path := range glob(p.Root, caddyfiles) {
		if text, err := ReadText(path); err == nil && workerDirective.Match(text) {
			p.described = append(p.described, path)
			return []string{"frankenphp worker"}
		}
	}
	return nil
}
