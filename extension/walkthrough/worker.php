<?php
$log = [];

while ($line = fgets(STDIN)) {
    $job = new stdClass;
    $job->line = $line;
    // The log outlives the job, and keeps it.
    $log[] = $job;
}
