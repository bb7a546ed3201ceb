<?php

declare(strict_types=1);

namespace Zvalens;

/**
 * Walks all that some roots hold, and sums it by the path that first led there: a node for each chain of variables and
 * properties, with array keys left out. It calls none of the program's code, and reports no value and no key.
 *
 * PHP shows no value's size, nor whether two arrays or strings are shared. The bytes are worked out from how PHP 7.4 and 8
 * lay values out, and zvalens checks their sum against memory_get_usage().
 *
 * It never compares one of the program's arrays, not even with []. That is a fatal error while a built-in such as
 * array_walk_recursive() or json_encode() is inside the array, and a job may run in its callback.
 */
final class Census
{
    // What is counted for each node. census.go reads them in this order.
    private const PARENT = 0;
    private const LABEL = 1;
    private const OWNERS = 2;
    private const FIRST_OWNER = 3;
    private const OBJECTS = 4;
    private const OBJECT_BYTES = 5;
    private const DATA_BYTES = 6;
    private const SPARE_BYTES = 7; // by how much large arrays are off the size that they have on average, between doublings
    private const TEXT = 8;
    private const OPAQUE = 9; // values whose size cannot be worked out: resources, internal objects and arrays that were emptied
    private const STRINGS = 10;
    private const ENTRIES = 11; // three counts: its own entries, theirs, and all deeper ones
    private const LAST_ENTRY = 14; // the label of the last entry's type, in the longest array at each of those depths
    private const MIDDLE_ENTRY = 17; // and of the one in the middle
    private const BLANK = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

    /** Past this many nodes, what is found goes to the node above. census.go has the same number. */
    private const MOST_NODES = 20000;
    /** A shorter string gets no node of its own. */
    private const SHORT_TEXT = 64;
    private const MOST_RECURSION = 16;
    private const PACKED_SLOT = PHP_VERSION_ID >= 80200 ? 16 : 32;

    /** How an object is opened. */
    private const BY_CAST = 1;
    private const BY_REFLECTION = 2;
    private const AS_INTERNAL = 3;

    /** Containers whose entries are not properties, with the method of the base class that lists them. */
    private const CONTAINERS = [
        \ArrayObject::class => '__serialize',
        \ArrayIterator::class => '__serialize',
        \SplDoublyLinkedList::class => '__serialize',
        \SplObjectStorage::class => '__serialize',
        \SplFixedArray::class => 'toArray',
        \SplHeap::class => '__debugInfo',
        \SplPriorityQueue::class => '__debugInfo',
    ];

    /** @var list<list<int>> */
    private array $nodes = [self::BLANK];
    /** @var array<int, int> the node for each pair of a parent and a label */
    private array $children = [];
    /** @var array<int, int> the length of the longest array, for each node times four plus a depth */
    private array $longest = [];
    /** @var list<string> a kind, an owner and a name for each label */
    private array $labels = ['', '', ''];
    /** @var array<string, int> */
    private array $labelNumbers = [];
    /** @var array<string, array{int, int, array<string, int>}> how to open each class, its size, and its properties' labels */
    private array $classes = [];
    /** @var array<string, array<string, \ReflectionProperty>> */
    private array $properties = [];

    /** One byte for each object id. */
    private string $seen;
    private int $seenLength;
    /** @var array<string, true> */
    private array $references = [];
    /** @var list<mixed> the objects and deep arrays still to open */
    private array $queue = [];
    /** @var list<int> the node of each, times four, plus its depth in that node */
    private array $queuedAt = [];
    /** @var list<array{object, int}> */
    private array $weakMaps = [];
    /** @var array<int, int> the node of each object, by its id */
    private array $nodeOf = [];
    /** Those are noted only once a census has had a use for them. */
    private static bool $notesNodes = false;
    /** More entries than this in one node do not fit in memory, so they are one shared array, met again and again. */
    private int $mostEntries;

    public function __construct(string $seen)
    {
        $this->seen = $seen;
        $this->seenLength = strlen($seen);
        $this->mostEntries = intdiv(memory_get_usage(), 16) + 100000;
    }

    /**
     * @param array<int|string, mixed> $variables
     * @param int|string $key
     */
    public function addRoot(string $kind, string $owner, string $name, array $variables, $key): void
    {
        $this->addSlot(0, $this->label($kind, $owner, $name), 0, $variables, $key);
    }

