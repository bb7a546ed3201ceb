package measure

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

//go:embed probe/*.php
var probeFiles embed.FS

// installed is the probe, in a folder that only this user can read.
type installed struct{ dir string }

func install(address, secret string) (*installed, error) {
	dir, err := os.MkdirTemp("", "zvalens-")
	if err != nil {
		return nil, err
	}
	p := &installed{dir}
	if p.dir, err = filepath.Abs(dir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	// PHP reads this file last, and ${name} there is the value that its other files have set.
	files := map[string]string{"link": address + " " + secret, "empty": "", "zvalens.ini": strings.Join(p.settings(), "\n") + "\n"}
	names, _ := fs.Glob(probeFiles, "probe/*")
	for _, name := range names {
		text, _ := probeFiles.ReadFile(name) // it is compiled in
		files[filepath.Base(name)] = string(text)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600); err != nil {
			p.remove()
			return nil, err
		}
	}
	return p, nil
}

func (p *installed) remove() { os.RemoveAll(p.dir) }

// refusal is why a PHP that loaded the probe could not use it, if there was one.
func (p *installed) refusal() string {
	text, _ := os.ReadFile(filepath.Join(p.dir, "refused"))
	return string(text)
}

func (p *installed) file(name string) string { return filepath.ToSlash(filepath.Join(p.dir, name)) }

// settings make PHP load the probe, and keep the program's own values for it. MainScript.php says why a file is appended.
func (p *installed) settings() []string {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`).Replace
	empty := `"php://filter/read=/resource=` + quoted(p.file("empty")) + `"`
	return []string{
		`zvalens.prepend="${auto_prepend_file}"`, `zvalens.append="${auto_append_file}"`, "zvalens.empty=" + empty,
		`auto_prepend_file="` + quoted(p.file("prepend.php")) + `"`, "auto_append_file=" + empty,
	}
}

func (p *installed) command(ctx context.Context, words []string, c *code) *exec.Cmd {
	args := words[1:]
	if phpName.MatchString(filepath.Base(words[0])) {
		args = p.phpArguments(args, c)
	}
	cmd := exec.CommandContext(ctx, words[0], args...)
	const variable = "PHP_INI_SCAN_DIR"
	folders := p.dir
	if others, isSet := os.LookupEnv(variable); !isSet || others != "" { // an empty item stands for PHP's usual folder
		folders = others + string(os.PathListSeparator) + p.dir
	}
	cmd.Env = append(os.Environ(), variable+"="+folders)
	return cmd
}

var phpName = regexp.MustCompile(`(?i)^php[-\d.]*(\.exe)?$`)

// phpOptionsWithValues are those of PHP's options that take the next word.
var phpOptionsWithValues = []string{"-c", "--php-ini", "-d", "--define", "-f", "--file", "-r", "--run", "-z", "--zend-extension"}

// phpArguments loads the probe in spite of the options that would keep it out: -n, -r and -d auto_prepend_file.
func (p *installed) phpArguments(args []string, c *code) []string {
	args = slices.Clone(args)
	var again []string // the settings that the options have overridden
	settings := p.settings()
	end := 0
	for ; end < len(args) && strings.HasPrefix(args[end], "-") && args[end] != "--"; end++ {
		option := args[end]
		if slices.Contains(phpOptionsWithValues, option) && end+1 < len(args) {
			end++
		}
		switch {
		case option == "-n" || option == "--no-php-ini":
			again = settings
		case (option == "-r" || option == "--run") && args[end] != option:
			args[end] = c.rewriteCommandLine(args[end], p.file("prepend.php"))
		case strings.Contains(args[end], "auto_prepend_file=") && again == nil:
			again = []string{settings[0], settings[3]}
		}
	}
	for _, setting := range slices.Backward(again) {
		args = slices.Insert(args, end, "-d", setting)
	}
	return args
}
