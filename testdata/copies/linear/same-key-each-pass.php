<?php
// The row is copied on every pass, but the key is the same each time, so the row does not grow.
function combine(array $rows, string $key, array $values): array
{
    $combined = [];
    foreach ($rows as $row) {
        foreach ($values as $value) {
            $row[$key] = $value;
            $combined[] = $row;
        }
    }
    return $combined;
}

function work(int $n): array
{
    return combine([['id' => 1], ['id' => 2]], 'size', range(1, $n));
}
