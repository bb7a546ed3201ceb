<?php
// The snapshot shares the outer array, so the write copies that, and then the list inside it.
function work(int $n): array
{
    $state = ['log' => []];
    for ($i = 0; $i < $n; $i++) {
        $before = $state;
        $state['log'][] = $i; // copy-in-loop
    }
    return [$state, $before];
}
