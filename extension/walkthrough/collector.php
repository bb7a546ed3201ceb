<?php
// With the cursor on the last line, click through
// the collector's four steps in the heap panel.

$parent = new stdClass;
$child = new stdClass;
$parent->child = $child;
$child->parent = $parent;

unset($parent, $child);
