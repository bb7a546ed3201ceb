<?php

namespace Illuminate\Events {
    #[\Zvalens\Service('events', 'Event', 'Illuminate\Support\Facades\Event', 'Illuminate\Contracts\Events\Dispatcher')]
    class Dispatcher
    {
        protected array $listeners = [];

        #[\Zvalens\Remedy('Listen once, in a service provider, or forget() the event after each job.')]
        public function listen(mixed $events, mixed $listener = null): void
        {
            $this->listeners[\is_string($events) ? $events : '*'][] = $listener ?? $events;
        }

        #[\Zvalens\Remedy('Register it once, in a service provider.')]
        public function subscribe(mixed $subscriber): void
        {
            $this->listeners['*'][] = $subscriber;
        }

        public function hasListeners(string $event): bool
        {
            return isset($this->listeners[$event]);
        }

        public function forget(string $event): void
        {
            unset($this->listeners[$event], $this->listeners['*']);
        }

        public function dispatch(mixed $event): void
        {
            \Zvalens\announce($event);
        }
    }
}

namespace Illuminate\Foundation\Events {
    class Dispatchable
    {
        #[\Zvalens\Also('dispatchIf', 'dispatchUnless')]
        public static function dispatch(): mixed
        {
            \Zvalens\announce(\Zvalens\instance());
            return \Zvalens\unknown();
        }
    }
}

namespace Illuminate\Foundation\Bus {
    class Dispatchable
    {
        #[\Zvalens\Remedy('A queue worker sends no response, so the job never runs: use dispatch() or dispatchSync().')]
        public static function dispatchAfterResponse(mixed ...$arguments): mixed
        {
            if (!\Zvalens\isInput(\Zvalens\request())) {
                \Zvalens\service('Illuminate\Container\Callbacks')->registered[] = $arguments;
            }
            return \Zvalens\unknown();
        }
    }
}

namespace Illuminate\Container {
    #[\Zvalens\Service(lifetime: 'are kept by the application, which serves every job')]
    class Callbacks
    {
        public array $registered = [];
    }
}

namespace Illuminate\Foundation {
    #[\Zvalens\StandsFor('Illuminate\Contracts\Foundation\Application', 'Illuminate\Contracts\Container\Container')]
    class Application
    {
        // Octane gives each request a clone, which takes its callbacks with it.
        #[\Zvalens\Also('resolving', 'afterResolving', 'beforeResolving', 'rebinding')]
        #[\Zvalens\Remedy('A queue worker never terminates the application: use finally, or register it once in a service provider.')]
        public function terminating(mixed $callback): self
        {
            if (!\Zvalens\isInput(\Zvalens\request())) {
                \Zvalens\service('Illuminate\Container\Callbacks')->registered[] = $callback;
            }
            return $this;
        }
    }
}

namespace Illuminate\Queue {
    #[\Zvalens\Service('queue', 'Queue', 'Illuminate\Support\Facades\Queue')]
    class QueueManager
    {
        #[\Zvalens\Also('after', 'looping', 'failing', 'exceptionOccurred', 'stopping')]
        #[\Zvalens\Remedy('Register it once, in a service provider.')]
        public function before(mixed $callback): void
        {
            \Zvalens\service('events')->listen('queue', $callback);
        }
    }
}

namespace Illuminate\View {
    #[\Zvalens\Service('view', 'View', 'Illuminate\Support\Facades\View', 'Illuminate\Contracts\View\Factory')]
    class Factory
    {
        #[\Zvalens\Also('creator')]
        #[\Zvalens\Remedy('Register it once, in a service provider.')]
        public function composer(mixed $views, mixed $callback): void
        {
            \Zvalens\service('events')->listen('composing', $callback);
        }
    }
}