    /** Adds a table of PHP's whose entries can be counted, but not read. */
    public function addTable(string $name, int $entries, int $text = 0): void
    {
        $node = $this->child(0, $this->label('table', '', $name));
        $this->nodes[$node] = array_replace($this->nodes[$node], [
            self::OWNERS => 1, self::ENTRIES => $entries, self::OPAQUE => $entries + $text, self::TEXT => $text,
        ]);
    }

    /** Opens all that has been found, nearest first. */
    public function walk(): void
    {
        while ($this->queue !== []) {
            [$level, $places, $this->queue, $this->queuedAt] = [$this->queue, $this->queuedAt, [], []];
            foreach ($level as $i => $value) {
                if (\is_array($value)) {
                    $this->addEntries($value, $places[$i] >> 2, $places[$i] & 3);
                } else {
                    $this->open($value, $places[$i] >> 2, $places[$i] & 3);
                }
            }
        }
    }

    /** A WeakMap is to blame only for an entry whose key nothing but its own values leads to. Any other is like a property of its key. */
    public function walkWeakMaps(): void
    {
        while ([$map, $node] = array_pop($this->weakMaps)) {
            $values = $keys = [];
            foreach ($map as $key => $value) {
                $id = \spl_object_id($key);
                if (!$this->isSeen($key)) {
                    [$keys[], $values[]] = [$key, $value];
                } elseif (isset($this->nodeOf[$id])) {
                    $this->nodes[$this->nodeOf[$id]][self::OPAQUE]++;
                    $this->addSlot($this->nodeOf[$id], $this->nodes[$node][self::LABEL], $id, [$value], 0);
                } else {
                    self::$notesNodes = true;
                }
            }
            $this->addEntries($values, $node, 0);
            $this->walk();
            $this->nodes[$node][self::ENTRIES] -= count($keys) - count(array_filter($keys, [$this, 'isSeen']));
        }
    }

    public function seen(): string
    {
        return $this->seen;
    }

    /** @return list<string> the nodes' numbers, then the labels' parts */
    public function report(): array
    {
        $numbers = '';
        foreach ($this->nodes as $node) {
            $numbers .= implode(' ', $node) . ' ';
        }

        return [$numbers, ...$this->labels];
    }

    private function isSeen(object $object): bool
    {
        return ($this->seen[\spl_object_id($object)] ?? ' ') !== ' ';
    }

    private function label(string $kind, string $owner, string $name): int
    {
        $key = "$kind $owner $name";
        if (!isset($this->labelNumbers[$key])) {
            $this->labelNumbers[$key] = intdiv(\count($this->labels), 3);
            array_push($this->labels, $kind, $owner, $name);
        }

        return $this->labelNumbers[$key];
    }

    /**
     * A chain of any length gets few nodes: a property that keeps coming again on a path leads back to its last node.
     * Unrelated objects of one class lie on a path too, as event emitters do, so it is sooner if the step before is the same.
     */
    private function child(int $parent, int $label): int
    {
        $last = null;
        $repeats = 0;
        for ($node = $parent; $node !== 0; $node = $above) {
            $above = $this->nodes[$node][self::PARENT];
            if ($this->nodes[$node][self::LABEL] === $label) {
                $last ??= $node;
                $repeats += $this->nodes[$above][self::LABEL] === $this->nodes[$parent][self::LABEL] ? 3 : 1;
            }
        }
        if ($repeats >= 4 || ($parent !== 0 && \count($this->nodes) > self::MOST_NODES)) {
            return $this->children[$parent << 24 | $label] = $last ?? $parent;
        }
        $this->nodes[] = [$parent, $label] + self::BLANK;

        return $this->children[$parent << 24 | $label] = \count($this->nodes) - 1;
    }

