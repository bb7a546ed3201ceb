package workspace

import (
	"encoding/xml"
	"os"
	"slices"

	"zvalens/analysis/facts"
)

// dumpPattern matches the container that Symfony has compiled, which it writes out in debug mode.
const dumpPattern = "var/cache/{dev,prod}/*DebugContainer.xml"

// readContainerDump returns the services of the newest dump that is no older than the configuration. It knows what compiler
// passes and bundles have done. A dump that cannot be read says nothing: Symfony may be writing it.
func readContainerDump(root string, dumps, configuration []string) (services []facts.Service) {
	for _, path := range slices.Backward(dumps) {
		if slices.ContainsFunc(append(configuration, join(root, lockName)), func(other string) bool { return isNewer(other, path) }) {
			continue
		}
		var dump struct {
			Services []struct {
				ID       string `xml:"id,attr"`
				Class    string `xml:"class,attr"`
				Alias    string `xml:"alias,attr"`
				Shared   string `xml:"shared,attr"`
				Abstract bool   `xml:"abstract,attr"`
				Tags     []struct {
					Name   string `xml:"name,attr"`
					Method string `xml:"method,attr"`
					Event  string `xml:"event,attr"`
				} `xml:"tag"`
			} `xml:"services>service"`
		}
		if text, err := os.ReadFile(path); err != nil || xml.Unmarshal(text, &dump) != nil {
			continue
		}
		for _, s := range dump.Services {
			service := facts.Service{ID: serviceName(s.ID), Class: serviceName(s.Class), Alias: serviceName(s.Alias), Unshared: s.Shared == "false", IsManual: true}
			for _, tag := range s.Tags {
				service.Tags = append(service.Tags, facts.Tag(tag))
			}
			if !s.Abstract {
				services = append(services, service)
			}
		}
		break
	}
	return services
}

func isNewer(path, than string) bool {
	a, errA := os.Stat(path)
	b, errB := os.Stat(than)
	return errA == nil && errB == nil && a.ModTime().After(b.ModTime())
}
