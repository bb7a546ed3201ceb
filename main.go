// Command zvalens shows what PHP does with memory: reference counts, copies and leaking cycles.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"os"

	"zvalens/cli"
)

// manifest gives every way of building the same version, also those that take no flags.
//
//go:embed package.json
var manifest []byte

func main() {
	var product struct{ Version string }
	if err := json.Unmarshal(manifest, &product); err != nil {
		panic(err) // it is compiled in
	}
	os.Exit(cli.Run(context.Background(), product.Version, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