namespace Illuminate\Database {
    #[\Zvalens\Service(
        'db',
        'DB',
        'Illuminate\Support\Facades\DB',
        'Illuminate\Database\DatabaseManager',
        'Illuminate\Database\ConnectionInterface',
    )]
    class Connection
    {
        protected array $queryLog = [];
        protected bool $loggingQueries = false;

        public function connection(): self
        {
            return $this;
        }

        #[\Zvalens\Remedy('Register it once, in a service provider.')]
        public function listen(mixed $callback): void
        {
            \Zvalens\service('events')->listen('Illuminate\Database\Events\QueryExecuted', $callback);
        }

        // A query is taken to follow: most are made through models, where no connection is in sight.
        #[\Zvalens\Remedy('Call flushQueryLog() after each job, or leave the log off.')]
        public function enableQueryLog(): void
        {
            $this->loggingQueries = true;
            $this->queryLog[] = [];
        }

        public function disableQueryLog(): void
        {
            $this->loggingQueries = false;
        }

        public function flushQueryLog(): void
        {
            $this->queryLog = [];
        }

        #[\Zvalens\Also('selectOne', 'insert', 'update', 'delete', 'statement', 'unprepared', 'table')]
        #[\Zvalens\Remedy('Call flushQueryLog() after each job, or leave the log off.')]
        public function select(mixed $query): mixed
        {
            if ($this->loggingQueries) {
                $this->queryLog[] = [];
            }
            return \Zvalens\input();
        }
    }

    // While the log is on, each row is taken to make a query.
    #[\Zvalens\Rows]
    function query(): void
    {
        \Zvalens\service('db')->select('');
    }
}

namespace Illuminate\Database\Eloquent {
    #[\Zvalens\Service(lifetime: 'of a model are kept in a static')]
    class Scopes
    {
        public array $global = [];
    }

    #[\Zvalens\StandsFor('Illuminate\Foundation\Auth\User', 'Illuminate\Database\Eloquent\Relations\Pivot')]
    class Model
    {
        #[\Zvalens\Also('retrieved', 'saving', 'saved', 'updating', 'updated', 'creating', 'created', 'replicating', 'deleting', 'deleted')]
        #[\Zvalens\Remedy('Register it once, in a service provider or in booted().')]
        public static function observe(mixed $listener): void
        {
            \Zvalens\service('events')->listen('eloquent', $listener);
        }

        // A scope with a name, or of a class, replaces the one before.
        #[\Zvalens\Remedy('Add it once in booted(), or give it a name.')]
        public static function addGlobalScope(mixed $scope): void
        {
            if ($scope instanceof \Closure) {
                \Zvalens\service(Scopes::class)->global[] = $scope;
            }
        }

        public static function flushEventListeners(): void
        {
            \Zvalens\service('events')->forget('eloquent');
        }

        #[\Zvalens\Also('saveOrFail', 'update', 'updateOrFail', 'delete', 'touch')]
        public function save(): bool
        {
            \Zvalens\announce($this);
            return true;
        }
    }

    #[\Zvalens\Rows(
        'cursor',
        'lazy',
        'lazyById',
        'lazyByIdDesc',
        'chunk',
        'chunkById',
        'chunkByIdDesc',
        'eachById',
        'Illuminate\Support\LazyCollection',
        pages: ['paginate', 'simplePaginate', 'cursorPaginate'],
    )]
    function rows(): void
    {
    }
}

namespace Illuminate\Auth {
    #[\Zvalens\Service('auth', 'Auth', 'Illuminate\Support\Facades\Auth', 'Illuminate\Contracts\Auth\Factory')]
    class AuthManager
    {
        #[\Zvalens\Also('id', 'guard')]
        public function user(): mixed
        {
            return \Zvalens\request();
        }
    }
}

namespace Illuminate\Http\Client {
    #[\Zvalens\Service('Http', 'Illuminate\Support\Facades\Http', lazy: true)]
    class Factory
    {
        protected array $globalMiddleware = [];

        #[\Zvalens\Also('globalRequestMiddleware', 'globalResponseMiddleware')]
        #[\Zvalens\Remedy('Add it once, or use withMiddleware() on the one request.')]
        public function globalMiddleware(mixed $middleware): self
        {
            $this->globalMiddleware[] = $middleware;
            return $this;
        }
    }
}

namespace Illuminate\Cache {
    #[\Zvalens\Service('cache', 'Cache', 'Illuminate\Support\Facades\Cache', 'Illuminate\Contracts\Cache\Factory')]
    class CacheManager
    {
        #[\Zvalens\Also('driver')]
        public function store(mixed $name = null): mixed
        {
            return \Zvalens\isKnownToBe($name, 'array') ? \Zvalens\service('cache.array') : $this;
        }

