package builtins

import (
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
	// Selects returns some of what its arguments are or hold.
	Selects
	// Merges returns an array that holds all the values of its array arguments.
	Merges
	// Fills returns an array that holds its arguments themselves.
	Fills
	// Attaches stores its later arguments in the handle that is its first.
	Attaches
	// Converts returns new data, though a string in it may be one of the arguments unchanged.
	Converts
	// Reads keeps and returns nothing of its arguments.
	Reads
)

// A name that ends in * is a prefix; a full name wins over it. A method is class::method.
var families = map[Effect]string{
	Keeps: `mb_ereg_replace_callback date_default_timezone_set stream_context_set_params stream_context_set_option
		stream_context_set_default stream_filter_* stream_wrapper_register stream_register_wrapper stream_bucket_*
		ob_start session_set_save_handler libxml_set_* pcntl_signal pcntl_signal_dispatch
		header_register_callback trigger_error user_error assert strtok`,

	Calls: `array_map array_filter array_reduce array_walk array_walk_recursive usort uasort uksort array_udiff* array_uintersect*
		array_diff_u* array_intersect_u* array_find* array_any array_all call_user_func* forward_static_call* iterator_apply
		preg_replace_callback* iterator_count iterator_to_array unserialize class_alias constant`,

	Selects: `array_* current pos key next prev reset end each max min get_object_vars get_mangled_object_vars get_class_vars
		sort rsort asort arsort ksort krsort natsort natcasesort shuffle settype preg_grep str_replace str_ireplace substr_replace
		preg_replace preg_filter filter_var* mb_convert_encoding mb_convert_variables debug_backtrace get_defined_constants
		stream_select socket_select stream_context_create stream_context_get_* date_add date_sub date_modify date_*_set`,

	Merges: `array_merge array_merge_recursive array_replace array_replace_recursive array_values array_reverse array_combine
		array_change_key_case array_chunk`,

	Fills: `array_fill array_fill_keys array_pad`,

	Attaches: `curl_setopt curl_setopt_array curl_multi_add_handle curl_multi_setopt xml_set_*`,

	Converts: `sprintf vsprintf substr* implode join explode trim ltrim rtrim chop strtolower strtoupper ucfirst lcfirst ucwords
		strtr str_* strval strstr stristr strchr strrchr strpbrk strrev strip* addslashes addcslashes quotemeta nl2br wordwrap
		chunk_split html* preg_* mb_* iconv* grapheme_* normalizer_* idn_* utf8_* basename dirname pathinfo realpath parse_* url*
		rawurl* http_build_query base64_* quoted_printable_* convert_* sscanf fscanf unpack range _ gettext ngettext setlocale
		escapeshell* getenv ini_get* token_* number_format get_class get_parent_class get_called_class get_class_methods
		class_implements class_parents class_uses get_debug_type gettype error_get_last json_decode array_keys array_flip array_search
		array_key_first array_key_last array_rand array_count_values is_callable version_compare print_r var_export
		ini_set ini_alter putenv fopen popen opendir fsockopen stream_socket_* proc_open`,

	Reads: `count sizeof strlen strpos stripos strrpos strripos strspn strcspn str*cmp substr_compare substr_count str_contains
		str_starts_with str_ends_with str_word_count levenshtein similar_text soundex metaphone ord chr in_array array_key_exists key_exists
		array_is_list array_sum array_product is_* ctype_* intval floatval doubleval boolval abs ceil floor round fmod fdiv intdiv pow sqrt exp
		log log10 log1p sin cos tan asin acos atan atan2 pi deg2rad rad2deg hypot base_convert bindec decbin hexdec dechex octdec decoct
		bin2hex hex2bin pack md5* sha1* crc32 crypt hash* password_* openssl_* sodium_* random_* rand srand mt_* lcg_value uniqid bc* gmp_*
		time microtime hrtime date* gmdate idate getdate localtime mktime gmmktime checkdate strtotime strftime gmstrftime timezone_*
		sleep usleep json_* serialize var_dump printf vprintf fprintf vfprintf flush ob_* header* setcookie setrawcookie http_response_code
		error_log error_reporting error_clear_last restore_* set_time_limit ignore_user_abort memory_* getmy* gethost* getcwd chdir php_* phpversion
		sys_* extension_loaded function_exists defined method_exists property_exists class_exists interface_exists trait_exists enum_exists
		get_resource_* get_declared_* get_loaded_* get_include_path spl_object_* func_num_args gc_* file* fread fwrite fputs fputcsv fgets fgetc
		fgetcsv feof fseek ftell fflush fclose pclose flock fstat ftruncate fpassthru fnmatch rewind* readfile readdir readlink closedir scandir glob
		mkdir rmdir unlink rename copy touch chmod chown chgrp umask stat lstat tempnam tmpfile symlink link clearstatcache disk_* stream_*
		socket_* curl_* xml_* libxml_* gz* zlib_* deflate_* inflate_* image* getimagesize* exif_* finfo_* mime_content_type inet_* ip2long long2ip
		exec shell_exec system passthru proc_* posix_* pcntl_* session_* mail ldap_* mysqli_* pg_* apcu_* preg_last_error* mb_strlen mb_strwidth
		mb_str*pos mb_check_encoding`,
}

