<?php

namespace Evenement;

// ReactPHP's streams, sockets, servers and processes are all emitters, and so are the clients of many packages.
#[\Zvalens\StandsFor('Evenement\*', 'React\*', absent: true)]
class EventEmitter
{
    protected array $listeners = [];

    public function on(mixed $event, mixed $listener): self
    {
        if ($listener instanceof \Closure || \is_array($listener)) {
            $this->listeners[$event][] = $listener;
        }
        return $this;
    }

    public function removeListener(mixed $event, mixed $listener): void
    {
        foreach ($this->listeners[$event] ?? [] as $at => $registered) {
            if (\Zvalens\mayBeSame($registered, $listener)) {
                unset($this->listeners[$event][$at]);
            }
        }
        if (!($this->listeners[$event] ?? null)) {
            unset($this->listeners[$event]);
        }
    }

    #[\Zvalens\Also('close', 'off')]
    public function removeAllListeners(): mixed
    {
        $this->listeners = [];
        return \Zvalens\unknown();
    }
}
