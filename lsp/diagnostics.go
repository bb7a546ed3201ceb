package lsp

import (
	"context"
	"errors"
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"zvalens/analysis"
	"zvalens/analysis/facts"
	"zvalens/analysis/zend"
	"zvalens/present"
	"zvalens/workspace"
)

const diagnosticSource = "zvalens"

// foundIn remembers a document's findings, since editors ask for code actions at every move of the cursor.
type foundIn struct {
	snapshot *analysis.Snapshot
	engine   zend.Engine
	findings []facts.Finding
}

// findings returns those that the user is to see in the document. Without standing, those of the code exactly as it is.
func (v *view) findings(ctx context.Context, standing *analysis.Standing) ([]facts.Finding, error) {
	path := v.document.path
	if v.vanished {
		return nil, nil
	} else if !v.project.owns(path) {
		return v.withMeasuredFindings(path, nil), nil
	}
	last := v.document.lastFindings.Load()
	if last == nil || last.snapshot != v.snapshot || last.engine != v.engine {
		found, err := v.snapshot.Findings(ctx, path, v.engine)
		if err != nil {
			return nil, err
		}
		last = &foundIn{v.snapshot, v.engine, found}
		v.document.lastFindings.Store(last)
	}
	return v.shown(ctx, path, v.withStanding(standing, path, last.findings))
}

// withStanding adds the findings of a file that have gone only because an open document is half typed.
func (v *view) withStanding(standing *analysis.Standing, path string, found []facts.Finding) []facts.Finding {
	if standing == nil {
		return found
	}
	standing.Retain(slices.Collect(maps.Keys(v.open)))
	for _, open := range slices.SortedFunc(maps.Values(v.open), func(a, b *document) int { return a.serial - b.serial }) {
		if file := v.snapshot.File(open.path); file != nil {
			standing.Follow(file)
		}
	}
	return standing.With(v.snapshot.File(path), v.engine, found)
}

// shown filters all the findings of a file, and adds what was measured there.
func (v *view) shown(ctx context.Context, path string, findings []facts.Finding) ([]facts.Finding, error) {
	file, review := v.snapshot.File(path), v.project.Review()
	others := workspace.SourceIn(ctx, v.snapshot, func(path string) zend.Engine { return v.projects.of(path).engine(v.settings) })
	// Syntax errors are left to the editor's other tools, since half-typed code is normal there.
	// Until the project is indexed, the finding that a comment hides may be yet to come.
	shown := slices.DeleteFunc(review.Shown(review.Filter(file, refusalAsRemark(file, findings)), others), func(f facts.Finding) bool {
		return f.Code == facts.CodeSyntax || f.Code == facts.CodeUnusedIgnore && v.indexing
	})
	return v.withMeasuredFindings(path, shown), ctx.Err()
}

// refusalAsRemark keeps the reason why a whole file has no hints, which no other tool would give.
func refusalAsRemark(file *analysis.File, findings []facts.Finding) (kept []facts.Finding) {
	for _, finding := range findings {
		if finding.Code == facts.CodeSyntax && file.Refusal() != "" {
			finding.Code, finding.Severity = facts.CodeIncomplete, facts.Information
		}
		kept = append(kept, finding)
	}
	return kept
}

func (v *view) diagnostics(ctx context.Context, standing *analysis.Standing) ([]protocol.Diagnostic, error) {
	if reason := v.document.lost; reason != nil {
		return []protocol.Diagnostic{v.diagnostic(facts.Finding{
			Place: facts.Place{Path: v.document.path}, Code: facts.CodeIncomplete, Severity: facts.Information,
			Message: "Not analysed until it is opened again, because an edit was lost: " + reason.Error() + ".",
		})}, nil
	}
	findings, err := v.findings(ctx, standing)
	return v.diagnosticsOf(findings), err
}

func (v *view) diagnosticsOf(findings []facts.Finding) []protocol.Diagnostic {
	diagnostics := make([]protocol.Diagnostic, len(findings))
	for i, finding := range findings {
		diagnostics[i] = v.diagnostic(finding)
	}
	return diagnostics
}

func diagnosticAt(place protocol.Range, finding facts.Finding) protocol.Diagnostic {
	return protocol.Diagnostic{
		Range:    place,
		Severity: severityOf(finding),
		Code:     protocol.String(finding.Code),
		Source:   protocol.NewOptional(diagnosticSource),
		Message:  protocol.String(present.Printable(finding.Message)),
	}
}

func (v *view) diagnostic(finding facts.Finding) protocol.Diagnostic {
	mapper := v.mapperOf(finding.Path)
	diagnostic := diagnosticAt(mapper.rangeOf(present.Underlined(finding, mapper.text)), finding)
	diagnostic.CodeDescription = v.client.explanationOf(finding.Code)
	for _, note := range finding.Related {
		if location := v.location(note.Place); location != nil {
			diagnostic.RelatedInformation = append(diagnostic.RelatedInformation,
				protocol.DiagnosticRelatedInformation{Location: *location, Message: present.Printable(note.Text)})
		}
	}
	return diagnostic
}

func severityOf(finding facts.Finding) protocol.DiagnosticSeverity {
	switch {
	case finding.Severity == facts.Error:
		return protocol.DiagnosticSeverityError
	case finding.Severity == facts.Warning:
		return protocol.DiagnosticSeverityWarning
	case finding.Code == facts.CodeIncomplete:
		return protocol.DiagnosticSeverityHint // stays out of the list of problems
	default:
		return protocol.DiagnosticSeverityInformation
	}
}

// settingDiagnostic places a fault in zvalens.toml, composer.json or a baseline on its line.
func settingDiagnostic(fault error) (path string, _ protocol.Diagnostic) {
	line, message := 1, fault.Error()
	if setting, ok := errors.AsType[*workspace.SettingError](fault); ok {
		path, line, message = setting.Path, max(setting.Line, 1), setting.Message
	} else if unread, ok := errors.AsType[*workspace.ReadError](fault); ok {
		path, message = unread.Path, unread.Err.Error()
	}
	return path, protocol.Diagnostic{
		Range:    wholeLine(line),
		Severity: protocol.DiagnosticSeverityError,
		Source:   protocol.NewOptional(diagnosticSource),
		Message:  protocol.String(present.Printable(message)),
	}
}

func ruleDiagnostics(findings []facts.Finding) []protocol.Diagnostic {
	diagnostics := []protocol.Diagnostic{}
	for _, finding := range findings {
		diagnostics = append(diagnostics, diagnosticAt(wholeLine(finding.Line), finding))
	}
	return diagnostics
}

func wholeLine(line int) protocol.Range {
	return protocol.Range{Start: protocol.Position{Line: uint32(line - 1)}, End: protocol.Position{Line: uint32(line)}}
}
