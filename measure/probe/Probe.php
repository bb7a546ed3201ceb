<?php

declare(strict_types=1);

namespace Zvalens;

/**
 * What the rewritten code calls. Each site (a loop, a function or an adding statement) counts down in $left, and calls
 * pass() when it comes to zero. zvalens then says what to look at, and how long the site may run before it calls again.
 */
final class Probe
{
    /** A countdown that does not end. */
    private const NEVER = PHP_INT_MAX >> 1;

    /** Functions that the probe needs, and that a hardened php.ini takes away. */
    private const OFTEN_DISABLED = [
        'debug_backtrace', 'get_defined_vars', 'getmypid', 'getrusage', 'ini_get', 'ini_set', 'register_shutdown_function',
        'stream_filter_register', 'stream_socket_client', 'stream_wrapper_restore',
    ];

    /** @var array<int, int> */
    public static array $left = [];

    /** @var array<int, mixed> a reference to each static variable that has been declared */
    public static array $statics = [];

    /** @var array<int, int> a site has passed $granted minus $left times */
    private static array $granted = [];

    /** @var array<int, int> the countdown with which each site began */
    private static array $first = [];

    /** @var array<int, array{int, int}> sites that report as soon as the collector has run: its runs so far, and the most passes to wait */
    private static array $waiting = [];

    /** Room to report in, once the program has used up its memory. */
    private static string $reserve = '';

    public static function start(): void
    {
        $disabled = array_filter(self::OFTEN_DISABLED, static fn (string $name): bool => !function_exists($name));
        if ($disabled !== []) {
            @file_put_contents(__DIR__ . '/refused', 'disable_functions has taken away ' . implode(', ', $disabled));
            Link::close();

            return;
        }
        Quiet::enter();
        self::$reserve = str_repeat(' ', 16384);
        Link::open();
        stream_filter_register(Source::FILTER . '*', Source::class);
        register_shutdown_function([self::class, 'finish']);
        Quiet::leave();
    }

    /** Starts the countdowns of a file's sites. */
    public static function addSites(int $site, string $countdowns): void
    {
        foreach (self::numbers($countdowns) as $countdown) {
            if (!isset(self::$left[$site])) {
                self::$left[$site] = self::$granted[$site] = self::$first[$site] = $countdown ?: self::NEVER;
            }
            $site++;
        }
    }

    /**
     * @param array<string, mixed> $locals
     * @return bool false, so that the call can stand in a condition
     */
    public static function pass(int $site, array $locals = []): bool
    {
        if (!Link::isOpen()) {
            self::countDown($site, self::NEVER);
        } elseif (isset(self::$waiting[$site]) && self::$waiting[$site][0] === gc_status()['runs'] && --self::$waiting[$site][1] > 0) {
            self::countDown($site, 1);
        } elseif (!Quiet::$isInside) {
            Quiet::enter();
            try {
                self::report($site, $locals);
            } catch (\Throwable $fault) {
                self::giveUp($fault);
            }
            Quiet::leave();
        }

        return false;
    }

    /**
     * Lets a countdown follow a call in an expression.
     *
     * @param mixed $result
     * @return mixed
     */
    public static function first($result, bool $counted)
    {
        return $result;
    }

    /** Connects if this is a new process. A forked one counts from zero. */
    public static function connect(): bool
    {
        if (!Link::open()) {
            return false;
        }
        self::$left = self::$granted = self::$first;
        self::$waiting = [];

        return true;
    }

    public static function giveUp(\Throwable $fault): void
    {
        Link::tell('fault', 'the probe failed with ' . get_class($fault) . ' at ' . basename($fault->getFile()) . ':' . $fault->getLine());
        Link::close();
    }

    public static function finish(): void
    {
        if (self::$reserve !== '') {
            self::$reserve = '';
            register_shutdown_function([self::class, 'finish']); // again, after the program's own: ReactPHP runs its loop in one
        }
        $error = error_get_last();
        $isFull = $error !== null && $error['type'] === E_ERROR && strpos($error['message'], 'Allowed memory size of') === 0;
        Quiet::enter();
        self::connect();
        Link::ask('end', self::reading(), self::passes(), $isFull ? $error['file'] : '', $isFull ? $error['line'] : 0);
        Quiet::leave();
    }

