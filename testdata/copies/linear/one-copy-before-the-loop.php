<?php

// Only the first pass separates.

final class Log
{
    public array $lines = [0];
}

function work(int $n): Log
{
    $log = new Log();
    $lines = $log->lines;
    for ($i = 0; $i < $n; $i++) {
        $lines[] = $i;
    }
    $log->lines = $lines;

    return $log;
}
