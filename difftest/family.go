package difftest

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed families/*.txtar
var familyFiles embed.FS

// family is a table of related constructs for the generator. README.md gives its format.
type family struct {
	name         string
	declarations []string // each may use those before it
	setup        []string
	statements   []string
	files        Sources
}

// Every program draws on the core family. Only open programs draw on the unknown one, and on the
// dynamic one, whose effects the analysis need not follow.
const (
	coreFamily    = "core"
	unknownFamily = "unknown"
	dynamicFamily = "dynamic"
)

func readFamilies() ([]family, error) {
	paths, err := fs.Glob(familyFiles, "families/*.txtar")
	if err != nil {
		return nil, err
	}
	var families []family
	for _, file := range paths {
		text, err := familyFiles.ReadFile(file)
		if err != nil {
			return nil, err
		}
		f := family{name: strings.TrimSuffix(path.Base(file), ".txtar"), files: Sources{}}
		for _, section := range txtar.Parse(text).Files {
			switch lines := splitLines(string(section.Data)); {
			case section.Name == "declarations":
				f.declarations = groupDeclarations(lines)
			case section.Name == "setup":
				f.setup = lines
			case section.Name == "statements":
				f.statements = lines
			case strings.HasSuffix(section.Name, ".php"):
				f.files[section.Name] = string(section.Data)
			default:
				return nil, fmt.Errorf("%s: unknown section %q", file, section.Name)
			}
		}
		families = append(families, f)
	}
	return families, nil
}

// groupDeclarations joins indented members and closing braces to the line that opened them.
func groupDeclarations(lines []string) []string {
	var declarations []string
	for _, line := range lines {
		if line == "}" || strings.HasPrefix(line, " ") {
			declarations[len(declarations)-1] += "\n" + line
		} else {
			declarations = append(declarations, line)
		}
	}
	return declarations
}
