<?php
final class Client
{
    private array $handlers = [];
    private array $slots = [];
    private ?Logger $log;

    public function __construct(Logger $log)
    {
        $this->log = $log;
    }

    public function onError(Backoff $backoff): void
    {
        $this->handlers[] = fn () => $backoff->wait();
    }

    public function close(): void
    {
        $this->log = null;
    }

    public function reserve(): void
    {
        $all = range(1, 100_000);
        $free = $all;
        unset($free[0]);
        $this->slots = $free;
    }
}
