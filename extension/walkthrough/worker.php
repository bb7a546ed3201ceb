<?php
class Log
{
    public array $entries = [];

    public function add(object $job): void
    {
        $this->entries[] = $job;
    }
}

$log = new Log;

while (true) {
    $job = json_decode(fgets(STDIN));
    if ($job === null) {
        continue;
    }
    $log->add($job);
}
