<?php

namespace Zvalens\Servers;

use Zvalens\Handles;
use Zvalens\Worker;

#[Worker(name: 'the HTTP server', unit: 'request', packages: [
    'spiral/roadrunner-http', 'spiral/roadrunner', 'mezzio/mezzio-swoole', 'hyperf/http-server', 'react/http', 'workerman/webman-framework',
])]
#[Handles(extends: ['Psr\Http\Server\RequestHandlerInterface'], methods: ['handle'], message: true)]
#[Handles(extends: ['Psr\Http\Server\MiddlewareInterface'], methods: ['process'], message: true)]
#[Handles(extends: ['Webman\MiddlewareInterface'], methods: ['process'], message: true)]
#[Handles(attribute: [
    'Hyperf\HttpServer\Annotation\Controller', 'Hyperf\HttpServer\Annotation\AutoController', 'Hyperf\RpcServer\Annotation\RpcService',
])]
function http(): void
{
    $handler = \Zvalens\handler();
    while (true) {
        \Zvalens\handle($handler);
        \Zvalens\cleanUp('psr.middleware');
    }
}

#[Worker(name: 'Amp\'s HTTP server', unit: 'request')]
#[Handles(extends: ['Amp\Http\Server\RequestHandler'], methods: ['handleRequest'], message: true)]
function amp(): void
{
    $handler = \Zvalens\handler();
    while (true) {
        \Zvalens\handle($handler);
    }
}

#[Worker(name: 'the message consumer', unit: 'message')]
#[Handles(extends: ['Ratchet\MessageComponentInterface'], methods: ['onOpen', 'onMessage', 'onClose', 'onError'], message: true)]
#[Handles(extends: ['Hyperf\Amqp\Message\ConsumerMessage'], methods: ['consume', 'consumeMessage'], message: true)]
#[Handles(extends: ['Hyperf\Kafka\AbstractConsumer', 'Hyperf\Nsq\AbstractConsumer'], methods: ['consume'], message: true)]
#[Handles(extends: ['Webman\RedisQueue\Consumer'], methods: ['consume'], message: true)]
function consumer(): void
{
    $handler = \Zvalens\handler();
    while (true) {
        \Zvalens\handle($handler);
    }
}

// Webman makes a controller for each request, unless controller_reuse is on.
#[Worker(name: 'Webman', unit: 'request', packages: ['workerman/webman-framework'])]
#[Handles(parameter: ['support\Request', 'Webman\Http\Request'])]
function webman(): void
{
    while (true) {
        \Zvalens\handle(\Zvalens\handler());
    }
}

#[Worker(name: 'Hyperf\'s queue', unit: 'job')]
#[Handles(extends: ['Hyperf\AsyncQueue\Job', 'Hyperf\AsyncQueue\JobInterface'], methods: ['handle'])]
function hyperfQueue(): void
{
    while (true) {
        \Zvalens\handle(\Zvalens\payload());
    }
}

// What `jobs` in zvalens.toml names.
#[Worker(name: 'a worker, as zvalens.toml says', unit: 'call')]
#[Handles(tag: 'zvalens.job', message: true)]
function named(): void
{
    $handler = \Zvalens\handler();
    while (true) {
        \Zvalens\handle($handler);
    }
}
