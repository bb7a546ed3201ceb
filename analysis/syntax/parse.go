package syntax

import (
	"bytes"
	"cmp"
	"fmt"
	"sync"

	"github.com/VKCOM/php-parser/pkg/ast"
	"github.com/VKCOM/php-parser/pkg/conf"
	"github.com/VKCOM/php-parser/pkg/errors"
	"github.com/VKCOM/php-parser/pkg/version"
)

// A file past one of these limits is refused.
const (
	MaxFileSize = 16 << 20  // bytes
	MaxTokens   = 2_000_000 // bounds the parser's memory, which is some hundreds of bytes a token
	MaxDepth    = 10_000    // levels of the tree; each link of a chain such as a.b.c is one
)

// refusal is why a file is not read. It is thrown as a panic.
type refusal string

var (
	tooLarge      = refusal(fmt.Sprintf("the file is larger than the limit of %d MB", MaxFileSize>>20))
	tooManyTokens = refusal(fmt.Sprintf("the file has more than the limit of %d tokens", MaxTokens))
	tooDeep       = refusal(fmt.Sprintf("the code is nested or chained deeper than the limit of %d levels", MaxDepth))
)

var newestGrammar = &version.Version{Major: 8, Minor: 1}

// Parse reads a PHP file. It always returns a File, which keeps no reference to text.
// It is safe for concurrent use.
func Parse(text []byte) *File { return parse(text, nil) }

// parse returns nil if the known bodies turn out to be stale.
func parse(text []byte, known knownBodies) (file *File) {
	if reason := screen(text); reason != "" {
		return &File{Refusal: string(reason), NotText: reason != tooLarge}
	}
	r := readers.Get().(*reader)
	defer func() {
		switch cause := recover().(type) {
		case nil:
			r.release()
		case staleBodies:
			r.release()
		case refusal:
			file = &File{Refusal: string(cause)}
		default:
			file = &File{Refusal: fmt.Sprintf("internal error while parsing: %v", cause)}
		}
	}()
	r.outline.known = known
	return r.read(text)
}

// ParseOnly runs the bare parser on text and drops the result. It is the floor for benchmarks.
func ParseOnly(text []byte) {
	defer func() { _ = recover() }() // the parser panics on some invalid files
	_, _ = runGrammar(text, conf.Config{Version: newestGrammar, ErrorHandlerFunc: func(*errors.Error) {}})
}

// screen refuses what is not PHP source of a readable size.
func screen(text source) refusal {
	if len(text) > MaxFileSize {
		return tooLarge
	}
	const saveAgain = ", which PHP cannot run; save it as UTF-8"
	switch {
	case text.has(0, "\xff\xfe\x00\x00"), text.has(0, "\x00\x00\xfe\xff"):
		return "the file is encoded as UTF-32" + saveAgain
	case text.has(0, "\xff\xfe"), text.has(0, "\xfe\xff"), text.has(0, "<\x00?\x00"), text.has(0, "\x00<\x00?"):
		return "the file is encoded as UTF-16" + saveAgain
	}
	// PHP allows any byte in a string or after __halt_compiler, so only a NUL before the code counts.
	head := text[:min(len(text), 8000)]
	if nul := bytes.IndexByte(head, 0); nul >= 0 && !bytes.Contains(head[:nul], []byte("<?")) {
		return "the file holds binary data, not PHP source"
	}
	return ""
}

// reader holds the buffers that one parse needs and the next can use again.
type reader struct {
	scanner
	outline  outline
	interner interner
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func (r *reader) release() {
	const mostTokensKept = 1 << 18
	if cap(r.tokens) <= mostTokensKept {
		r.scanner = scanner{tokens: r.tokens, docs: r.docs}
		r.outline.text, r.outline.known = nil, nil
		readers.Put(r)
	}
}

func (r *reader) read(text source) *File {
	r.text = text
	r.scan()
	pairBrackets(r.tokens)
	r.outline.known = r.outline.known.without(r.problems)
	root, _ := r.parse(false)
	if root == nil {
		root = r.recover()
	}
	c := r.converter()
	c.topLevel(root.Stmts)
	c.checkHeight(c.file.Body)
	if c.deepest > reusableDepth {
		c.file.bodies = nil
	}
	return c.file
}

// parse runs the parser on the outline of the tokens. It returns a tree or a bad token,
// which with locate is the first one.
func (r *reader) parse(locate bool) (root *ast.Root, bad int) {
	o := &r.outline
	stop := catch(func() { o.write(r.text, r.tokens) })
	if stop != 0 && !locate {
		return nil, stop
	}
	o.emit(0, "/**/ ") // the parser's lexer looks past the blanks after &, without checking for the end
	bad = catch(func() {
		// The parser's own recovery drops code silently, so its first error ends the parse.
		tree, err := runGrammar(o.out, conf.Config{Version: newestGrammar, ErrorHandlerFunc: func(e *errors.Error) {
			if e.Pos != nil {
				panic(unexpected(o.origin[e.Pos.StartPos]))
			}
			panic(unexpected(cmp.Or(stop, len(r.tokens)-endPadding)))
		}})
		if err != nil {
			panic(err)
		}
		root = tree.(*ast.Root)
	})
	if bad = cmp.Or(bad, stop); bad != 0 {
		return nil, bad
	}
	return root, 0
}

// catch returns the unexpected token that run throws, or 0.
func catch(run func()) (bad int) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case unexpected:
			bad = max(int(cause), 1)
		default:
			panic(cause)
		}
	}()
	run()
	return 0
}

func (r *reader) converter() *converter {
	r.interner.trim()
	c := &converter{
		interner: &r.interner, text: r.text, tokens: r.tokens, origin: r.outline.origin, docs: r.docs, groups: r.groups,
		known: r.outline.known, file: &File{Problems: r.problems},
	}
	// A file has about one node for every two tokens. Small blocks waste little on small files.
	block := min(len(r.tokens)/8+4, 256)
	c.lists.block, c.decls.block = block, block/16+2
	return c
}

// mostLevelsPerStep bounds the levels of the tree that one level of conversion makes.
const mostLevelsPerStep = 8

// checkHeight enforces MaxDepth exactly. Nearly every file is known to be shallow without a walk.
func (c *converter) checkHeight(nodes []*Node) {
	if c.deepest*mostLevelsPerStep <= MaxDepth {
		return
	}
	for _, n := range nodes {
		if n.height() > MaxDepth {
			panic(tooDeep)
		}
	}
}
