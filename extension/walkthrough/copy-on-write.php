<?php
// Move the cursor from line to line and watch the heap.

$a = range(1, 3);

// No copy yet: two variables hold one array.
$b = $a;

// The array is shared, so $b gets its own before the write.
$b[] = 4;