        // Under a key that is the same in each job, the value is soon there, and the callback no longer runs.
        #[\Zvalens\Also('flexible')]
        public function remember(mixed $key, mixed $ttl, mixed $callback): mixed
        {
            return \Zvalens\isInput($key) ? $callback() : \Zvalens\unknown();
        }

        #[\Zvalens\Also('sear')]
        public function rememberForever(mixed $key, mixed $callback): mixed
        {
            return $this->remember($key, null, $callback);
        }
    }

    #[\Zvalens\Service('RateLimiter', 'Illuminate\Support\Facades\RateLimiter')]
    class RateLimiter
    {
        protected array $limiters = [];

        #[\Zvalens\Remedy('Define one limiter in a service provider, and vary its key with by().')]
        public function for(mixed $name, mixed $callback): self
        {
            $this->limiters[$name] = $callback;
            return $this;
        }
    }

    #[\Zvalens\Service('cache.array')]
    class ArrayStore
    {
        protected array $storage = [];

        // An entry that has expired goes only when its own key is read again.
        #[\Zvalens\Also('set', 'add', 'forever', 'remember', 'rememberForever')]
        #[\Zvalens\Remedy('Use a store outside the process, or flush() this one after each job.')]
        public function put(mixed $key): mixed
        {
            return $this->storage[$key] = \Zvalens\input();
        }

        #[\Zvalens\Also('pull', 'delete')]
        public function forget(mixed $key): mixed
        {
            unset($this->storage[$key]);
            return \Zvalens\input();
        }

        #[\Zvalens\Also('clear')]
        public function flush(): void
        {
            $this->storage = [];
        }
    }
}

namespace Illuminate\Support {
    // Each of these keeps a memo. They are taken to be given names from the program, of which there are few.
    class Str
    {
        #[\Zvalens\Also('snake', 'studly', 'kebab')]
        public static function camel(mixed $name): mixed
        {
            return $name;
        }
    }

    class Arr
    {
        public static function pull(mixed &$array, mixed $key, mixed $default = null): mixed
        {
            $value = $array[$key] ?? $default;
            unset($array[$key]);
            return $value;
        }

        public static function forget(mixed &$array, mixed $key): void
        {
            unset($array[$key]);
        }
    }

    #[\Zvalens\StandsFor('Illuminate\Database\Eloquent\Collection', 'Doctrine\Common\Collections\ArrayCollection')]
    class Collection
    {
        protected mixed $items;

        #[\Zvalens\Also('add')]
        public function push(mixed $value): self
        {
            $this->items[] = $value;
            return $this;
        }

        #[\Zvalens\Also('set')]
        public function put(mixed $key, mixed $value): self
        {
            $this->items[$key] = $value;
            return $this;
        }

        // Which entries go is not modelled, so each of these counts as a bound.
        #[\Zvalens\Also('pop', 'splice', 'pull', 'forget', 'remove', 'removeElement', 'clear')]
        public function shift(): mixed
        {
            $this->items = [];
            return \Zvalens\unknown();
        }
    }
}

namespace Lorisleiva\Actions\Concerns {
    #[\Zvalens\StandsFor('Lorisleiva\Actions\Concerns\AsObject')]
    class AsAction
    {
        public static function run(mixed ...$arguments): mixed
        {
            return \Zvalens\instance()->handle(...$arguments);
        }
    }
}

namespace {
    function event(mixed $event): void
    {
        \Zvalens\announce($event);
    }

    function throw_if(mixed $condition): mixed
    {
        return $condition ? throw \Zvalens\unknown() : $condition;
    }

    function throw_unless(mixed $condition): mixed
    {
        return $condition ?: throw \Zvalens\unknown();
    }

    function request(): mixed
    {
        return \Zvalens\request();
    }

    function auth(): mixed
    {
        return \Zvalens\request();
    }

    // It calls its callback only once for each place and object.
    function once(mixed $callback): mixed
    {
        return \Zvalens\unknown();
    }
}
