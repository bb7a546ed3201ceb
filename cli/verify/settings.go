package verify

// settings put back each of PHP's defaults that a prediction depends on, whatever the user's php.ini says.
var settings = []string{
	// With any mode on, Xdebug holds arguments itself.
	"xdebug.mode=off", "xdebug.default_enable=0",
	// The text of a dump.
	"xdebug.cli_color=0", "html_errors=0", "precision=14", "serialize_precision=-1",
	"xdebug.var_display_max_depth=3", "xdebug.var_display_max_children=128", "xdebug.var_display_max_data=512",
	// Who holds a value.
	"zend.enable_gc=1", "zend.exception_ignore_args=0", "zend.exception_string_param_max_len=15",
	// Which code runs.
	"zend.assertions=1", "assert.active=1", "auto_prepend_file=", "auto_append_file=", "short_open_tag=1",
	"zend.multibyte=0", "mbstring.func_overload=0",
	// Where output and errors go.
	"output_buffering=0", "output_handler=", "zlib.output_compression=0", "display_errors=stderr", "log_errors=0",
}

// opcacheSettings are OPcache's defaults, with its optimiser, except that even a file just saved is cached.
var opcacheSettings = []string{
	"opcache.enable=1", "opcache.enable_cli=1", "opcache.file_update_protection=0", "opcache.optimization_level=0x7FFEBFFF",
	"opcache.file_cache=", "opcache.file_cache_only=0", "opcache.preload=", "opcache.blacklist_filename=", "opcache.max_file_size=0",
	"opcache.interned_strings_buffer=8", "opcache.jit_buffer_size=0",
}
