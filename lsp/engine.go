package lsp

import (
	"cmp"
	"context"

	"go.lsp.dev/jsonrpc2"

	"zvalens/analysis/zend"
)

type engineResult struct {
	PHP      string   `json:"php"`
	OPcache  bool     `json:"opcache"`
	Source   string   `json:"source"`
	Versions []string `json:"versions"`
}

func (s *server) engine(_ context.Context, params *documentParams) (any, error) {
	path, err := params.path()
	if err != nil {
		return nil, err
	}
	chosen, project := s.currentSettings(), s.projects.of(path)
	engine := project.engine(chosen)
	source := chosen.phpSource
	if chosen.php == "" {
		source = project.VersionSource()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if own, isSet := s.ownEngines[path]; isSet {
		engine, source = own, "this document"
	}
	return engineResult{PHP: engine.Version(), OPcache: engine.OPcache(), Source: source, Versions: zend.Versions}, nil
}

type setEngineParams struct {
	documentParams
	PHP     string `json:"php"`
	OPcache bool   `json:"opcache"`
}

// setEngine gives one document an engine of its own, so that trying another leaves the settings alone.
func (s *server) setEngine(_ context.Context, params *setEngineParams) (any, error) {
	path, err := params.path()
	if err != nil {
		return nil, err
	}
	engine, err := zend.NewEngine(cmp.Or(params.PHP, zend.DefaultVersion), params.OPcache)
	if err != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
	}
	s.mu.Lock()
	s.ownEngines[path] = engine
	s.mu.Unlock()
	s.engineMayHaveChanged()
	return nil, nil
}
