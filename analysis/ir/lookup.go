package ir

import (
	"slices"
	"strings"

	"zvalens/analysis/syntax"
)

// This file finds things in compiled code.

// StatementAt returns the innermost statement or header that an instruction belongs to.
func (f *Func) StatementAt(pc int32) syntax.Span {
	best, pos := f.NameSpan, f.Code[pc].Pos
	size := int32(1<<31 - 1)
	for _, in := range f.Code {
		if in.Op == Stmt && in.Pos <= pos && pos < in.A && in.A-in.Pos < size {
			best, size = syntax.Span{Start: in.Pos, End: in.A}, in.A-in.Pos
		}
	}
	return best
}

// IsHead reports whether a span is the header of a compound statement.
func (f *Func) IsHead(span syntax.Span) bool {
	return slices.ContainsFunc(f.Code, func(in Instr) bool { return in.Op == Stmt && in.X == Head && in.Pos == span.Start && in.A == span.End })
}

// MayLeave reports whether the code of a loop has a way out of it, other than ending the process.
func (f *Func) MayLeave(top, end int32) bool {
	return slices.ContainsFunc(f.Code[top:end], func(in Instr) bool {
		switch in.Op {
		case Jump, JumpIf, JumpNull, IterNext:
			return in.C > end
		case Loop:
			return in.C < top
		}
		return in.Op == Return || in.Op == Throw || in.Op == Yield || in.Op == YieldFrom
	})
}

// FuncAt returns the innermost function with code at an offset, which may be Main.
func (f *File) FuncAt(offset int32) *Func {
	best := f.Main
	for _, fn := range f.Funcs {
		if fn.Code != nil && fn.Start <= offset && offset < fn.End && fn.Start >= best.Start {
			best = fn
		}
	}
	return best
}

// EndOfLoopsAround returns the end of the outermost loop around an instruction, or else the instruction.
func (f *Func) EndOfLoopsAround(pc int32) int32 {
	for end := int32(len(f.Code)) - 1; f.Traits&HasLoop != 0 && end > pc; end-- {
		if in := &f.Code[end]; in.Op == Loop && in.C <= pc {
			return end
		}
	}
	return pc
}

// Calls reports whether f calls something by the name of another function, or makes an object of a constructor's class.
func (f *Func) Calls(other *Func) bool {
	name := strings.ToLower(other.Name)
	if name == "__construct" && other.Class != nil {
		name = other.Class.Key
	}
	return slices.ContainsFunc(f.Code, func(in Instr) bool {
		callee := f.CalleeName(in)
		return callee != "" && (callee == name || in.Op == InitCall && f.Lower(in.B) == name)
	})
}

// CalleeName returns, in lower case, the function, method or class that an instruction starts a call of, or "".
func (f *Func) CalleeName(in Instr) string {
	switch {
	case in.Op == InitNew && IsConst(in.B):
		return f.Lower(in.B)
	case (in.Op == InitCall || in.Op == InitMethod || in.Op == InitStatic) && IsConst(in.C):
		return f.Lower(in.C)
	default:
		return ""
	}
}

// FullName returns a name such as App\Client::on, or that of the function around a closure.
func (f *Func) FullName() string {
	switch {
	case f.Outer != nil:
		return f.Outer.FullName()
	case f.Class != nil:
		return f.Class.Name + "::" + f.Name
	default:
		return f.Name
	}
}

// PropertyName returns the name of the property, static or not, that an instruction steps to, or "".
func (f *Func) PropertyName(step Instr) string {
	switch {
	case step.Op == StepProp && IsConst(step.B):
		return f.Const(step.B).S
	case step.Op == StepStatic && IsConst(step.C):
		return f.Const(step.C).S
	default:
		return ""
	}
}

// StaticChangedAt returns the name of the static or global that an instruction may write to, or "", and the steps from there.
func (f *Func) StaticChangedAt(pc int32) (name string, steps []Instr) {
	in := &f.Code[pc]
	if in.Op != Unset && in.Op != Assign && in.Op != MakeRef && in.Op != Bind && in.Op != Send {
		return "", nil
	}
	switch steps = f.Steps(pc); {
	case slices.Contains(f.Lasting, in.C):
		return f.VarName(in.C), steps
	case len(steps) == 0:
	case steps[0].Op == StepStatic && IsConst(steps[0].C):
		return f.Const(steps[0].C).S, steps[1:]
	case steps[0].Op == StepGlobal && IsConst(steps[0].B):
		return f.Const(steps[0].B).S, steps[1:]
	}
	return "", nil
}

// Unqualified returns a name without its namespace.
func Unqualified(name string) string { return name[strings.LastIndexByte(name, '\\')+1:] }

// ShortName returns the name of a function as a message has it: Consumer::run. For top-level code it is that of the file.
func (f *Func) ShortName() string {
	if name := f.FullName(); name != "" {
		return Unqualified(name)
	}
	return f.File.Path[strings.LastIndexByte(f.File.Path, '/')+1:]
}

// KeyOf returns a name as it is looked up: in lower case, and with no leading backslash.
func KeyOf(name string) string { return strings.ToLower(strings.TrimPrefix(name, `\`)) }
