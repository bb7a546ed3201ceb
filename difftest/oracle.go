package difftest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

// OracleCase is a program with the output that real engines gave.
type OracleCase struct {
	Program Sources
	Runs    map[string][][]string // by engine, the lines of each distinct run
}

// ReadOracleCase reads a file in the format of testdata/oracle.
func ReadOracleCase(path string) (OracleCase, error) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		return OracleCase{}, err
	}
	c := OracleCase{Program: Sources{}, Runs: map[string][][]string{}}
	for _, section := range archive.Files {
		if strings.HasSuffix(section.Name, ".php") {
			c.Program[section.Name] = string(section.Data)
			continue
		}
		engines, _, _ := strings.Cut(section.Name, ":")
		for engine := range strings.FieldsSeq(engines) {
			c.Runs[engine] = append(c.Runs[engine], splitLines(string(section.Data)))
		}
	}
	if _, ok := c.Program[Entry]; !ok {
		return OracleCase{}, fmt.Errorf("%s has no section named %s", path, Entry)
	}
	return c, nil
}

// Record runs the case at path on LiveEngines and returns the file with their output added. It
// refuses a case that has output already, because a recording is evidence and is never updated.
func Record(ctx context.Context, path string) ([]byte, error) {
	c, err := ReadOracleCase(path)
	if err != nil {
		return nil, err
	}
	if len(c.Runs) > 0 {
		return nil, fmt.Errorf("%s is recorded already: delete its output sections to record it again", path)
	}
	archive, err := txtar.ParseFile(path)
	if err != nil {
		return nil, err
	}
	var previous []string
	for _, engine := range LiveEngines {
		lines, err := RunDumps(ctx, c.Program, engine, nil)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s on %s: %w", path, engine, err)
		case len(lines) == 0:
			return nil, fmt.Errorf("%s prints nothing on %s", path, engine)
		case slices.Equal(lines, previous):
			archive.Files[len(archive.Files)-1].Name += " " + engine
		default:
			archive.Files = append(archive.Files, txtar.File{Name: engine, Data: []byte(strings.Join(lines, "\n") + "\n")})
		}
		previous = lines
	}
	return txtar.Format(archive), nil
}
