<?php

// foreach holds the array, but only the first write separates.

function work(int $n): array
{
    $prices = range(1, $n);
    foreach ($prices as $key => $price) {
        $prices[$key] = $price * 2;
    }

    return $prices;
}
