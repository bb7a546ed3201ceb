<?php

// The helper copies the array in each pass, but its keys are fixed.

function counted(array $totals, int $amount): array
{
    $totals['count']++;
    $totals['sum'] += $amount;

    return $totals;
}

function work(int $n): array
{
    $totals = ['count' => 0, 'sum' => 0];
    for ($i = 0; $i < $n; $i++) {
        $totals = counted($totals, $i);
    }

    return $totals;
}
