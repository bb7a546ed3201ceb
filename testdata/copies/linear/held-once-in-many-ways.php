<?php

// Each loop gives its array another holder on one pass only.

function work(int $n): array
{
    $rows = range(1, $n);

    return [byFlag($rows), byCounter($rows), byKey($rows), whileLeft($rows), (new Log())->fill($rows)];
}

function byFlag(array $rows): array
{
    $all = [];
    $seen = false;
    foreach ($rows as $row) {
        $all[] = $row;
        if (!$seen) {
            $first = $all;
            $seen = true;
        }
    }

    return $all;
}

function byCounter(array $rows): array
{
    $all = [];
    $i = 0;
    foreach ($rows as $row) {
        if ($i++ === 1) {
            $second = $all;
        }
        $all[] = $row;
    }

    return $all;
}

function byKey(array $rows): array
{
    $all = $states = [];
    foreach ($rows as $row) {
        $all[] = $row;
        if (!isset($states['first'])) {
            $states['first'] = $all;
        }
    }

    return $all;
}

function whileLeft(array $rows): array
{
    $all = [];
    $first = null;
    while ($row = array_pop($rows)) {
        $all[] = $row;
        if ($first === null) {
            $first = $all;
        }
    }

    return $all;
}

final class Log
{
    private array $lines = [];
    private ?array $opening = null;

    public function fill(array $rows): array
    {
        foreach ($rows as $row) {
            $this->lines[] = $row;
            $this->opening ??= $this->lines;
        }

        return $this->lines;
    }
}
