package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"zvalens/analysis/syntax"
	"zvalens/workspace"
)

const (
	longFileLines    = 5000
	typicalFileLines = 500
	fewestBodies     = 5 // so that a table of data is never the file edited
)

// project is a folder of the corpus, and what a survey found in it.
type project struct {
	Dir           string
	Files, Lines  int
	Functions     int // in the files that check reports on
	Floor         time.Duration
	Long, Typical sample
	Spread        []sample // evenly over its files

	tour *tour // nil until a part needs it
}

// sample is the file nearest to some length.
type sample struct {
	Path      string
	Lines     int
	Bodies    []int // the offset after the opening brace of each function
	ParseTime time.Duration
}

func findProjects(ctx context.Context, corpus string) ([]project, error) {
	folders := strings.Split(*names, ",")
	if *names == "" {
		entries, err := os.ReadDir(corpus)
		if err != nil {
			return nil, err
		}
		folders = nil
		for _, entry := range entries {
			if entry.IsDir() {
				folders = append(folders, entry.Name())
			}
		}
	}
	if len(folders) == 0 {
		return nil, fmt.Errorf("%s holds no folder", corpus)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	projects := make([]project, len(folders))
	for i, folder := range folders {
		args := []string{"-survey", "-runs", strconv.Itoa(*runs), "-saves", strconv.Itoa(*saves), filepath.Join(corpus, folder)}
		survey, err := measure(exec.CommandContext(ctx, self, args...), 0)
		if err == nil {
			err = json.Unmarshal(survey.stdout, &projects[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return projects, nil
}

// printSurvey runs in a process of its own, on one core. The floor leaves out the reading of files.
func printSurvey(ctx context.Context, dir string) error {
	runtime.GOMAXPROCS(1)
	settings, err := workspace.Open(dir)
	if err != nil {
		return err
	}
	paths, _, err := workspace.Discover(ctx, dir)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return fmt.Errorf("%s holds no PHP file", dir)
	}
	texts := make([][]byte, len(paths))
	for i, path := range paths {
		if texts[i], err = os.ReadFile(path); err != nil {
			return err
		}
	}
	p := project{Dir: dir, Files: len(paths)}
	p.Floor = fastest(func() {
		for _, text := range texts {
			syntax.ParseOnly(text)
		}
	})
	var editable []sample
	for i, text := range texts {
		file := sample{Path: paths[i], Lines: bytes.Count(text, []byte("\n"))}
		p.Lines += file.Lines
		if !settings.Reports(file.Path) {
			continue
		}
		eachFunction(syntax.Parse(text), func(body *syntax.Node) {
			p.Functions++
			if text[body.Start] == '{' {
				file.Bodies = append(file.Bodies, int(body.Start)+1)
			}
		})
		if len(file.Bodies) >= fewestBodies {
			p.Long, p.Typical = nearer(longFileLines, p.Long, file), nearer(typicalFileLines, p.Typical, file)
			editable = append(editable, file)
		}
	}
	for i := 0; i < *saves && len(editable) > 0; i++ {
		p.Spread = append(p.Spread, editable[(2*i+1)*len(editable) / *saves / 2])
	}
	if i := slices.Index(paths, p.Long.Path); i >= 0 {
		p.Long.ParseTime = medianParseTime(texts[i])
	}
	return json.NewEncoder(os.Stdout).Encode(p)
}

func medianParseTime(text []byte) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	times := make([]time.Duration, 31)
	for i := range times {
		start := threadTime()
		syntax.ParseOnly(text)
		times[i] = threadTime() - start
	}
	return percentile(times, 50)
}

func nearer(lines int, a, b sample) sample {
	distance := func(s sample) int { return max(s.Lines-lines, lines-s.Lines) }
	if a.Path != "" && distance(a) <= distance(b) {
		return a
	}
	return b
}

// eachFunction visits the body of every function, method, hook and closure.
func eachFunction(file *syntax.File, visit func(body *syntax.Node)) {
	var walk func(n *syntax.Node)
	walk = func(n *syntax.Node) {
		var functions []*syntax.Func
		if n.Decl != nil && n.Decl.Class != nil {
			functions = slices.Clone(n.Decl.Class.Methods)
			for _, property := range n.Decl.Class.Props {
				functions = append(functions, property.Get, property.Set)
			}
		} else if n.Decl != nil {
			functions = append(functions, n.Decl.Func)
		}
		for _, function := range functions {
			if function != nil && function.Body != nil {
				visit(function.Body)
			}
		}
		n.EachChild(walk)
	}
	for _, statement := range file.Body {
		walk(statement)
	}
}
