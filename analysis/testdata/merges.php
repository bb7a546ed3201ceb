<?php
/* A comment at the end of a line says that it has a finding, and whether that has a fix. */
namespace App;

const SIZES = [[1], [2]];
enum Suit { case Hearts; }

function gathered($pages) { $all = []; foreach ($pages as $page) { $all = array_merge($all, $page); } return $all; } // copy
function spread($pages) { $all = []; foreach ($pages as $page) $all = [...$all, ...$page]; return $all; } // copy
function paged($api) { $all = []; do { $all = \array_merge($all, $api->next() ?? []); } while ($api->more()); return $all; } // copy
function counted($n) { $all = []; for ($i = 0; $i < $n; $i++) { $all = [...$all, $i]; } return $all; } // copy, fix
function many() { $all = []; for ($i = 0; $i < 5000; $i++) { $all = [...$all, $i]; } return $all; } // copy, fix
function down($n) { $all = []; for ($i = $n; $i > 0; $i--) { $all = [...$all, $i]; } return $all; } // copy, fix
function inner($rows) { $all = []; foreach ($rows as $row) { foreach (['a', 'b'] as $k) { $all = array_merge($all, $row[$k]); } } return $all; } // copy
function reduced($pages) { return array_reduce($pages, fn($all, $page) => array_merge($all, $page), []); } // copy
function byName($pages) { return array_reduce($pages, 'array_merge', []); } // copy

function split($lines) { $all = []; foreach ($lines as $line) { $all = array_merge($all, explode(',', $line)); echo count($all); } } // copy, fix
function mapped($rows) { $all = []; foreach ($rows as $r) { $all = array_merge($all, array_map('trim', array_keys($r))); } send($all); } // copy, fix

function mappedMap($rows) { $all = []; foreach ($rows as $row) { $all = array_merge($all, array_map('trim', $row)); } } // copy
function mayFail($paths) { $all = []; foreach ($paths as $path) { $all = array_merge($all, glob($path)); } } // copy
function sentEarlier($rows) { send($all); $all = []; foreach ($rows as $row) { $all = [...$all, $row]; } } // copy
function explained($rows) { $all = []; foreach ($rows as $row) { $all = array_merge($all, /* why */ [$row]); } } // copy
/** @param list<list<int>> $pages */
function documented(array $pages) { $all = []; foreach ($pages as $page) { $all = array_merge($all, $page); } } // copy
function prepended($pages) { $all = []; foreach ($pages as $page) { $all = array_merge($page, $all); } return $all; } // copy
function given($pages, $all) { foreach ($pages as $page) { $all = array_merge($all, $page); } return $all; } // copy
function numbered($rows) { $all = [5 => 'x']; foreach ($rows as $row) { $all = [...$all, $row]; } return $all; } // copy
function watched($pages) { $all = []; foreach ($pages as $page) { $all = array_merge($all, $page); echo count($all); } return $all; } // copy
function returned($pages) { $all = []; foreach ($pages as $page) { if (!$page) { return $all; } $all = array_merge($all, $page); } } // copy
function caught($pages) { $all = []; try { foreach ($pages as $page) { $all = array_merge($all, $page); } } finally { return $all; } } // copy
function bound($pages, &$all) { $all = []; foreach ($pages as $page) { $all = array_merge($all, $page); } } // copy
function skipped($sets) { foreach ($sets as $pages) { $all = []; foreach ($pages as $p) { if (!$p) { break 2; } $all = array_merge($all, $p); } } return $all; } // copy
function compacted($pages) { $all = []; foreach ($pages as $page) { $all = array_merge($all, $page); log(compact('all')); } } // copy
function element($pages) { $out = ['rows' => []]; foreach ($pages as $page) { $out['rows'] = array_merge($out['rows'], $page); } return $out; } // copy
function reducedRows($rows) { return array_reduce($rows, function ($all, $row) { $all = [...$all, $row]; return $all; }, []); } // copy
function reducedIterables($pages) { return array_reduce($pages, fn($all, $page) => [...$all, ...$page], []); } // copy
function reducedOnto($pages, $first) { return array_reduce($pages, array_merge(...), $first); } // copy

