<?php

// The second holder is gone before the write.

function work(int $n): int
{
    $seen = [];
    $total = 0;
    for ($i = 0; $i < $n; $i++) {
        $before = $seen;
        $total += count($before);
        unset($before);
        $seen[$i] = true;
    }

    return $total;
}
