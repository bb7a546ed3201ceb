// Command zvalens shows what PHP does with memory: reference counts, copies and leaking cycles.
package main

import (
	"context"
	"os"

	"zvalens/cli"
)

// version is set for a release with -ldflags "-X main.version=1.2.3".
var version = "dev"

func main() {
	os.Exit(cli.Run(context.Background(), version, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
