package result

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

var namespaces = regexp.MustCompile(`[\w\x80-\x{10FFFF}]+\\`)

// Short takes the namespaces out of a name.
func Short(name string) string { return namespaces.ReplaceAllString(name, "") }

// Number spells a count, as in 2,400.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Size spells bytes in the units of php.ini, as in 640 B, 1.1 KB and 128 MB.
func Size(bytes float64) string {
	units := []string{"B", "KB", "MB", "GB"}
	for math.Round(bytes) >= 1000 && len(units) > 1 {
		bytes, units = bytes/1024, units[1:]
	}
	return decimal(bytes) + " " + units[0]
}

func decimal(x float64) string {
	if x >= 10 {
		return Number(int(math.Round(x)))
	}
	return strconv.FormatFloat(math.Round(x*10)/10, 'f', -1, 64)
}

// Gain spells what a holder gains, as in "+1 closure for each job" and "+1 array for every 20 jobs".
func (h Holder) Gain() string {
	count, each := decimal(h.EntriesPerJob), "each job"
	if h.EntriesPerJob > 0 && h.EntriesPerJob < 2.0/3 {
		count, each = "1", fmt.Sprintf("every %s jobs", Number(int(math.Round(1/h.EntriesPerJob))))
	}
	entry := Short(h.Entry)
	if count != "1" && entry == strings.ToLower(entry) {
		entry += "s"
	} else if count != "1" {
		entry += " objects"
	}
	return fmt.Sprintf("+%s %s for %s", count, entry, each)
}

// KeptBy spells the path to a holder's owner, as in Container::$instance → $instances[…] → RateBus. It is empty for a root.
func (h Holder) KeptBy() string {
	var parts []string
	for i, step := range h.Path {
		part := step.Name
		switch {
		case i == len(h.Path)-1 && i == 0:
			return ""
		case i == 0 && step.Kind == This:
			part = "the running " + step.Owner
		case i == len(h.Path)-1 && i == 1 && h.Path[0].Kind == This:
			continue
		case i == len(h.Path)-1:
			part = step.Owner
		case i == 0 || step.Kind != Property:
			part = step.String()
		}
		if step.Element {
			part = strings.Replace(part, step.Name, step.Name+"[…]", 1)
		}
		parts = append(parts, Short(part))
	}
	return strings.Join(parts, " → ")
}

// String spells a step as a holder is named.
func (s Step) String() string {
	switch {
	case s.Kind == Table:
		return "PHP's " + s.Name
	case s.Kind == Property || s.Kind == StaticProperty:
		return s.Owner + "::" + s.Name
	case s.Kind == StaticVariable:
		return "static " + s.Name + " in " + s.Owner
	case s.Owner == "":
		return s.Name
	}
	return s.Name + " in " + s.Owner
}

// Rate is Gain with the bytes, as in "+1 closure for each job, about 528 B".
func (h Holder) Rate() string {
	rate := h.Gain() + ", about " + Size(h.BytesPerJob)
	if !strings.HasSuffix(h.Gain(), "each job") {
		rate += " a job"
	}
	return rate
}
