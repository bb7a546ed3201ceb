<?php

$a = ['hello'];
$b = $a;
$b[] = 'x';
$a[] = &$a;
unset($a);
