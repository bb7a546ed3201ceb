<?php
// Usage: php -n measure.php CASE.php N
// Prints the bytes that work(N) allocates: the sum, over its statements, of how far memory rose
// during each. Unlike a time, this is the same in every run. It needs PHP 8.2.
final class Meter
{
    public static int $allocated = 0;
    private static int $before = 0;

    public static function restart(): void
    {
        memory_reset_peak_usage();
        self::$before = memory_get_usage();
    }

    public static function tick(): void
    {
        self::$allocated += memory_get_peak_usage() - self::$before;
        self::restart();
    }
}

// Ticks are compiled into the code, so the case cannot simply be included.
eval('declare(ticks=1); ?>' . file_get_contents($argv[1]));
register_tick_function(Meter::tick(...));
Meter::restart();
work((int) $argv[2]);
echo Meter::$allocated, "\n";
