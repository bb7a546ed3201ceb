package report

import (
	"encoding/xml"
	"fmt"
	"io"

	"zvalens/analysis/facts"
	"zvalens/cli/term"
)

var checkstyleSeverities = map[facts.Severity]string{facts.Error: "error", facts.Warning: "warning", facts.Information: "info"}

type checkstyleReport struct {
	XMLName xml.Name         `xml:"checkstyle"`
	Version string           `xml:"version,attr"`
	Files   []checkstyleFile `xml:"file"`
}

type checkstyleFile struct {
	Name   string            `xml:"name,attr"`
	Errors []checkstyleError `xml:"error"`
}

type checkstyleError struct {
	Line     int    `xml:"line,attr"`
	Column   int    `xml:"column,attr"`
	Severity string `xml:"severity,attr"`
	Message  string `xml:"message,attr"`
	Source   string `xml:"source,attr"`
}

// Checkstyle writes the sorted findings as Checkstyle's XML, which Jenkins, reviewdog and cs2pr read.
func (r *Report) Checkstyle(w io.Writer, version string) error {
	document := checkstyleReport{Version: version}
	for i, f := range r.Findings {
		if i == 0 || f.Path != r.Findings[i-1].Path {
			document.Files = append(document.Files, checkstyleFile{Name: term.Escape(r.path(f.Path))})
		}
		file := &document.Files[len(document.Files)-1]
		_, column := r.position(f.Path, f.Start)
		file.Errors = append(file.Errors, checkstyleError{f.Line, column, checkstyleSeverities[f.Severity], term.Escape(f.Message), "zvalens." + f.Code})
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
