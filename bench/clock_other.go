//go:build !linux

package main

import "time"

var started = time.Now()

// These give the time on the wall, which on a quiet machine is near enough.

func threadTime() time.Duration     { return time.Since(started) }
func processTime(int) time.Duration { return time.Since(started) }
