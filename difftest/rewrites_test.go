package difftest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"zvalens/analysis/builtins"
	"zvalens/analysis/syntax"
)

// rewrite changes a program in a way that keeps what it leaks.
type rewrite struct {
	name  string
	apply func(r *rand.Rand, program Sources) Sources
}

var rewrites = []rewrite{
	{"rename", rename},
	{"forward", eachFile(forward)},
	{"reorder", eachFile(reorder)},
	{"pad", eachFile(pad)},
	{"unrelated", addUnrelated},
	{"move", move},
}

// isDriver reports whether a file only runs the program, and is kept from the analysis.
func isDriver(path string) bool { return path == "drive.php" || strings.HasPrefix(path, "unseen/") }

// source is a file and its named declarations.
type source struct {
	text    string
	classes []*syntax.Class
	funcs   []declared
}

type declared struct {
	*syntax.Func
	class *syntax.Class // nil for a function
}

func readSource(text string) source {
	s := source{text: text}
	for _, statement := range syntax.Parse([]byte(text)).Body {
		switch statement.Kind {
		case syntax.FuncDecl:
			s.funcs = append(s.funcs, declared{Func: statement.Decl.Func})
		case syntax.ClassDecl:
			s.classes = append(s.classes, statement.Decl.Class)
			for _, method := range statement.Decl.Class.Methods {
				s.funcs = append(s.funcs, declared{method, statement.Decl.Class})
			}
		}
	}
	return s
}

func (s source) at(span syntax.Span) string { return s.text[span.Start:span.End] }

// withDoc extends the span of a declaration over its PHPDoc and attributes.
func (s source) withDoc(span syntax.Span) syntax.Span {
	for {
		before := strings.TrimRight(s.text[:span.Start], " \t\n")
		switch {
		case strings.HasSuffix(before, "*/"):
			span.Start = int32(strings.LastIndex(before, "/*"))
		case strings.HasSuffix(before, "]"):
			span.Start = int32(strings.LastIndex(before, "#["))
		default:
			return span
		}
	}
}

type splice struct {
	syntax.Span
	text string
}

func insertAt(offset int32, text string) splice {
	return splice{syntax.Span{Start: offset, End: offset}, text}
}

func eachFile(change func(*rand.Rand, source) []splice) func(*rand.Rand, Sources) Sources {
	return func(r *rand.Rand, program Sources) Sources {
		changed := maps.Clone(program)
		for _, path := range slices.Sorted(maps.Keys(program)) {
			if isDriver(path) {
				continue
			}
			splices := change(r, readSource(program[path]))
			slices.SortStableFunc(splices, func(a, b splice) int { return int(a.Start - b.Start) })
			var text strings.Builder
			done := int32(0)
			for _, s := range splices {
				text.WriteString(program[path][done:s.Start] + s.text)
				done = s.End
			}
			changed[path] = text.String() + program[path][done:]
		}
		return changed
	}
}

// parameters writes those of a function again, with no defaults and none promoted, and as arguments.
func parameters(fn *syntax.Func) (params, args string) {
	var declared, passed []string
	for _, p := range fn.Params {
		name, reference := "$"+p.Name, ""
		if p.Flags&syntax.Variadic != 0 {
			name = "..." + name
		}
		if p.Flags&syntax.ByRef != 0 {
			reference = "&"
		}
		written := typeText(p.Type)
		if p.Default != nil && p.Default.Kind == syntax.Null && written != "" && !slices.Contains(p.Type.Names, "null") && written != "mixed" {
			written += "|null"
		}
		declared, passed = append(declared, written+" "+reference+name), append(passed, name)
	}
	return strings.Join(declared, ", "), strings.Join(passed, ", ")
}

