package main

import (
	"time"

	"golang.org/x/sys/unix"
)

// threadTime is the CPU time of the calling thread, to which the goroutine must be locked.
func threadTime() time.Duration { return readClock(unix.CLOCK_THREAD_CPUTIME_ID) }

// processTime is the CPU time of a process. Its clock is named as clock_getcpuclockid does it.
func processTime(pid int) time.Duration { return readClock(int32(^pid<<3 | 2)) }

func readClock(clock int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(clock, &now) // it fails only for a process that has ended, whose request fails too
	return time.Duration(now.Nano())
}
