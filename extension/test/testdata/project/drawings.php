<?php
$a = ['x'];
$b = $a;
$b[] = 1;
$a[] = &$a;
unset($a);

function remember(object $value) {
    $hooks = [1];
    Hooks::$all[] = [fn () => $value, fn () => $value];
    if (count($hooks)) {
        return;
    }
}
class Hooks { public static $all = []; }
function family() {
    $parent = new stdClass;
    foreach (['first', 'second', 'third'] as $name) {
        $parent->$name = (object) ['parent' => $parent];
    }
    unset($name);
}
function nest() {
    $list = new stdClass;
    for ($i = 0; $i < 100000; $i++) { $list = [$list]; }
    $done = true;
}
