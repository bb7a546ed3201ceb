<?php
// What the built-in classes hold. The analysis runs this code; PHP never does.
// Functions named zvalens_* are the interpreter's own.

class Exception
{
    protected $message = '';
    private string $string = '';
    protected $code = 0;
    protected string $file = '';
    protected int $line = 0;
    private array $trace = [];
    private ?Throwable $previous = null;

    function __construct(string $message = $this->message, $code = 0, $previous = null)
    {
        $this->message = $message;
        $this->code = zvalens_unless_zero($code, $this->code);
        $this->previous = $previous;
    }
    function __toString() { return $this->string = zvalens_text(); }
    function getMessage() { return $this->message; }
    function getCode() { return $this->code; }
    function getFile() { return $this->file; }
    function getLine() { return $this->line; }
    function getTrace() { return $this->trace; }
    function getPrevious() { return $this->previous; }
}

class Error
{
    protected $message = '';
    private string $string = '';
    protected $code = 0;
    protected string $file = '';
    protected int $line;
    private array $trace = [];
    private ?Throwable $previous = null;

    function __construct(string $message = $this->message, $code = 0, $previous = null)
    {
        $this->message = $message;
        $this->code = zvalens_unless_zero($code, $this->code);
        $this->previous = $previous;
    }
    function __toString() { return $this->string = zvalens_text(); }
    function getMessage() { return $this->message; }
    function getCode() { return $this->code; }
    function getFile() { return $this->file; }
    function getLine() { return $this->line; }
    function getTrace() { return $this->trace; }
    function getPrevious() { return $this->previous; }
}

class ErrorException extends Exception
{
    protected int $severity = E_ERROR;

    function __construct(string $message = $this->message, $code = 0, $severity = E_ERROR, $filename = null, $line = null, $previous = null)
    {
        parent::__construct($message, $code, $previous);
        $this->severity = $severity;
        if (func_num_args() > 3) {
            $this->line = $line ?? ($filename === null ? $this->line : 0);
            $this->file = $filename ?? $this->file;
        }
    }
    function getSeverity() { return $this->severity; }
}

class ArrayObject
{
    /** @var array */
    private $storage = [];

    function __construct($array = [], $flags = 0, $iteratorClass = 'ArrayIterator')
    {
        $this->storage = zvalens_storage($array);
        if ($flags & 2 || $iteratorClass !== 'ArrayIterator') { zvalens_give_up(); } // its properties are its elements, or its iterator is the user's
    }
    function offsetExists($key) { return array_key_exists($key, $this->storage); }
    function offsetGet($key) { return $this->storage[$key]; }
    function offsetSet($key, $value)
    {
        if ($key === null) { $this->storage[] = $value; return; }
        zvalens_unbind($this->storage, $key);
        $this->storage[$key] = $value;
    }
    function offsetUnset($key) { unset($this->storage[$key]); }
    function append($value) { $this->offsetSet(null, $value); }
    function count() { return count($this->storage); }
    function getArrayCopy() { return zvalens_copy($this->storage); }
    function exchangeArray($array) { $old = zvalens_copy($this->storage); $this->storage = zvalens_storage($array); return $old; }
    function getIterator() { return new ArrayIterator($this); }
    function __clone() { $this->storage = zvalens_copy($this->storage); }
}

class ArrayIterator
{
    /** @var array */
    private $storage = [];
    private int $position = 0;

    function __construct($array = [], $flags = 0)
    {
        $this->storage = zvalens_storage($array);
        $this->position = 0;
        if ($flags & 2) { zvalens_give_up(); }
    }
    function offsetExists($key) { return array_key_exists($key, $this->storage); }
    function offsetGet($key) { return $this->storage[$key]; }
    function offsetSet($key, $value)
    {
        if ($key === null) { $this->storage[] = $value; return; }
        zvalens_unbind($this->storage, $key);
        $this->storage[$key] = $value;
    }
    function offsetUnset($key) { unset($this->storage[$key]); }
    function append($value) { $this->offsetSet(null, $value); }
    function count() { return count($this->storage); }
    function getArrayCopy() { return zvalens_copy($this->storage); }
    function rewind() { $this->position = 0; }
    function valid() { return zvalens_key_at($this->storage, $this->position) !== null; }
    function key() { return zvalens_key_at($this->storage, $this->position); }
    function current() { return zvalens_value_at($this->storage, $this->position); }
    function next() { $this->position = zvalens_after($this->storage, $this->position); }
    // The clone holds the original and works on its entries, which a model cannot say.
    function __clone() { zvalens_give_up(); }
}

class SplDoublyLinkedList
{
    private array $storage = [];
    private int $edits = 0; // how often links have moved, which a running foreach must know

