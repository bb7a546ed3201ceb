package builtins

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// Effect is what a built-in function does with its arguments. An argument that it takes by
// reference, as its Signature says, may be given any value.
type Effect uint8

// The effects, from the one that assumes least.
const (
	// Keeps may hold its arguments after it returns, and call them. It goes for all that is not listed.
	Keeps Effect = iota
	// Calls calls a callback, and may return what that does, but does not keep it.
	Calls
	// Stores may hold its arguments, and the references among them, but runs no code.
	Stores
	// Selects returns some of what its arguments are or hold.
	Selects
	// Merges returns an array that holds all the values of its array arguments.
	Merges
	// Fills returns an array that holds its arguments themselves.
	Fills
	// Attaches stores its later arguments in the handle that is its first.
	Attaches
	// Converts may return or cache the strings among its arguments, but nothing else of them.
	Converts
	// Reads keeps and returns nothing of its arguments.
	Reads
)

// Trait is a set of further facts about a built-in.
type Trait uint16

// The traits.
const (
	// Pure gives the same result for the same arguments.
	Pure Trait = 1 << iota
	// Inspects never converts an object to a string.
	Inspects
	// ComparesAsText converts the elements of its arrays to strings.
	ComparesAsText
	// Throws does so on good arguments too, so that callers plan for it.
	Throws
	// RunsStoredCode calls a callback that an earlier call stored, or a method of what its object wraps.
	RunsStoredCode
	// OpensStreams uses up resource numbers, though it does not return a resource.
	OpensStreams
	// Reorders only changes the order of the array that it is given.
	Reorders
	// LeavesArray leaves an array in each argument that it takes by reference.
	LeavesArray
	// ListsProperties makes an object build its table of properties.
	ListsProperties
	// LeavesObject is a method that takes nothing out of its object.
	LeavesObject
	// Lists returns an array whose keys are numbers.
	Lists
	// Makes returns a value that nothing else holds, unless that is a scalar, an interned string or the empty array.
	Makes
	// AlwaysMakes is Makes for a function whose string or array is never interned or immutable.
	AlwaysMakes
)

