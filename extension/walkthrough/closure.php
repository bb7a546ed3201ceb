<?php
class Prices {
    private Closure $format;

    function __construct() {
        // It holds $this without naming it.
        $this->format = fn ($n) => $n / 100;
    }
}
$prices = new Prices;
unset($prices);
