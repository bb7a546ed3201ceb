<?php

namespace Zvalens {
    // What these libraries give is new on each call, whatever they are given.
    #[StandsFor(
        'Illuminate\Support\Str',
        'Illuminate\Support\Carbon',
        'Carbon\Carbon',
        'Carbon\CarbonImmutable',
        'Ramsey\Uuid\Uuid',
        'Symfony\Component\Uid\Uuid',
        'Symfony\Component\Uid\Ulid',
    )]
    class Chance
    {
        #[Also('uuid', 'orderedUuid', 'ulid', 'uuid1', 'uuid4', 'uuid6', 'uuid7', 'v1', 'v4', 'v6', 'v7', 'generate', 'now')]
        public static function random(): mixed
        {
            return \Zvalens\chance();
        }
    }
}

namespace {
    function now(): mixed
    {
        return \Zvalens\chance();
    }
}
