//go:build js && wasm

// Command wasm is the playground's analysis. It gives its worker one function, zvalensAnswer, from JSON to JSON.
package main

import (
	"runtime/debug"
	"syscall/js"

	"zvalens/playground/session"
)

func main() {
	// The collector shares the one thread with the analysis, and the live heap is small.
	debug.SetGCPercent(400)
	var s session.Session
	js.Global().Set("zvalensAnswer", js.FuncOf(func(_ js.Value, arguments []js.Value) any {
		return string(s.Answer([]byte(arguments[0].String())))
	}))
	select {}
}
