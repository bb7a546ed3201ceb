<?php

namespace Zvalens {
    // PHP's own lists. A warning calls each by the name of its property.
    #[Service]
    class Engine
    {
        public array $autoloaders = [];
        public array $shutdown_functions = [];
        public array $tick_functions = [];
        public array $error_handlers = [];
        public array $exception_handlers = [];
        public array $libxml_errors = [];
        public bool $collectsErrors = false;

        public function without(array $callbacks, mixed $callback): array
        {
            foreach ($callbacks as $at => $registered) {
                if (\Zvalens\mayBeSame($registered, $callback)) {
                    unset($callbacks[$at]);
                }
            }
            return $callbacks;
        }
    }
}

namespace {
    use Zvalens\Engine;

    // The same callback is registered only once.
    #[\Zvalens\Remedy('Register it once, or pass that same callback to spl_autoload_unregister().')]
    function spl_autoload_register(mixed $callback = null): bool
    {
        if (!\Zvalens\lasts(\is_array($callback) ? $callback[0] : $callback)) {
            \Zvalens\service(Engine::class)->autoloaders[] = $callback;
        }
        return true;
    }

    function spl_autoload_unregister(mixed $callback): bool
    {
        $engine = \Zvalens\service(Engine::class);
        $engine->autoloaders = $engine->without($engine->autoloaders, $callback);
        return true;
    }

    #[\Zvalens\Remedy('PHP cannot take one back: register one for all objects, or use a destructor.')]
    function register_shutdown_function(mixed $callback): void
    {
        \Zvalens\service(Engine::class)->shutdown_functions[] = $callback;
    }

    function register_tick_function(mixed $callback): bool
    {
        \Zvalens\service(Engine::class)->tick_functions[] = $callback;
        return true;
    }

    function unregister_tick_function(mixed $callback): void
    {
        $engine = \Zvalens\service(Engine::class);
        $engine->tick_functions = $engine->without($engine->tick_functions, $callback);
    }

    #[\Zvalens\Remedy('Call restore_error_handler() in a finally block.')]
    function set_error_handler(mixed $callback): mixed
    {
        $engine = \Zvalens\service(Engine::class);
        $before = $engine->error_handlers ? static fn () => false : \Zvalens\unknown();
        $engine->error_handlers[] = $callback;
        return $before;
    }

    function restore_error_handler(): bool
    {
        array_pop(\Zvalens\service(Engine::class)->error_handlers);
        return true;
    }

    #[\Zvalens\Remedy('Call restore_exception_handler() in a finally block.')]
    function set_exception_handler(mixed $callback): mixed
    {
        \Zvalens\service(Engine::class)->exception_handlers[] = $callback;
        return \Zvalens\unknown();
    }

    function restore_exception_handler(): bool
    {
        array_pop(\Zvalens\service(Engine::class)->exception_handlers);
        return true;
    }

    // To turn it off also empties the list.
    function libxml_use_internal_errors(mixed $on = null): bool
    {
        $engine = \Zvalens\service(Engine::class);
        $before = $engine->collectsErrors;
        $engine->collectsErrors = (bool) ($on ?? $before);
        if (!$engine->collectsErrors) {
            $engine->libxml_errors = [];
        }
        return $before;
    }

    function libxml_clear_errors(): void
    {
        \Zvalens\service(Engine::class)->libxml_errors = [];
    }

    // libxml finds errors in nearly every real page, since it knows no tag of HTML5. Real XML is seldom malformed.
    class DOMDocument
    {
        #[\Zvalens\Also('loadHTMLFile')]
        #[\Zvalens\Remedy('Call libxml_clear_errors() after each document.')]
        public function loadHTML(): mixed
        {
            $engine = \Zvalens\service(Engine::class);
            if ($engine->collectsErrors) {
                $engine->libxml_errors[] = [];
            }
            return \Zvalens\unknown();
        }
    }
}
