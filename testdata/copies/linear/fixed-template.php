<?php

// The array that each pass copies never grows.

function work(int $n): array
{
    $template = ['id' => 0, 'state' => 'new', 'total' => $n];
    $rows = [];
    for ($i = 0; $i < $n; $i++) {
        $row = $template;
        $row['id'] = $i;
        $rows[] = $row;
    }

    return $rows;
}
