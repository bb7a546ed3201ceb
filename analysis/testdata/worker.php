<?php

namespace App\Queue;

use Closure;

/** Runs jobs until it is told to stop. */
class Worker
{
    private const LIMITS = ['tries' => 3, 'seconds' => 60];

    private array $listeners = [];
    private array $failed = [];
    private ?Job $current = null;

    public function __construct(private Queue $queue, private string $name = 'default')
    {
        $this->listeners['stop'][] = function () {
            return true;
        };
    }

    public function on(string $event, Closure $listener): static
    {
        $this->listeners[$event][] = $listener;

        return $this;
    }

    public function run(int $limit): array
    {
        $done = [];
        while (count($done) < $limit && ($job = $this->queue->pop())) {
            $this->current = $job;
            try {
                $job->handle();
                $done[] = $job;
            } catch (\Throwable $error) {
                $this->failed[] = ['job' => $job, 'error' => $error];
            } finally {
                $this->current = null;
            }
        }

        return $done;
    }

    public function report(array $rows): string
    {
        $lines = [];
        foreach ($rows as $number => $row) {
            $lines[] = <<<TEXT
                {$this->name} #$number: {$row['status']}
                TEXT;
        }
        /* One line for each row. */
        return implode("\n", $lines);
    }

    public function linkAndUnlink(): void
    {
        $first = new Job('first');
        $second = new Job('second');
        $first->next = $second;
        $second->next = $first;
        $first->describe(match (true) {
            $this->failed === [] => 'clean',
            default => 'after a failure',
        });
        $second->next = null;
    }

    public function history(array $rows): array
    {
        $all = [];
        foreach ($rows as $row) {
            $before = $all;
            $all[] = $row;
        }

        return [$before, $all];
    }
}

final class Job
{
    public ?Job $next = null;

    public function __construct(public string $title)
    {
    }

    public function describe(string $note): void
    {
        echo $this->title, ': ', $note;
    }
}

function depth(array $tree): int
{
    $walk = function ($node) use (&$walk) {
        return is_array($node) ? 1 + max(array_map($walk, $node)) : 0;
    };

    return $walk($tree);
}

function balanced(array $tree): bool
{
    $check = function ($node) use (&$check) {
        return !is_array($node) || $check($node[0]);
    };
    $answer = $check($tree);
    $check = null;

    return $answer;
}

function orphan(): void
{
    $node = new \stdClass();
    $copy = $node;
    $node->self = $node;
    unset($node, $copy);
}

function shared(): array
{
    $row = ['id' => new \stdClass()];
    $alias = &$row;
    $kept = $row;
    $alias['seen'] = true;

    return $kept;
}
