<?php

class Prices
{
    private Closure $format;

    public function __construct()
    {
        $this->format = fn (int $cents) => $cents / 100;
    }
}
