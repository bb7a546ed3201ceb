<?php

// The closure made in each pass holds the array by value.

function work(int $n): int
{
    $known = [];
    $repeats = 0;
    for ($i = 0; $i < $n; $i++) {
        $isKnown = static fn (int $id): bool => isset($known[$id]);
        $repeats += (int) $isKnown($i);
        $known[$i] = true; // copy-in-loop
    }

    return $repeats;
}
