// Command record adds the output of real PHP to new oracle cases:
//
//	go run ./difftest/record testdata/oracle/more/NAME.txtar...
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"zvalens/difftest"
)

func main() {
	if err := record(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func record(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return errors.New("usage: record CASE.txtar [CASE.txtar ...]")
	}
	if err := difftest.CheckPHP(ctx); err != nil {
		return err
	}
	var failures []error
	for _, path := range paths {
		text, err := difftest.Record(ctx, path)
		if err == nil {
			err = os.WriteFile(path, text, 0o600)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
