package measure

// tableWriters are the functions that add to each of PHP's tables.
var tableWriters = map[string][]string{
	"autoloaders":        {"spl_autoload_register"},
	"classes":            {"eval", "class_alias"},
	"constants":          {"define"},
	"error handlers":     {"set_error_handler"},
	"exception handlers": {"set_exception_handler"},
	"included files":     {"include"},
	"libxml errors":      {"libxml_use_internal_errors"},
	"output buffers":     {"ob_start"},
	"shutdown functions": {"register_shutdown_function"},
	"stream filters":     {"stream_filter_register"},
	"stream wrappers":    {"stream_wrapper_register"},
	"tick functions":     {"register_tick_function"},
}

// hiddenTables are those that PHP code cannot read, each with the function that takes an entry out.
var hiddenTables = map[string]string{
	"error handlers":     "restore_error_handler",
	"exception handlers": "restore_exception_handler",
	"shutdown functions": "",
	"tick functions":     "unregister_tick_function",
}

// addHiddenTables works out their sizes from how often the statements that fill and empty them have run.
func (w *watcher) addHiddenTables(c *census) {
	calls := func(function string) (passes int) {
		for _, write := range w.code.callsOf(function) {
			if write.site != nil {
				passes += c.passes[write.site.id]
			}
		}
		return passes
	}
	for name, remover := range hiddenTables {
		entries := max(0, calls(tableWriters[name][0])-calls(remover))
		table := w.paths.intern(path{label: label{kind: "table", name: name}})
		c.addNode(node{path: table, owners: 1, opaque: entries, entries: [3]int{entries}})
	}
}

// manyFiles is how many more files, in the judged jobs, are no longer the odd class that a rare kind of job loads.
const manyFiles = 32

func isLoadingMany(censuses []*census, t timeline) bool {
	return censuses[len(censuses)-1].files-censuses[t.from].files >= manyFiles
}

// isLoading reports whether a table only grows because files are loaded.
func (g *growth) isLoading(censuses []*census, t timeline) bool {
	files := censuses[len(censuses)-1].files - censuses[t.from].files
	switch name := g.last().name; {
	case g.last().kind != "table":
		return false
	case name == "included files":
		return !isLoadingMany(censuses, t)
	}
	return g.last().name == "classes" && t.rate(g.units)*t.span() <= 2*float64(files)
}

func (g *growth) isHidden() bool {
	_, isHidden := hiddenTables[g.last().name]
	return isHidden && g.last().kind == "table"
}
