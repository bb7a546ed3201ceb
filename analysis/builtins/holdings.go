package builtins

import (
	"slices"
	"strings"
)

// Where stands for a value that takes part in a call: an argument, by its position, or one of the constants.
type Where int8

// The places that are not arguments.
const (
	Receiver Where = -1 - iota
	Result         // it is a new object
	Engine         // a table that lasts as long as the process
)

// Holding is what a built-in does to the values that an object, a handle or the engine holds.
type Holding struct {
	Holder Where
	// Slot names the part of the holder that is meant. One that lets go with no Slot lets go of all.
	Slot string
	// Keys are the arguments that choose an entry of the slot. Without them, the whole slot is meant.
	Keys []Where
	// Keeps lists what is held after the call.
	Keeps []Where
	// Adds is set if each call makes a new entry. Otherwise what is kept replaces what was there.
	Adds bool
	// LetsGo is set if the call only takes out.
	LetsGo bool
	// WhileResource limits this to the versions in which the holder is a resource, before PHP 8.
	WhileResource bool
}

// HoldingOf returns what a built-in function or class::method, named in lower case, keeps or lets go of.
// The class is the one that declares the method. It returns nil for one that does neither. The result must not be changed.
func HoldingOf(lowerName string) *Holding { return holdings[lowerName] }

// The slots that code outside this table treats specially.
const (
	Curl          = "curl "           // starts each slot of a curl handle
	XML           = "xml "            // and of an XML parser
	CurlOption    = Curl + "option"   // an option that lasts through curl_reset()
	CurlProgress  = Curl + "progress" // one that does not
	CurlHandles   = Curl + "handles"
	StreamContext = "context"
	Initialiser   = "initialiser" // of a lazy object
	Storage       = "storage"     // of the SPL containers, which have exact models
	FiberStack    = "stack"
	Authorizer    = "authorizer"
	Connection    = "connection"
	Callbacks     = "callbacks"
)

func keeps(holder Where, slot string, kept ...Where) Holding {
	return Holding{Holder: holder, Slot: slot, Keeps: kept}
}

func adds(holder Where, slot string, kept ...Where) Holding {
	return Holding{Holder: holder, Slot: slot, Keeps: kept, Adds: true}
}

func letsGo(holder Where, slot string) Holding {
	return Holding{Holder: holder, Slot: slot, LetsGo: true}
}

func (h Holding) by(keys ...Where) Holding {
	h.Keys = keys
	return h
}

func (h Holding) whileResource() Holding {
	h.WhileResource = true
	return h
}

