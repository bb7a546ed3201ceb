<?php
final class RateBus
{
    private array $subscribers = [];

    public function subscribe(Closure $subscriber): void
    {
        $this->subscribers[] = $subscriber;
    }

    public function publish(float $rate): void
    {
        foreach ($this->subscribers as $subscriber) {
            $subscriber($rate);
        }
    }
}
