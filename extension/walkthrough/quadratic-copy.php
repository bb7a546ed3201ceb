<?php
function append(array $list, int $item): array
{
    // The caller still holds the array.
    $list[] = $item;
    return $list;
}

$squares = [];
for ($i = 0; $i < 10000; $i++) {
    $squares = append($squares, $i * $i);
}
