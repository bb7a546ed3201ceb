<?php

$a = ['hello'];
$a[] = &$a;
unset($a);
