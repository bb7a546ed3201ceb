<?php
class Prices
{
    private Closure $format;

    public function __construct()
    {
        // It never names $this, and holds it anyway.
        $this->format = fn ($cents) => $cents / 100;
    }
}

$prices = new Prices;
unset($prices);
