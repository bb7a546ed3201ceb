package measure

import "slices"

const (
	// mostStringSlack is the unused room in a short string from sprintf() or json_encode(), which PHP gives 320 or 256 bytes.
	mostStringSlack = 320 - 32
	// leastEntryBytes is a slot of a list, which between two doublings is two thirds full on average.
	leastEntryBytes = bytesPerUnit * 1.5
)

// correction sets the census's sizes right by memory_get_usage(). What the census has found too much is shared arrays and
// strings, which it counts once for each holder. What it has missed is in the values that it cannot weigh, if those multiply.
type correction struct {
	shared      float64 // the share of arrays and strings that was counted too often
	opaqueBytes float64 // for each value of unknown size
	stringSlack float64 // for each string
	unexplained float64 // for each job
}

func fitSizes(growths []*growth, t timeline, m memory) (fit correction) {
	var data, opaque, strings float64
	actualData := slices.Clone(m.missed)
	for _, g := range growths {
		if isRising(g.trend) {
			data, opaque, strings = data+t.rate(g.dataBytes), opaque+t.rate(g.opaque), strings+t.rate(g.strings)
			for i := range actualData {
				actualData[i] += g.dataBytes[i]
			}
		}
	}
	switch {
	case m.residual < 0 && data > 0:
		fit.shared = min(1, max(0, 1-t.slope(actualData)/data))
	case m.residual <= 0:
	case m.mayBeGarbage && !slices.ContainsFunc(growths, (*growth).isHidden):
		fit.unexplained = m.residual
	case opaque > 0:
		fit.opaqueBytes = m.residual / opaque
	case m.residual <= strings*mostStringSlack:
		fit.stringSlack = m.residual / strings
	default:
		fit.unexplained = m.residual
	}
	return fit
}

// bytesOf returns a holder's size at each census.
func (fit correction) bytesOf(g *growth, entry string, counts []float64) []float64 {
	leastEntry := leastEntryBytes
	if entry == "byte" {
		leastEntry = 1
	}
	bytes := make([]float64, len(counts))
	for i := range bytes {
		data := max((1-fit.shared)*g.dataBytes[i], min(g.dataBytes[i], leastEntry*counts[i]))
		bytes[i] = g.objectBytes[i] + data + fit.opaqueBytes*g.opaque[i] + fit.stringSlack*g.strings[i]
		if g.isHidden() { // another holder may have been given all its bytes
			bytes[i] = max(bytes[i], leastEntry*counts[i])
		}
	}
	return bytes
}