    function push($value) { $this->storage[] = $value; }
    function unshift($value) { $this->edits++; array_unshift($this->storage, $value); }
    function pop() { if (!$this->storage) { throw new RuntimeException(zvalens_text()); } $this->edits++; return array_pop($this->storage); }
    function shift() { if (!$this->storage) { throw new RuntimeException(zvalens_text()); } $this->edits++; return array_shift($this->storage); }
    function top()
    {
        if (zvalens_lacks(0, $this->storage)) { throw new RuntimeException(zvalens_text()); }
        return $this->storage[count($this->storage) - 1];
    }
    function bottom() { if (zvalens_lacks(0, $this->storage)) { throw new RuntimeException(zvalens_text()); } return $this->storage[0]; }
    function count() { return count($this->storage); }
    function isEmpty() { return !$this->storage; }
    function toArray() { return zvalens_copy($this->storage); }
    function offsetSet($index, $value)
    {
        if ($index === null) { $this->storage[] = $value; return; }
        if (zvalens_lacks($index, $this->storage)) { throw new OutOfRangeException(zvalens_text()); }
        $this->storage[$this->position($index)] = $value;
    }
    function offsetGet($index)
    {
        if (zvalens_lacks($index, $this->storage)) { throw new OutOfRangeException(zvalens_text()); }
        return $this->storage[$this->position($index)];
    }
    function offsetExists($index) { return array_key_exists($index, $this->storage); }
    function __clone() { $this->storage = zvalens_copy($this->storage); }
    private function position($index) { return $this instanceof SplStack ? count($this->storage) - 1 - $index : $index; }
}

class SplQueue extends SplDoublyLinkedList
{
    function enqueue($value) { $this->push($value); }
    function dequeue() { return $this->shift(); }
}

class SplFixedArray
{
    private array $storage = [];
    private array $listed = []; // what its table of properties holds since it was last dumped

    function __construct($size = 0) { zvalens_resize($this, $size); }
    static function fromArray($array, $preserveKeys = true)
    {
        $fixed = new SplFixedArray;
        foreach ($array as $key => $value) {
            if ($preserveKeys && count($fixed->storage) <= $key) { zvalens_resize($fixed, $key + 1); }
            if ($preserveKeys) { $fixed->storage[$key] = $value; } else { $fixed->storage[] = $value; }
        }
        return $fixed;
    }
    function offsetExists($index) { return isset($this->storage[$index]); }
    function offsetGet($index)
    {
        if (zvalens_lacks($index, $this->storage)) { throw zvalens_is_out_of_bounds() ? new OutOfBoundsException(zvalens_text()) : new RuntimeException(zvalens_text()); }
        return $this->storage[$index];
    }
    function offsetSet($index, $value)
    {
        if (zvalens_lacks($index, $this->storage)) { throw zvalens_is_out_of_bounds() ? new OutOfBoundsException(zvalens_text()) : new RuntimeException(zvalens_text()); }
        $this->storage[$index] = $value;
    }
    function offsetUnset($index)
    {
        if (zvalens_lacks($index, $this->storage)) { throw zvalens_is_out_of_bounds() ? new OutOfBoundsException(zvalens_text()) : new RuntimeException(zvalens_text()); }
        $this->storage[$index] = null;
    }
    function count() { return count($this->storage); }
    function setSize($size) { zvalens_resize($this, $size); return true; }
    function getSize() { return count($this->storage); }
    function toArray() { return $this->storage ? zvalens_copy($this->storage) : []; }
    function __clone() { $this->storage = zvalens_copy($this->storage); $this->listed = zvalens_copy($this->listed); }
}

class SplObjectStorage
{
    private array $storage = [];
    private array $info = [];
    private int $position = 0;
    private int $index = 0;

