<?php
// Move the cursor and watch the heap.

$a = range(1, 3);

// No copy yet: two variables hold one array.
$b = $a;
xdebug_debug_zval('a');

// It is shared, so $b gets a copy to write to.
$b[] = 4;
