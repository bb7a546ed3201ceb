<?php

namespace Symfony\Component\EventDispatcher;

#[\Zvalens\Service(
    'event_dispatcher',
    'Symfony\Component\EventDispatcher\EventDispatcherInterface',
    'Symfony\Contracts\EventDispatcher\EventDispatcherInterface',
    'Psr\EventDispatcher\EventDispatcherInterface',
)]
class EventDispatcher
{
    protected array $listeners = [];

    public function addListener(mixed $event, mixed $listener): void
    {
        $this->listeners[$event][] = $listener;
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

    public function addSubscriber(mixed $subscriber): void
    {
        $this->addListener('*', $subscriber);
    }

    public function removeSubscriber(mixed $subscriber): void
    {
        $this->removeListener('*', $subscriber);
    }

    public function hasListeners(mixed $event = '*'): bool
    {
        return isset($this->listeners[$event]);
    }

    public function dispatch(mixed $event, mixed $name = null): mixed
    {
        \Zvalens\announce($event, $name);
        return $event;
    }
}
