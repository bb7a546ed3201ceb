<?php

declare(strict_types=1);

namespace Zvalens;

/**
 * Runs the rewritten main script in place of the original, which PHP has opened before the probe starts.
 *
 * Requiring it from prepend.php would add a frame to every stack trace. So the probe moves the open file to its end, PHP
 * runs it as an empty script, and the rewritten text comes as the auto_append_file, under the script's own name. For that
 * one open, this class stands in for file://.
 */
final class MainScript
{
    private const MOST_DESCRIPTORS = 1024;

    /** @var resource|null */
    public $context;

    private static ?string $path = null;
    private static string $text = '';
    private static string $protection = '';

    /** The main script, or '' if the code comes from -r, standard input or a pipe. */
    public static function path(): string
    {
        return self::$path ??= is_file($_SERVER['SCRIPT_FILENAME'] ?? '') ? (string) realpath($_SERVER['SCRIPT_FILENAME']) : '';
    }

    /** The program's own auto_append_file. */
    public static function appended(): string
    {
        return (string) (self::appendIsOurs() ? get_cfg_var('zvalens.append') : ini_get('auto_append_file'));
    }

    /** Arranges for the rewritten script to run, or returns true if prepend.php has to require it. */
    public static function mustBeRequired(): bool
    {
        if (self::path() === '' || !Link::isOpen()) {
            return false;
        }
        if (Source::isPackedPhar(self::path())) {
            Link::tell('fault', 'it is a phar in tar, zip or compressed form, whose code cannot be watched');

            return false;
        }
        Quiet::enter();
        $script = fopen(self::path(), 'rb');
        $isPlain = $script !== false && stream_get_meta_data($script)['wrapper_type'] === 'plainfile';
        $hasFileCache = ini_get('opcache.enable_cli') && ini_get('opcache.file_cache'); // PHP may then not read the script at all
        $isPhar = strpos(self::path() . $_SERVER['SCRIPT_FILENAME'], '.phar') !== false; // the extension then opens it again
        $canSwap = $isPlain && !$hasFileCache && !$isPhar && self::appendIsOurs() && self::appended() === '' && self::skipOriginal($script);
        $text = $canSwap ? (string) stream_get_contents($script) : '';
        Quiet::leave();
        if (!$canSwap) {
            return true;
        }

        self::$text = Source::rewrite(self::path(), $text);
        self::$protection = (string) ini_set('opcache.file_update_protection', (string) time()); // or it keeps the empty script
        if (PHP_VERSION_ID >= 80100) { // the wrapper then lives as long as the script
            Quiet::spareObjectIds();
        }
        stream_wrapper_unregister('file');
        stream_wrapper_register('file', self::class);

        return false;
    }

    public function stream_open(string $path, string $mode, int $options, ?string &$openedPath): bool
    {
        stream_wrapper_restore('file');
        ini_set('opcache.file_update_protection', self::$protection);
        Quiet::freeObjectIds();
        $openedPath = self::path();

        return true;
    }

    public function stream_read(int $count): string
    {
        $part = (string) substr(self::$text, 0, $count);
        self::$text = (string) substr(self::$text, $count);

        return $part;
    }

    public function stream_eof(): bool
    {
        return self::$text === '';
    }

    /** @return array<string, int> */
    public function stream_stat(): array
    {
        return [];
    }

    public function stream_set_option(): bool
    {
        return false;
    }

    private static function appendIsOurs(): bool
    {
        return ini_get('auto_append_file') === get_cfg_var('zvalens.empty');
    }

    /**
     * Moves PHP's own descriptor for the script to the end. It is below the one just opened, with any that were inherited.
     *
     * @param resource $script
     */
    private static function skipOriginal($script): bool
    {
        $wanted = fstat($script);
        $moved = 0;
        for ($descriptor = 3; $descriptor < self::MOST_DESCRIPTORS && $wanted['ino'] !== 0; $descriptor++) {
            $copy = fopen("php://fd/$descriptor", 'rb');
            $found = $copy === false ? false : fstat($copy);
            if ($found === false || [$found['dev'], $found['ino']] !== [$wanted['dev'], $wanted['ino']] || ftell($copy) !== 0) {
                continue;
            }
            fseek($copy, 0, SEEK_END);
            $isOwn = fread($script, 1) === '';
            rewind($script);
            if ($isOwn) {
                break;
            }
            $moved++;
        }

        return $moved > 0;
    }
}
