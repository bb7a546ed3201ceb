<?php

// A full batch is stored, and a new one begun before the next write.

function work(int $n): array
{
    $batches = [];
    $batch = [];
    for ($i = 0; $i < $n; $i++) {
        $batch[] = $i;
        if (count($batch) === 8) {
            $batches[] = $batch;
            $batch = [];
        }
    }

    return $batches;
}
