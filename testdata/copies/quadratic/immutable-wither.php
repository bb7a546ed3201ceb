<?php

// The original object holds the array while its clone appends.

final class Query
{
    private array $terms = [];

    public function where(int $term): self
    {
        $copy = clone $this;
        $copy->terms[] = $term;

        return $copy;
    }
}

function work(int $n): Query
{
    $query = new Query();
    for ($i = 0; $i < $n; $i++) {
        $query = $query->where($i); // copy-in-loop
    }

    return $query;
}