// typeText writes a type so that it means the same in any namespace.
func typeText(t syntax.Type) string {
	names := slices.Clone(t.Names)
	for i, name := range names {
		if !slices.Contains(reserved, name) {
			names[i] = `\` + name
		}
	}
	return strings.Join(names, "|")
}

// signature writes all of a function's head but its modifiers.
func signature(fn *syntax.Func, name, params string) string {
	if fn.Flags&syntax.ByRef != 0 {
		name = "&" + name
	}
	head := fmt.Sprintf("function %s(%s)", name, params)
	if fn.Flags&syntax.Static != 0 {
		head = "static " + head
	}
	if fn.Returns.Names != nil {
		head += ": " + typeText(fn.Returns)
	}
	return head
}

func returnsNothing(fn *syntax.Func) bool {
	return fn.Returns.Text == "void" || fn.Returns.Text == "never" || fn.Name == "__construct" || fn.Name == "__destruct"
}

// forward moves the body of each function to the end of a chain of up to 20 others, which only pass the call on.
func forward(r *rand.Rand, s source) (splices []splice) {
	for _, fn := range s.funcs {
		if fn.Body == nil || slices.ContainsFunc(fn.Params, func(p syntax.Param) bool { return strings.Contains(s.at(fn.Span), "unset($"+p.Name+")") }) {
			continue // a function that passed the call on would still hold that argument
		}
		params, args := parameters(fn.Func)
		doc := s.text[s.withDoc(fn.Span).Start:fn.Start]
		receiver, modifier, result := "", "", "return "
		if fn.class != nil {
			receiver, modifier = "$this->", "private "
		}
		if fn.Flags&syntax.Static != 0 {
			receiver = "self::"
		}
		if returnsNothing(fn.Func) {
			result = ""
		}
		var chain strings.Builder
		for range 1 + r.IntN(1+r.IntN(20)) {
			name := fmt.Sprintf("step%x", r.Uint32())
			fmt.Fprintf(&chain, "{ %s%s%s(%s); }\n%s%s%s ", result, receiver, name, args, doc, modifier, signature(fn.Func, name, params))
		}
		splices = append(splices, insertAt(fn.Body.Start, chain.String()))
	}
	return splices
}

var padding = []string{
	"$pad%d = %d;",
	"$pad%d = 'text' . mt_rand(0, %d);",
	"$pad%d = [mt_rand(), %d];",
	"if (mt_rand() > %[2]d) { $pad%[1]d = 1; }",
	"$pad%d = mt_rand() > %d ? 'a' : 'b';",
	"for ($pad%[1]d = 0; $pad%[1]d < mt_rand(0, 2); $pad%[1]d++) { mt_rand(0, %[2]d); }",
	"$this->pad%d = %d;",
}

const padNames = 10

// pad puts up to 500 statements between those of each function.
func pad(r *rand.Rand, s source) (splices []splice) {
	takesProperties := func(class *syntax.Class) bool {
		return class != nil && class.Flags&(syntax.Interface|syntax.Enum|syntax.Readonly) == 0
	}
	for _, class := range s.classes {
		for i := 0; i < padNames && takesProperties(class); i++ {
			splices = append(splices, insertAt(class.End-1, fmt.Sprintf("public $pad%d;\n", i)))
		}
	}
	for _, fn := range s.funcs {
		if fn.Body == nil || len(fn.Body.Kids) == 0 {
			continue
		}
		kinds := padding
		if !takesProperties(fn.class) || fn.Flags&syntax.Static != 0 {
			kinds = padding[:len(padding)-1]
		}
		for range r.IntN(1+r.IntN(1+r.IntN(500)*2)) % 501 {
			before := fn.Body.Kids[r.IntN(len(fn.Body.Kids))]
			splices = append(splices, insertAt(before.Start, fmt.Sprintf(kinds[r.IntN(len(kinds))]+"\n", r.IntN(padNames), r.IntN(100))))
		}
	}
	return splices
}

// reorder shuffles the methods of each class, and the functions of the file.
func reorder(r *rand.Rand, s source) (splices []splice) {
	for _, class := range append(s.classes, nil) {
		var spans []syntax.Span
		for _, fn := range s.funcs {
			if fn.class == class {
				spans = append(spans, s.withDoc(fn.Span))
			}
		}
		for to, from := range r.Perm(len(spans)) {
			splices = append(splices, splice{spans[to], s.at(spans[from])})
		}
	}
	return splices
}

const unrelatedCount = 50

// addUnrelated gives each interface 50 implementations that do nothing, and each class a twin with
// the same method names and 50 callers. Their files come before and after the program's own.
func addUnrelated(r *rand.Rand, program Sources) Sources {
	changed := maps.Clone(program)
	for _, path := range slices.Sorted(maps.Keys(program)) {
		for _, class := range readSource(program[path]).classes {
			if isDriver(path) {
				continue
			}
			name := fmt.Sprintf("Unrelated%x", r.Uint32())
			var methods strings.Builder
			var calls []string
			for _, method := range class.Methods {
				params, args := parameters(method)
				if fmt.Fprintf(&methods, "public %s {}\n", signature(method, method.Name, params)); !strings.HasPrefix(method.Name, "__") {
					calls = append(calls, fmt.Sprintf("(%s $unrelated, %s) { $unrelated->%s(%s); }\n", name, params, method.Name, args))
				}
			}
			add := func(declaration string) {
				file := []string{"a.unrelated.php", "z.unrelated.php"}[r.IntN(2)]
				changed[file] = cmp.Or(changed[file], "<?php\n") + declaration
			}
			add(fmt.Sprintf("class %s {\n%s}\n", name, &methods))
			for i := range unrelatedCount {
				if calls != nil {
					add(fmt.Sprintf("class %sCaller%d { function call%s}\n", name, i, calls[i%len(calls)]))
				}
				if class.Flags&syntax.Interface != 0 {
					add(fmt.Sprintf("class %sKind%d implements \\%s {\n%s}\n", name, i, class.Name, &methods))
				}
			}
		}
	}
	return changed
}

var (
	word     = regexp.MustCompile(`[@%]?\b[A-Za-z_]\w*`)
	reserved = strings.Fields(`abstract and array as bool break callable case catch class clone code const continue declare default do echo
		else empty enum exit false file final float fn for foreach from function global if include int interface isset iterable line list match
		message mixed namespace never new null object or parent php previous print private public require return scenario self src static string
		switch this throw trait true try unseen unset use var vendor void while yield drive`)
	// misleading are words from which an analysis might guess what code does.
	misleading = strings.Fields("Error Exception Failure Test Fake Factory Listener Parent Cache get set add clear destroy reset")
)

// rename gives new names to the classes, functions, methods, properties and parameters that the program declares.
func rename(r *rand.Rand, program Sources) Sources {
	names := map[string]string{}
	taken := namesOfPHP(program)
	for _, path := range slices.Sorted(maps.Keys(program)) {
		s := readSource(program[path])
		var own []string
		for _, class := range s.classes {
			own = append(own, s.at(class.NameSpan))
			for _, property := range class.Props {
				own = append(own, property.Name)
			}
		}
		for _, fn := range s.funcs {
			own = append(own, s.at(fn.NameSpan))
			for _, p := range fn.Params {
				own = append(own, p.Name)
			}
		}
		for _, name := range own {
			if !taken[strings.ToLower(name)] && !strings.HasPrefix(name, "__") {
				names[name] = fmt.Sprintf("%c%x%s", 'a'+r.IntN(26), r.Uint32(), misleading[r.IntN(len(misleading))])
			}
		}
	}
	replace := func(text string) string {
		return word.ReplaceAllStringFunc(text, func(old string) string {
			if name, ok := names[old]; ok {
				return name
			}
			return old
		})
	}
	changed := Sources{}
	for path, text := range program {
		changed[replace(path)] = replace(text)
	}
	return changed
}

// namesOfPHP returns the words of a program that PHP gives a meaning, with the methods of the built-in classes among them.
func namesOfPHP(program Sources) map[string]bool {
	taken := map[string]bool{}
	for _, name := range reserved {
		taken[name] = true
	}
	var addClass func(name string)
	addClass = func(name string) {
		if class := builtins.ClassNamed(strings.ToLower(name)); class != nil {
			taken[strings.ToLower(name)] = true
			for method := range class.Methods {
				taken[method] = true
			}
			for _, above := range append([]string{class.Parent}, class.Interfaces...) {
				addClass(above)
			}
		}
	}
	addClass("Closure")
	addClass("Generator")
	for _, text := range program {
		for _, name := range word.FindAllString(text, -1) {
			if addClass(name); builtins.Function(strings.ToLower(name)) != nil {
				taken[strings.ToLower(name)] = true
			}
		}
	}
	return taken
}

// move puts each file in a folder of its own.
func move(r *rand.Rand, program Sources) Sources {
	changed := Sources{}
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(program)) {
		if !isDriver(path) {
			slash := strings.LastIndexByte(path, '/') + 1
			moved := fmt.Sprintf("%s%s%x/%s", path[:slash], misleading[r.IntN(len(misleading))], r.Uint32(), path[slash:])
			changed[moved], paths = program[path], append(paths, "/"+path+"'", "/"+moved+"'")
		}
	}
	for path, text := range program {
		if isDriver(path) {
			changed[path] = strings.NewReplacer(paths...).Replace(text)
		}
	}
	return changed
}
