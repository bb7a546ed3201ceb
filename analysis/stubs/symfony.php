<?php

namespace Symfony\Component\EventDispatcher {
    #[\Zvalens\Service(
        'event_dispatcher',
        'Symfony\Component\EventDispatcher\EventDispatcherInterface',
        'Symfony\Contracts\EventDispatcher\EventDispatcherInterface',
        'Psr\EventDispatcher\EventDispatcherInterface',
    )]
    class EventDispatcher
    {
        protected array $listeners = [];

        #[\Zvalens\Remedy('Register it once as a service, or pass that same callback to removeListener().')]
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

        #[\Zvalens\Remedy('Register it once as a service, or pass it to removeSubscriber().')]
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
}

namespace Symfony\Component\HttpFoundation {
    class Request
    {
        // The real one keeps each host in a static, but only those that match a trusted pattern.
        public function getHost(): mixed
        {
            return \Zvalens\isInput($this) ? \Zvalens\input() : \Zvalens\unknown();
        }
    }

    #[\Zvalens\Service('request_stack')]
    class RequestStack
    {
        protected array $requests = [];

        #[\Zvalens\Remedy('Call pop() in a finally block.')]
        public function push(mixed $request): void
        {
            $this->requests[] = $request;
        }

        public function pop(): mixed
        {
            array_pop($this->requests);
            return \Zvalens\unknown();
        }

        #[\Zvalens\Also('getMainRequest', 'getMasterRequest', 'getSession')]
        public function getCurrentRequest(): mixed
        {
            return \Zvalens\request();
        }
    }
}

namespace Symfony\Bundle\SecurityBundle {
    #[\Zvalens\StandsFor(
        'Symfony\Component\Security\Core\Security',
        'Symfony\Component\Security\Core\Authentication\Token\Storage\TokenStorageInterface',
    )]
    class Security
    {
        #[\Zvalens\Also('getToken')]
        public function getUser(): mixed
        {
            return \Zvalens\request();
        }
    }
}
