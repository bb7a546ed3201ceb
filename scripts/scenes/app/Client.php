<?php

final class Client
{
    private array $handlers = [];

    public function __construct(private Logger $log, private $socket)
    {
    }

    public function retryOn(string $event, Backoff $backoff): void
    {
        $headers = ['X-Retry' => $event];
        $signed = $headers;
        $signed['X-Sent'] = time();

        $this->handlers[] = function () use ($backoff, $signed) {
            $backoff->wait();
            fwrite($this->socket, json_encode($signed));
        };
    }

    public function __destruct()
    {
        fclose($this->socket);
    }
}
