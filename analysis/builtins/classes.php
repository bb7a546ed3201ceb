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

    function __construct(string $message = '', $code = 0, $previous = null)
    {
        $this->message = $message;
        $this->code = $code;
        $this->previous = $previous;
    }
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

    function __construct(string $message = '', $code = 0, $previous = null)
    {
        $this->message = $message;
        $this->code = $code;
        $this->previous = $previous;
    }
    function getMessage() { return $this->message; }
    function getCode() { return $this->code; }
    function getFile() { return $this->file; }
    function getLine() { return $this->line; }
    function getTrace() { return $this->trace; }
    function getPrevious() { return $this->previous; }
}

class ArrayObject
{
    /** @var array */
    private $storage = [];

    function __construct($array = []) { $this->storage = zvalens_storage($array); }
    function offsetExists($key) { return array_key_exists($key, $this->storage); }
    function offsetGet($key) { return $this->storage[$key]; }
    function offsetSet($key, $value) { if ($key === null) { $this->storage[] = $value; } else { $this->storage[$key] = $value; } }
    function offsetUnset($key) { unset($this->storage[$key]); }
    function append($value) { $this->storage[] = $value; }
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

    function __construct($array = []) { $this->storage = zvalens_storage($array); }
    function offsetExists($key) { return array_key_exists($key, $this->storage); }
    function offsetGet($key) { return $this->storage[$key]; }
    function offsetSet($key, $value) { if ($key === null) { $this->storage[] = $value; } else { $this->storage[$key] = $value; } }
    function offsetUnset($key) { unset($this->storage[$key]); }
    function append($value) { $this->storage[] = $value; }
    function count() { return count($this->storage); }
    function getArrayCopy() { return zvalens_copy($this->storage); }
}

class SplDoublyLinkedList
{
    private array $storage = [];

    function push($value) { $this->storage[] = $value; }
    function unshift($value) { array_unshift($this->storage, $value); }
    function pop() { if (!$this->storage) { throw new RuntimeException(zvalens_text()); } return array_pop($this->storage); }
    function shift() { if (!$this->storage) { throw new RuntimeException(zvalens_text()); } return array_shift($this->storage); }
    function top() { return $this->storage[count($this->storage) - 1]; }
    function bottom() { return $this->storage[0]; }
    function count() { return count($this->storage); }
    function isEmpty() { return !$this->storage; }
    function toArray() { return zvalens_copy($this->storage); }
    function offsetSet($index, $value) { if ($index === null) { $this->storage[] = $value; } else { $this->storage[$this->position($index)] = $value; } }
    function offsetGet($index) { return $this->storage[$this->position($index)]; }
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

    function __construct($size = 0) { for ($i = 0; $i < $size; $i++) { $this->storage[] = null; } }
    function offsetExists($index) { return isset($this->storage[$index]); }
    function offsetGet($index) { return $this->storage[$index]; }
    function offsetSet($index, $value) { $this->storage[$index] = $value; }
    function offsetUnset($index) { $this->storage[$index] = null; }
    function count() { return count($this->storage); }
    function setSize($size)
    {
        while (count($this->storage) > $size) { array_pop($this->storage); }
        while (count($this->storage) < $size) { $this->storage[] = null; }
        return true;
    }
    function getSize() { return count($this->storage); }
    function toArray() { return zvalens_copy($this->storage); }
    function __clone() { $this->storage = zvalens_copy($this->storage); }
}

class SplObjectStorage
{
    private array $storage = [];
    private array $info = [];

    function attach($object, $info = null) { $this->storage[zvalens_key($object)] = $object; $this->info[zvalens_key($object)] = $info; }
    function detach($object) { unset($this->storage[zvalens_key($object)], $this->info[zvalens_key($object)]); }
    function addAll($other) { foreach ($other->storage as $key => $object) { self::attach($object, $other->info[$key]); } return count($this->storage); }
    function removeAll($other) { foreach ($other->storage as $object) { self::detach($object); } return count($this->storage); }
    function contains($object) { return isset($this->storage[zvalens_key($object)]); }
    function offsetSet($object, $info = null) { self::attach($object, $info); }
    function offsetUnset($object) { self::detach($object); }
    function offsetExists($object) { return self::contains($object); }
    function offsetGet($object) { return $this->info[zvalens_key($object)]; }
    function count() { return count($this->storage); }
    function __clone() { $this->storage = zvalens_copy($this->storage); $this->info = zvalens_copy($this->info); }
}

class SplHeap
{
    private array $heap = [];

    function top() { return $this->heap[zvalens_top($this, $this->heap)]; }
    function extract() { $at = zvalens_top($this, $this->heap); $top = $this->heap[$at]; unset($this->heap[$at]); return $top; }
    function insert($value) { $this->heap[] = $value; zvalens_compare($this); return true; }
    function count() { return count($this->heap); }
    function isEmpty() { return !$this->heap; }
}

class SplPriorityQueue
{
    private array $heap = [];
    private array $priorities = [];

    function top() { return $this->heap[zvalens_top($this, $this->priorities)]; }
    function extract()
    {
        $at = zvalens_top($this, $this->priorities);
        $top = $this->heap[$at];
        unset($this->heap[$at], $this->priorities[$at]);
        return $top;
    }
    function insert($value, $priority) { $this->heap[] = $value; $this->priorities[] = $priority; zvalens_compare($this); return true; }
    function count() { return count($this->heap); }
    function isEmpty() { return !$this->heap; }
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

    function __construct($iterator, $callback) { parent::__construct($iterator); $this->callback = $callback; }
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
    private $object;

    function __construct($object) { $this->object = $object; }
}

class ReflectionFunction extends ReflectionFunctionAbstract
{
    private $function;

    function __construct($function) { $this->function = zvalens_opaque($function); }
}

class ReflectionMethod extends ReflectionFunctionAbstract
{
    function getClosure($object = null) { return zvalens_method_closure($object); }
}

class Fiber
{
    private $callback;

    function __construct($callback) { $this->callback = $callback; }
}
