<?php
function append(array $list, string $item): array
{
    // The caller still holds the array.
    $list[] = $item;
    return $list;
}

$names = [];
foreach (file('names.txt') as $line) {
    $names = append($names, trim($line));
}
