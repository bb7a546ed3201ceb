package lsp

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestNeovimWithTheDocumentedConfiguration(t *testing.T) {
	if _, err := exec.LookPath("nvim"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	page, err := os.ReadFile("../docs/editors.md")
	check(t, err)
	configuration := regexp.MustCompile("(?s)```lua\r?\n(.*?)```").FindSubmatch(page)
	if configuration == nil {
		t.Fatal("docs/editors.md has no Lua")
	}
	home := t.TempDir()
	save(t, home, "init.lua", string(configuration[1]))
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", home, "..").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	const first = "/* 中文 😀 */ $a = array('hello');"
	dir := folder(t, map[string]string{
		"composer.json": `{"require": {"php": "^7.1"}}`,
		"a.php":         "\ufeff<?php\r\n" + first + " // é\r\n$a[] = &$a;\r\nunset($a);\r\n",
	})
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	nvim := exec.CommandContext(ctx, "nvim", "--clean", "--headless", "-n", "-l", "testdata/neovim.lua",
		filepath.Join(home, "init.lua"), filepath.Join(dir, "a.php"))
	nvim.Env = append(os.Environ(), "PATH="+home+string(os.PathListSeparator)+os.Getenv("PATH"), "XDG_STATE_HOME="+home)
	var complaints strings.Builder
	nvim.Stderr = &complaints
	output, err := nvim.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}

	var seen struct {
		Hints              map[string]string
		Code, Hover, Fixed string
		Line               int
	}
	check(t, json.Unmarshal(output, &seen))
	equal(t, "$a rc 2", seen.Hints[first])
	contains(t, seen.Hints["unset($a);"], "leaked")
	equal(t, "cycle-leak", seen.Code)
	equal(t, 4, seen.Line)
	contains(t, seen.Hover, "a: (refcount=2, is_ref=0)=array", "IS_ARRAY", "PHP 7.4")
	equal(t, "// zvalens-ignore cycle-leak", seen.Fixed)
}
