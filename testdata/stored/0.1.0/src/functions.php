<?php

function twice(): void
{
    $a = [];
    $a[] = &$a;
    unset($a);
    $a = [];
    $a[] = &$a;
    unset($a);
}

function history(array $rows): array
{
    $all = [];
    foreach ($rows as $row) {
        $before = $all;
        $all[] = $row;
    }
    return [$all, $before];
}

function ignored(): void
{
    $b = [];
    $b[] = &$b;
    unset($b); // zvalens-ignore cycle-leak a test of the collector
}
