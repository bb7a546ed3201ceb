<?php

namespace Monolog;

// reset() resets the processors and handlers, and removes none.
#[\Zvalens\Service('log', 'Log', 'Illuminate\Support\Facades\Log')]
class Logger
{
    protected array $processors = [];
    protected array $handlers = [];

    #[\Zvalens\Also('channel', 'driver')]
    public function getLogger(): self
    {
        return $this;
    }

    #[\Zvalens\Remedy('Push it once, or call popProcessor() in a finally block.')]
    public function pushProcessor(mixed $processor): self
    {
        $this->processors[] = $processor;
        return $this;
    }

    public function popProcessor(): mixed
    {
        return array_pop($this->processors);
    }

    #[\Zvalens\Remedy('Push it once, or call popHandler() in a finally block.')]
    public function pushHandler(mixed $handler): self
    {
        $this->handlers[] = $handler;
        return $this;
    }

    public function popHandler(): mixed
    {
        return array_pop($this->handlers);
    }

    #[\Zvalens\Also('forgetChannel')]
    public function setHandlers(): self
    {
        $this->handlers = [];
        return $this;
    }
}
