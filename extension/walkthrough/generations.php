<?php
// Tick "Compare versions" in the heap panel.

$n = 42;
$m = $n;

$node = new stdClass;
$node->self = $node;
unset($node);
