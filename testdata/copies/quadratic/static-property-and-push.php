<?php

// array_push separates a local that a static property shares.

final class Registry
{
    public static array $ids = [];
}

function work(int $n): void
{
    for ($i = 0; $i < $n; $i++) {
        $ids = Registry::$ids;
        array_push($ids, $i); // copy-in-loop
        Registry::$ids = $ids;
    }
}
