<?php

// The write is two calls below the loop.

function put(array $map, string $key, int $value): array
{
    $map[$key] = $value;

    return $map;
}

function tally(array $counts, int $id): array
{
    return put($counts, 'id' . $id, 1);
}

function work(int $n): array
{
    $counts = [];
    $i = 0;
    do {
        $counts = tally($counts, $i); // copy-in-loop
    }
    while (++$i < $n);

    return $counts;
}
