<?php

// Nothing else holds the array.

function work(int $n): array
{
    $all = [];
    for ($i = 0; $i < $n; $i++) {
        $all[] = $i;
    }

    return $all;
}
