<?php
// Move the cursor from line to line and watch the heap.

$a = ['hello'];

// The array now holds a reference to itself: a ring.
$a[] = &$a;

// The last variable goes, but the refcount stays at 1.
unset($a);
