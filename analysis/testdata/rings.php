<?php
// Each line that leaves a ring standing is marked, and no other may get a finding. The marks are model-labelled.
class N { public $p; public $kids = []; public $x; function add(N $k) { $this->kids[] = $k; return $k; } function setP($p) { $this->p = $p; return $this; } }
function a1() { $a = new N; $b = new N; $a->x = $b; $b->x = $a; } // ring
function a2() { $a = new N; $a->add(new N)->setP($a); return $a; } // ring
function a3($n) { $a = new N; for ($i = 0; $i < $n; $i++) { $k = new N; $k->p = $a; $a->kids[] = $k; } foreach ($a->kids as $k) { $k->p = null; } }
function a4($xs) { $prev = null; foreach ($xs as $x) { $n = new N; $n->p = $prev; if ($prev) { $prev->x = $n; } $prev = $n; } return $prev; } // ring
function a5($xs) { $prev = null; foreach ($xs as $x) { $n = new N; $n->p = $prev; $prev = $n; } return $prev; }
function a6($f) { $a = new N; $b = new N; if ($f) { $a->x = $b; } if (!$f) { $b->x = $a; } }
function a7($f) { $a = new N; $a->x = $a; try { work($a->p); } finally { $a->x = null; } }
function a8() { $a = new N; $a->x = $a; if (cond()) { return; } $a->x = null; } // ring
function a9(N $a, N $b) { $a->x = $b; $b->x = $a; } // ring
function b1(N $a, N $b) { $t = $a->x; $a->x = $b->x; $b->x = $t; }
function b2() { $a = new N; $a->x = $a; release($a); } // ring
function b3() { $o = new stdClass; $o->cb = function () use ($o) {}; return $o; } // ring
function b4() { $o = new stdClass; $o->list = new SplObjectStorage; $o->list->attach($o); } // ring
function b5() { $q = new SplQueue; $n = new N; $n->x = $q; $q->enqueue($n); $q->dequeue(); }
function b6() { $a = []; $a['self'] = &$a; return 1; } // ring
function b7(array $rows) { $ids = []; foreach ($rows as &$r) { $ids[$r['id']] = &$r; } unset($r); return $ids; }
function b8($mode) { $a = new N; $b = new N; switch ($mode) { case 'a': $a->x = $b; break; case 'b': $b->x = $a; } }
function b9(N $root) { $c = clone $root; $c->p = $root; return $c; }
class Em { private $l = []; function on($e, callable $c) { $this->l[$e][] = $c; } }
class Conn { private $em; function __construct() { $this->em = new Em; $this->em->on('d', [$this, 'h']); } function h() {} } // ring
class Conn2 { function __construct(Em $em) { $em->on('d', [$this, 'h']); } function h() {} }
class Conn3 { private $em; function __construct($em) { $this->em = $em; } function boot() { $this->em->on('d', fn() => $this->h()); } function h() {} } // ring
class Lazy { private static $i; private $self; static function get() { return self::$i ??= new self; } }
class Tmp { private $cur; function run($items) { $this->cur = $this; $this->go(); $this->cur = null; } function go() {} }
class Tmp2 { private $cb; function run() { $this->begin(); $this->end(); } private function begin() { $this->cb = fn() => 1; } private function end() { $this->cb = null; } }
class Ref { private $r; function __construct() { $this->r = new ReflectionObject($this); } } // ring
class Ref2 { private $r; function __construct() { $this->r = new ReflectionClass($this); } }
class It implements IteratorAggregate { private $it; private $d = []; function getIterator(): Iterator { return $this->it = new CallbackFilterIterator(new ArrayIterator($this->d), fn($v) => true); } } // ring
class Tr { public $parent; public $ch = []; function __construct(?Tr $parent = null) { $this->parent = $parent; if ($parent) { $parent->ch[] = $this; } } } // ring
class Mg { private $d = []; function __set($k, $v) { $this->d[$k] = $v; } function init() { $this->me = $this; } } // ring
class Wk { private $c; function __construct() { $w = WeakReference::create($this); $this->c = static fn() => $w->get(); } }
class St { private $c; function __construct() { $this->c = Closure::bind(function () {}, null, self::class); } }
class Arr { private $m; function __construct(array $n) { $this->m = array_map(fn($x) => new Tr2($this), $n); } } // ring
class Tr2 { function __construct(public $o) {} }
class Tr3 { public $n; function __construct(Arr2 $o) { $this->n = $o->name; } }
class Arr2 { public $name; private $m; function __construct() { $this->m = new Tr3($this); } }
class Sw { private $s; function __construct(\Swoole\Server $s) { $this->s = $s; $s->on('x', fn() => 1); } } // ring
class Cp { public $o; function mk() { $me = $this; $d = compact('me'); $this->o = $d; } } // ring
class Fl { private $h = []; function a() { $this->h[] = fn() => 1; array_pop($this->h); } function b($k) { $this->h[$k] = fn() => 1; try { x(); } finally { unset($this->h[$k]); } } }
class Dt { private $o; function a() { [$this->o, $x] = [$this, 1]; } } // ring
class Nw { private $o; function a() { $this->o = new class($this) { function __construct(private $p) {} }; } } // ring
class Ms { private $o; function a($k) { $this->o = match ($k) { 1 => null, 2 => strlen(...), default => $this->a(...) }; } } // ring
function c1() { while (true) { $j = new N; $j->x = $j; if (stop()) { break; } } } // ring
$top = new N; $top->x = $top; // ring
enum Side { case Left; case Right; }
enum Tone: string { case Low = 'l'; case Mid = 'm'; case High = 'h'; }
function e1(Side $s) { $n = new N; if ($s === Side::Left) { $n->p = $n; } } // ring
function e2(string $t) { $n = new N; match (Tone::from($t)) { Tone::Low, Tone::Mid => null, Tone::High => $n->p = $n }; } // ring
function e3(Tone $t) { $a = new N; $b = new N; if ($t === Tone::Low) { $a->x = $b; } if (Tone::High === $t) { $b->x = $a; } }
function e4(Side $s) { $n = new N; if ($s !== Side::Left) { $n->p = $n; } if ($s === Side::Right) { $n->p = null; } }
function e5(Tone $t) { $n = new N; if ($t !== Tone::Low) { $n->p = $n; } if ($t === Tone::High) { $n->p = null; } } // ring
function e6(Side $s) { $n = new N; $n->p = $n; switch ($s) { case Side::Left: case Side::Right: $n->p = null; } }
interface Options { function on(): bool; function full(): bool; }
function k1(Options $o) { $n = new N; if ($o->on()) { $n->p = $n; } work(); if ($o->on()) { $n->p = null; } }
function k2(Options $o) { $n = new N; if ($o->on()) { $n->p = $n; } work(); if ($o->full()) { $n->p = null; } } // ring
function k3(array $a) { $n = new N; if ($a !== []) { $n->p = $n; } if (count($a) > 0) { $n->setP(null); } }
function k4(array $a, array $b) { $n = new N; if (count($a)) { $n->p = $n; } if (count($b)) { $n->p = null; } } // ring
function k5(int $flags) { $n = new N; if ($flags & 2) { $n->p = $n; } if (($flags & 2) === 0) { work(); } else { $n->p = null; } }
function k6() { $n = new N; if (getenv('X')) { $n->p = $n; } if (getenv('X')) { $n->p = null; } }
function k7(array $a) { $n = new N; if ($a['k'] ?? false) { $n->p = $n; } if (!empty($a['k'])) { $n->p = null; } }
function k8(Options $o) { $n = new N; if ($o->on()) { $n->p = $n; } if ($o->on()) { $n->x = null; } } // ring
function releasedInFinally($a, $b) { $f = function () use (&$f) {}; try { return $a or $b; } finally { $f = null; } }
function releasedOnBothSides($a) { $f = function () use (&$f) {}; if ($a) { $f = null; } else { echo 1; $f = null; } }
function releasedOnOneSide($a) { $f = function () use (&$f) {}; if ($a) { $f = null; } } // ring