function literal($a, $b) { $all = []; foreach ([$a, $b] as $page) { $all = array_merge($all, $page); } return $all; }
function listed($c) { $all = []; $kinds = ['a', 'b']; if ($c) { $kinds[] = 'c'; } foreach ($kinds as $k) { $all = array_merge($all, $c[$k]); } }
function constant() { $all = []; foreach (SIZES as $sizes) { foreach ($sizes as $size) { $all = [...$all, $size]; } } return $all; }
function cases() { $all = []; foreach (Suit::cases() as $suit) { $all = [...$all, $suit]; } return $all; }
function few($f) { $all = []; for ($i = 0; $i < 3; $i++) { $all = array_merge($all, $f($i)); } return $all; }
function ranged($f) { $all = []; foreach (range(1, 12) as $month) { $all = array_merge($all, $f($month)); } return $all; }
function retried($f) { $all = []; $tries = 0; while ($tries++ < 5) { $all = array_merge($all, $f()); } return $all; }
function arguments(...$pages) { $all = []; foreach ($pages as $page) { $all = array_merge($all, $page); } return $all; }
function afresh($rows) { foreach ($rows as $row) { $all = []; $all = array_merge($all, $row); echo count($all); } }
function own($rows, $more) { foreach ($rows as $row) { $row = array_merge($row, $more); echo count($row); } }
function keyed($rows, $more) { foreach ($more as $k => $v) { $rows[$k] = array_merge($rows[$k], $v); } return $rows; }
function batched($pages) { $all = []; foreach ($pages as $page) { $all = array_merge($all, $page); if (count($all) > 99) { $all = []; } } }
function worklist($queue) { while ($node = array_shift($queue)) { $queue = array_merge($queue, $node->children); } }
function first($pages) { $all = []; foreach ($pages as $page) { if ($page) { $all = array_merge($all, $page); break; } } return $all; }
function oneKey($options) { $all = []; foreach ($options as $k => $v) { if ($k === 'headers') { $all = array_merge($all, $v); } } return $all; }
function oneCase($options) { $all = []; foreach ($options as $k => $v) { switch ($k) { case 'a': $all = array_merge($all, $v); } } return $all; }
function sameKeys($rows) { $last = []; foreach ($rows as $row) { $last = array_merge($last, ['id' => $row]); } return $last; }
function overlaid($layers) { $options = ['debug' => false]; foreach ($layers as $layer) { $options = array_merge($options, $layer); } return $options; }
function distinct($pages) { $all = []; foreach ($pages as $page) { $all = array_unique(array_merge($all, $page)); } return $all; }
function other($pages, $base) { foreach ($pages as $page) { $all = array_merge($base, $page); echo count($all); } }
function summed($rows) { return array_reduce($rows, fn($sum, $row) => $sum + count(array_merge($row, $row)), 0); }
function reducedPair($a, $b) { return array_reduce([$a, $b], 'array_merge', []); }

class Table
{
    const TRIES = 3;
    private $rows = [];
    private $kinds = ['a', 'b'];
    private $steps;

    function __construct() { $this->steps = [new \stdClass, new \stdClass]; }
    function add($pages) { foreach ($pages as $page) { $this->rows = array_merge($this->rows, $page); } } // copy
    function stream($pages) { foreach ($pages as $page) { $this->rows = array_merge($this->rows, $page); $this->check(); } }
    function check() { $this->flush(); }
    function flush() { $this->rows = []; }
    function kinds($f) { $all = []; foreach ($this->kinds as $kind) { $all = array_merge($all, $f($kind)); } return $all; }
    function steps($f) { $all = []; foreach ($this->steps as $step) { $all = array_merge($all, $f($step)); } return $all; }
    function tries($f) { $all = []; for ($i = 0; $i < self::TRIES; $i++) { $all = array_merge($all, $f()); } return $all; }
    function flat() { $all = []; foreach ($this->rows as $row) { $all = array_merge($all, $row); } return $all; } // copy
}
