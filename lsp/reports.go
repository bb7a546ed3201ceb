package lsp

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"zvalens/measure/result"
	"zvalens/present"
	"zvalens/workspace"
)

// measured is a holder that grew in a run of `zvalens measure`. It never changes.
type measured struct {
	result.Holder
	// places have the paths that the editor knows. The first is where the holder is listed as a problem.
	places []result.Place
}

func (m measured) isIn(path string) bool {
	return slices.ContainsFunc(m.places, func(place result.Place) bool { return place.File == path })
}

type reportParams struct {
	URI string `json:"uri"`
}

type reportResult struct {
	Verdict  result.Verdict     `json:"verdict"`
	Message  string             `json:"message"`
	Location *protocol.Location `json:"location,omitzero"`
}

// openReport shows the results of a saved run in place of any before. A file that is refused leaves those.
func (s *server) openReport(_ context.Context, params *reportParams) (any, error) {
	parsed, err := uri.ParseStrict(params.URI)
	if err != nil || !parsed.IsFile() {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, "invalid parameters: uri must be that of a file")
	}
	report, err := readReport(pathOf(parsed))
	if err != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed), present.Printable("Cannot open "+err.Error()))
	}
	answer, v := reportResult{Verdict: report.Verdict}, s.viewOfRoot("", noProject)
	var all []measured
	var shown, hidden []result.Holder
	for _, holder := range growingHolders(report) {
		m := measured{holder, s.placesOf(report, holder)}
		all = append(all, m)
		if now, isCurrent := v.follow(m); isCurrent {
			shown, answer.Location = append(shown, holder), cmp.Or(answer.Location, v.location(now.lines[0].Place))
		} else {
			hidden = append(hidden, holder)
		}
	}
	answer.Message = present.RunSummary(report, shown, hidden)
	s.setMeasured(all)
	return answer, nil
}

func (s *server) clearReport(context.Context, []byte) (any, error) {
	s.setMeasured(nil)
	return nil, nil
}

func (s *server) setMeasured(all []measured) {
	s.mu.Lock()
	s.measured = all
	s.mu.Unlock()
	s.factsMayHaveChanged()
}

func readReport(path string) (*result.Report, error) {
	text, err := workspace.ReadText(path)
	if err != nil {
		return nil, err
	}
	report, err := result.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

// growingHolders gives each holder once, as it was in the process that did most jobs.
func growingHolders(report *result.Report) (holders []result.Holder) {
	seen := map[[2]string]bool{}
	byJobs := func(a, b result.Process) int { return b.Jobs - a.Jobs }
	for _, process := range slices.SortedStableFunc(slices.Values(report.Processes), byJobs) {
		for _, holder := range process.Holders {
			key := [2]string{holder.Holder}
			if len(holder.Places) > 0 {
				key[1] = holder.Places[0].File // two scripts may each have a $log
			}
			if !seen[key] {
				seen[key], holders = true, append(holders, holder)
			}
		}
	}
	return holders
}

// placesOf returns the places of a holder that are on this machine. A warning that the run confirmed comes first,
// and then the user's own lines, from the adding statement outwards.
func (s *server) placesOf(report *result.Report, holder result.Holder) (places []result.Place) {
	all := slices.Clone(holder.Places)
	for _, finding := range report.Findings {
		isAt := func(place result.Place) bool { return place.File == finding.File && place.Line == finding.Line }
		if finding.Status == result.Confirmed && (finding.Holder == holder.Holder || slices.ContainsFunc(holder.Places, isAt)) {
			all = append(all, finding.Place)
		}
	}
	for _, place := range all {
		if place.File = s.localPath(report, place); place.Scope != nil && existsOnDisk(place.File) {
			places = append(places, place)
		}
	}
	roles := []result.Role{"", result.Adds, result.Calls, result.Makes, result.Declares} // the place of a finding has none
	rank := func(place result.Place) int {
		if s.isUsersOwn(place.File) {
			return slices.Index(roles, place.Role)
		}
		return len(roles) + slices.Index(roles, place.Role)
	}
	slices.SortStableFunc(places, func(a, b result.Place) int { return rank(a) - rank(b) })
	return places
}

// isUsersOwn is false in vendor/, and for a library elsewhere on the machine.
func (s *server) isUsersOwn(path string) bool {
	return slices.ContainsFunc(s.projects.currentFolders(), func(folder string) bool {
		project := s.projects.around(folder)
		return workspace.Within(project.Root, path) && project.Reports(path)
	})
}

// localPath finds the file of a place. PHP resolves links, which an editor does not, and the run may have been
// in a container or on another machine.
func (s *server) localPath(report *result.Report, place result.Place) string {
	path, folders := workspace.Abs(report.Path(place)), s.projects.currentFolders()
	for _, folder := range folders {
		if real, err := filepath.EvalSymlinks(folder); err == nil && workspace.Within(workspace.Abs(real), path) {
			return workspace.Abs(filepath.Join(folder, workspace.Rel(workspace.Abs(real), path)))
		}
	}
	for _, folder := range folders {
		if here := workspace.Abs(filepath.Join(s.projects.around(folder).Root, place.File)); workspace.Exists(here) {
			return here
		}
	}
	return path
}
