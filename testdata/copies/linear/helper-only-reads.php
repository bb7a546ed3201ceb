<?php

// The parameter lets go before the caller writes.

function isKnown(array $known, int $id): bool
{
    return isset($known[$id]);
}

function work(int $n): array
{
    $known = [];
    for ($i = 0; $i < $n; $i++) {
        if (!isKnown($known, $i)) {
            $known[$i] = true;
        }
    }

    return $known;
}