// holdingRows has lists of names, each with the entry that they share.
var holdingRows = map[string]Holding{
	// Of curl's options, only callbacks and CURLOPT_PRIVATE are kept: see CurlSlot.
	"curl_setopt curl_multi_setopt": keeps(0, CurlOption, 2).by(1),
	"curl_setopt_array":             keeps(0, CurlOption, 1),
	"curl_copy_handle":              keeps(Result, CurlOption, 0),
	"curl_reset":                    letsGo(0, CurlProgress),
	"curl_multi_add_handle":         keeps(0, CurlHandles, 1).by(1),
	"curl_multi_remove_handle":      letsGo(0, CurlHandles).by(1),
	"curl_multi_close":              letsGo(0, CurlHandles),
	"curl_close xml_parser_free":    letsGo(0, "").whileResource(),

	"xml_set_object":                         keeps(0, XML+"object", 1),
	"xml_set_element_handler":                keeps(0, XML+"elements", 1, 2),
	"xml_set_character_data_handler":         keeps(0, XML+"text", 1),
	"xml_set_default_handler":                keeps(0, XML+"default", 1),
	"xml_set_start_namespace_decl_handler":   keeps(0, XML+"namespace-start", 1),
	"xml_set_end_namespace_decl_handler":     keeps(0, XML+"namespace-end", 1),
	"xml_set_external_entity_ref_handler":    keeps(0, XML+"external", 1),
	"xml_set_notation_decl_handler":          keeps(0, XML+"notation", 1),
	"xml_set_processing_instruction_handler": keeps(0, XML+"instruction", 1),
	"xml_set_unparsed_entity_decl_handler":   keeps(0, XML+"unparsed", 1),

	`domxpath::registerphpfunctionns dom\xpath::registerphpfunctionns xsltprocessor::registerphpfunctionns`: keeps(Receiver, Callbacks, 2).by(0, 1),
	`domxpath::registerphpfunctions dom\xpath::registerphpfunctions xsltprocessor::registerphpfunctions`:    adds(Receiver, Callbacks, 0),

	// A function that is registered again does not replace the first.
	`sqlite3::createfunction sqlite3::createcollation pdo::sqlitecreatefunction pdo::sqlitecreatecollation
		pdo\sqlite::createfunction pdo\sqlite::createcollation`: adds(Receiver, Callbacks, 1),
	`sqlite3::createaggregate pdo::sqlitecreateaggregate pdo\sqlite::createaggregate`: adds(Receiver, Callbacks, 1, 2),
	`sqlite3::setauthorizer pdo\sqlite::setauthorizer`:                                keeps(Receiver, Authorizer, 0),
	`pdo\pgsql::setnoticecallback`:                                                    keeps(Receiver, "notices", 0),
	"sqlite3::prepare pdo::prepare pdo::query":                                        keeps(Result, Connection, Receiver),
	"sqlite3stmt::bindvalue":                                                          keeps(Receiver, "parameters", 1).by(0),
	"sqlite3stmt::clear":                                                              letsGo(Receiver, "parameters"),
	"sqlite3stmt::close":                                                              letsGo(Receiver, ""),
	"pdo::setattribute":                                                               keeps(Receiver, "attributes", 1).by(0),
	"pdostatement::setfetchmode":                                                      keeps(Receiver, "fetch", 1, 2),

	"stream_context_create":                                keeps(Result, StreamContext, 0, 1),
	"stream_context_set_option":                            keeps(0, StreamContext, 1, 3).by(1, 2),
	"stream_context_set_options stream_context_set_params": adds(0, StreamContext, 1),
	"ziparchive::registerprogresscallback":                 keeps(Receiver, "progress", 1),
	"ziparchive::registercancelcallback":                   keeps(Receiver, "cancel", 0),
	"ziparchive::close":                                    letsGo(Receiver, ""),

	`iteratoriterator::__construct filteriterator::__construct limititerator::__construct cachingiterator::__construct
		infiniteiterator::__construct norewinditerator::__construct regexiterator::__construct parentiterator::__construct
		recursivefilteriterator::__construct recursiveregexiterator::__construct recursivecachingiterator::__construct
		recursiveiteratoriterator::__construct recursivetreeiterator::__construct`: keeps(Receiver, "iterator", 0),
	"callbackfilteriterator::__construct recursivecallbackfilteriterator::__construct": keeps(Receiver, "iterator", 0, 1),
	"appenditerator::append":           adds(Receiver, "iterators", 0),
	"multipleiterator::attachiterator": keeps(Receiver, "iterators", 0).by(0),
	"multipleiterator::detachiterator": letsGo(Receiver, "iterators").by(0),

	"arrayobject::__construct arrayiterator::__construct arrayobject::exchangearray":                          keeps(Receiver, Storage, 0),
	"arrayobject::offsetset arrayiterator::offsetset spldoublylinkedlist::offsetset splfixedarray::offsetset": keeps(Receiver, Storage, 1).by(0),
	`arrayobject::append arrayiterator::append spldoublylinkedlist::push spldoublylinkedlist::unshift splqueue::enqueue
		splheap::insert splobjectstorage::addall`: adds(Receiver, Storage, 0),
	"splpriorityqueue::insert":                             adds(Receiver, Storage, 0, 1),
	"splobjectstorage::attach splobjectstorage::offsetset": keeps(Receiver, Storage, 0, 1).by(0),
	"splfixedarray::fromarray":                             keeps(Result, Storage, 0),
	`arrayobject::offsetunset arrayiterator::offsetunset spldoublylinkedlist::offsetunset splfixedarray::offsetunset
		splobjectstorage::detach splobjectstorage::offsetunset`: letsGo(Receiver, Storage).by(0),
	`spldoublylinkedlist::pop spldoublylinkedlist::shift splqueue::dequeue splheap::extract splheap::next splpriorityqueue::extract
		splpriorityqueue::next splobjectstorage::removeall splobjectstorage::removeallexcept`: letsGo(Receiver, Storage),

	`reflectionobject::__construct reflectionfunction::__construct reflectionparameter::__construct reflectiongenerator::__construct
		reflectionfiber::__construct sensitiveparametervalue::__construct`: keeps(Receiver, "subject", 0),
	"reflectionmethod::getclosure":                                                       keeps(Result, "this", 0),
	"reflectionclass::newlazyghost reflectionclass::newlazyproxy":                        keeps(Result, Initialiser, 0),
	"reflectionclass::resetaslazyghost reflectionclass::resetaslazyproxy":                keeps(0, Initialiser, 1),
	"reflectionclass::initializelazyobject reflectionclass::marklazyobjectasinitialized": letsGo(0, Initialiser),

	"fiber::__construct":         keeps(Receiver, "callback", 0),
	"fiber::start":               keeps(Receiver, FiberStack, 0, 1, 2, 3), // while it is suspended
	"fiber::resume fiber::throw": letsGo(Receiver, FiberStack),

	"spl_autoload_register":      keeps(Engine, "autoloaders", 0).by(0),
	"spl_autoload_unregister":    letsGo(Engine, "autoloaders").by(0),
	"register_shutdown_function": adds(Engine, "shutdown functions", 0, 1, 2, 3),
	"register_tick_function":     adds(Engine, "tick functions", 0, 1, 2, 3),
	"unregister_tick_function":   letsGo(Engine, "tick functions").by(0),
	"set_error_handler":          adds(Engine, "error handlers", 0),
	"restore_error_handler":      letsGo(Engine, "error handlers"),
	"set_exception_handler":      adds(Engine, "exception handlers", 0),
	"restore_exception_handler":  letsGo(Engine, "exception handlers"),
	"pcntl_signal":               keeps(Engine, "signal handlers", 1).by(0),
	"ob_start":                   adds(Engine, "output handlers", 0),

	"ob_end_clean ob_end_flush ob_get_clean ob_get_flush": letsGo(Engine, "output handlers"),
}

