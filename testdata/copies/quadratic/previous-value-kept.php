<?php

// A second variable holds the array of the pass before.

function work(int $n): int
{
    $seen = [];
    $added = 0;
    foreach (range(1, $n) as $id) {
        $before = $seen;
        $seen[$id] = true; // copy-in-loop
        $added += count($seen) - count($before);
    }

    return $added;
}
