<?php

// One holder stays behind, and the other follows the array.

function work(int $n): array
{
    return collect(range(1, $n));
}


function collect(array $rows): array
{
    $all = [];
    $first = $last = null;
    foreach ($rows as $row) {
        $all[] = $row; // copy-in-loop
        $first ??= $all;
        $last = $all;
    }

    return [$first, $last];
}
