<?php
class Owner { public $pet; }
class Pet { public $owner; }
$owner = new Owner;
$pet = new Pet;
$owner->pet = $pet;
$pet->owner = $owner;
unset($pet);
unset($owner);
