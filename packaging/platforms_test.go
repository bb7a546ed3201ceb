package packaging_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var emulate = flag.Bool("emulate", false, "run the binaries of other platforms under Wine and QEMU")

const (
	owner = "<?php\nclass Owner\n{\n    public $part;\n    function __construct() { $this->part = new Part($this); }\n}\n"
	part  = "<?php\nclass Part\n{\n    public $owner, $hook;\n    function __construct($owner) { $this->owner = $owner; }\n" +
		"    function hook() { $this->hook = fn () => 1; }\n}\n"
)

func crossBuild(t *testing.T, system, processor string) string {
	t.Helper()
	if !*emulate {
		t.Skip("needs -emulate")
	}
	binary := filepath.Join(t.TempDir(), "zvalens.exe")
	newShell(t, "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0").run(0, "go", "build", "-C", repository(t), "-trimpath", "-ldflags", "-s -w", "-o", binary, ".")
	return binary
}

// exercise checks a project, opens one of its files under each spelling of its folder, then fixes it and writes its baseline.
func exercise(project shell, zvalens []string, folderURIs ...string) {
	t := project.t
	project.write("composer.json", "{}")
	project.write("src/Owner.php", owner)
	project.write("src/Part.php", part)
	contains(t, project.run(1, append(zvalens, "check")...), "src/Owner.php:5:30: warning cycle")
	for _, root := range folderURIs {
		for _, folder := range folderURIs {
			e := startEditor(t, project.command(append(zvalens, "lsp")...), root)
			e.open(folder+"/src/Owner.php", owner)
			warning := e.await(`"code":"cycle"`) // which takes Part.php, from the index
			contains(t, warning, `"uri":"`+folder+`/src/Owner.php"`)
			contains(t, warning, `/src/Part.php"`)
			e.send(`"id":2,"method":"textDocument/hover","params":{"textDocument":{"uri":"` + root + `/src/Owner.php"},"position":{"line":4,"character":31}}`)
			contains(t, e.await(`"id":2`), "refcount")
			e.quit()
		}
	}
	contains(t, project.run(1, append(zvalens, "check", "--fix")...), "Fixed 1 place")
	project.run(0, append(zvalens, "check", "--write-baseline")...)
	project.run(0, append(zvalens, "check")...)
	if left := project.run(0, "ls", ".", "src"); strings.Count(left, "zvalens") != 1 || strings.Count(left, ".php") != 2 {
		t.Errorf("temporary files are left:\n%s", left)
	}
}

func TestLinuxOnARM(t *testing.T) {
	binary, project := crossBuild(t, "linux", "arm64"), newShell(t)
	exercise(project, []string{need(t, "qemu-aarch64"), binary}, "file://"+project.dir)
}

func TestWindows(t *testing.T) {
	zvalens := []string{"wine", crossBuild(t, "windows", "amd64")}
	prefix := t.TempDir()
	wine := newShell(t, "WINEPREFIX="+prefix, "WINEDEBUG=-all")
	wine.run(0, need(t, "wineboot"), "--init")
	t.Cleanup(func() { waitForWine(wine) })
	wine.run(0, need(t, "x86_64-w64-mingw32-gcc"), "-shared", filepath.Join(repository(t), "packaging/testdata/bcryptprimitives.c"),
		"-o", filepath.Join(prefix, "drive_c/windows/system32/bcryptprimitives.dll"))
	in := func(dir string) shell {
		must(t, os.MkdirAll(filepath.Join(prefix, dir), 0o755))
		return shell{t, filepath.Join(prefix, dir), wine.env}
	}

	project := in("drive_c/My Code")
	exercise(project, zvalens, "file:///c%3A/My%20Code", "file:///C:/My%20Code")
	project.write("zvalens.toml", "exclude = ['Part.php']")
	contains(t, project.run(1, append(zvalens, "check", "--no-baseline", `C:\My Code\src`, `c:\My Code\src\Owner.php`)...), "1 warning in 1 PHP file")

	// The home folder is no project, however it is spelled, so nothing beside an open file is indexed.
	home := in("drive_c/users/" + strings.TrimSpace(wine.run(0, "id", "-un")))
	home.write("composer.json", "{}")
	home.write("Owner.php", owner)
	home.write("Part.php", part)
	home.run(2, append(zvalens, "check")...)
	home.run(0, append(zvalens, "check", `c:\USERS\`+filepath.Base(home.dir)+`\Owner.php`)...)

	share := in("dosdevices/unc/server/share/app")
	share.write("composer.json", "{}")
	share.write("Owner.php", owner)
	share.write("Part.php", part)
	contains(t, wine.run(1, append(zvalens, "check", `\\server\share\app\Owner.php`)...), "//server/share/app/Part.php:5")
	share.write("main.php", "<?php require __DIR__ . '/lib/a.php'; xdebug_debug_zval('a');")
	share.write("lib/a.php", "<?php require __DIR__ . '/../b.php';")
	share.write("b.php", "<?php $a = 7;")
	if got := wine.run(0, append(zvalens, "dump", `\\server\share\app\main.php`)...); got != "a: (refcount=0, is_ref=0)=7\n" {
		t.Errorf("through includes on a share, got %q", got)
	}
	e := startEditor(t, wine.command(append(zvalens, "lsp")...), "file://server/share/app")
	e.open("file://server/share/app/Owner.php", owner)
	contains(t, e.await(`"code":"cycle"`), `"file://server/share/app/Part.php"`)
	e.quit()
}

// waitForWine lets the prefix's server end before its folder is removed. The test's context is over by then.
func waitForWine(wine shell) {
	cmd := exec.Command("wineserver", "--wait")
	cmd.Env = append(cmd.Environ(), wine.env...)
	must(wine.t, cmd.Run())
}
