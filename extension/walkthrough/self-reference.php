<?php
// Move the cursor and watch the heap.

$a = ['hello'];

// The array holds a reference to itself: a ring.
$a[] = &$a;
xdebug_debug_zval('a');

// No variable is left, but the refcount is 1.
unset($a);
