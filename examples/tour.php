<?php

$a = ['hello'];
$b = $a;
$b[] = 'x';
$a[] = &$a;
unset($a);

class Mailer
{
    private Logger $log;

    public function setLogger(Logger $log): void
    {
        $this->log = $log;
    }
}
