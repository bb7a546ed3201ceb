<?php
require __DIR__ . '/src/Container.php';
require __DIR__ . '/src/RateBus.php';
require __DIR__ . '/src/Quote.php';

for ($job = 0; $job < 2400; $job++) {
    (new Quote("order $job"))->follow(Container::get(RateBus::class));
}
