<?php

namespace App;

final class Socket
{
    public function __construct(private Client $client)
    {
    }
}

final class Client
{
    private Socket $socket;
    private array $handlers = [];

    public function __construct()
    {
        $this->socket = new Socket($this);
    }

    public function listen(): void
    {
        $this->handlers[] = fn () => 'ping';
    }
}
