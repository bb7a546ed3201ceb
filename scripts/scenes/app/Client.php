<?php
final class Client
{
    private array $handlers = [];
    private array $delays = [];
    private Logger $log;

    public function __construct(Logger $log)
    {
        $this->log = $log;
    }

    public function onError(Backoff $backoff): void
    {
        $this->handlers[] = fn () => $backoff->wait();
    }

    public function waitLonger(): void
    {
        $defaults = range(1, 2);
        $delays = $defaults;
        $delays[] = 30;
        $this->delays = $delays;
    }
}
