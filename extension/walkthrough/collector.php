<?php
// Press the collector's four steps
// in the heap panel.

$parent = new stdClass;
$child = new stdClass;
$parent->child = $child;
$child->parent = $parent;

unset($parent, $child);
