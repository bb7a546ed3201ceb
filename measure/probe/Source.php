<?php

declare(strict_types=1);

namespace Zvalens;

/**
 * Has zvalens rewrite each file as it is included. The rewritten code includes through php://filter, so PHP still opens
 * the file in its usual way and gives it its real name, no stream wrapper is replaced, and OPcache stores nothing.
 */
final class Source extends \php_user_filter
{
    public const FILTER = 'zvalens.';

    /** A file that is included more often, such as a template, is the work of a job. PHP then loads it as it is. */
    private const MOST_REWRITES = 3;

    /** The bytes of compiled code for each byte of a file, as in Laravel, and at most for each byte that rewriting adds. */
    private const COMPILED_TEXT = 3;
    private const COMPILED_COUNTER = 10;

    /** @var array<string, true> files with a closure whose static variable would run a constructor if it were read */
    public static array $wary = [];

    /** @var array<string, int> */
    private static array $rewrites = [];

    private string $text = '';

    /**
     * Returns what to include in place of a path. What cannot be opened is left for PHP to complain of.
     *
     * @param mixed $path
     * @return mixed
     */
    public static function of($path, string $folder)
    {
        if (!is_string($path) || $path === '' || strpos($path, "\0") !== false || !Link::isOpen()) {
            return $path;
        }
        $file = self::resolve($path, $folder);
        if ($file === null || (self::$rewrites[$file] ?? 0) >= self::MOST_REWRITES) {
            return $path;
        }

        return 'php://filter/read=' . self::FILTER . bin2hex($file) . '/resource=' . $file;
    }

    /** Such a file is no PHP text. The phar extension finds its stub, but only when PHP opens it by its plain name. */
    public static function isPackedPhar(string $file): bool
    {
        return strpos($file, '.phar') !== false && strpos($file, '://') === false
            && !in_array(file_get_contents($file, false, null, 0, 2), ['<?', '#!'], true);
    }

    public static function rewrite(string $file, string $text): string
    {
        if (Quiet::$isInside) {
            return $text;
        }
        Quiet::enter();
        try {
            Probe::connect();
            self::$rewrites[$file] = (self::$rewrites[$file] ?? 0) + 1;
            $answer = Link::ask('source', $file, $text);
            if ($answer !== []) {
                $uncached = ini_get('opcache.enable') && ini_get('opcache.enable_cli') ? strlen($text) : 0;
                Quiet::$codeBytes += self::COMPILED_TEXT * $uncached + self::COMPILED_COUNTER * (strlen($answer[0]) - strlen($text));
                [$text, $firstSite, $countdowns, $isWary] = $answer;
                Probe::addSites((int) $firstSite, $countdowns);
                self::$wary += $isWary ? [$file => true] : [];
            }
        } catch (\Throwable $fault) {
            Probe::giveUp($fault);
        }
        Quiet::leave();

        return $text;
    }

    /**
     * @param resource $in
     * @param resource $out
     * @param int $consumed
     * @param bool $closing
     */
    public function filter($in, $out, &$consumed, $closing): int
    {
        while ($bucket = stream_bucket_make_writeable($in)) {
            $this->text .= $bucket->data;
            $bucket = null;
        }
        if (!$closing || $this->text === '') {
            return PSFS_FEED_ME;
        }
        $text = self::rewrite((string) hex2bin(substr($this->filtername, strlen(self::FILTER))), $this->text);
        $this->text = '';
        stream_bucket_append($out, stream_bucket_new($this->stream, $text));

        return PSFS_PASS_ON;
    }

    private static function resolve(string $path, string $folder): ?string
    {
        if (strncmp($path, 'phar://', 7) === 0) {
            return @is_file($path) ? $path : null;
        }
        if (strpos($path, '://') !== false && strncmp($path, 'file://', 7) !== 0) {
            return null; // the program's own stream wrapper
        }
        if (strncmp($folder, 'phar://', 7) === 0 && $path[0] !== '/') {
            return null; // only code that is in the phar can find it
        }
        set_error_handler([Quiet::class, 'ignore']);
        try {
            // Where the include path fails, PHP looks beside the running file, which is now this one.
            $file = stream_resolve_include_path($path);
            if (($file === false || dirname($file) === __DIR__) && strspn($path, './\\') === 0) {
                $file = stream_resolve_include_path("$folder/$path");
            }

            // is_readable() would call a library that wraps file://.
            $isDenied = $file === false || (function_exists('posix_access') && !strpos($file, '://') && !posix_access($file, POSIX_R_OK));
            $isPreloaded = !$isDenied && ini_get('opcache.preload') && opcache_is_script_cached($file); // it cannot be compiled again

            return $isDenied || $isPreloaded || self::isPackedPhar($file) ? null : $file;
        } finally {
            restore_error_handler();
        }
    }
}