var holdings = func() map[string]*Holding {
	all := map[string]*Holding{}
	for names, holding := range holdingRows {
		for name := range strings.FieldsSeq(names) {
			all[name] = &holding
		}
	}
	return all
}()

// Emptiers returns, in order, the functions that take something out of a table of the engine.
func Emptiers(table string) (names []string) {
	for name, row := range holdings {
		if row.LetsGo && row.Holder == Engine && row.Slot == table {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// CurlSlot returns the slot in which a curl handle keeps the value of an option, or "" if it only copies it.
func CurlSlot(option int64) string {
	const private, write, read, header, firstCallback, afterCallbacks = 10103, 20011, 20012, 20079, 20000, 30000
	switch {
	case option == private || option == write || option == read || option == header:
		return CurlOption
	case firstCallback <= option && option < afterCallbacks: // libcurl numbers its options by their type
		return CurlProgress
	default:
		return ""
	}
}

// SlotKey returns the name of the hidden property that stands for an entry of a slot.
func SlotKey(slot, entry string) string { return "(" + slot + ")" + entry }

// SlotOfKey returns the slot that a hidden property belongs to, or "" for any other property.
func SlotOfKey(key string) string {
	if rest, ok := strings.CutPrefix(key, "("); ok {
		slot, _, _ := strings.Cut(rest, ")")
		return slot
	}
	return ""
}