    /**
     * Counts one variable or property.
     *
     * @param array<int|string, mixed> $slots
     * @param int|string $key
     */
    private function addSlot(int $parent, int $label, int $owner, array $slots, $key): void
    {
        $value = $slots[$key];
        if (\is_string($value)) {
            if (\strlen($value) < self::SHORT_TEXT || !$this->isNewSlot($slots, $key)) {
                if (isset($value[1]) && !isset($value[self::SHORT_TEXT])) {
                    $this->nodes[$parent][self::STRINGS]++;
                    $this->nodes[$parent][self::DATA_BYTES] += \strlen($value) + 32 & ~7;
                }

                return;
            }
        } elseif (\is_array($value) ? !$value : \is_resource($value)) {
            $this->nodes[$parent][self::OPAQUE]++;

            return;
        } elseif (\is_object($value) ? $this->isSeen($value) : !\is_array($value) || !$this->isNewSlot($slots, $key)) {
            return;
        }
        $node = $this->children[$parent << 24 | $label] ?? $this->child($parent, $label);
        if ($this->nodes[$node][self::OWNERS]++ === 0) {
            $this->nodes[$node][self::FIRST_OWNER] = $owner;
        }
        if (\is_array($value)) {
            $this->addEntries($value, $node, 0);
        } elseif (\is_string($value)) {
            $this->nodes[$node][self::STRINGS]++;
            $this->nodes[$node][self::TEXT] += \strlen($value);
            $this->nodes[$node][self::DATA_BYTES] += self::allocated(\strlen($value) + 25);
        } else {
            $this->enqueue($value, $node << 2);
        }
    }

    /**
     * A reference is counted once, which also ends an array that holds itself.
     *
     * @param array<int|string, mixed> $slots
     * @param int|string $key
     */
    private function isNewSlot(array $slots, $key): bool
    {
        $reference = \ReflectionReference::fromArrayElement($slots, $key);
        if ($reference === null) {
            return true;
        }
        $id = $reference->getId();

        return !isset($this->references[$id]) && $this->references[$id] = true;
    }

    private function enqueue(object $object, int $place): void
    {
        $id = \spl_object_id($object);
        if ($id >= $this->seenLength) {
            $this->seen = str_pad($this->seen, $this->seenLength = $id + ($id >> 1) + 1024);
        }
        if ($this->seen[$id] === ' ') {
            $this->seen[$id] = 'x';
            $this->queue[] = $object;
            $this->queuedAt[] = $place;
            if (self::$notesNodes) {
                $this->nodeOf[$id] = $place >> 2;
            }
        }
    }

    /**
     * @param array<int|string, mixed> $entries
     * @param int|null $slotBytes for a container that is not an array
     */
    private function addEntries(array $entries, int $node, int $depth, ?int $slotBytes = null, int $recursion = 0): void
    {
        $count = \count($entries);
        if ($count === 0) {
            return;
        }
        $lastKey = \array_key_last($entries);
        if ($slotBytes !== null) {
            $bytes = $count * $slotBytes;
        } elseif ($count <= 8) {
            $bytes = \is_int($lastKey) && $lastKey < 8 ? 56 + 10 * self::PACKED_SLOT : 376;
        } else {
            $isPacked = \is_int($lastKey) && $lastKey >= $count - 1 && $lastKey < 2 * $count;
            $slot = $isPacked ? self::PACKED_SLOT : 40;
            $bytes = 56 + self::allocated((2 << (int) log($isPacked ? $lastKey : $count - 1, 2)) * $slot + ($isPacked ? 8 : 0));
            // Only a few large arrays of a node count: many are either entries, which have stopped growing, or one that is shared.
            if ($count > 32 && $this->nodes[$node][self::ENTRIES + $depth] < 8 * $count) {
                $this->nodes[$node][self::SPARE_BYTES] += $bytes - (int) (1.5 * $count * $slot);
            }
        }
        $isWalked = ($this->nodes[$node][self::ENTRIES + $depth] += $count) < $this->mostEntries;
        $keysAreData = $depth === 0 || $count > 32; // the keys of a small record are mostly literals, which all records share
        $below = $depth < 2 ? $depth + 1 : 2;
        $text = $strings = 0;
        foreach ($isWalked ? $entries : [] as $key => $value) {
            if ($keysAreData && \is_string($key)) {
                $strings++;
                $bytes += \strlen($key) + 32 & ~7;
            }
            if (\is_string($value)) {
                $strings++;
                if (isset($value[self::SHORT_TEXT])) {
                    $text += \strlen($value);
                    $bytes += self::allocated(\strlen($value) + 25);
                } elseif (isset($value[1])) {
                    $bytes += \strlen($value) + 32 & ~7;
                }
            } elseif (\is_object($value)) {
                $this->enqueue($value, $node << 2 | $below);
            } elseif (\is_array($value) ? !$value : \is_resource($value)) {
                $this->nodes[$node][self::OPAQUE]++;
            } elseif (\is_array($value) && $this->isNewSlot($entries, $key)) {
                if ($recursion < self::MOST_RECURSION) {
                    $this->addEntries($value, $node, $below, null, $recursion + 1);
                } else {
                    [$this->queue[], $this->queuedAt[]] = [$value, $node << 2 | $below];
                }
            }
        }
        $this->nodes[$node][self::DATA_BYTES] += $bytes;
        $this->nodes[$node][self::TEXT] += $text;
        $this->nodes[$node][self::STRINGS] += $strings;
        if ($count > ($this->longest[$node << 2 | $depth] ?? 0)) {
            $this->longest[$node << 2 | $depth] = $count;
            $this->nodes[$node][self::LAST_ENTRY + $depth] = $last = $this->typeOf($entries[$lastKey]);
            $middle = $count > 8 ? $this->typeOf(\current(\array_slice($entries, $count >> 1, 1))) : $last;
            $this->nodes[$node][self::MIDDLE_ENTRY + $depth] = $middle;
        }
    }

