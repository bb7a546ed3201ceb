<?php

declare(strict_types=1);

namespace Zvalens;

/** Gives a census everything from which PHP code can reach a value. */
final class Roots
{
    /** @var array<string, array<string, true>> the static properties that each class itself declares */
    private static array $statics = [];
    /** @var array<string, true> */
    private static array $classes = [];
    /** @var array<string, true> */
    private static array $destructorFiles = [];

    /** What the last census saw, while the locals of suspended code are still to be added to it. */
    private static string $seen = '';

    /**
     * @param array<string, mixed> $locals
     * @return list<string>
     */
    public static function countAll(int $site, array $locals, bool $moreFollows): array
    {
        self::readClasses();
        $trace = array_values(array_filter(debug_backtrace(), static fn (array $frame): bool => !self::isOwn($frame)));
        $census = new Census('');

        // Reading a static or a capture first works out the constants that it names, which must not load their classes.
        $refuse = [self::class, 'refuse'];
        $autoloaders = spl_autoload_functions() ?: [];
        $isGuarded = $autoloaders !== [] && spl_autoload_register($refuse, true, true);
        set_error_handler(PHP_VERSION_ID < 80000 ? $refuse : [Quiet::class, 'ignore']); // PHP 7 only warns of an undefined constant
        try {
            // The most lasting roots come first, since a value is counted where it is first found.
            self::addStatics($census);
            $census->addRoot('table', '', 'constants', get_defined_constants(true) + ['user' => null], 'user');
            foreach (array_reverse($trace) as $frame) {
                if (isset($frame['object'])) {
                    $census->addRoot('this', get_class($frame['object']), 'this', [$frame['object']], 0);
                }
            }
            $census->walk();
            $globals = array_diff_key($GLOBALS, ['GLOBALS' => true]);
            self::addVariables($census, 'global', '', $globals);
            if (array_diff(array_column($trace, 'function'), ['include', 'include_once', 'require', 'require_once']) !== []) {
                self::addVariables($census, 'local', (string) $site, $locals);
            }
            for ($i = 1; $i < count($trace); $i++) {
                $caller = ($trace[$i - 1]['file'] ?? '') . ':' . ($trace[$i - 1]['line'] ?? 0);
                self::addVariables($census, 'argument', $caller, $trace[$i]['args'] ?? []);
            }
            $census->addRoot('table', '', 'autoloaders', [$autoloaders], 0);
            $census->addRoot('table', '', 'error handler', [Quiet::$errorHandler], 0);
            $census->walk();
            $census->walkWeakMaps();
        } finally {
            restore_error_handler();
            if ($isGuarded) {
                spl_autoload_unregister($refuse);
            }
        }
        self::addTables($census, count($globals));
        self::$seen = $moreFollows ? $census->seen() : '';

        return $census->report();
    }

    /**
     * Counts what only the locals of a generator or a fiber hold. Nothing can read those while it is suspended.
     *
     * @param array<string, mixed> $locals
     * @return list<string>
     */
    public static function countLocals(int $site, array $locals): array
    {
        $census = new Census(self::$seen);
        self::addVariables($census, 'local', (string) $site, $locals);
        self::$seen = $census->seen();

        return $census->report();
    }

    /** @return list<string> the files of the classes that have a destructor, and of those destructors */
    public static function destructorFiles(): array
    {
        self::readClasses();

        return array_keys(self::$destructorFiles);
    }

    public static function refuse(): void
    {
        throw new \LogicException();
    }

    /** @param array<string, mixed> $frame */
    private static function isOwn(array $frame): bool
    {
        return strncmp($frame['class'] ?? '', __NAMESPACE__ . '\\', strlen(__NAMESPACE__) + 1) === 0;
    }

    private static function readClasses(): void
    {
        foreach (get_declared_classes() as $name) {
            if (isset(self::$classes[$name])) {
                continue;
            }
            self::$classes[$name] = true;
            $class = new \ReflectionClass($name);
            if ($class->isUserDefined() && $class->name === $name && !self::isOwn(['class' => $name])) {
                if ($class->hasMethod('__destruct')) {
                    self::$destructorFiles += [$class->getFileName() => true, $class->getMethod('__destruct')->getFileName() => true];
                }
                foreach ($class->getProperties(\ReflectionProperty::IS_STATIC) as $property) {
                    self::$statics[$property->class][$property->name] = true;
                }
            }
        }
    }

    private static function addStatics(Census $census): void
    {
        foreach (self::$statics as $class => $own) {
            try {
                $values = array_intersect_key((new \ReflectionClass($class))->getStaticProperties() ?? [], $own);
            } catch (\Throwable $notYetUsed) {
                continue;
            }
            foreach ($values as $name => $value) {
                $census->addRoot('static-property', $class, $name, $values, $name);
            }
        }
        foreach (Probe::$statics as $number => $value) {
            $census->addRoot('static-variable', (string) $number, '', Probe::$statics, $number);
        }
    }

    /**
     * Each variable is walked to its end before the next: those that come first tend to last, and the later ones to borrow.
     *
     * @param array<int|string, mixed> $variables
     */
    private static function addVariables(Census $census, string $kind, string $owner, array $variables): void
    {
        foreach ($variables as $name => $value) {
            $census->addRoot($kind, $owner, (string) $name, $variables, $name);
            $census->walk();
        }
    }

    private static function addTables(Census $census, int $globals): void
    {
        $buffers = ob_get_status(true);
        $census->addTable('output buffers', count($buffers), array_sum(array_column($buffers, 'buffer_used')));
        $census->addTable('globals', $globals);
        $census->addTable('classes', count(self::$classes));
        $census->addTable('included files', count(get_included_files()));
        $census->addTable('stream wrappers', count(stream_get_wrappers()));
        $census->addTable('stream filters', count(stream_get_filters()));
        if (function_exists('libxml_use_internal_errors') && libxml_use_internal_errors()) {
            $census->addTable('libxml errors', count(libxml_get_errors()));
        }
    }
}
