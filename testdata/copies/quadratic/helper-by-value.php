<?php

// The caller's variable holds the array while the helper appends.

function withRow(array $all, int $row): array
{
    $all[] = $row;

    return $all;
}

function work(int $n): array
{
    $all = [];
    for ($i = 0; $i < $n; $i++) {
        $all = withRow($all, $i); // copy-in-loop
    }

    return $all;
}
