<?php

// A second property holds the array before each write.

final class Document
{
    private array $lines = [];
    private array $undo = [];

    public function type(int $count): void
    {
        for ($i = 0; $i < $count; $i++) {
            $this->undo = $this->lines;
            $this->lines[] = $i; // copy-in-loop
        }
    }
}

function work(int $n): void
{
    (new Document())->type($n);
}
