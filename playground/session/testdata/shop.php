<?php
// The benchmarks' file: 100 lines. Their edit types a character after "edit".

class Product
{
    public function __construct(public string $name, public int $cents)
    {
    }
}

class Line
{
    public ?Cart $cart = null;

    public function __construct(public Product $product, public int $count)
    {
    }

    public function total(): int
    {
        return $this->product->cents * $this->count;
    }
}

class Cart
{
    private array $lines = [];
    private array $listeners = [];

    public function add(Product $product, int $count): Line
    {
        $line = new Line($product, $count);
        $line->cart = $this;
        $this->lines[$product->name] = $line;
        foreach ($this->listeners as $listener) {
            $listener($line);
        }
        return $line;
    }

    public function onAdd(callable $listener): void
    {
        $this->listeners[] = $listener;
    }

    public function total(): int
    {
        $sum = 0;
        foreach ($this->lines as $line) {
            $sum += $line->total();
        }
        return $sum;
    }
}

class Journal
{
    public array $entries = [];

    public function watch(Cart $cart): void
    {
        $cart->onAdd(function (Line $line) {
            $this->entries[] = $line->product->name;
        });
    }
}

function withDiscount(array $prices, int $percent): array
{
    foreach ($prices as $name => $cents) {
        $prices[$name] = intdiv($cents * (100 - $percent), 100);
    }
    return $prices;
}

$label = 'edit';
$prices = ['tea' => 350, 'coffee' => 420, 'cake' => 510, 'soup' => 640];
$reduced = withDiscount($prices, 10);
$products = [];
foreach ($reduced as $name => $cents) {
    $products[] = new Product($name, $cents);
}

$journal = new Journal;
$totals = [];
for ($order = 1; $order <= 5; $order++) {
    $cart = new Cart;
    $journal->watch($cart);
    foreach ($products as $product) {
        $cart->add($product, $order);
    }
    $totals[] = $cart->total();
}

$report = $totals;
$report[] = array_sum($totals);
$latest = &$journal->entries;
$latest[] = $label;
xdebug_debug_zval('report', 'latest');
unset($cart, $journal);
