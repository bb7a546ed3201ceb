<?php

// PHP runs this before the program, as its auto_prepend_file. It must parse on any PHP, and it leaves no variable behind.

if (!class_exists('Zvalens\Probe', false)) {
    if (PHP_VERSION_ID >= 70400 && PHP_SAPI === 'cli') {
        require __DIR__ . '/Link.php';
        require __DIR__ . '/Quiet.php';
        require __DIR__ . '/Probe.php';
        require __DIR__ . '/Source.php';
        require __DIR__ . '/MainScript.php';
        require __DIR__ . '/Roots.php';
        require __DIR__ . '/Census.php';
        Zvalens\Probe::start();
    } else {
        @file_put_contents(__DIR__ . '/refused', 'it is PHP ' . PHP_VERSION . ' (' . PHP_SAPI . '), and not the CLI of 7.4 or later');
    }
    if (get_cfg_var('zvalens.prepend') && get_cfg_var('zvalens.prepend') !== ini_get('auto_prepend_file')) {
        require class_exists('Zvalens\Source', false)
            ? Zvalens\Source::of(get_cfg_var('zvalens.prepend'), '.')
            : get_cfg_var('zvalens.prepend');
    }
    if (class_exists('Zvalens\MainScript', false) && Zvalens\MainScript::mustBeRequired()) {
        require Zvalens\Source::of(Zvalens\MainScript::path(), '.');
        if (Zvalens\MainScript::appended() !== '') {
            require Zvalens\MainScript::appended();
        }
        exit;
    }
}