// runsUserCode lists the Reads and Converts that reach a callback or stream wrapper stored earlier.
var runsUserCode = strings.Fields(`curl_exec curl_multi_exec xml_parse ob_end_flush ob_end_clean ob_flush ob_clean ob_get_clean
	ob_get_flush session_start session_write_close session_destroy`)

// callsMethods says which methods of an object among its arguments a function calls, besides __toString.
var callsMethods = map[string][]string{
	"count": {"count"}, "sizeof": {"count"}, "json_encode": {"jsonserialize"}, "serialize": {"__serialize", "__sleep", "serialize"},
	"var_dump": {"__debuginfo"}, "print_r": {"__debuginfo"}, "debug_zval_dump": {"__debuginfo"}, "array_column": {"__get"},
}

type pattern struct {
	prefix, suffix string
	effect         Effect
}

var table = sync.OnceValues(func() (map[string]Effect, []pattern) {
	names := map[string]Effect{}
	var patterns []pattern
	for effect := Keeps; effect <= Reads; effect++ {
		for _, name := range strings.Fields(families[effect]) {
			if prefix, suffix, isPattern := strings.Cut(name, "*"); isPattern {
				patterns = append(patterns, pattern{prefix, suffix, effect})
			} else {
				names[name] = effect
			}
		}
	}
	return names, patterns
})

var effects sync.Map

// EffectOf returns the effect of a built-in function, and whether the table lists it.
func EffectOf(lowerName string) (effect Effect, listed bool) {
	names, patterns := table()
	if effect, ok := names[lowerName]; ok {
		return effect, true
	}
	best, ok := effects.Load(lowerName)
	if !ok {
		var longest pattern
		for _, p := range patterns {
			if strings.HasPrefix(lowerName, p.prefix) && strings.HasSuffix(lowerName, p.suffix) && len(p.prefix+p.suffix) > len(longest.prefix+longest.suffix) {
				longest = p
			}
		}
		best, _ = effects.LoadOrStore(lowerName, longest)
	}
	return best.(pattern).effect, best.(pattern).prefix != ""
}

// RunsStoredCode reports whether a function calls a callback that an earlier call stored.
func RunsStoredCode(lowerName string) bool { return slices.Contains(runsUserCode, lowerName) }

// MethodsCalled returns the methods, in lower case, that a function calls on an object it is given.
func MethodsCalled(lowerName string) []string { return callsMethods[lowerName] }

// IsMethodName reports whether a name in lower case is a common method of built-in classes and of the
// interfaces that libraries share, so that it says nothing of the class of the object it is called on.
func IsMethodName(lowerName string) bool { return slices.Contains(commonMethods, lowerName) }

var commonMethods = strings.Fields(`get set add has push pop attach detach append insert count current key next valid rewind
	offsetget offsetset offsetexists offsetunset format bind bindto call appendchild setattribute setvalue invoke __invoke`)
