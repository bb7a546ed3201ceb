<?php

namespace Zvalens\Laravel;

use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Contracts\Queue\ShouldQueueAfterCommit;
use Illuminate\Queue\Events as Queue;
use Laravel\Octane\Events as Octane;
use Zvalens\Handles;
use Zvalens\Worker;

// One container serves every job. A job, listener, mailable or notification is unserialised anew each time.
#[Worker(name: 'Laravel\'s queue', unit: 'job')]
#[Handles(
    extends: [ShouldQueue::class, ShouldQueueAfterCommit::class],
    methods: [
        'handle', '__invoke', 'build', 'envelope', 'content', 'attachments',
        'via', 'toMail', 'toArray', 'toDatabase', 'toBroadcast', 'toSlack', 'toVonage',
    ],
)]
function queue(): void
{
    while (true) {
        \Zvalens\announce(Queue\Looping::class);
        \Zvalens\announce(Queue\JobProcessing::class);
        $job = \Zvalens\payload();
        \Zvalens\handle($job);
        \Zvalens\announce(Queue\JobProcessed::class);
        // Middleware wraps the job. Its clean-up bounds a holder just as well if it runs afterwards.
        if (\Zvalens\declares($job, 'middleware')) {
            foreach ($job->middleware() as $middleware) {
                $middleware->handle($job, static fn (): mixed => null);
            }
        }
        \Zvalens\announce(Queue\JobAttempted::class);
    }
}

// Each request gets a clone of the container, so a singleton lasts only if it was there when the worker had booted.
#[Worker(name: 'Octane', unit: 'request', packages: ['laravel/octane'], sandbox: true)]
#[Handles(extends: ['Illuminate\Routing\Controller'])]
#[Handles(parameter: ['Illuminate\Http\Request', 'Illuminate\Foundation\Http\FormRequest'])]
#[Handles(tag: 'laravel.route')]
function octane(): void
{
    while (true) {
        \Zvalens\announce(Octane\RequestReceived::class);
        \Zvalens\handle(\Zvalens\handler());
        \Zvalens\announce('Illuminate\Foundation\Http\Events\RequestHandled');
        \Zvalens\announce(Octane\RequestHandled::class);
        \Zvalens\cleanUp('laravel.middleware');
        \Zvalens\announce('laravel.terminating', 'Illuminate\Foundation\Events\Terminating');
        \Zvalens\announce(Octane\RequestTerminated::class, 'Laravel\Octane\Contracts\OperationTerminated');
        // Octane's default listeners.
        \Zvalens\service('db')->flushQueryLog();
        \Zvalens\service('cache.array')->flush();
    }
}
