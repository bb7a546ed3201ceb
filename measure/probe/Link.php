<?php

declare(strict_types=1);

namespace Zvalens;

/**
 * The connection to zvalens. A message is a list of strings: a line with their lengths, then the strings.
 * Once zvalens has gone, every answer is empty and the program runs on unwatched.
 */
final class Link
{
    /** @var resource|null */
    private static $socket = null;
    private static int $pid = 0;
    private static bool $lost = false;

    /** Connects, and does so again after a fork. Returns whether the connection is new. */
    public static function open(): bool
    {
        if (self::$lost || self::$pid === getmypid()) {
            return false;
        }
        $forked = self::$pid !== 0;
        self::$pid = (int) getmypid();
        self::$socket = null;
        [$address, $secret] = explode(' ', self::settings());
        $context = stream_context_create(['socket' => ['tcp_nodelay' => true]]);
        self::$socket = stream_socket_client("tcp://$address", $code, $error, 10, STREAM_CLIENT_CONNECT, $context) ?: null;
        self::$lost = self::$socket === null;
        if (!self::$lost) {
            stream_set_timeout(self::$socket, 3600);
            fwrite(self::$socket, $secret);
            self::tell('hello', self::$pid, PHP_VERSION, MainScript::path(), (int) $forked);
        }

        return !self::$lost;
    }

    public static function isOpen(): bool
    {
        return is_resource(self::$socket);
    }

    /** @param string|int ...$fields */
    public static function tell(...$fields): void
    {
        $lengths = '';
        foreach ($fields as $field) {
            $lengths .= strlen((string) $field) . ' ';
        }
        $message = $lengths . "\n" . implode('', $fields);
        if (self::isOpen() && fwrite(self::$socket, $message) !== strlen($message)) {
            self::close();
        }
    }

    /**
     * @param string|int ...$fields
     * @return list<string>
     */
    public static function ask(...$fields): array
    {
        self::tell(...$fields);
        $lengths = self::isOpen() ? fgets(self::$socket) : false;
        $answer = [];
        foreach ($lengths === false ? [] : explode(' ', trim($lengths)) as $length) {
            $answer[] = $field = $length === '0' ? '' : (string) stream_get_contents(self::$socket, (int) $length);
            if (strlen($field) !== (int) $length) {
                $answer = [];
                break;
            }
        }
        if ($answer === []) {
            self::close();
        }

        return $answer;
    }

    public static function close(): void
    {
        self::$socket = null;
        self::$lost = true;
    }

    /** The file is read once, since a forked child may have become another user. */
    private static function settings(): string
    {
        static $settings = null;

        return $settings ??= (string) file_get_contents(__DIR__ . '/link');
    }
}