    function attach($object, $info = null)
    {
        $key = zvalens_key($this, $object);
        // Of two objects with one hash, the first stays.
        if (!zvalens_hashes($this) || !isset($this->storage[$key])) { $this->storage[$key] = $object; }
        $this->info[$key] = $info;
    }
    function detach($object)
    {
        $key = zvalens_key($this, $object);
        unset($this->storage[$key], $this->info[$key]);
        $this->position = $this->index = 0;
    }
    function addAll($other)
    {
        foreach ($other->storage as $key => $object) { self::attach($object, $other->info[$key]); }
        $this->index = 0;
        return count($this->storage);
    }
    function removeAll($other)
    {
        foreach ($other->storage as $object) { self::detach($object); }
        $this->position = $this->index = 0;
        return count($this->storage);
    }
    function contains($object) { return isset($this->storage[zvalens_key($this, $object)]); }
    function offsetSet($object, $info = null) { self::attach($object, $info); }
    // Whether unset($storage[$object]) rewinds depends on the version.
    function offsetUnset($object) { $moved = $this->position; self::detach($object); if ($moved) { $this->position = $this->index = zvalens_number(); } }
    function offsetExists($object) { return self::contains($object); }
    function offsetGet($object)
    {
        $key = zvalens_key($this, $object);
        if (zvalens_lacks($key, $this->info)) { throw new UnexpectedValueException(zvalens_text()); }
        return $this->info[$key];
    }
    function count() { return count($this->storage); }
    function rewind() { $this->position = $this->index = 0; }
    function valid() { return zvalens_key_at($this->storage, $this->position) !== null; }
    function key() { return $this->index; }
    function current() { return zvalens_value_at($this->storage, $this->position); }
    function next() { $this->position = zvalens_after($this->storage, $this->position); $this->index++; }
    function getInfo() { return zvalens_value_at($this->info, $this->position); }
    function setInfo($info) { if (self::valid()) { $this->info[zvalens_key_at($this->storage, $this->position)] = $info; } }
    function __clone()
    {
        $this->storage = zvalens_copy($this->storage);
        $this->info = zvalens_copy($this->info);
        if (zvalens_hashes($this)) { zvalens_give_up(); } // it asks for each hash again, before it has its properties
        $this->position = $this->index = 0;
    }
}

class SplHeap
{
    private array $heap = [];

    function top() { if (!$this->heap) { throw new RuntimeException(zvalens_text()); } return self::current(); }
    function extract() { $top = self::top(); self::next(); return $top; }
    function insert($value) { $this->heap[] = $value; zvalens_compare($this); return true; }
    function count() { return count($this->heap); }
    function isEmpty() { return !$this->heap; }
    function rewind() {}
    function valid() { return (bool) $this->heap; }
    function key() { return count($this->heap) - 1; }
    function current() { return $this->heap ? $this->heap[zvalens_top($this, $this->heap)] : null; }
    function next() { unset($this->heap[zvalens_top($this, $this->heap)]); zvalens_compare($this); }
    function __clone() { $this->heap = zvalens_copy($this->heap); }
}

class SplPriorityQueue
{
    private array $heap = [];
    private array $priorities = [];

    function top() { if (!$this->heap) { throw new RuntimeException(zvalens_text()); } return self::current(); }
    function extract() { $top = self::top(); self::next(); return $top; }
    function insert($value, $priority) { $this->heap[] = $value; $this->priorities[] = $priority; zvalens_compare($this); return true; }
    function count() { return count($this->heap); }
    function isEmpty() { return !$this->heap; }
    function rewind() {}
    function valid() { return (bool) $this->heap; }
    function key() { return count($this->heap) - 1; }
    function current() { return $this->heap ? $this->heap[zvalens_top($this, $this->priorities)] : null; }
    function next()
    {
        $at = zvalens_top($this, $this->priorities);
        unset($this->heap[$at], $this->priorities[$at]);
        zvalens_compare($this);
    }
    function __clone() { $this->heap = zvalens_copy($this->heap); $this->priorities = zvalens_copy($this->priorities); }
}

class IteratorIterator
{
    private $iterator;

    function __construct($iterator) { $this->iterator = zvalens_opaque($iterator); }
    function getInnerIterator() { return $this->iterator; }
}

class FilterIterator extends IteratorIterator
{
    function __construct($iterator) { parent::__construct($iterator); }
}

class CallbackFilterIterator extends FilterIterator
{
    private $callback;

    function __construct($iterator, $callback) { parent::__construct($iterator); $this->callback = zvalens_opaque($callback); }
}

class LimitIterator extends IteratorIterator
{
    function __construct($iterator) { parent::__construct($iterator); }
}

class CachingIterator extends IteratorIterator
{
    function __construct($iterator) { parent::__construct($iterator); }
}

class InfiniteIterator extends IteratorIterator
{
    function __construct($iterator) { parent::__construct($iterator); }
}

class NoRewindIterator extends IteratorIterator
{
    function __construct($iterator) { parent::__construct($iterator); }
}

class AppendIterator extends IteratorIterator
{
    private array $iterators = [];

    function __construct() {}
    function append($iterator) { $this->iterators[] = zvalens_opaque($iterator); }
}

class RecursiveIteratorIterator
{
    private $iterator;

    function __construct($iterator) { $this->iterator = zvalens_opaque($iterator); }
}

class ReflectionObject extends ReflectionClass
{
    public string $name;
    private $object;

    function __construct($object) { $this->name = zvalens_text(); $this->object = $object; }
}

class ReflectionFunction extends ReflectionFunctionAbstract
{
    public string $name;
    private $function;

    function __construct($function) { $this->name = zvalens_text(); $this->function = zvalens_opaque($function); }
}

class Fiber
{
    private $callback;

    function __construct($callback) { $this->callback = $callback; }
}
