<?php
$script = '</script><img src=x>';
$ticks = '``` **b** `c`';
$link = '[x](command:zvalens.showHeap)';
$all = ['<b>key</b>' => new stdClass];
