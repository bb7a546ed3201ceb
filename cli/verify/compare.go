package verify

import (
	"slices"

	"zvalens/analysis/facts"
)

// Status is how a prediction fared.
type Status string

// The statuses. A prediction that was not certain cannot differ.
const (
	Same      Status = "same"
	Different Status = "different"
	Uncertain Status = "uncertain"
)

// Pair is a prediction beside what PHP printed. Either side may be missing.
type Pair struct {
	Predicted *facts.DumpLine
	Actual    *string
	Status    Status
}

// Compare pairs predicted and actual dumps in order. After an unknown branch or loop the two lists
// may differ in length, so it looks for the pairing with the fewest differences.
func Compare(predicted []facts.DumpLine, actual []string) []Pair {
	c := comparison{predicted, actual, slices.ContainsFunc(predicted, func(line facts.DumpLine) bool { return !line.Certain })}
	var pairs []Pair
	i, j := 0, 0
	for i < len(predicted) && j < len(actual) &&
		(c.pair(i, j).Status == Same || (len(predicted)-i)*(len(actual)-j) > largestTable) {
		pairs = append(pairs, c.pair(i, j))
		i, j = i+1, j+1
	}
	c.predicted, c.actual = predicted[i:], actual[j:]
	return append(pairs, c.align()...)
}

// largestTable bounds the search. Until the rest fits, lines are paired by position.
const largestTable = 4 << 20

// absent stands for the missing side of a pair.
const absent = -1

type comparison struct {
	predicted []facts.DumpLine
	actual    []string
	open      bool // something was uncertain, so PHP may print dumps that nothing predicted
}

func (c comparison) pair(i, j int) Pair {
	pair := Pair{Status: Different}
	if i != absent {
		pair.Predicted = &c.predicted[i]
	}
	if j != absent {
		pair.Actual = &c.actual[j]
	}
	switch {
	case i == absent && c.open, i != absent && !pair.Predicted.Certain:
		pair.Status = Uncertain
	case i != absent && j != absent && pair.Predicted.Text == *pair.Actual:
		pair.Status = Same
	}
	return pair
}

// cost makes one difference outweigh any number of lines left without a partner.
func (c comparison) cost(i, j int) int {
	cost := 0
	if i == absent || j == absent {
		cost = 1
	} else if nameOf(c.predicted[i].Text) != nameOf(c.actual[j]) {
		cost = 3
	}
	if c.pair(i, j).Status == Different {
		cost += 3 * (len(c.predicted) + len(c.actual))
	}
	return cost
}

// align is an edit distance: least[i][j] is the cost of the best pairing of what follows i and j.
func (c comparison) align() []Pair {
	n, m := len(c.predicted), len(c.actual)
	least := make([][]int, n+1)
	best := func(i, j int) (cost, left, right int) {
		cost = -1
		try := func(l, r, rest int) {
			if total := c.cost(l, r) + rest; cost < 0 || total < cost {
				cost, left, right = total, l, r
			}
		}
		if i < n && j < m {
			try(i, j, least[i+1][j+1])
		}
		if i < n {
			try(i, absent, least[i+1][j])
		}
		if j < m {
			try(absent, j, least[i][j+1])
		}
		return max(cost, 0), left, right
	}
	for i := n; i >= 0; i-- {
		least[i] = make([]int, m+1)
		for j := m; j >= 0; j-- {
			least[i][j], _, _ = best(i, j)
		}
	}
	var pairs []Pair
	for i, j := 0, 0; i < n || j < m; {
		_, left, right := best(i, j)
		pairs = append(pairs, c.pair(left, right))
		if left != absent {
			i++
		}
		if right != absent {
			j++
		}
	}
	return pairs
}
