<?php

namespace App;

final class Importer
{
    private array $seen = [];

    public function importRow(string $id): void
    {
        $this->seen[$id] = true;
    }
}

final class Cache
{
    private array $pages = [];

    public function page(string $url): string
    {
        return $this->pages[$url] ??= strtolower($url);
    }
}

final class Menu
{
    private $render;

    public function __construct()
    {
        $this->render = fn () => 'menu';
    }
}

final class Connection
{
    private $onClose;

    public function __construct()
    {
        $this->onClose = fn () => 'bye';
    }

    public function close(): void
    {
        $this->onClose = null;
    }
}
