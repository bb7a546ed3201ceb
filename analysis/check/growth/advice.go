package growth

import (
	"zvalens/analysis/check"
	"zvalens/analysis/facts"
	"zvalens/analysis/growth"
	"zvalens/analysis/ir"
	"zvalens/analysis/syntax"
)

var sources = map[growth.Source]string{
	growth.FromInput:    "comes from the input",
	growth.FromChance:   "comes from the clock or from chance",
	growth.FromCounter:  "comes from a counter",
	growth.FromIdentity: "is that of a new object",
}

// newKeyOf returns a sentence, after a space, on the key that is new each time, or "" if the holder is only appended to.
func newKeyOf(pass check.Pass, g *growth.Growth) string {
	why := sources[g.Source]
	if why == "" || g.Kind == growth.Text {
		return ""
	}
	if key := keyText(pass, g); key != "" {
		return " The key " + key + " " + why + "."
	}
	return " Its key " + why + "."
}

// keyText returns the new key as the write spells it, or "".
func keyText(pass check.Pass, g *growth.Growth) string {
	write := g.Write()
	in := write.Func.Code[write.PC]
	if in.Op < ir.Assign || in.Op > ir.MakeRef || in.Len == 0 || g.Step < 0 || !pass.Jobs.Reports(write.Func.File) {
		return ""
	}
	source := "<?php " + pass.TextOf(write) + ";"
	place := syntax.Parse([]byte(source)).Body[0]
	for place.Kind != syntax.Dim && place.Kind != syntax.Prop && len(place.Kids) > 0 && place.Kids[0] != nil {
		place = place.Kids[0]
	}
	for i := len(write.Func.Steps(write.PC)) - 1; i > g.Step && len(place.Kids) > 0; i-- {
		place = place.Kids[0]
	}
	if place.Kind != syntax.Dim || place.Kids[1] == nil || place.Kids[1].End-place.Kids[1].Start > maxKeyText {
		return ""
	}
	return source[place.Kids[1].Start:place.Kids[1].End]
}

const maxKeyText = 60

// costOf returns a sentence, after a space, on the least that a holder gains, or "".
func costOf(g *growth.Growth) string {
	switch {
	case g.Bytes == 0 || g.Job == nil:
		return ""
	case g.Always:
		return " Each " + g.Job.Unit + " adds at least " + facts.Size{Bytes: g.Bytes}.String() + "."
	}
	return " Each entry takes at least " + facts.Size{Bytes: g.Bytes}.String() + "."
}

// remedyFor returns the fix that fits a holder, as a sentence.
func remedyFor(g *growth.Growth) string {
	switch {
	case g.Remedy != "":
		return g.Remedy
	case g.Kind == growth.Listeners:
		return "Register it once, or remove that same callback when the work is done."
	case g.Kind == growth.Chain:
		return "Keep what you need of the last one, and not the object."
	case g.Kind == growth.Buckets:
		return "Unset the key too, once its array is empty."
	case g.Source == growth.FromIdentity && g.Kind == growth.Map:
		return "Use a WeakMap, or unset the key when the object is done with."
	case g.Source == growth.FromCounter && g.Kind == growth.Map:
		return "Unset the key when its work is done, on the failing path too."
	case g.Kind == growth.Map:
		return "Cap its size, or empty it after each job."
	default:
		return "Empty it after each job, or keep only its end."
	}
}
