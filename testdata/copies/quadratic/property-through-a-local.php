<?php

// The property still holds the array when the local is written.

final class Log
{
    public array $lines = [];
}

function work(int $n): Log
{
    $log = new Log();
    for ($i = 0; $i < $n; $i++) {
        $lines = $log->lines;
        $lines[] = $i; // copy-in-loop
        $log->lines = $lines;
    }

    return $log;
}
