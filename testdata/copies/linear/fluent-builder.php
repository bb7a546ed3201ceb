<?php

// The method returns its own object, so the array has one holder.

final class Query
{
    private array $terms = [];

    public function where(int $term): self
    {
        $this->terms[] = $term;

        return $this;
    }
}

function work(int $n): Query
{
    $query = new Query();
    for ($i = 0; $i < $n; $i++) {
        $query = $query->where($i);
    }

    return $query;
}
