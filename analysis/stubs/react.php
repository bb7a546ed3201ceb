<?php

namespace Evenement;

// ReactPHP's streams, sockets, servers and processes are all emitters.
#[\Zvalens\StandsFor('Evenement\*', 'React\*')]
class EventEmitter
{
    protected array $listeners = [];

    public function on(mixed $event, mixed $listener): self
    {
        $this->listeners[$event][] = $listener;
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

    #[\Zvalens\Also('close')]
    public function removeAllListeners(): void
    {
        $this->listeners = [];
    }
}
