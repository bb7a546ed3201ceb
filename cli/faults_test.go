package cli_test

import (
	"os"

	"zvalens/analysis/check"
	"zvalens/analysis/check/registry"
	"zvalens/analysis/ir"
)

// No input is known to cause an internal error, so a script asks for one: in the function that PANIC_IN names, or with
// PANIC_IN=check in the work on the whole program.
func init() {
	where := os.Getenv("PANIC_IN")
	if where == "" {
		return
	}
	registry.Checks = append(registry.Checks, check.Check{
		Function: func(_ check.Pass, fn *ir.Func) []check.Report {
			if fn.Name == where {
				panic("on purpose")
			}
			return nil
		},
		File: func(check.Pass, *ir.File) []check.Report {
			if where == "check" {
				panic("on purpose")
			}
			return nil
		},
	})
}
