package view

import (
	"fmt"
	"slices"

	"zvalens/analysis/dump"
	"zvalens/analysis/facts"
	"zvalens/analysis/heap"
	"zvalens/analysis/ir"
	"zvalens/analysis/zend"
)

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// countBoxes counts cells as they are drawn: in PHP 5 an array and its zval are one value.
func (d *drawing) countBoxes(cells []heap.ID, noun string) string {
	drawn, folded := 0, 0
	for _, id := range cells {
		if c := d.m.Get(id); d.drawn[id] {
			drawn++
		} else if c != nil && (c.Sort != heap.Plain || c.IsObject() || !d.m.Boxed()) {
			folded++
		}
	}
	if folded > 0 {
		return fmt.Sprintf("%s (%d not drawn)", plural(drawn+folded, noun), folded)
	}
	return plural(drawn, noun)
}

// collectorSteps shows the model's own passes over the drawn heap.
func (d *drawing) collectorSteps() []facts.CollectorStep {
	m := d.m
	if !m.Engine.Has(zend.Collects) || m.Buffer.Len() == 0 || m.Lost() {
		return nil
	}
	trial := m.Examine(m.Buffer.Roots())
	if len(trial.Garbage) == 0 && d.fn.Traits&ir.IsScript == 0 { // a function sees too little of the buffer for that to mean anything
		return nil
	}
	buffered := "The root buffer holds "
	if d.fn.Traits&ir.IsScript == 0 || m.LostCells {
		buffered += "at least "
	}
	isGarbage := func(id heap.ID) bool { return slices.Contains(trial.Garbage, id) }
	lostHolds := map[heap.ID]int32{}
	for _, id := range trial.Garbage {
		m.Get(id).Holds(func(held heap.ID) { lostHolds[held]++ })
	}
	step := func(stage, text string, mark func(heap.ID) (string, int32)) facts.CollectorStep {
		s := facts.CollectorStep{Stage: stage, Text: text, Marks: map[string]string{}, Count: map[string]string{}}
		for _, id := range d.order {
			if _, reached := trial.Counts[id]; !reached {
				continue
			}
			c := m.Get(id)
			label, rc := mark(id)
			if label != "" {
				s.Marks[nodeID(id)] = label
			}
			n := int(rc - c.Lent)
			s.Count[nodeID(id)] = dump.Count{Least: n, Most: n, Outside: c.Has(heap.Outside), Unbounded: c.Has(heap.Disturbed)}.Number()
		}
		return s
	}
	settled := func(garbage string) func(heap.ID) (string, int32) {
		return func(id heap.ID) (string, int32) {
			if isGarbage(id) {
				return garbage, 0
			}
			return "live", m.Get(id).RC - lostHolds[id]
		}
	}
	outcome := "Nothing is left at zero, so nothing is freed."
	if len(trial.Garbage) > 0 {
		outcome = "What is still at zero is garbage, and is freed: " + d.countBoxes(trial.Garbage, "counted value") + "."
	}
	if slices.ContainsFunc(trial.Garbage, func(id heap.ID) bool { return m.Get(id).Has(heap.Finalizes) }) {
		outcome += " Destructors run first."
	}
	if trial.Unsure {
		outcome += " A ring with unknown holders is freed only if it has none."
	}
	return []facts.CollectorStep{
		step("roots", buffered+d.countBoxes(trial.Roots, "value")+": arrays and objects that lost a holder but not their last.",
			func(id heap.ID) (string, int32) {
				if slices.Contains(trial.Roots, id) {
					return "root", m.Get(id).RC
				}
				return "", m.Get(id).RC
			}),
		step("trial", "The collector follows the arrows from the roots, and subtracts 1 from a count for each arrow.",
			func(id heap.ID) (string, int32) { return "grey", trial.Counts[id] }),
		step("restore", "If a count is still above zero, something else holds that value. It and all that it holds are live, and get their counts back.",
			settled("garbage")),
		step("free", outcome, settled("freed")),
	}
}
