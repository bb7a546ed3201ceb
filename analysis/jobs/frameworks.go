package jobs

// This file is all that is known of frameworks. Names are in lower case; one that ends in a backslash is a namespace.

// A runtime keeps one process for many jobs. One with packages counts only in a project that requires one of them.
type runtime struct {
	packages []string
	resets   []reset // what it calls between two jobs
}

type reset struct{ class, method string }

var symfonyResets = []reset{
	{`symfony\contracts\service\resetinterface`, "reset"},
	{`symfony\component\cache\resettableinterface`, "reset"},
	{`monolog\resettableinterface`, "reset"},
	{objectManager, "clear"},
}

var (
	anyServer     = &runtime{}
	laravelQueue  = &runtime{}
	messenger     = &runtime{resets: symfonyResets}
	octane        = &runtime{packages: []string{"laravel/octane"}, resets: []reset{{`illuminate\database\connection`, "flushquerylog"}}}
	symfonyWorker = &runtime{resets: symfonyResets, packages: []string{
		"runtime/frankenphp-symfony", "runtime/roadrunner-symfony-nyholm", "runtime/swoole", "runtime/swoole-nyholm", "runtime/reactphp",
		"runtime/bref", "baldinof/roadrunner-bundle", "k911/swoole-bundle", "swoole-bundle/swoole-bundle",
	}}
	psrWorker = &runtime{packages: []string{
		"spiral/roadrunner-http", "spiral/roadrunner", "mezzio/mezzio-swoole", "hyperf/http-server", "react/http", "workerman/webman-framework",
	}}
)

// A framework sends these events between jobs, and takes listeners for them by these methods of its queue.
var betweenJobs = []string{
	`illuminate\queue\events\`, `laravel\octane\events\`, `illuminate\foundation\http\events\requesthandled`, `symfony\component\messenger\event\`,
	`symfony\component\httpkernel\event\terminateevent`, `symfony\component\httpkernel\event\finishrequestevent`,
}

const (
	subscriptions         = "getsubscribedevents"
	subscribedBetweenJobs = `\bWorker\w+Event::class|\bKernelEvents::(TERMINATE|FINISH_REQUEST)|\bkernel\.(terminate|finish_request)`

	queueFacade = `illuminate\support\facades\queue`
	queueHooks  = "before after looping"
)

// An entry is a kind of class whose methods a runtime calls for each job.
type entry struct {
	runtime   *runtime
	class     string // that it extends, implements or uses; or else
	attribute string // on it or on the method; or else
	parameter string // the class of the method's first parameter
	methods   string // empty for the method with the attribute, or for all public ones
	shared    bool   // one object serves all jobs
	unit      string // what a job is called
}

var entries = []entry{
	{runtime: laravelQueue, class: `illuminate\contracts\queue\shouldqueue`, methods: "handle __invoke", unit: "job"},
	{runtime: octane, class: `illuminate\routing\controller`, unit: "request"},
	{runtime: octane, parameter: `illuminate\http\request`, unit: "request"},
	{runtime: messenger, attribute: "AsMessageHandler", shared: true, unit: "message"},
	{runtime: messenger, class: `symfony\component\messenger\handler\messagehandlerinterface`, methods: "__invoke", shared: true, unit: "message"},
	{runtime: messenger, class: `symfony\component\messenger\middleware\middlewareinterface`, methods: "handle", shared: true, unit: "message"},
	{runtime: symfonyWorker, class: `symfony\component\eventdispatcher\eventsubscriberinterface`, shared: true, unit: "request"},
	{runtime: symfonyWorker, class: `symfony\bundle\frameworkbundle\controller\abstractcontroller`, shared: true, unit: "request"},
	{runtime: symfonyWorker, attribute: "AsEventListener", shared: true, unit: "request"},
	{runtime: symfonyWorker, attribute: "Route", shared: true, unit: "request"},
	{runtime: psrWorker, class: `psr\http\server\requesthandlerinterface`, methods: "handle", shared: true, unit: "request"},
	{runtime: psrWorker, class: `psr\http\server\middlewareinterface`, methods: "process", shared: true, unit: "request"},
	{runtime: anyServer, class: `amp\http\server\requesthandler`, methods: "handlerequest", shared: true, unit: "request"},
	{runtime: anyServer, class: `ratchet\messagecomponentinterface`, methods: "onopen onmessage onclose onerror", shared: true, unit: "message"},
}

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

// A keeper is a class of a library that keeps something for each call, for when its own code is absent or too deep to run.
type keeper struct {
	class, adds, removes    string
	holder, entry, lifetime string
	// onePerProcess: all objects of its rows share the holder, which gains only what a job's input selects, and is not run even when it is there.
	onePerProcess bool
}

func emitter(class, adds, removes, holder string) keeper {
	return keeper{class: class, adds: adds, removes: removes, holder: holder + "::$listeners", entry: "a listener", lifetime: "The " + holder + " outlives the job."}
}

func entityManager(class, adds, removes string) keeper {
	return keeper{class, adds, removes, "UnitOfWork::$identityMap", "an entity", "The EntityManager keeps what it has loaded or persisted until clear() is called.", true}
}

const objectManager = `doctrine\persistence\objectmanager`

var keepers = []keeper{
	emitter(`evenement\`, "on", "removelistener removealllisteners", "EventEmitter"),
	emitter(`react\`, "on", "removelistener removealllisteners close", "EventEmitter"),
	emitter(`symfony\component\eventdispatcher\`, "addlistener addsubscriber", "removelistener removesubscriber", "EventDispatcher"),
	emitter(`illuminate\contracts\events\`, "listen subscribe", "forget", "Dispatcher"),
	emitter(`illuminate\events\`, "listen subscribe", "forget", "Dispatcher"),
	emitter(`illuminate\support\facades\event`, "listen subscribe", "forget", "Dispatcher"),
	emitter(`illuminate\support\facades\db`, "listen", "", "Dispatcher"),
	emitter(queueFacade, queueHooks+" failing", "", "Dispatcher"),
	emitter(`illuminate\support\facades\view`, "composer creator", "", "Dispatcher"),
	entityManager(objectManager, "find persist", "clear detach remove"),
	entityManager(`doctrine\orm\entitymanagerinterface`, "find persist getreference", "clear close detach remove"),
	entityManager(`doctrine\orm\entitymanager`, "find persist getreference", "clear close detach remove"),
	entityManager(`doctrine\orm\entityrepository`, "find findby findoneby", "clear"),
	entityManager(`doctrine\persistence\managerregistry`, "", "resetmanager"),
}

// Containers share the object of a class whose name they are given in one of these methods, and return it from one of those.
const (
	sharingMethods   = "singleton singletonif"
	forgettingMethod = "forgetinstance" // a class that it is given is shared no longer
	resolvingCallees = "app resolve make get"
)

// sharedClasses are shared by the container of their framework, as are all that extend or implement them.
var sharedClasses = []string{
	`symfony\contracts\service\resetinterface`, `illuminate\contracts\events\dispatcher`, `illuminate\database\connectioninterface`,
	`illuminate\support\serviceprovider`, `symfony\component\cache\resettableinterface`,
}

// testClasses are what the tests of a framework extend.
var testClasses = []string{`phpunit\framework\testcase`, `illuminate\foundation\testing\testcase`, `symfony\bundle\frameworkbundle\test\kerneltestcase`}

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
