<?php

// The getter hands the call on, and its result still shares the array with the property.

final class Cart
{
    private array $items = [];

    public function items(): array
    {
        return $this->all();
    }

    private function all(): array
    {
        return $this->items;
    }

    public function setItems(array $items): void
    {
        $this->items = $items;
    }
}

function work(int $n): Cart
{
    $cart = new Cart();
    while ($n-- > 0) {
        $items = $cart->items();
        $items[] = $n; // copy-in-loop
        $cart->setItems($items);
    }

    return $cart;
}
