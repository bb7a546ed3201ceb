<?php

// Only the first pass gives the array another holder.

function work(int $n): array
{
    return collect(range(1, $n));
}


function collect(array $rows): array
{
    $all = [];
    $first = null;
    foreach ($rows as $row) {
        $all[] = $row;
        $first ??= $all;
    }

    return [$all, $first];
}
