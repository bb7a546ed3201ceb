<?php
// zvalens dump predicts what these calls print, and zvalens verify checks that on your PHP.

$list = range(1, 2);
$copy = $list;
xdebug_debug_zval('list');

$alias = &$list;
$alias[] = 3;
xdebug_debug_zval('list', 'copy');
