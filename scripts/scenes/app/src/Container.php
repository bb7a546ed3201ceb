<?php
final class Container
{
    private static ?self $instance = null;
    private array $instances = [];

    public static function get(string $class): object
    {
        self::$instance ??= new self();
        return self::$instance->instances[$class] ??= new $class();
    }
}
