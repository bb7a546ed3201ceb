package workspace

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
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
		if text, err := os.ReadFile(path); err == nil {
			if services, err = servicesInXML(text); err == nil {
				break
			}
		}
	}
	for i := range services {
		services[i].IsManual = true // it has the tags that autoconfiguration has added
	}
	return services
}

// servicesInXML reads a dump, or a file of the configuration. One of routes or mappings has none.
func servicesInXML(text []byte) (services []facts.Service, err error) {
	var container struct {
		Services []struct {
			ID        string `xml:"id,attr"`
			Class     string `xml:"class,attr"`
			Alias     string `xml:"alias,attr"`
			Shared    string `xml:"shared,attr"`
			Decorates string `xml:"decorates,attr"`
			Abstract  bool   `xml:"abstract,attr"`
			Tags      []struct {
				Name   string `xml:"name,attr"`
				Method string `xml:"method,attr"`
				Event  string `xml:"event,attr"`
			} `xml:"tag"`
		} `xml:"services>service"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(text, nil)))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // only names matter, which are ASCII
	if err := decoder.Decode(&container); err != nil {
		return nil, err
	}
	for _, s := range container.Services {
		service := facts.Service{ID: serviceName(s.ID), Alias: serviceName(s.Alias), Unshared: s.Shared == "false", Decorates: serviceName(s.Decorates)}
		if s.Alias == "" {
			service.Class = serviceName(cmp.Or(s.Class, s.ID))
		}
		for _, tag := range s.Tags {
			service.Tags = append(service.Tags, facts.Tag(tag))
		}
		if !s.Abstract {
			services = append(services, service)
		}
	}
	return services, nil
}

func isNewer(path, than string) bool {
	a, errA := os.Stat(path)
	b, errB := os.Stat(than)
	return errA == nil && errB == nil && a.ModTime().After(b.ModTime())
}
