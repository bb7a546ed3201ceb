package session

import (
	"bytes"
	"context"
	"fmt"
	"maps"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
	"zvalens/ignore"
	"zvalens/present"
)

// view is the file at one moment, on one engine.
type view struct {
	snapshot *analysis.Snapshot
	file     *analysis.File
	engine   zend.Engine
	offsets  offsets
}

type place struct {
	From int `json:"from"`
	To   int `json:"to"`
	Line int `json:"line"`
}

func (v view) span(span facts.Span) place {
	return place{v.offsets.toUnits(span.Start), v.offsets.toUnits(span.End), v.file.Line(span.Start)}
}

// locate returns nil for a place that is zero, or in a built-in class.
func (v view) locate(at facts.Place) *place {
	if at.Path != path {
		return nil
	}
	return new(v.span(at.Span))
}

type hint struct {
	At    int    `json:"at"`
	Label string `json:"label"`
}

func (v view) hints(ctx context.Context, switched map[facts.HintKind]bool) ([]hint, error) {
	all, err := v.snapshot.Hints(ctx, path, facts.Span{End: len(v.file.Text())}, v.engine)
	kinds := present.DefaultHintKinds()
	maps.Copy(kinds, switched)
	var shown []hint
	for _, h := range all {
		if label := present.HintLabel(h, kinds); label != "" {
			shown = append(shown, hint{v.offsets.toUnits(h.Offset), label})
		}
	}
	return shown, err
}

type finding struct {
	Place      place          `json:"place"`
	Code       string         `json:"code"`
	Severity   facts.Severity `json:"severity"`
	Message    string         `json:"message"`
	Related    []note         `json:"related"`
	Fixes      []fix          `json:"fixes"`
	HeapAction string         `json:"heapAction,omitempty"`
}

type note struct {
	Place *place `json:"place,omitzero"`
	Text  string `json:"text"`
}

type fix struct {
	Title string `json:"title"`
	Edits []edit `json:"edits"`
}

type edit struct {
	From   int    `json:"from"`
	To     int    `json:"to"`
	Insert string `json:"insert"`
}

// findings include syntax errors, unlike an editor's: the page has no other tool to report them.
func (v view) findings(ctx context.Context, standing *analysis.Standing) ([]finding, error) {
	all, err := v.snapshot.Findings(ctx, path, v.engine)
	standing.Follow(v.file)
	shown := v.missingTag()
	for _, f := range ignore.Filter(v.file, standing.With(v.file, v.engine, all), nil) {
		item := finding{
			Place: v.span(present.Underlined(f, v.file.Text())), Code: f.Code, Severity: f.Severity,
			Message: present.Printable(f.Message), Fixes: v.fixes(f), HeapAction: present.HeapAction(f),
		}
		for _, related := range f.Related {
			item.Related = append(item.Related, note{v.locate(related.Place), present.Printable(related.Text)})
		}
		shown = append(shown, item)
	}
	return shown, err
}

// missingTag is for code that was pasted without its first line. To PHP that is a page of text, and no error.
func (v view) missingTag() []finding {
	text := v.file.Text()
	if len(bytes.TrimSpace(text)) == 0 || bytes.Count(text, []byte("<?")) > bytes.Count(text, []byte("<?xml")) {
		return nil
	}
	return []finding{{
		Place: v.span(v.file.LineSpan(1)), Code: facts.CodeSyntax, Severity: facts.Warning,
		Message: "The code does not start with <?php, so PHP would print it as text instead of running it.",
		Fixes:   []fix{{Title: "Add <?php", Edits: []edit{{Insert: "<?php\n"}}}},
	}}
}

func (v view) fixes(f facts.Finding) (offered []fix) {
	all := v.snapshot.Fixes(f, v.engine)
	if comment, ok := ignore.Fix(v.file, f); ok {
		all = append(all, comment)
	}
	for _, one := range all {
		item := fix{Title: present.Printable(one.Title)}
		for _, change := range one.Edits {
			if at := v.locate(change.Place); at != nil {
				item.Edits = append(item.Edits, edit{at.From, at.To, change.Text})
			}
		}
		if len(item.Edits) == len(one.Edits) {
			offered = append(offered, item)
		}
	}
	return offered
}

type outputLine struct {
	Place   *place `json:"place,omitzero"`
	Text    string `json:"text"`
	Certain bool   `json:"certain"`
}

func (v view) output(ctx context.Context) ([]outputLine, error) {
	dumps, err := v.snapshot.Dump(ctx, path, v.engine)
	var lines []outputLine
	for _, dump := range dumps {
		lines = append(lines, outputLine{v.locate(dump.Place), present.PrintableLines(dump.Text), dump.Certain})
	}
	return lines, err
}

type hover struct {
	Place    place        `json:"place"`
	Markdown string       `json:"markdown"`
	Dump     present.Dump `json:"dump"`
}

func (v view) hover(ctx context.Context, at int) (*hover, error) {
	found, err := v.snapshot.Hover(ctx, path, v.offsets.toBytes(at), v.engine)
	if found == nil {
		return nil, err
	}
	links := present.Links{Document: path, WholeDump: "dump:", Heap: "heap:", Line: func(to facts.Place) string {
		if at := v.locate(to); at != nil {
			return fmt.Sprint("offset:", at.From)
		}
		return ""
	}}
	return &hover{v.span(found.Span), present.Hover(present.Markdown{}, found, links), present.WholeDump(found)}, nil
}

func (v view) heaps(ctx context.Context, at int, versions []string) (heaps []present.Heap[place], _ error) {
	for _, version := range versions {
		engine, err := zend.NewEngine(version, v.engine.OPcache())
		if err != nil {
			return nil, err
		}
		graph, err := v.snapshot.Graph(ctx, path, v.offsets.toBytes(at), engine)
		if graph == nil {
			return nil, err
		}
		heaps = append(heaps, present.NewHeap(graph, v.locate))
	}
	return heaps, nil
}
