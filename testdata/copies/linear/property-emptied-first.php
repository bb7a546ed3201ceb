<?php

// The property lets go before the local is written.

final class Log
{
    public array $lines = [];
}

function work(int $n): Log
{
    $log = new Log();
    for ($i = 0; $i < $n; $i++) {
        $lines = $log->lines;
        $log->lines = [];
        $lines[] = $i;
        $log->lines = $lines;
    }

    return $log;
}
