import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import manifest from '../../package.json';
import { root } from '../../scripts/project';
import { captions, eventually, smallestText, texts } from './browser';
import { Editor } from './editor';
import { needsEditor } from './tools';

describe('the heap panel in VS Code', needsEditor(), () => {
  const editor = new Editor();
  const drawn = (selector: string, expected: string[]) =>
    eventually(async () => assert.deepEqual(await captions(editor.heap.locator(selector)), expected));
  const shows = (place: string) => editor.heap.locator('#statement span', { hasText: place }).waitFor();
  const press = (name: string) => editor.heap.getByRole('button', { name }).click();
  const compare = async (on: boolean) => {
    await editor.heap.getByLabel('Compare versions').setChecked(on);
    await eventually(async () => assert.equal(await editor.heap.locator('figure').count(), on ? 3 : 1));
  };
  const showAt = async (file: string, line: number) => {
    await editor.open(file);
    await editor.goTo(line);
    await editor.command('zvalens: Show Heap');
    await shows(`${path.basename(file)}:${line}`);
  };

  before(async () => {
    await editor.start({ workspace: path.join(__dirname, 'testdata', 'project') });
    fs.copyFileSync(path.join(root, 'examples', 'worker.php'), path.join(editor.folder, 'connection.php'));
  });
  after(() => editor.stop());

  it('opens from a hover', async () => {
    await editor.open('ring.php');
    await editor.hover(4, 2, /IS_OBJECT/);
    await editor.hoverCard.locator('a[data-href^="command:zvalens.showHeap"]').click();
    await shows('ring.php:4');
    await drawn('.node.object', ['Owner | refcount 1']);
    await editor.command('View: Close Editors in Other Groups');
    await editor.page.locator('iframe.webview').waitFor({ state: 'detached' });
  });

  it('opens from a cycle warning', async () => {
    await editor.open('ring.php');
    await editor.quickFix(9, 2, /Show the ring/);
    await drawn('.node.ring', ['Owner | refcount 1 | garbage', 'Pet | refcount 1 | garbage']);
  });

  it('follows the cursor', async () => {
    await showAt('ring.php', 6);
    await drawn('.node.variable', ['$owner', '$pet']);
    await drawn('.node.object', ['Owner | refcount 1', 'Pet | refcount 2']);
    await drawn('.node.ring', []);
    await drawn('.edge.changed', ['Δ ->pet']);

    await editor.goTo(7);
    await drawn('.node.ring', ['Owner | refcount 2', 'Pet | refcount 2']);
    await drawn('.edge.ring', ['->pet', 'Δ ->owner']);
    assert.deepEqual(await texts(editor.heap.locator('.node .badge.ring')), ['↻', '↻']);
  });

  it('steps to the next and the previous statement', async () => {
    await showAt('ring.php', 7);
    await press('Next');
    await shows('ring.php:8');
    await drawn('.node.variable', ['$owner']);
    await press('Previous');
    await shows('ring.php:7');
    await press('Previous');
    await shows('ring.php:6');
    await editor.cursorOn(6);
  });

  it('takes two steps for a double click', async () => {
    await showAt('ring.php', 5);
    await editor.heap.getByRole('button', { name: 'Next' }).dblclick();
    await shows('ring.php:7');
  });

  it('shows the whole head of an if', async () => {
    await showAt('drawings.php', 11);
    assert.deepEqual(await texts(editor.heap.locator('#statement code')), ['if (count($hooks))']);
  });

  it('draws a holder for each count', async () => {
    await showAt('drawings.php', 11);
    await drawn('.node.object:not(:has-text("Closure"))', ['object | refcount n+3']);
    assert.equal(await editor.heap.locator('.edge[aria-label$="→ object"]').count(), 3);
  });

  it('steps the collector through a lost ring of two objects', async () => {
    await showAt('ring.php', 9);
    await drawn('.node', ['Owner | refcount 1 | garbage', 'Pet | refcount 1 | garbage']);
    await press('Roots');
    await drawn('.node', ['Owner | refcount 1 | root', 'Pet | refcount 1 | root']);
    await press('Trial');
    await drawn('.node', ['Owner | refcount 1 → 0 | on trial', 'Pet | refcount 1 → 0 | on trial']);
    assert.deepEqual(await texts(editor.heap.locator('#legend .key')), ['↻', 'on trial']);
    await press('Restore');
    await drawn('.node', ['Owner | refcount 1 → 0 | garbage', 'Pet | refcount 1 → 0 | garbage']);
    await press('Free');
    await eventually(async () => assert.deepEqual(await texts(editor.heap.locator('.mark-text')), ['freed', 'freed']));
  });

  it("steps the collector at the end of the example's function, where its ring is lost", async () => {
    await showAt('connection.php', 32);
    await press('Next');
    await shows('connection.php:34');
    await drawn('.node.variable', []);
    await drawn('.node.ring:has-text("Connection")', ['Connection | refcount 1 | garbage']);
    await press('Free');
    await drawn('.node.ring:has-text("Connection")', ['Connection | refcount 1 → 0 | freed']);
  });

  it('shows the collector restoring a ring that a variable still holds', async () => {
    await showAt('ring.php', 8);
    await press('Trial');
    await drawn('.node.object', ['Owner | refcount 2 → 1 | on trial', 'Pet | refcount 1 → 0 | on trial']);
    await press('Restore');
    await drawn('.node.object', ['Owner | refcount 2 | live', 'Pet | refcount 1 | live']);
  });

  it('goes to the line that made an edge, in another file too, and keeps the drawing', async () => {
    await showAt('ring.php', 9);
    await editor.heap.locator('.edge-text', { hasText: '->pet' }).click();
    await editor.cursorOn(6);
    await editor.heap.locator('.edge-text', { hasText: '->owner' }).click();
    await editor.cursorOn(7);
    await shows('ring.php:9');

    await showAt('src/Worker.php', 9);
    await editor.heap.locator('.edge-text', { hasText: '->worker' }).click();
    await editor.page.locator('.tab.active', { hasText: 'Heartbeat.php' }).waitFor();
    await editor.cursorOn(9);
  });

  it('shows three generations side by side', async () => {
    await showAt('sharing.php', 3);
    await editor.heap.getByLabel('Compare versions').check();
    await eventually(async () =>
      assert.deepEqual(await texts(editor.heap.locator('h2')), ['PHP 8.5', 'PHP 5.6', 'PHP 5.2']),
    );
    await drawn('figure:nth-child(2) .node.array', ['array(1) | refcount 2']);
    await drawn('figure:nth-child(1) .node.array', ['array(1) | refcount 3']);

    await showAt('ring.php', 9);
    await press('Free');
    await editor.heap.locator('figure:nth-child(3)', { hasText: 'no collector' }).waitFor();
    const marks = async (column: number) =>
      new Set(await texts(editor.heap.locator(`figure:nth-child(${column}) .mark-text`)));
    assert.deepEqual(await Promise.all([3, 2, 1].map(marks)), [
      new Set(['garbage']),
      new Set(['freed']),
      new Set(['freed']),
    ]);
    await editor.heap.getByLabel('Compare versions').uncheck();
    await eventually(async () => assert.deepEqual(await texts(editor.heap.locator('h2')), ['PHP 8.5']));
  });

  it('frees as many boxes as its caption says, and names the line of the &', async () => {
    await showAt('drawings.php', 6);
    await editor.heap
      .locator('.edge[aria-label^="reference →"] title', { hasText: 'line 5' })
      .waitFor({ state: 'attached' });
    await compare(true);
    await press('Free');
    for (const [column, boxes] of [
      [2, 1],
      [1, 2],
    ] as const) {
      const figure = editor.heap.locator(`figure:nth-child(${column})`);
      await figure.getByText(`is freed: ${boxes} counted`).waitFor();
      assert.equal(await figure.locator('.node.freed').count(), boxes);
    }
    await compare(false);
  });

  it('keeps a wide ring legible on every version, and zooms', async () => {
    const cutOff = () =>
      editor.heap
        .locator('.canvas')
        .evaluateAll((all) =>
          all.some((one) => one.scrollWidth > one.clientWidth || one.scrollHeight > one.clientHeight),
        );
    for (const [file, line] of [
      ['connection.php', 12],
      ['drawings.php', 21],
    ] as const) {
      await showAt(file, line);
      await compare(true);
      await editor.heap.locator('figure:nth-child(1) .node.ring').first().waitFor();
      assert.ok((await smallestText(editor.heap.locator('.canvas'))) >= 10);
      await press('Fit');
      assert.equal(await cutOff(), false);
    }
    while (await editor.heap.getByRole('button', { name: 'Zoom in' }).isEnabled()) {
      await press('Zoom in');
    }
    assert.equal(await cutOff(), true);
    await press('Fit');
    assert.equal(await cutOff(), false);
    await compare(false);
  });

  it('dashes an edge that stands for the values of several paths', async () => {
    await showAt('drawings.php', 26);
    const line = editor.heap.locator('.edge.uncertain .line').first();
    assert.notEqual(await line.evaluate((path) => getComputedStyle(path).strokeDasharray), 'none');
  });

  it('marks what is uncertain by more than colour', async () => {
    await showAt('unknown.php', 3);
    const node = editor.heap.locator('.node.uncertain').first();
    assert.deepEqual(await texts(node.locator('.badge.uncertain')), ['?']);
    assert.notEqual(await node.locator('.body').evaluate((body) => getComputedStyle(body).strokeDasharray), 'none');
  });

  it("keeps the user's strings as text", async () => {
    await showAt('markup.php', 5);
    const labels = (await texts(editor.heap.locator('svg text'))).join('\n');
    for (const text of ['</script><img src=x>', '``` **b** `c`', '[x](command:', '<b>key</b>']) {
      assert.ok(labels.includes(text), `${text} is not in\n${labels}`);
    }
    assert.equal(await editor.heap.locator('body').locator('img, a, b, script').count(), 0);
  });

  it('follows the theme', async () => {
    await showAt('ring.php', 7);
    const ink = () =>
      editor.heap
        .locator('.label-text')
        .first()
        .evaluate((text) => getComputedStyle(text).fill);
    for (const [theme, kind, colour] of [
      ['Dark High Contrast', 'hc-black', 'rgb(255, 255, 255)'],
      ['Light Modern', 'vs', 'rgb(59, 59, 59)'],
    ] as const) {
      await editor.chooseTheme(theme, kind);
      await eventually(async () => assert.equal(await ink(), colour));
    }
  });

  it('returns after the window is reloaded', async () => {
    await showAt('ring.php', 7);
    await compare(true);
    const reloaded = editor.page.waitForEvent('load');
    await editor.command('Developer: Reload Window');
    await reloaded;
    await shows('ring.php:7');
    await editor.heap.locator('h2', { hasText: 'PHP 5.2' }).waitFor();
  });

  describe('the walkthrough, on a small screen', () => {
    const { title, steps } = manifest.contributes.walkthroughs[0] ?? assert.fail();
    const opened = new Set<string>();
    const inSight = (expected: RegExp) => eventually(async () => assert.match(await editor.codeInSight(), expected));
    const openLesson = async (id: string) => {
      const entry = editor.page.locator(`.getting-started-step[data-step-id$="#${id}"]`);
      await eventually(async () => {
        if (!(await entry.getByText('Try it:').isVisible())) {
          await entry.locator('.step-title').click();
        }
        // The page focuses a step 250 ms after it is chosen. A later timer of its own cannot fire before that one.
        await editor.page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 400)));
        await entry.getByText('Open the Example').click({ timeout: 5000 });
      });
      opened.add(id);
      // The step is ticked last of all.
      await entry.locator('.complete').waitFor();
      await shows(`${id}.php`);
      assert.equal(await editor.page.locator('.getting-started-step .complete').count(), opened.size);
      assert.ok(await entry.getByText('Try it:').isVisible());
      assert.doesNotMatch(await entry.innerText(), /`|\*\*/);
    };

    before(async () => {
      await editor.command('View: Close All Editors');
      await editor.page.setViewportSize({ width: 1280, height: 720 });
      await editor.choose(title, 'Select a walkthrough', () => editor.command('Welcome: Open Walkthrough...'));
    });

    it('keeps each lesson in sight beside its point, and ticks only those opened', async () => {
      const points: Record<string, RegExp> = {
        'copy-on-write': /\$b\[\] = 4; ?copy/,
        'change-on-write': /\$b = &\$a;.*&rc 2/,
        'self-reference': /leaked/,
        generations: /leaked/,
        collector: /leaked/,
        'quadratic-copy': /trim\(\$line\)\);.*copy/,
      };
      for (const { id } of steps.filter((step) => step.id in points)) {
        await openLesson(id);
        await inSight(points[id] ?? assert.fail());
      }
    });

    it('draws the ring of the closure, and no more once it is fixed', async () => {
      await openLesson('closure');
      await inSight(/holds \$this.*cycle/);
      await drawn('.edge.ring', ['->format', 'implicit $this']);
      await editor.quickFix(7, 26, /static/);
      await inSight(/static fn/);
      await drawn('.edge.ring', []);
    });

    it('draws what grows once and with whole labels, and no more once it is fixed', async () => {
      await openLesson('worker');
      await inSight(/grows/);
      await drawn('.node.outside', ['each job of the loop in | worker.php']);
      assert.equal(await editor.heap.locator('.node.array').count(), 1);
      await editor.heap
        .locator('.edge[aria-label="each job of the loop in worker.php reaches → $log"]')
        .waitFor({ state: 'attached' });
      await editor.goTo(6);
      await editor.page.keyboard.insertText('$log = [];');
      await editor.goTo(8);
      await shows('worker.php:8');
      await drawn('.node.outside', []);
    });

    it('turns OPcache on for one example, and leaves nothing behind', async () => {
      await openLesson('uncounted');
      await editor.chooseEngine('Turn OPcache on');
      await editor.heap.locator('h2', { hasText: 'with OPcache' }).waitFor();
      await editor.goTo(3);
      await editor.page.keyboard.insertText('$mine = 1;');
      await editor.page.locator('.tab.dirty').waitFor();
      await editor.page.getByText('Mark Done').click();
      await editor.page.locator('.tab.dirty').waitFor({ state: 'detached' });
      assert.deepEqual(await texts(editor.page.locator('.tab', { hasText: '.php' }).locator('.label-name')), [
        'uncounted.php',
      ]);
      await editor.open('ring.php');
      await editor.status.filter({ hasText: /PHP 8\.5\s*$/ }).waitFor();
      assert.ok(!fs.existsSync(path.join(editor.folder, '.vscode')));
    });
  });
});
