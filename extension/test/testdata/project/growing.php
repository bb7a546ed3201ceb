<?php
$seen = [];
while ($line = fgets(STDIN)) {
    $seen[] = $line;
}
