<?php

// The outer array still holds the group when the local is written.

function work(int $n): array
{
    $groups = [];
    for ($i = 0; $i < $n; $i++) {
        $group = $groups[$i % 2] ?? [];
        $group[] = $i; // copy-in-loop
        $groups[$i % 2] = $group;
    }

    return $groups;
}