// A name with a * is a pattern. A full name wins over a pattern, and a longer pattern over a shorter.
// A method is class::method, where the class is the one that declares it. Magic methods are Keeps.
var families = map[Effect]string{
	Keeps: `trigger_error user_error assert class_alias constant unserialize stream_filter_* stream_wrapper_register stream_register_wrapper
		stream_bucket_* session_set_save_handler session_decode pcntl_signal_dispatch mysqli_fetch_object pg_fetch_object apcu_entry
		spl_autoload* die exit define extract compact get_defined_vars`,

	Calls: `array_map array_filter array_reduce array_walk array_walk_recursive usort uasort uksort array_udiff* array_uintersect*
		array_diff_u* array_intersect_u* array_find* array_any array_all call_user_func* forward_static_call* iterator_apply
		preg_replace_callback* mb_ereg_replace_callback iterator_count iterator_to_array`,

	Stores: `set_error_handler set_exception_handler register_shutdown_function spl_autoload_register header_register_callback ob_start
		pcntl_signal libxml_set_* ldap_set_* stream_context_* fopen opendir dir stream_socket_client stream_socket_server stream_socket_accept
		socket_import_stream socket_export_stream curl_share_setopt curl_copy_handle curl_file_create mysqli_* apcu_* openssl_*
		imagesetbrush imagesettile`,

	Selects: `array_* current pos key next prev reset end each max min get_object_vars get_mangled_object_vars get_class_vars func_get_arg*
		sort rsort asort arsort ksort krsort natsort natcasesort shuffle settype preg_grep str_replace str_ireplace substr_replace
		preg_replace preg_filter filter_var* mb_convert_encoding mb_convert_variables debug_backtrace get_defined_constants
		stream_select socket_select date_add date_sub date_modify date_*_set gmp_*
		datetime::add datetime::sub datetime::modify datetime::set*`,

	Merges: `array_merge array_merge_recursive array_replace array_replace_recursive array_values array_reverse array_combine
		array_change_key_case array_chunk`,

	Fills: `array_fill array_fill_keys array_pad`,

	Attaches: `curl_setopt curl_setopt_array curl_multi_add_handle curl_multi_setopt xml_set_*`,

	Converts: `sprintf vsprintf substr* implode join explode trim ltrim rtrim chop strtolower strtoupper ucfirst lcfirst ucwords strtok
		strtr str_* strval strstr stristr strchr strrchr strpbrk strrev strip* addslashes addcslashes quotemeta nl2br wordwrap
		chunk_split html* preg_* mb_* iconv* grapheme_* normalizer_* idn_* utf8_* basename dirname pathinfo realpath parse_* url*
		rawurl* http_build_query base64_* quoted_printable_* convert_* sscanf fscanf unpack range _ gettext ngettext setlocale
		escapeshell* getenv ini_get* token_* number_format get_class get_parent_class get_called_class get_class_methods
		class_implements class_parents class_uses get_debug_type gettype error_get_last json_decode array_keys array_flip array_search
		array_key_first array_key_last array_rand array_count_values is_callable version_compare print_r var_export
		ini_set ini_alter putenv popen fsockopen stream_socket_* proc_open session_* date_default_timezone_set date_interval_create_from_date_string set_include_path
		stream_resolve_include_path pg_* file_exists is_dir is_file is_link is_readable is_writable is_writeable is_executable
		stat lstat filesize filetype fileperms fileowner filegroup fileinode file*time
		exception::* error::* errorexception::* datetime::* datetimeimmutable::* datetimezone::* dateinterval::*`,

	Reads: `count sizeof strlen strpos stripos strrpos strripos strspn strcspn str*cmp substr_compare substr_count str_contains
		str_starts_with str_ends_with str_word_count levenshtein similar_text soundex metaphone ord chr in_array array_key_exists key_exists
		array_is_list array_sum array_product is_* ctype_* intval floatval doubleval boolval abs ceil floor round fmod fdiv intdiv pow sqrt exp
		log log10 log1p sin cos tan asin acos atan atan2 pi deg2rad rad2deg hypot base_convert bindec decbin hexdec dechex octdec decoct
		bin2hex hex2bin pack md5* sha1* crc32 crypt hash* password_* sodium_* random_* rand srand mt_* lcg_value uniqid bc*
		time microtime hrtime date* gmdate idate getdate localtime mktime gmmktime checkdate strtotime strftime gmstrftime timezone_*
		sleep usleep json_* serialize var_dump printf vprintf fprintf vfprintf flush ob_* header* setcookie setrawcookie http_response_code
		error_log error_reporting error_clear_last restore_* set_time_limit ignore_user_abort memory_* getmy* gethost* getcwd chdir php_* phpversion
		sys_* extension_loaded function_exists defined method_exists property_exists class_exists interface_exists trait_exists enum_exists
		get_resource_* get_declared_* get_loaded_* get_include_path spl_object_* func_num_args gc_* file file_* fread fwrite fputs fputcsv fgets fgetc
		fgetcsv feof fseek ftell fflush fclose pclose flock fstat ftruncate fpassthru fnmatch rewind* readfile readdir readlink closedir scandir glob
		mkdir rmdir unlink rename copy touch chmod chown chgrp umask tempnam tmpfile symlink link clearstatcache disk_* stream_*
		socket_* curl_* xml_* libxml_* gz* zlib_* deflate_* inflate_* image* getimagesize* exif_* finfo_* mime_content_type inet_* ip2long long2ip
		exec shell_exec system passthru proc_* posix_* pcntl_* mail ldap_* preg_last_error* openssl_error_string`,
}

