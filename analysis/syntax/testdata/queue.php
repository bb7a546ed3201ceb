<?php
declare(strict_types=1);

namespace App\Queue;

use App\Log\{Logger, Level as L};
use function App\Text\slug;

/**
 * Runs jobs until it's told to stop.
 */
final class Worker extends Base implements \Countable
{
    use Retries, Timers {
        Retries::wait insteadof Timers;
    }

    private const string NAME = 'worker';

    /** @var array<string, Job> */
    private array $jobs = [];

    public private(set) int $done = 0 {
        set => max($value, 0);
    }

    public function __construct(
        private readonly Logger $log,
        protected ?Worker $parent = null,
    ) {
        $this->handlers = [
            'stop' => function () { $this->stop(); },
            'ping' => fn($x) => "pong {$x->id} at $this->time",
        ];
    }

    /**
     * Doesn't return until the job has run.
     * @param Job[] $jobs
     */
    #[Traced(level: 2)]
    public function run(array $jobs, int ...$limits): ?static
    {
        foreach ($jobs as $name => &$job) {
            if ($job->ready() &&
                    $name !== 'skip') {
                $job->owner = $this; // it's released below
            } elseif ($name === "wait") {
                continue;
            } else {
                unset($jobs[$name]);
            }
        }
        try {
            $result = match (true) {
                $limits === [] => null,
                default => new Result($limits)->first(),
            };
        } catch (\RuntimeException | Failure $e) {
            $this->log->write(L::Error, 'failed: ' . $e->getMessage());
        } finally {
            $this->done++;
        }
        return $this;
    }

    protected static function report($rows) {
        $text = <<<TEXT
            Rows: {$rows[0]}
            That's all.
            TEXT;
        switch (count($rows)) {
            case 0:
                return '';
            default:
                $sql = 'SELECT *
                    FROM jobs';
        }
        /* the slow path */
        do {
            $row = array_pop($rows);
        } while ($row);
        return $text |> trim(...);
    }

    public function count(): int { return count($this->jobs); }

    function listener()
    {
        return new class($this) extends Listener {
            public function handle($event)
            {
                for ($i = 0; $i < 3; $i++) {
                    echo "try $i\n";
                }
            }
        };
    }
}

interface Job
{
    public function ready(): bool;
}

enum State: string
{
    case Default = 'default';

    public function label(): string
    {
        return ucfirst($this->value);
    }
}

if (!function_exists('App\Queue\ring')) {
    function ring(&$a) {
        $a = array('hello');
        $a[] = &$a;
    }
}

$worker = new Worker(new Logger());

function page($items)
{
    foreach ($items as $item):
        if ($item): ?>
            <li><?= slug($item) ?></li>
        <?php endif;
    endforeach;
}

function last() {
    return 'the end';
}
