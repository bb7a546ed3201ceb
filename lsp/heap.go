package lsp

import (
	"context"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"zvalens/analysis/zend"
	"zvalens/present"
)

type heapParams struct {
	Position protocol.Position `json:"position"`
	PHP      string            `json:"php"`
}

func (v *view) heap(ctx context.Context, params *heapParams) (any, error) {
	engine := v.engine
	if params.PHP != "" {
		var err error
		if engine, err = zend.NewEngine(params.PHP, engine.OPcache()); err != nil {
			return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
		}
	}
	graph, err := v.snapshot.PromptGraph(ctx, v.document.path, v.document.offset(params.Position), engine)
	if graph == nil {
		return nil, err
	}
	return present.NewHeap(graph, v.location), nil
}
