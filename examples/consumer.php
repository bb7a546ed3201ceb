<?php
// Each message leaves a listener behind, so this worker runs out of memory.

final class Bus
{
    private array $listeners = [];

    public function subscribe(callable $listener): void
    {
        $this->listeners[] = $listener;
    }
}

function receive(): array
{
    return ['id' => uniqid()];
}

$bus = new Bus();
while (true) {
    $message = receive();
    $bus->subscribe(fn () => print($message['id']));
}
