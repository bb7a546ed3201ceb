<?php

// The pass that copies is the last.

function work(int $n): array
{
    $path = [];
    for ($i = 0; ; $i++) {
        $path[] = $i;
        if ($i === $n) {
            $found = $path;
            $found[] = -1;

            return $found;
        }
    }
}
