<?php

namespace Zvalens {
    // A timer that fires once lets go of its callback by itself.
    #[Service(
        'React\EventLoop\Loop',
        'React\EventLoop\LoopInterface',
        'Revolt\EventLoop',
        'Swoole\Timer',
        'OpenSwoole\Timer',
        'Workerman\Timer',
        'Workerman\Lib\Timer',
        lifetime: 'keeps a periodic timer until it is cancelled',
    )]
    class EventLoop
    {
        protected array $timers = [];

        #[Also('tick', 'repeat')]
        #[Remedy('Start it once, or cancel it when its work is done, on the failing path too.')]
        public function addPeriodicTimer(mixed $interval, mixed $callback): mixed
        {
            $this->timers[] = $callback;
            return \Zvalens\input();
        }

        public function add(mixed $interval, mixed $callback, mixed $arguments = [], mixed $persistent = true): mixed
        {
            return $persistent === true ? $this->addPeriodicTimer($interval, $callback) : \Zvalens\input();
        }

        // Which timer goes is not modelled, so each of these counts as a bound.
        #[Also('cancel', 'clear', 'clearAll', 'del', 'delAll')]
        public function cancelTimer(): mixed
        {
            $this->timers = [];
            return \Zvalens\unknown();
        }
    }

    #[Service(
        'Swoole\Coroutine',
        'OpenSwoole\Coroutine',
        'Hyperf\Coroutine\Coroutine',
        'Hyperf\Utils\Coroutine',
        lifetime: 'that runs the loop keeps each deferred callback until it ends',
    )]
    class Coroutine
    {
        protected array $deferred = [];

        #[Remedy('Use a finally block, or run each job in a coroutine of its own.')]
        public function defer(mixed $callback): void
        {
            if (\Zvalens\isInLoop()) {
                $this->deferred[] = $callback;
            }
        }
    }
}

namespace Hyperf\Coroutine {
    function defer(mixed $callback): void
    {
        \Zvalens\service(\Zvalens\Coroutine::class)->defer($callback);
    }
}
