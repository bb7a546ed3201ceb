<?php
$a = ['hello'];
$b = $a;
$b[] = 'x';
$n = 7;
$long = range(1, 60);
xdebug_debug_zval('a', 'b');