    /** @param array<string, mixed> $locals */
    private static function report(int $site, array $locals): void
    {
        if (self::connect()) {
            self::$left[$site]--;
            if (self::$left[$site] > 0) {
                return;
            }
        }
        $trace = array_slice(debug_backtrace(DEBUG_BACKTRACE_PROVIDE_OBJECT | DEBUG_BACKTRACE_IGNORE_ARGS), 1);
        $frames = '';
        foreach ($trace as $i => $frame) {
            $frames .= ($frame['file'] ?? '') . "\0" . ($frame['line'] ?? 0) . "\0" . ($trace[$i + 1]['function'] ?? '') . "\0";
        }
        $object = isset($trace[1]['object']) ? spl_object_id($trace[1]['object']) : 0;
        $inFiber = (int) (PHP_VERSION_ID >= 80100 && \Fiber::getCurrent() !== null);
        $passes = self::$granted[$site] - self::$left[$site];
        $order = Link::ask('pass', "$site $passes $object $inFiber", self::reading(), $frames);
        while ($order !== [] && $order[0] !== 'go') {
            $order = Link::ask(...self::carryOut($order, $site, $locals));
        }
        unset(self::$waiting[$site]);
        if (empty($order[3])) {
            self::countDown($site, (int) ($order[1] ?? 0) ?: self::NEVER);
        } else {
            self::$waiting[$site] = [gc_status()['runs'], (int) $order[1]];
            self::countDown($site, 1);
        }
        foreach (self::numbers($order[2] ?? '') as $wanted) {
            unset(self::$waiting[$wanted]);
            self::countDown($wanted, 1);
        }
    }

    /**
     * @param list<string> $order
     * @param array<string, mixed> $locals
     * @return list<string|int>
     */
    private static function carryOut(array $order, int $site, array $locals): array
    {
        if ($order[0] === 'count') {
            return [self::passes(self::numbers($order[1]))];
        }
        $taken = memory_get_usage(true);
        Quiet::spareObjectIds();
        if ($order[0] === 'destructors') {
            $answer = ['', ...Roots::destructorFiles()];
        } elseif ($order[0] === 'locals') {
            $answer = Roots::countLocals($site, $locals);
        } else {
            [, $moreFollows, $collects] = $order;
            $freed = $collects ? Quiet::collect() : -1;
            $answer = [$freed, self::reading(), self::passes(), ...Roots::countAll($site, $locals, (bool) $moreFollows)];
        }
        Quiet::freeObjectIds();
        if (memory_get_usage(true) > $taken) {
            gc_mem_caches();
        }

        return $answer;
    }

    private static function countDown(int $site, int $passes): void
    {
        if (isset(self::$left[$site])) {
            self::$granted[$site] += $passes - self::$left[$site];
            self::$left[$site] = $passes;
        }
    }

    /**
     * @param list<int>|null $sites null for all
     * @return string pairs of a site and its passes, for those that have run
     */
    private static function passes(?array $sites = null): string
    {
        $pairs = '';
        foreach ($sites ?? array_keys(self::$left) as $site) {
            if ($passes = (self::$granted[$site] ?? 0) - (self::$left[$site] ?? 0)) {
                $pairs .= "$site $passes ";
            }
        }

        return $pairs;
    }

    private static function reading(): string
    {
        $collector = gc_status();
        $peak = getrusage()['ru_maxrss'] * (PHP_OS_FAMILY === 'Darwin' ? 1 : 1024);

        return implode(' ', [
            Quiet::$memory, Quiet::limit(), $peak, ...Quiet::$spent,
            $collector['runs'], $collector['collected'], $collector['roots'], (int) Quiet::$collectorIsOn,
        ]);
    }

    /** @return list<int> */
    private static function numbers(string $text): array
    {
        return $text === '' ? [] : array_map('intval', explode(' ', $text));
    }
}
