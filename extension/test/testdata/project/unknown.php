<?php
$kept = new stdClass;
defined_elsewhere($kept);
