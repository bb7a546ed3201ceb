<?php

class Worker
{
    private Heartbeat $heartbeat;

    public function __construct()
    {
        $this->heartbeat = new Heartbeat($this);
    }
}
