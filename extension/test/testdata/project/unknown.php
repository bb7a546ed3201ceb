<?php
function replace(array $rows, int $index, object $row) { $rows[0] = $row;
    $rows[$index] = new stdClass; // may or may not drop $row
}
