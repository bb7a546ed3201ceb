<?php

// The helper writes to the caller's own array.

function addRow(array &$all, int $row): void
{
    $all[] = $row;
}

function work(int $n): array
{
    $all = [];
    for ($i = 0; $i < $n; $i++) {
        addRow($all, $i);
    }

    return $all;
}
