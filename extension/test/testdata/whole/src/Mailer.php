<?php
final class Mailer
{
    /** @var Message[] */
    private array $sent = [];

    public function send(Message $message): void
    {
        $this->sent[] = $message;
        try {
            header_register_callback(fn () => deliver($message->to));
        } catch (Exception $error) {
        }
    }
}

final class Message
{
    public array $to = [];
}

function notify(Mailer $mailer, Message $welcome): void
{
    $mailer->send($welcome);
}
