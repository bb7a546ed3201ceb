import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import manifest from '../../package.json';
import { root } from '../../scripts/project';
import { captions, eventually, texts } from './browser';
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
    await editor.command('View: Focus First Editor Group');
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
      assert.deepEqual(await texts(editor.heap.locator('h2')), ['PHP 5.2', 'PHP 5.6', 'PHP 8.5']),
    );
    await drawn('figure:nth-child(2) .node.array', ['array(1) | refcount 2']);
    await drawn('figure:nth-child(3) .node.array', ['array(1) | refcount 3']);

    await showAt('ring.php', 9);
    await press('Free');
    await editor.heap.locator('figure:nth-child(1)', { hasText: 'no collector' }).waitFor();
    const marks = async (column: number) =>
      new Set(await texts(editor.heap.locator(`figure:nth-child(${column}) .mark-text`)));
    assert.deepEqual(await Promise.all([1, 2, 3].map(marks)), [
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
      [3, 2],
    ] as const) {
      const figure = editor.heap.locator(`figure:nth-child(${column})`);
      await figure.getByText(`is freed: ${boxes} counted`).waitFor();
      assert.equal(await figure.locator('.node.freed').count(), boxes);
    }
    await compare(false);
  });

  it('fits a wide ring on every version, and zooms', async () => {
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
      await editor.heap.locator('figure:nth-child(3) .node.ring').first().waitFor();
      assert.equal(await cutOff(), false);
    }
    for (let step = 0; step < 3; step++) {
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

  it('keeps each lesson of the walkthrough in sight beside its example, and ticks only those opened', async () => {
    const { title, steps } = manifest.contributes.walkthroughs[0] ?? assert.fail();
    const outcomes = [/\$b\[\] = 4; ?copy/, /\$b = &\$a;.*&rc 2/];
    await editor.command('View: Close All Editors');
    await editor.choose(title, 'Select a walkthrough', () => editor.command('Welcome: Open Walkthrough...'));
    for (const [index, outcome] of outcomes.entries()) {
      const entry = editor.page.locator(`.getting-started-step[data-step-id$="#${steps[index]?.id ?? ''}"]`);
      if (index > 0) {
        await entry.locator('.step-title').click();
      }
      await entry.getByText('Open the Example').click();
      await shows(`Untitled-${index + 1}`);
      await eventually(async () => {
        assert.match((await editor.lines()).join('\n'), outcome);
        assert.equal(await editor.page.locator('.getting-started-step .complete').count(), index + 1);
        assert.ok(await entry.getByText('Try it:').isVisible());
        assert.doesNotMatch(await entry.innerText(), /`|\*\*/);
      });
    }
  });
});
