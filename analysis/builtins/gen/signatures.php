<?php
// Writes signatures.txt from the reflection of several PHP binaries.
//
//     php gen/signatures.php OUTPUT PHP...
//
// List the binaries oldest first: where they disagree, the last one wins. The table in the
// repository came from 7.4, 8.2 and 8.5, with the common extensions loaded in at least one.
// This file must run on each of them.

// The extensions whose constants are PHP's own, not those of the system or of a library.
const PORTABLE_EXTENSIONS = [
    'Core', 'calendar', 'date', 'dom', 'filter', 'hash', 'json', 'libxml', 'mbstring', 'pcre', 'random',
    'session', 'standard', 'xml',
];

// Constants of a library that its binary interface fixes.
const FIXED_CONSTANTS = '/^CURLM?OPT_/';

// Methods that a PDO driver adds, which reflection does not list, by the ones that have their signatures.
const DRIVER_METHODS = [
    'sqliteCreateAggregate' => 'Pdo\Sqlite::createAggregate',
    'sqliteCreateCollation' => 'Pdo\Sqlite::createCollation',
    'sqliteCreateFunction' => 'Pdo\Sqlite::createFunction',
];

// Constants of the portable extensions that vary all the same, or that did before PHP 7.4.
const VARYING_CONSTANTS = '/VERSION|SEPARATOR|_SUPPORT$|^(
    PHP_(?!ROUND_|URL_|QUERY_|SESSION_).* | PEAR_.* | ZEND_.* | DEFAULT_INCLUDE_PATH | E_ALL | PASSWORD_.* | CRYPT_.*
    | LC_.* | LOG_.* | GLOB_.* | FNM_.* | DNS_.* | STREAM_.* | CHAR_MAX | IMAGETYPE_(COUNT|SWC) | MB_CASE_.* | MT_RAND_.*
    | (AB)?(DAY|MON)_\d+ | [AP]M_STR | ERA(_.*)? | .*_FMT(_AMPM)? | ALT_DIGITS | CODESET | CRNCYSTR | RADIXCHAR | THOUSEP
    | (YES|NO)(EXPR|STR) | (INT_)?(CURR(ENCY)?_SYMBOL|FRAC_DIGITS) | (MON_)?(DECIMAL_POINT|THOUSANDS_SEP|GROUPING)
    | (POSITIVE|NEGATIVE)_SIGN | [PN]_(CS_PRECEDES|SEP_BY_SPACE|SIGN_POSN) | XML_SAX_IMPL | DATE_COOKIE
)$/x';

const VARIES = '?';

function typeText(?ReflectionType $type): string
{
    if ($type === null) {
        return '';
    }
    $names = [];
    foreach ($type instanceof ReflectionNamedType ? [$type] : $type->getTypes() as $member) {
        $names[] = $member->getName();
    }
    if ($type->allowsNull() && !array_intersect($names, ['null', 'mixed'])) {
        $names[] = 'null';
    }
    return implode('|', $names);
}

function paramText(ReflectionParameter $param): string
{
    $flags = ($param->isPassedByReference() ? '&' : '')
        . ($param->isPassedByReference() && $param->canBePassedByValue() ? '~' : '')
        . ($param->isVariadic() ? '*' : '')
        . ($param->isOptional() ? '?' : '');
    return $param->getName() . ':' . $flags . ':' . typeText($param->getType());
}

function signatureFields(ReflectionFunctionAbstract $function): array
{
    $returns = $function->getReturnType() ?? (PHP_VERSION_ID >= 80100 ? $function->getTentativeReturnType() : null);
    return [
        $function->getName(),
        implode(' ', array_map('paramText', $function->getParameters())),
        typeText($returns),
        $function instanceof ReflectionMethod && $function->isStatic() ? 'static' : '',
    ];
}

function constantFields(string $extension, string $name, $value): array
{
    $portable = in_array($extension, PORTABLE_EXTENSIONS, true) && !preg_match(VARYING_CONSTANTS, $name);
    if (!is_scalar($value) || !$portable && !preg_match(FIXED_CONSTANTS, $name)) {
        return [VARIES];
    }
    return [gettype($value), is_string($value) ? $value : var_export($value, true)];
}

/** Returns the rows of the running PHP, by key. */
function reflect(): array
{
    $rows = [];
    foreach (get_defined_functions()['internal'] as $name) {
        $rows["function $name"] = signatureFields(new ReflectionFunction($name));
    }
    foreach (array_merge(get_declared_classes(), get_declared_interfaces()) as $name) {
        $class = new ReflectionClass($name);
        $lower = strtolower($name);
        $interfaces = $class->getInterfaceNames();
        sort($interfaces);
        $rows["class $lower"] = [
            $class->getName(),
            $class->getParentClass() ? $class->getParentClass()->getName() : '',
            implode(' ', $interfaces),
            $class->isInterface() ? 'interface' : ($class->isFinal() ? 'final' : ''),
        ];
        foreach ($class->getMethods() as $method) {
            if ($method->getDeclaringClass()->getName() === $class->getName()) {
                $rows["method $lower " . strtolower($method->getName())] = signatureFields($method);
            }
        }
    }
    foreach (get_defined_constants(true) as $extension => $constants) {
        foreach ($extension === 'user' ? [] : $constants as $name => $value) {
            $rows["constant $name"] = constantFields($extension, $name, $value);
        }
    }
    return $rows;
}

function rowsOf(string $binary): array
{
    $command = implode(' ', array_map('escapeshellarg', [$binary, '-d', 'error_reporting=0', __FILE__, '--reflect']));
    $rows = json_decode((string) shell_exec($command), true);
    if (!$rows) {
        fwrite(STDERR, "$binary gave no reflection data\n");
        exit(1);
    }
    return $rows;
}

function merge(array $older, array $newer): array
{
    $merged = $newer;
    foreach ($older as $key => $fields) {
        [$kind, $name] = explode(' ', $key);
        if ($kind === 'constant' && ($newer[$key] ?? $fields) !== $fields) {
            $merged[$key] = [VARIES];
        } elseif ($kind !== 'method' || !isset($newer["class $name"])) {
            // A class is taken whole, or a method that moved to its parent would keep its old signature.
            $merged[$key] ??= $fields;
        }
    }
    return $merged;
}

if (($argv[1] ?? '') === '--reflect') {
    echo json_encode(reflect(), JSON_THROW_ON_ERROR);
    exit;
}
if ($argc < 3) {
    fwrite(STDERR, "usage: php signatures.php OUTPUT PHP...\n");
    exit(2);
}
$rows = array_reduce(array_map('rowsOf', array_slice($argv, 2)), 'merge', []);
foreach (DRIVER_METHODS as $name => $twin) {
    $rows['method pdo ' . strtolower($name)] = [$name] + $rows['method ' . strtolower(str_replace('::', ' ', $twin))];
}
ksort($rows, SORT_STRING);
$text = '';
foreach ($rows as $key => $fields) {
    $text .= rtrim($key . "\t" . implode("\t", $fields), "\t") . "\n";
}
file_put_contents($argv[1], $text);
