<?php
final class Quote
{
    private float $rate = 1.0;

    public function __construct(private string $order) {}

    public function follow(RateBus $bus): void
    {
        $bus->subscribe(fn (float $rate) => $this->rate = $rate);
    }
}
