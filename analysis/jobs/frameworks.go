package jobs

// This file has what is known of servers that take callbacks, and of calls that wait. Names are in lower case; one that ends in a
// backslash is a namespace. What containers and workers do is in the packages wiring and stubs.

// A registration hands a server a callback that it calls for each job.
type registration struct {
	class    string // of the receiver
	names    string // methods, or with a $ properties
	callback int    // which argument it is
	single   string // the events that come only once
	repeats  int    // if not zero, the argument that makes it run only once by being false
	stops    string // the methods by which a callback ends its own job
	survives bool   // the server catches what the callback throws
}

const lastCallback = -1

// The events, given as the first argument or by a property, whose callbacks are no jobs.
const (
	startEvents = "start workerstart managerstart $onworkerstart"
	stopEvents  = "shutdown workerstop managerstop workerexit $onworkerstop"
)

var registrations = []registration{
	{class: `swoole\`, names: "on handle", callback: 1},
	{class: `swoole\`, names: "tick", callback: 1, stops: "clear cleartimer"},
	{class: `openswoole\`, names: "on handle", callback: 1},
	{class: `openswoole\`, names: "tick", callback: 1, stops: "clear cleartimer"},
	{class: `workerman\`, names: "$onmessage $onconnect $onclose $onerror $onwebsocketconnect $onworkerstart $onworkerstop"},
	{class: `workerman\`, names: "add repeat", callback: 1, repeats: 3, stops: "del"},
	{class: `react\http\`, names: "__construct", callback: lastCallback, survives: true},
	{class: `react\eventloop\`, names: "addperiodictimer addreadstream", callback: 1, stops: "canceltimer removereadstream"},
	{class: `react\`, names: "on", callback: 1, single: "close end exit", stops: "removelistener removealllisteners"},
	{class: `revolt\eventloop`, names: "repeat onreadable", callback: 1, stops: "cancel"},
	{class: `amp\loop`, names: "repeat onreadable", callback: 1, stops: "cancel"},
	{class: `amp\http\server\requesthandler\`, names: "__construct", survives: true},
	{class: `phpamqplib\`, names: "basic_consume", callback: lastCallback},
	{class: `redis`, names: "subscribe psubscribe", callback: 1},
	{class: `illuminate\support\facades\redis`, names: "subscribe psubscribe", callback: 1},
}

// requestServers are the functions that wait for one request and give it to their callback. A loop that calls one is a job, even if it counts.
const requestServers = "frankenphp_handle_request"

// waiters are the functions that wait for time or for another process.
const waiters = `sleep usleep time_nanosleep time_sleep_until stream_select socket_select stream_socket_accept socket_accept socket_read
	socket_recv socket_recvfrom stream_socket_recvfrom msg_receive pcntl_sigwaitinfo pcntl_sigtimedwait inotify_read readline
	pg_get_notify amp\delay react\async\delay ` + requestServers

// waitingMethods do so in the libraries that have them, most of which reach a socket through __call().
const waitingMethods = "sleep usleep blpop brpop brpoplpush blmove blmpop bzpopmin bzpopmax xread xreadgroup receivemessage"

// rowFetchers are the methods of PDO, mysqli, SQLite3 and Doctrine that take the next row of a result.
const rowFetchers = "fetch fetchobject fetch_assoc fetch_row fetch_array fetch_object fetcharray fetchassociative fetchnumeric"

// jobIdentities are the methods that tell which coroutine is running. Each job has its own.
const jobIdentities = "getcid getuid fiber::getcurrent"

// configuration is the function, and the entry of the container, that Laravel looks settings up with. Their names are a fixed set.
const configuration = "config"
