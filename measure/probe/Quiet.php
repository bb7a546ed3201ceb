<?php

declare(strict_types=1);

namespace Zvalens;

/**
 * Keeps the program and the probe apart. While the probe works, no signal handler, error handler or destructor of the
 * program's can run, and the memory limit is lifted. The memory and time that the probe uses are counted as its own.
 */
final class Quiet
{
    private const SPARED_IDS = 1000;

    /** PHP takes memory from the system, and checks its limit, in steps of this size. */
    private const CHUNK = 2 << 20;

    public static bool $isInside = false;
    public static bool $collectorIsOn = true;

    /** About how many more bytes all code takes than the program's own would. It starts as the probe's. */
    public static int $codeBytes = 300000;

    /** The program's bytes when the probe was entered. */
    public static int $memory = 0;

    /** @var list<int> its microseconds of CPU time and by the clock, and how often it had waited for something */
    public static array $spent = [0, 0, 0];

    /** @var callable|null the program's, while the probe works */
    public static $errorHandler = null;

    private static int $ownMemory = 0;

    /** @var list<int> */
    private static array $ownSpent = [0, 0, 0];

    private static bool $signalsAreAsync = false;
    private static string $limit = '-1';
    private static ?string $stretchedLimit = null;

    /** @var list<object> */
    private static array $spared = [];

    public static function enter(): void
    {
        self::$signalsAreAsync = function_exists('pcntl_async_signals') && pcntl_async_signals(false);
        self::$isInside = true;
        self::$memory = memory_get_usage() - self::$ownMemory;
        $limit = (string) ini_set('memory_limit', '-1');
        if ($limit !== self::$stretchedLimit) {
            self::$limit = $limit;
        }
        self::$collectorIsOn = gc_enabled();
        if (self::$collectorIsOn) {
            gc_disable();
        }
        self::$errorHandler = set_error_handler([self::class, 'ignore']);
        self::$spent = self::spentBeside(self::$ownSpent);
    }

    public static function leave(): void
    {
        self::$ownSpent = self::spentBeside(self::$spent);
        self::restoreLimit();
        restore_error_handler();
        self::$errorHandler = null;
        if (self::$collectorIsOn) {
            gc_enable();
        }
        self::$ownMemory = memory_get_usage() - self::$memory;
        self::$isInside = false;
        if (self::$signalsAreAsync) {
            pcntl_async_signals(true);
            pcntl_signal_dispatch();
        }
    }

    /** Runs the collector, and returns the bytes that it freed. */
    public static function collect(): int
    {
        $freed = memory_get_usage();
        gc_enable();
        gc_collect_cycles();
        gc_disable();
        $freed -= memory_get_usage();
        self::$memory -= $freed;

        return $freed;
    }

    /** Takes the next object ids, so that the probe's objects get later ones and var_dump() shows the program its usual numbers. */
    public static function spareObjectIds(): void
    {
        for ($i = 0; $i < self::SPARED_IDS; $i++) {
            self::$spared[] = new \stdClass();
        }
    }

    /** PHP gives out first the id that was freed last. */
    public static function freeObjectIds(): void
    {
        while (self::$spared !== []) {
            array_pop(self::$spared);
        }
        self::$spared = [];
    }

    /** The program's memory limit in bytes, or 0. */
    public static function limit(): int
    {
        $unit = ['k' => 1 << 10, 'm' => 1 << 20, 'g' => 1 << 30][strtolower(substr(trim(self::$limit), -1))] ?? 1;

        return max(0, (int) self::$limit) * $unit;
    }

    public static function ignore(): bool
    {
        return true;
    }

    /**
     * The program gets its own limit back, unless the probe could be what takes it there: it is over half way, and much
     * code has been rewritten, or a census has left PHP with more pages than the limit allows.
     */
    private static function restoreLimit(): void
    {
        [$limit, $taken, self::$stretchedLimit] = [self::limit(), memory_get_usage(true), null];
        $chunks = self::$codeBytes > self::CHUNK / 2 && $taken > $limit / 2 ? (int) ceil(self::$codeBytes / self::CHUNK) : 0;
        if ($limit > 0 && ($chunks > 0 || $taken > max($limit, self::CHUNK))) {
            self::$stretchedLimit = (string) max($limit + $chunks * self::CHUNK, $taken);
        }
        ini_set('memory_limit', self::$stretchedLimit ?? self::$limit);
    }

    /**
     * @param list<int> $other
     * @return list<int>
     */
    private static function spentBeside(array $other): array
    {
        $usage = getrusage();
        $cpu = ($usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']) * 1000000 + $usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec'];

        return [$cpu - $other[0], intdiv(hrtime(true), 1000) - $other[1], ($usage['ru_nvcsw'] ?? 0) - $other[2]];
    }
}
