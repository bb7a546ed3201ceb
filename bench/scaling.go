package main

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// Both small sizes are large enough that starting the program is little of the time.
const (
	fewFiles  = 1000
	fewBlocks = 500
)

// generatedFile is given its number and that of a module it uses. It holds one ring.
const generatedFile = `<?php
namespace App\Module%[1]d;

class Part
{
    public function __construct(private Owner $owner) {}
}

class Owner
{
    private array $parts = [];
    private array $totals = [];

    public function add(): Part
    {
        return $this->parts[] = new Part($this);
    }

    public function count(array $rows, \App\Module%[2]d\Owner $other): array
    {
        $seen = [];
        foreach ($rows as $key => $row) {
            if (isset($row['total'])) {
                $this->totals[$key] = $row['total'];
            } else {
                $seen[] = $other->label($row['name']);
            }
        }
        return $seen;
    }

    public function label(string $name): string
    {
        return $name === '' ? 'none' : strtolower(trim($name));
    }
}
`

// generatedBlock is given its number. Its variables are its own, so the function's heap grows too.
const generatedBlock = `    $item%[1]d = new Item();
    $list%[1]d = [$item%[1]d, $input];
    if ($input['flag%[1]d']) {
        $list%[1]d[] = 'more';
    }
    $item%[1]d->previous = $last;
    $last = $item%[1]d;
`

type generator func(dir string, size int) error

func manyFiles(dir string, n int) error {
	for i := range n {
		if err := os.WriteFile(fmt.Sprintf("%s/%d.php", dir, i), fmt.Appendf(nil, generatedFile, i, i/2), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func longFunction(dir string, blocks int) error {
	text := []byte("<?php\nclass Item { public $previous; }\nfunction build(array $input) {\n    $last = null;\n")
	for i := range blocks {
		text = fmt.Appendf(text, generatedBlock, i)
	}
	return os.WriteFile(dir+"/long.php", append(text, "    return $last;\n}\n"...), 0o644)
}

func (b *bench) scaling(ctx context.Context) error {
	table("`zvalens check` on generated code, and on ten times as much:",
		"Input", "CPU time", "Ten times", "Peak memory", "Ten times", "Incomplete")
	for _, input := range []struct {
		name     string
		size     int
		generate generator
	}{
		{fmt.Sprintf("%d files", fewFiles), fewFiles, manyFiles},
		{fmt.Sprintf("A function of %d lines", fewBlocks*strings.Count(generatedBlock, "\n")), fewBlocks, longFunction},
		{fmt.Sprintf("%d classes that implement and call one interface", fewClasses), fewClasses, manyImplementations},
		{fmt.Sprintf("%d classes of one name", fewClasses), fewClasses, manyNamesakes},
		{fmt.Sprintf("%d Messenger handlers with one service", fewClasses), fewClasses, manyServices},
		{fmt.Sprintf("%d Laravel singletons that need each other", fewClasses), fewClasses, manyBindings},
	} {
		small, smallCut, err := b.checkGenerated(ctx, input.generate, input.size)
		if err != nil {
			return err
		}
		large, largeCut, err := b.checkGenerated(ctx, input.generate, 10*input.size)
		if err != nil {
			return err
		}
		row(input.name, duration(small.cpu), against(large.cpu, small.cpu),
			megabytes(small.memory), megabytes(large.memory)+", "+ratio(large.memory, small.memory), fmt.Sprintf("%d and %d", smallCut, largeCut))
	}
	return nil
}

// checkGenerated also counts the incomplete findings: a run that gave up says nothing about scaling.
func (b *bench) checkGenerated(ctx context.Context, generate generator, size int) (_ cost, incomplete int, _ error) {
	dir, err := os.MkdirTemp(b.scratch, "generated")
	if err != nil {
		return cost{}, 0, err
	}
	if err := generate(dir, size); err != nil {
		return cost{}, 0, err
	}
	result, err := checkCost(ctx, b.zvalens, dir)
	if err != nil {
		return cost{}, 0, err
	}
	_, incomplete, err = countFindings(result.stdout)
	return result, incomplete, err
}
