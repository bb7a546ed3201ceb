// Package result is the report of `zvalens measure`, as docs/measure.md describes it. It starts no process.
// Its strings name the user's code and are not escaped: whoever shows one escapes it.
package result

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// Version is the number of the format. Fields may be added without changing it.
const Version = 1

// Verdict is what a run showed.
type Verdict string

// The verdicts.
const (
	Grows     Verdict = "grows"
	Steady    Verdict = "steady"
	Undecided Verdict = "undecided"
	NoJob     Verdict = "no-job" // only for a process: nothing in it repeated
)

// Ending is why the command stopped.
type Ending string

// The endings.
const (
	Exited      Ending = "exit"
	Interrupted Ending = "interrupt"
	TimeIsUp    Ending = "time"
)

// Report is one run of a command.
type Report struct {
	Version    int       `json:"version"`
	Root       string    `json:"root"` // the folder that paths are relative to
	Verdict    Verdict   `json:"verdict"`
	Ended      Ending    `json:"ended"`
	ExitStatus int       `json:"exitStatus"` // the command's, or -1 if a signal ended it
	Processes  []Process `json:"processes"`
	Findings   []Finding `json:"findings"`
	Notes      []string  `json:"notes"` // what could not be watched, a sentence each
}

// Process is one PHP process.
type Process struct {
	PID     int     `json:"pid"`
	Group   int     `json:"group"` // equal for processes with the same script, job, verdict and holders
	Script  string  `json:"script"`
	PHP     string  `json:"php"`
	Forked  bool    `json:"forked"`
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"` // why it is undecided, as a sentence

	Job        *Place `json:"job,omitempty"` // the loop or function whose passes were counted
	Jobs       int    `json:"jobs"`
	Idled      bool   `json:"idled"`                // passes that only polled an empty queue are left out of Jobs, and some next to them
	OtherLoops []Loop `json:"otherLoops,omitempty"` // before or after the jobs

	BytesPerJob            float64 `json:"bytesPerJob"`
	UnexplainedBytesPerJob float64 `json:"unexplainedBytesPerJob"` // the part of BytesPerJob that is in no holder
	NativeBytesPerJob      float64 `json:"nativeBytesPerJob"`      // a further rise that memory_get_usage() does not count
	MemoryLimit            int     `json:"memoryLimit"`            // 0 for none
	JobsAtLimit            int     `json:"jobsAtLimit,omitempty"`  // the job at which this rate reaches it
	OutOfMemory            *Place  `json:"outOfMemory,omitempty"`  // where it was reached
	Garbage                Garbage `json:"garbage"`
	Series                 []Point `json:"series"` // of the whole process

	Holders []Holder `json:"holders"` // those that grow steadily, the fastest first
	Others  []Holder `json:"others"`  // those that grew in some other way: see Trend
}

// Loop is a long loop in which memory rose, and which was not taken for the job.
type Loop struct {
	Place
	Passes       int     `json:"passes"`
	BytesPerPass float64 `json:"bytesPerPass"`
}

// Garbage is what a job leaves in rings, for the collector.
type Garbage struct {
	Known        bool    `json:"known"` // false if the unexplained bytes may be garbage, or garbage may hide some
	ValuesPerJob float64 `json:"valuesPerJob"`
	BytesPerJob  float64 `json:"bytesPerJob"`
	CollectorOff bool    `json:"collectorOff"`
}

// Kind is what sort of thing a holder, or a step towards one, is.
type Kind string

// The kinds.
const (
	Property       Kind = "property"
	StaticProperty Kind = "static-property"
	StaticVariable Kind = "static-variable"
	Global         Kind = "global"
	Local          Kind = "local" // a parameter too
	Capture        Kind = "capture"
	Table          Kind = "table" // one of PHP's own, such as its shutdown functions
	This           Kind = "this"  // only for a step: the object of a running method or of a closure
)

// Trend is how a holder's size went.
type Trend string

// The trends.
const (
	Growing  Trend = "growing"
	Slowing  Trend = "slowing"  // still rising, at under half its earlier rate
	Late     Trend = "late"     // rising at the end, and not throughout
	Levelled Trend = "levelled" // warm-up, or a cache that reached its cap
	Flushed  Trend = "flushed"
)

// Holder is something that keeps memory from one job to the next.
type Holder struct {
	Holder        string  `json:"holder"` // such as App\Bus::$listeners
	Label         string  `json:"label"`  // the same without namespaces
	Kind          Kind    `json:"kind"`
	Trend         Trend   `json:"trend"`
	Entry         string  `json:"entry"` // what it gains: "closure", "array", "string", "value", "byte" or a class
	EntriesPerJob float64 `json:"entriesPerJob"`
	BytesPerJob   float64 `json:"bytesPerJob"`
	Places        []Place `json:"places"`
	Path          []Step  `json:"path"` // from a root to the holder, which is the last step
	Series        []Point `json:"series"`
}

// Step is one link of the path that keeps a holder alive.
type Step struct {
	Kind    Kind   `json:"kind"`
	Owner   string `json:"owner,omitempty"` // the class or function that it belongs to
	Name    string `json:"name"`            // such as $listeners
	Element bool   `json:"element"`         // the path goes on through one of its entries
}

// Point is a size after some number of jobs.
type Point struct {
	Jobs    int `json:"jobs"`
	Entries int `json:"entries,omitempty"`
	Bytes   int `json:"bytes"`
}

// Status is what the run says of a finding of `zvalens check`.
type Status string

// The statuses.
const (
	Confirmed  Status = "confirmed"
	Flat       Status = "flat"
	Reached    Status = "reached" // by a process that gave no verdict on it
	NotReached Status = "not-reached"
	Garbaged   Status = "garbage" // a ring finding whose code the jobs ran, while they left garbage
)

// Finding is a static finding, set against the run.
type Finding struct {
	Place
	Code   string `json:"code"`
	Holder string `json:"holder,omitempty"`
	Status Status `json:"status"`
}

// Parse reads a report that was saved with --format json.
func Parse(text []byte) (*Report, error) {
	var report Report
	if err := json.Unmarshal(text, &report); err != nil {
		return nil, fmt.Errorf("it is not a JSON report of zvalens measure: %w", err)
	}
	switch {
	case report.Version > Version:
		return nil, fmt.Errorf("it has format %d, and this zvalens reads format %d: upgrade zvalens", report.Version, Version)
	case report.Version < 1 || report.Root == "":
		return nil, errors.New("it is not a JSON report of zvalens measure: it has no version or no root")
	}
	return &report, nil
}

// Path returns the full path of a place's file. That of a file in a phar begins with phar://.
func (r *Report) Path(place Place) string {
	if filepath.IsAbs(place.File) || strings.Contains(place.File, "://") {
		return place.File
	}
	return path.Join(r.Root, place.File)
}
