<?php

$a = array('hello');
$a[] = &$a;
unset($a);
