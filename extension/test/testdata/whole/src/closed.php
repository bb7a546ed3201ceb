<?php
$a = [1];
$a[] = &$a;
unset($a);
