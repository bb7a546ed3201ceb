<?php

// The local is a reference to the element.

function work(int $n): array
{
    $groups = [];
    for ($i = 0; $i < $n; $i++) {
        $group = &$groups[$i % 2];
        $group[] = $i;
        unset($group);
    }

    return $groups;
}
