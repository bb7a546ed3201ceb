<?php
// Turn OPcache on and off, and watch the counts.

$literal = 'hello';
$built = str_repeat('ab', 2);
$constant = [1, 2, 3];
xdebug_debug_zval('literal', 'built', 'constant');

$same = $constant;
$same[] = 4;