var traits = map[Trait]string{
	Pure: `count sizeof strlen str*pos str*spn str*cmp str_contains str_starts_with str_ends_with substr_count substr_compare ord ctype_*
		strtolower strtoupper str_replace str_repeat strstr stristr strtr strval substr trim md5 mb_strlen abs intval floatval in_array array_key_exists
		array_is_list is_array is_bool is_callable is_countable is_float is_int is_iterable is_null is_numeric is_object is_scalar is_string
		is_a is_subclass_of get_class method_exists spl_object_* version_compare`,
	Inspects: `is_a is_array is_bool is_callable is_countable is_float is_int is_iterable is_null is_numeric is_object is_resource is_scalar
		is_string is_subclass_of get_* gettype method_exists property_exists array_key_exists spl_object_* boolval intval floatval`,
	ComparesAsText: `array_diff array_diff_assoc array_intersect array_intersect_assoc array_unique array_combine array_fill_keys array_multisort
		*sort str_replace str_ireplace substr_replace preg_* max min`,
	Throws: `json_* random_* *::*`,
	RunsStoredCode: `curl_exec curl_multi_exec xml_parse xml_parse_into_struct ob_end_flush ob_end_clean ob_flush ob_clean ob_get_clean ob_get_flush
		session_start session_write_close session_commit session_destroy session_regenerate_id session_gc session_abort session_reset
		fiber::* reflection*::invoke* reflectionclass::newinstance reflectionclass::newinstanceargs reflectionattribute::newinstance`,
	OpensStreams: `file* readfile copy md5_file sha1_file hash_file hash_hmac_file scandir glob getimagesize* parse_ini_file exec shell_exec system
		passthru error_log mkdir rmdir unlink rename stream_socket_pair gzfile mime_content_type finfo_* image* exif_* simplexml_load_* *::*`,
	Lists: `explode str_split mb_str_split preg_split array_values array_keys array_chunk range scandir glob file str_getcsv fgetcsv
		pdostatement::fetchall mysqli_result::fetch_all mysqli_fetch_all pg_fetch_all`,
	Makes: `file_get_contents fread fgets stream_get_contents stream_get_line ob_get_clean ob_get_contents json_decode json_encode serialize
		str_repeat base64_encode base64_decode bin2hex hash random_bytes date gmdate number_format http_build_query gzcompress gzuncompress
		gzdeflate gzinflate gzencode gzdecode array_fill array_fill_keys array_flip array_reverse array_slice array_combine array_chunk
		array_column array_filter array_count_values str_split preg_split glob`,
	AlwaysMakes:     `range file explode scandir fgetcsv str_getcsv md5 sha1 uniqid`,
	Reorders:        `*sort shuffle`,
	LeavesArray:     `preg_match preg_match_all parse_str`,
	ListsProperties: `var_dump debug_zval_dump print_r var_export json_encode serialize http_build_query`,
	LeavesObject:    `*::current *::key *::valid *::next *::rewind *::top *::get*`,
}

// callsMethods says which methods of an object among its arguments a function calls, besides __toString.
var callsMethods = map[string][]string{
	"count": {"count"}, "sizeof": {"count"}, "json_encode": {"jsonserialize"}, "serialize": {"__serialize", "__sleep", "serialize"},
	"var_dump": {"__debuginfo"}, "print_r": {"__debuginfo"}, "debug_zval_dump": {"__debuginfo"}, "array_column": {"__get", "__isset"},
}

// Entry is what the table says of a built-in function or method.
type Entry struct {
	Effect  Effect
	Listed  bool // the table gives its effect
	Traits  Trait
	Methods []string // in lower case: what it calls on an object that it is given, besides __toString
}

// Has reports whether the built-in has a trait.
func (e *Entry) Has(t Trait) bool { return e.Traits&t != 0 }

// fit returns how closely a list of names and patterns describes a name: zero if it does not.
func fit(list, name string, isMethod bool) (best int) {
	for pattern := range strings.FieldsSeq(list) {
		if pattern == name {
			return 2 * len(name)
		}
		if strings.Contains(pattern, "*") && strings.Contains(pattern, "::") == isMethod {
			if matched, _ := path.Match(pattern, name); matched {
				best = max(best, len(pattern))
			}
		}
	}
	return best
}

var entries sync.Map

// Lookup returns the entry for a built-in function or class::method, named in lower case. It must not be changed.
func Lookup(lowerName string) *Entry {
	if entry, ok := entries.Load(lowerName); ok {
		return entry.(*Entry)
	}
	entry, best := &Entry{Methods: callsMethods[lowerName]}, 0
	_, method, isMethod := strings.Cut(lowerName, "::")
	for effect := Keeps; effect <= Reads && !strings.HasPrefix(method, "__"); effect++ {
		if n := fit(families[effect], lowerName, isMethod); n > best {
			entry.Effect, entry.Listed, best = effect, true, n
		}
	}
	for trait, list := range traits {
		if fit(list, lowerName, isMethod) > 0 {
			entry.Traits |= trait
		}
	}
	if isMethod || Function(lowerName) != nil { // other names are not kept, so this never outgrows the signatures
		entries.Store(strings.Clone(lowerName), entry)
	}
	return entry
}

// EffectOf returns the effect of a built-in function, and whether the table lists it.
func EffectOf(lowerName string) (effect Effect, listed bool) {
	entry := Lookup(lowerName)
	return entry.Effect, entry.Listed
}

// IsMethodName reports whether a name in lower case is a common method of built-in classes and of the
// interfaces that libraries share, so that it says nothing of the class of the object it is called on.
func IsMethodName(lowerName string) bool { return slices.Contains(commonMethods, lowerName) }

var commonMethods = strings.Fields(`get set add has push pop attach detach append insert count current key next valid rewind
	offsetget offsetset offsetexists offsetunset format bind bindto call appendchild setattribute setvalue invoke __invoke`)
