<?php
// Move the cursor and watch the heap.

$a = range(1, 3);

// $a and $b become two names for one reference.
$b = &$a;
xdebug_debug_zval('a');

// No copy: $a sees the new element too.
$b[] = 4;
