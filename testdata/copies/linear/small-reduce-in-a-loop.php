<?php
// The callback's array starts afresh on each pass, and stays small.
function indexed(array $names): array
{
    return array_reduce($names, function (array $index, string $name): array {
        $index[$name] = true;
        return $index;
    }, []);
}

function work(int $n): array
{
    $rows = [];
    for ($i = 0; $i < $n; $i++) {
        $rows[] = indexed(['id', 'name', 'link']);
    }
    return $rows;
}
