package difftest

import (
	"fmt"
	"slices"
	"strings"

	"zvalens/analysis/facts"
)

// score compares predicted dump lines with real ones.
type score struct {
	knowable int // real lines on which every run agrees
	exact    int // of those, the ones predicted as certain, to the byte
	wrong    []mismatch
	doubted  []mismatch // knowable lines that were predicted as uncertain, or not at all
}

type mismatch struct {
	line            int // of the dump call; 0 if none was predicted
	predicted, real string
}

const noLine = "(no such line)"

// compare scores a prediction against every distinct run. A certain line must hold in all of them.
func compare(predicted []facts.DumpLine, runs [][]string) score {
	var s score
	seen := make([][]string, len(runs[0]))
	for i := range seen {
		for _, run := range runs {
			if !slices.Contains(seen[i], run[i]) {
				seen[i] = append(seen[i], run[i])
			}
		}
		if len(seen[i]) == 1 {
			s.knowable++
		}
	}
	if len(predicted) == len(seen) {
		s.addInOrder(predicted, seen)
	} else {
		s.addAligned(predicted, seen)
	}
	return s
}

func holds(line facts.DumpLine, seen []string) bool {
	return line.Certain && len(seen) == 1 && line.Text == seen[0]
}

// addInOrder pairs lines by position. Either side may have lines left over.
func (s *score) addInOrder(predicted []facts.DumpLine, seen [][]string) {
	for i := range max(len(predicted), len(seen)) {
		line, texts := facts.DumpLine{Text: noLine}, []string(nil)
		if i < len(predicted) {
			line = predicted[i]
		}
		m := mismatch{line.Line, line.Text, noLine}
		if i < len(seen) {
			texts = seen[i]
			m.real = strings.Join(texts, " OR ")
		}
		switch {
		case holds(line, texts):
			s.exact++
		case line.Certain:
			s.wrong = append(s.wrong, m)
		case len(texts) == 1:
			s.doubted = append(s.doubted, m)
		}
	}
}

// addAligned pairs lines along their longest common subsequence, so that one lost line costs one.
func (s *score) addAligned(predicted []facts.DumpLine, seen [][]string) {
	common := make([][]int, len(predicted)+1)
	for i := len(predicted); i >= 0; i-- {
		common[i] = make([]int, len(seen)+1)
		for j := len(seen) - 1; j >= 0 && i < len(predicted); j-- {
			common[i][j] = max(common[i+1][j], common[i][j+1])
			if holds(predicted[i], seen[j]) {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	gapI, gapJ := 0, 0
	for i, j := 0, 0; i < len(predicted) && j < len(seen); {
		switch {
		case holds(predicted[i], seen[j]):
			s.addInOrder(predicted[gapI:i], seen[gapJ:j])
			s.exact++
			i, j = i+1, j+1
			gapI, gapJ = i, j
		case common[i+1][j] >= common[i][j+1]:
			i++
		default:
			j++
		}
	}
	s.addInOrder(predicted[gapI:], seen[gapJ:])
}

func (s *score) add(other score) {
	s.knowable += other.knowable
	s.exact += other.exact
	s.wrong = append(s.wrong, other.wrong...)
	s.doubted = append(s.doubted, other.doubted...)
}

func (s *score) percentExact() float64 { return 100 * float64(s.exact) / float64(max(s.knowable, 1)) }

func (s *score) String() string {
	return fmt.Sprintf("exact %d/%d (%.2f%%), uncertain %d, wrong %d",
		s.exact, s.knowable, s.percentExact(), len(s.doubted), len(s.wrong))
}

// String shows both lines, with a caret under the first byte that differs.
func (m mismatch) String() string {
	same := 0
	for same < min(len(m.predicted), len(m.real)) && m.predicted[same] == m.real[same] {
		same++
	}
	return fmt.Sprintf("line %d\n  predicted %s\n  real      %s\n  %*s", m.line, m.predicted, m.real, len("predicted ")+same+1, "^")
}
