package wiring

import (
	"slices"
	"strings"
)

// This file has what is known of servers that take callbacks, and of calls that wait. Names are in lower case; one that ends in a
// backslash is a namespace.

// Words is a set of names.
type Words map[string]bool

// WordsOf returns the names in a list that has spaces between them.
func WordsOf(list string) Words {
	words := Words{}
	for word := range strings.FieldsSeq(list) {
		words[word] = true
	}
	return words
}

// A Registration hands a server a callback that it calls for each job.
type Registration struct {
	class    string // of the receiver
	names    string // methods, or with a $ properties
	Callback int    // which argument it is
	Single   Words  // the events that come only once
	Repeats  int    // if not zero, the argument that makes it run only once by being false
	Stops    Words  // the methods by which a callback ends its own job
	Survives bool   // the server catches what the callback throws
}

// LastCallback is the Callback of a Registration whose position varies.
const LastCallback = -1

// The events, given as the first argument or by a property, whose callbacks are no jobs.
var (
	StartEvents = WordsOf("start workerstart managerstart $onworkerstart")
	StopEvents  = WordsOf("shutdown workerstop managerstop workerexit $onworkerstop")
)

var registrations = []Registration{
	{class: `swoole\`, names: "on handle", Callback: 1},
	{class: `swoole\`, names: "tick", Callback: 1, Stops: WordsOf("clear cleartimer")},
	{class: `openswoole\`, names: "on handle", Callback: 1},
	{class: `openswoole\`, names: "tick", Callback: 1, Stops: WordsOf("clear cleartimer")},
	{class: `workerman\`, names: "$onmessage $onconnect $onclose $onerror $onwebsocketconnect $onworkerstart $onworkerstop"},
	{class: `workerman\`, names: "add repeat", Callback: 1, Repeats: 3, Stops: WordsOf("del")},
	{class: `react\http\`, names: "__construct", Callback: LastCallback, Survives: true},
	{class: `react\eventloop\`, names: "addperiodictimer addreadstream", Callback: 1, Stops: WordsOf("canceltimer removereadstream")},
	{class: `react\`, names: "on", Callback: 1, Single: WordsOf("close end exit"), Stops: WordsOf("removelistener removealllisteners")},
	{class: `revolt\eventloop`, names: "repeat onreadable", Callback: 1, Stops: WordsOf("cancel")},
	{class: `amp\loop`, names: "repeat onreadable", Callback: 1, Stops: WordsOf("cancel")},
	{class: `amp\http\server\requesthandler\`, names: "__construct", Survives: true},
	{class: `phpamqplib\`, names: "basic_consume", Callback: LastCallback},
	{class: `redis`, names: "subscribe psubscribe", Callback: 1},
	{class: `illuminate\support\facades\redis`, names: "subscribe psubscribe", Callback: 1},
}

// Server names the library that calls the callback.
func (r Registration) Server() string {
	vendor, _, _ := strings.Cut(r.class, `\`)
	return serverNames[vendor]
}

var serverNames = map[string]string{
	"swoole": "Swoole", "openswoole": "OpenSwoole", "workerman": "Workerman", "react": "ReactPHP", "revolt": "Revolt", "amp": "Amp",
	"phpamqplib": "php-amqplib", "redis": "Redis", "illuminate": "Redis",
}

func (r Registration) isOf(class string) bool {
	return class == r.class || strings.HasSuffix(r.class, `\`) && strings.HasPrefix(class, r.class)
}

// IsServer reports whether any member of a class is a Registration.
func IsServer(class string) bool {
	return class != "" && slices.ContainsFunc(registrations, func(r Registration) bool { return class[0] == r.class[0] && r.isOf(class) })
}

// RegistrationBy returns the one that a method of a class is or, with a $, a property.
func RegistrationBy(class, member string) (Registration, bool) {
	for _, r := range registrations {
		if r.isOf(class) && slices.Contains(strings.Fields(r.names), member) {
			return r, true
		}
	}
	return Registration{}, false
}

// RequestServer is the function that waits for one request and gives it to its callback. A loop that calls it is a job, even if it counts.
const RequestServer = "frankenphp_handle_request"

var (
	// Waiters are the functions that wait for time or for another process.
	Waiters = WordsOf(`sleep usleep time_nanosleep time_sleep_until stream_select socket_select stream_socket_accept socket_accept socket_read
		socket_recv socket_recvfrom stream_socket_recvfrom msg_receive pcntl_sigwaitinfo pcntl_sigtimedwait inotify_read readline
		pg_get_notify amp\delay react\async\delay ` + RequestServer)

	// WaitingMethods do so in the libraries that have them, most of which reach a socket through __call().
	WaitingMethods = WordsOf("sleep usleep blpop brpop brpoplpush blmove blmpop bzpopmin bzpopmax xread xreadgroup receivemessage")

	// FewAnswers are the methods of requests, responses, files, dates and models that give one of a small set of values.
	FewAnswers = WordsOf(`getmethod getscheme getport getstatuscode getlocale getmimetype getclientmimetype getextension getclientoriginalextension
		guessextension todatestring getmorphclass gettable getconnectionname getqueue`)

	// JobIdentities are the methods that tell which coroutine is running. Each job has its own.
	JobIdentities = WordsOf("getcid getuid fiber::getcurrent")
)

// Configuration is the function that Laravel looks settings up with. Their names are a fixed set.
const Configuration = "config"

// Engine is the class of the stub whose properties are PHP's own lists.
const Engine = `zvalens\engine`

// GivenBy has the class that each of these functions gives when it is asked for nothing.
var GivenBy = map[string]string{"app": `illuminate\foundation\application`}
