<?php

namespace Zvalens\Symfony;

use Symfony\Component\HttpKernel\Event as Http;
use Symfony\Component\HttpKernel\KernelEvents;
use Symfony\Component\Messenger\Event as Messenger;
use Zvalens\Handles;
use Zvalens\Worker;

#[Worker(name: 'Symfony Messenger', unit: 'message')]
#[Handles(tag: 'messenger.message_handler', message: true)]
#[Handles(tag: 'scheduler.task')]
#[Handles(tag: 'messenger.middleware', message: true)]
function messenger(): void
{
    $handler = \Zvalens\handler();
    while (true) {
        \Zvalens\announce(Messenger\WorkerMessageReceivedEvent::class);
        \Zvalens\handle($handler);
        \Zvalens\announce(Messenger\WorkerMessageHandledEvent::class);
        \Zvalens\cleanUp('messenger.middleware');
        \Zvalens\announce(Messenger\WorkerRunningEvent::class);
        \Zvalens\resetServices();
    }
}

#[Worker(name: 'Symfony\'s worker runtime', unit: 'request', packages: [
    'runtime/frankenphp-symfony', 'runtime/roadrunner-symfony-nyholm', 'runtime/swoole', 'runtime/swoole-nyholm', 'runtime/reactphp',
    'runtime/bref', 'baldinof/roadrunner-bundle', 'k911/swoole-bundle', 'swoole-bundle/swoole-bundle', 'frankenphp worker',
])]
#[Handles(extends: ['Symfony\Bundle\FrameworkBundle\Controller\AbstractController'])]
#[Handles(attribute: ['Symfony\Component\Routing\Attribute\Route', 'Symfony\Component\Routing\Annotation\Route'])]
#[Handles(attribute: ['Symfony\Component\HttpKernel\Attribute\AsController'])]
#[Handles(tag: 'kernel.event_listener', message: true)]
#[Handles(tag: 'twig.callback')]
function kernel(): void
{
    $handler = \Zvalens\handler();
    while (true) {
        \Zvalens\cleanUp(KernelEvents::class . '::REQUEST', 'kernel.request', Http\RequestEvent::class);
        \Zvalens\handle($handler);
        \Zvalens\cleanUp(KernelEvents::class . '::RESPONSE', 'kernel.response', Http\ResponseEvent::class);
        \Zvalens\cleanUp(KernelEvents::class . '::FINISH_REQUEST', 'kernel.finish_request', Http\FinishRequestEvent::class);
        \Zvalens\cleanUp(KernelEvents::class . '::TERMINATE', 'kernel.terminate', Http\TerminateEvent::class);
        \Zvalens\resetServices();
    }
}
