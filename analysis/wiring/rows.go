package wiring

import (
	"cmp"
	"slices"
	"strings"

	"zvalens/analysis/ir"
)

// What PHP and its database layers read rows with. Names are in lower case.
var (
	RowFunctions = WordsOf(`fgets fgetcsv fscanf stream_get_line gzgets mysqli_fetch_assoc mysqli_fetch_row mysqli_fetch_array mysqli_fetch_object
		pg_fetch_assoc pg_fetch_row pg_fetch_array pg_fetch_object oci_fetch_assoc oci_fetch_row oci_fetch_array oci_fetch_object
		sqlsrv_fetch_array sqlsrv_fetch_object odbc_fetch_array odbc_fetch_object`)
	RowMethods = WordsOf(`fetch fetchobject fetch_assoc fetch_row fetch_array fetch_object fetcharray fetchassociative fetchnumeric fgets fgetcsv`)
	RowStreams = WordsOf(`pdostatement mysqli_result sqlite3result splfileobject xmlreader`)

	// PageFetchers give many rows at once.
	PageFetchers = WordsOf(`fetchall fetch_all mysqli_fetch_all pg_fetch_all`)
)

// IsDatabase reports whether a class is a connection or a result of one of those layers.
func IsDatabase(class string) bool {
	return class == "pdo" || class == "mysqli" || class == "sqlite3" || strings.HasPrefix(class, `doctrine\dbal\`)
}

// Rows is what a stub says of a library's method, or class, that gives rows.
type Rows struct {
	Each      *ir.Func // what the library does for each
	AreLoaded bool     // all at once, so that only a loop which asks for page after page is a job
}

// RowsOf returns that for the name of a method or a class, or nil.
func (w *Wiring) RowsOf(name string) *Rows { return w.stubs.rows[name] }

// ForEveryRow returns the functions of stubs that are called for each row of any loop.
func (w *Wiring) ForEveryRow() []*ir.Func { return slices.Clone(w.stubs.everyRow) }

func (b *builder) readRows(fn *ir.Func, args literal) {
	if len(args.entries) == 0 {
		b.stubs.everyRow = append(b.stubs.everyRow, fn)
	}
	for _, name := range args.names() {
		b.stubs.rows[name] = cmp.Or(b.stubs.rows[name], &Rows{Each: fn})
	}
	for _, name := range args.get("pages").names() {
		b.stubs.rows[name] = cmp.Or(b.stubs.rows[name], &Rows{Each: fn, AreLoaded: true})
	}
}
