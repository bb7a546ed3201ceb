<?php
// Each job's connection stays open until the cycle collector happens to run.

class Connection
{
    private $socket;
    private array $filters = [];

    public function __construct()
    {
        $this->socket = fopen('php://memory', 'w');
        $this->filters[] = fn (string $line) => trim($line);
    }

    public function send(string $line): void
    {
        foreach ($this->filters as $filter) {
            $line = $filter($line);
        }
        fwrite($this->socket, $line);
    }

    public function __destruct()
    {
        fclose($this->socket);
    }
}

function handle(string $job): void
{
    $connection = new Connection();
    $connection->send($job);
    // The ring is lost at the brace below. Put the cursor there to step the collector in the heap panel.
}