    /** @param mixed $value */
    private function typeOf($value): int
    {
        $origin = $value instanceof \Closure ? self::origin(new \ReflectionFunction($value)) : '';

        return $this->label('type', $origin, \is_object($value) ? \get_class($value) : \gettype($value));
    }

    private function open(object $object, int $node, int $depth): void
    {
        $class = \get_class($object);
        [$way, $size, $labels] = $this->classes[$class] ??= $this->describe($object);
        $this->nodes[$node][self::OBJECTS]++;
        $this->nodes[$node][self::OBJECT_BYTES] += $size;
        if ($way === self::BY_CAST) {
            // A cast may give the object's own table. Once that has been in a variable, a collector before PHP 8.1 never frees the object.
            $slots = PHP_VERSION_ID < 80100 ? [] + (array) $object : (array) $object;
        } else {
            $slots = [];
            foreach ($this->properties[$class] as $key => $property) {
                if ($property->isInitialized($object)) {
                    $slots[$key] = PHP_VERSION_ID >= 80400 ? $property->getRawValue($object) : $property->getValue($object);
                }
            }
            if ($way === self::AS_INTERNAL) {
                $this->openInternal($object, $node, $depth);
            }
        }
        $id = \spl_object_id($object);
        $dynamic = [];
        $strings = $bytes = $empty = 0;
        foreach ($slots as $key => $value) { // most properties hold little, and a call for each would double the pause
            if (!isset($labels[$key])) {
                $dynamic[$key] = $value; // its name may be data
            } elseif (\is_array($value)) {
                if ($value) {
                    $this->addSlot($node, $labels[$key], $id, $slots, $key);
                } else {
                    $empty++;
                }
            } elseif ($value === null || \is_bool($value) || \is_int($value)) {
                continue;
            } elseif (!\is_string($value) || \strlen($value) >= self::SHORT_TEXT) {
                $this->addSlot($node, $labels[$key], $id, $slots, $key);
            } elseif (isset($value[1])) {
                $strings++;
                $bytes += \strlen($value) + 32 & ~7;
            }
        }
        $this->nodes[$node][self::STRINGS] += $strings;
        $this->nodes[$node][self::DATA_BYTES] += $bytes;
        $this->nodes[$node][self::OPAQUE] += $empty;
        if ($dynamic !== []) {
            $this->addEntries($dynamic, $node, $depth);
        }
    }

    /** @return array{int, int, array<string, int>} */
    private function describe(object $object): array
    {
        $name = \get_class($object);
        $kind = $object instanceof \Countable && $object instanceof \Traversable ? 'collection' : 'property';
        $isInternal = false;
        $labels = $declared = [];
        $visibility = null;
        for ($class = new \ReflectionClass($name); $class !== false; $class = $class->getParentClass()) {
            $isInternal = $isInternal || ($class->isInternal() && $class->name !== \stdClass::class);
            foreach ($class->getProperties($visibility) as $property) {
                if (!$property->isStatic() && !(PHP_VERSION_ID >= 80400 && $property->isVirtual())) {
                    $key = ($property->isPublic() ? '' : ($property->isPrivate() ? "\0$property->class\0" : "\0*\0")) . $property->name;
                    $labels[$key] = $this->label($kind, $property->class, $property->name);
                    $declared[$key] = $property;
                }
            }
            $visibility = \ReflectionProperty::IS_PRIVATE; // the others have been inherited
        }
        $way = $isInternal ? self::AS_INTERNAL : self::BY_CAST;
        // Before PHP 8.1 a cast leaves a table in the object for good. So only a class seen with dynamic properties is cast.
        if ($way === self::BY_CAST && PHP_VERSION_ID < 80100 && $labels !== [] && array_diff_key((array) $object, $labels) === []) {
            $way = self::BY_REFLECTION;
        }
        $this->properties[$name] = [];
        foreach ($way === self::BY_CAST ? [] : $declared as $key => $property) {
            if (PHP_VERSION_ID < 80100) {
                $property->setAccessible(true);
            }
            // An extension may compute its own properties, as DOM does.
            if ($object instanceof \Throwable || $property->getDeclaringClass()->isUserDefined()) {
                $this->properties[$name][$key] = $property;
            }
        }
        $size = $object instanceof \Closure ? (PHP_VERSION_ID >= 80200 ? 384 : 320) : self::allocated(40 + 16 * count($labels));

        return [$way, $size + 12, $labels]; // with its place in the table of objects
    }

