<?php

namespace Doctrine\ORM {
    use Symfony\Component\DependencyInjection\Attribute\AutoconfigureTag;

    // Every manager and repository is taken to share one. DoctrineBundle clears it between jobs.
    #[\Zvalens\Service('doctrine.unit_of_work', lifetime: 'keeps what the EntityManager has loaded or persisted until clear() is called')]
    #[AutoconfigureTag('kernel.reset', ['method' => 'clear'])]
    class UnitOfWork
    {
        protected array $identityMap = [];
        public bool $isFlushing = false;

        // The same entity in each job is kept only once.
        #[\Zvalens\Remedy('Call clear() on the EntityManager after each job, or after each batch of them.')]
        public function keep(mixed $entity): mixed
        {
            if (!\Zvalens\isInput($entity)) {
                return \Zvalens\unknown();
            }
            return $this->identityMap[] = \Zvalens\input();
        }

        public function clear(): void
        {
            $this->identityMap = [];
        }
    }

    #[\Zvalens\StandsFor('Doctrine\ORM\EntityManagerInterface', 'Doctrine\Persistence\ObjectManager')]
    #[\Zvalens\Service]
    class EntityManager
    {
        public function getEventManager(): mixed
        {
            return \Zvalens\service(\Doctrine\Common\EventManager::class);
        }

        #[\Zvalens\Also('getReference')]
        public function find(mixed $class, mixed $id): mixed
        {
            return \Zvalens\lasts($this) ? \Zvalens\service(UnitOfWork::class)->keep($id) : \Zvalens\input();
        }

        public function persist(mixed $entity): void
        {
            if (\Zvalens\lasts($this)) {
                \Zvalens\service(UnitOfWork::class)->keep($entity);
            }
        }

        public function flush(): void
        {
            $work = \Zvalens\service(UnitOfWork::class);
            $work->isFlushing = true;
            \Zvalens\announce('doctrine.flush');
            $work->isFlushing = false;
        }

        // Which entity goes is not modelled, so this counts as a bound. A listener only sees to the entities of its event.
        #[\Zvalens\Also('remove')]
        public function detach(): void
        {
            $work = \Zvalens\service(UnitOfWork::class);
            if (!$work->isFlushing) {
                \Zvalens\service(UnitOfWork::class)->clear();
            }
        }

        #[\Zvalens\Also('close')]
        public function clear(): void
        {
            \Zvalens\service(UnitOfWork::class)->clear();
        }
    }

    #[\Zvalens\StandsFor('Doctrine\Bundle\DoctrineBundle\Repository\ServiceEntityRepository')]
    class EntityRepository
    {
        #[\Zvalens\Also('findBy', 'findOneBy')]
        public function find(mixed $criteria, mixed $order = null, mixed $limit = null, mixed $offset = null): mixed
        {
            return \Zvalens\lasts($this) ? \Zvalens\service(UnitOfWork::class)->keep($offset ?? $criteria) : \Zvalens\input();
        }

        public function clear(): void
        {
            \Zvalens\service(UnitOfWork::class)->clear();
        }
    }

    #[\Zvalens\Rows('toIterable', 'iterate', pages: ['getResult'])]
    function hydrate(): void
    {
        \Zvalens\service(UnitOfWork::class)->keep(\Zvalens\input());
    }
}

namespace Doctrine\DBAL {
    #[\Zvalens\Rows('iterateAssociative', 'iterateNumeric', 'iterateColumn', 'iterateKeyValue', 'iterateAssociativeIndexed')]
    function rows(): void
    {
    }
}

namespace Doctrine\Persistence {
    class ManagerRegistry
    {
        #[\Zvalens\Also('getManagerForClass')]
        public function getManager(): mixed
        {
            return \Zvalens\service(\Doctrine\ORM\EntityManager::class);
        }

        public function resetManager(): mixed
        {
            \Zvalens\service(\Doctrine\ORM\UnitOfWork::class)->clear();
            return \Zvalens\unknown();
        }
    }
}

namespace Doctrine\Common {
    #[\Zvalens\Service]
    class EventManager
    {
        protected array $listeners = [];

        // The same object is registered only once.
        #[\Zvalens\Also('addEventSubscriber')]
        #[\Zvalens\Remedy('Register it once as a service, or remove it in a finally block.')]
        public function addEventListener(mixed $events, mixed $listener = null): void
        {
            if (!\Zvalens\lasts($listener ?? $events)) {
                $this->listeners[] = $listener ?? $events;
            }
        }

        #[\Zvalens\Also('removeEventSubscriber')]
        public function removeEventListener(): void
        {
            $this->listeners = [];
        }
    }
}
