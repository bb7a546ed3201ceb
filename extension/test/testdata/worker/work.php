<?php
final class Audit
{
    private array $seen = [];
    public function note(string $id): void { $this->seen[$id] = true; }
    public function clear(): void { $this->seen = []; }
}
$audit = new Audit();
while ($message = receive()) {
    $audit->note($message['id']);
}