    private function openInternal(object $object, int $node, int $depth): void
    {
        try {
            $this->nodes[$node][self::OPAQUE] += (int) !$object instanceof \Closure;
            if ($object instanceof \Closure) {
                $this->openClosure($object, $node);
            } elseif ($object instanceof \WeakMap) {
                $this->weakMaps[] = [$object, $node];
            } elseif ($object instanceof \Generator) {
                $this->addEntries([(new \ReflectionGenerator($object))->getThis()], $node, 2, 0);
            } elseif ($object instanceof \Fiber) {
                $this->addEntries([(new \ReflectionFiber($object))->getCallable()], $node, 2, 0);
            } elseif ($object instanceof \AppendIterator) {
                $this->openContainer((new \ReflectionMethod(\AppendIterator::class, 'getArrayIterator'))->invoke($object), $node, $depth);
            } elseif ($object instanceof \IteratorIterator) {
                $inner = (new \ReflectionMethod(\IteratorIterator::class, 'getInnerIterator'))->invoke($object);
                $this->addEntries([$inner], $node, 2, 0);
            } elseif (\get_class($object) === \ReflectionFunction::class && $object->isClosure()) {
                $this->addEntries([$object->getClosure()], $node, 2, 0);
            } else {
                $this->openContainer($object, $node, $depth);
            }
        } catch (\Error | \ReflectionException | \LogicException $closed) {
            return; // it has finished, or was never set up
        }
    }

    private function openClosure(\Closure $closure, int $node): void
    {
        $function = new \ReflectionFunction($closure);
        $owner = self::origin($function);
        $isWary = isset(Source::$wary[$function->getFileName()]) && PHP_VERSION_ID >= 80100;
        $slots = $isWary ? $function->getClosureUsedVariables() : $function->getStaticVariables();
        $this->nodes[$node][self::OBJECT_BYTES] += $slots === [] ? 0 : 376;
        $slots['this'] = $function->getClosureThis();
        foreach ($slots as $name => $value) {
            $label = $this->label($name === 'this' ? 'bound' : 'capture', $owner, $name);
            $this->addSlot($node, $label, \spl_object_id($closure), $slots, $name);
        }
    }

    private static function origin(\ReflectionFunction $function): string
    {
        return $function->getFileName() . ':' . $function->getStartLine();
    }

    private function openContainer(object $object, int $node, int $depth): void
    {
        foreach (self::CONTAINERS as $base => $method) {
            if (!$object instanceof $base) {
                continue;
            }
            $parts = (new \ReflectionMethod($base, $method))->invoke($object);
            if ($base === \SplObjectStorage::class) {
                $pairs = array_chunk($parts[0], 2);
                $this->addEntries(array_column($pairs, 0), $node, $depth, 84);
                $this->addEntries(array_filter(array_column($pairs, 1)), $node, 2, 0);
            } elseif ($base === \SplFixedArray::class) {
                $this->addEntries($parts, $node, $depth, 16);
            } elseif ($method === '__debugInfo') {
                $this->addEntries($parts["\0$base\0heap"], $node, $depth, 24);
            } elseif (is_array($parts[1])) {
                $this->addEntries($parts[1], $node, $depth, $base === \SplDoublyLinkedList::class ? 32 : null);
            } else {
                $this->enqueue($parts[1], $node << 2 | $depth);
            }

            return;
        }
    }

    /** The bytes that PHP's allocator gives for a request: four sizes to each doubling, then whole pages. */
    private static function allocated(int $bytes): int
    {
        $step = $bytes <= 64 ? 8 : ($bytes > 3072 ? 4096 : 1 << (int) log($bytes - 1, 2) - 2);

        return $bytes + $step - 1 & -$step;
    }
}
