<?php
// Calls each function named on standard input with counted arguments of its declared types. It prints
// "NAME string" or "NAME container" if that kind of argument has gained a holder, and "NAME called" if a call returned.
class Thing { public $p = 1; }

function fresh(string $text) { return strrev(strrev($text)); }

function sample(string $type)
{
    $texts = ['', 'a', 'Some text', '12', '/e/', 'UTF-8', 'sha1', 'data.txt', '.', '%s', 'strlen', 'Thing', 'Y-m-d', '[1]', 'now'];
    $text = function () use ($texts) { return fresh($texts[array_rand($texts)]); };
    switch ($type) {
        case 'string': return $text();
        case 'int': return mt_rand(0, 3);
        case 'float': return 1.5;
        case 'bool': return (bool) mt_rand(0, 1);
        case 'array': return array_slice([$text(), fresh('key') => [$text()], new Thing], 0, mt_rand(1, 3));
        case 'object': return new Thing;
        case 'stream': return fopen('php://memory', 'w+');
        case 'DateTime': case 'DateTimeInterface': return new DateTime('2020-01-02');
        case 'DateTimeZone': return new DateTimeZone('UTC');
        case 'DateInterval': return new DateInterval('P1D');
        case 'HashContext': return hash_init('md5');
        default: return sample(['string', 'string', 'int', 'array', 'object'][mt_rand(0, 4)]);
    }
}

function counts(array $args, bool $strings): array
{
    ob_start();
    debug_zval_dump($args);
    preg_match_all($strings ? '/^ *string.*refcount\((\d+)\)/m' : '/^ *(?:array|object|resource).*refcount\((\d+)\)/m', ob_get_clean(), $found);
    return $found[1];
}

mt_srand(1);
file_put_contents('data.txt', "1,2\n");
$facts = [];
foreach (preg_split('/\s+/', stream_get_contents(STDIN), -1, PREG_SPLIT_NO_EMPTY) as $name) {
    $function = new ReflectionFunction($name);
    for ($round = 0; $round < 40; $round++) {
        $args = $passed = [];
        $wanted = mt_rand($function->getNumberOfRequiredParameters(), $function->getNumberOfParameters());
        foreach (array_slice($function->getParameters(), 0, $wanted) as $parameter) {
            $types = $parameter->getName() === 'stream' ? ['stream'] : explode('|', ltrim((string) $parameter->getType(), '?'));
            $passed[] = $value = sample($types[array_rand($types)]);
            if (!$parameter->isPassedByReference()) {
                $args[] = $value;
            }
        }
        $before = [counts($args, true), counts($args, false)];
        ob_start();
        try {
            $result = @$name(...$passed);
            $facts["$name called"] = true;
        } catch (Throwable $refusal) {
            unset($refusal);
        }
        ob_end_clean();
        foreach (['string', 'container'] as $i => $kind) {
            if (counts($args, $i === 0) > $before[$i]) {
                $facts["$name $kind"] = true;
            }
        }
        unset($result);
    }
}
echo implode("\n", array_keys($facts)), "\n";
