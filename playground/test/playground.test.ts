import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, afterEach, before, beforeEach, describe, it } from 'node:test';
import { gzipSync } from 'node:zlib';
import type { Route } from 'playwright-core';
import { captions, eventually, smallestText, texts } from '../../extension/test/browser';
import { needsChromium } from '../../extension/test/tools';
import { gallery } from '../../scripts/playgroundBuild';
import { run } from '../../scripts/project';
import { Playground, Visit } from './visit';

const ring = "<?php\n$a = array('hello');\n$a[] = &$a;\nunset($a);";

describe('the playground in Chromium', needsChromium(), () => {
  let playground: Playground;
  let visit: Visit;
  let faults: string[];
  const linkTo = (code: string) => playground.linkTo(code);
  const told = (message: RegExp) => visit.notices.filter({ hasText: message }).waitFor();
  const drawn = (selector: string, expected: string[], { page } = visit) =>
    eventually(async () => assert.deepEqual(await captions(page.locator(selector)), expected));
  const holds = (code: string) => eventually(async () => assert.equal(await visit.code(), code));

  before(() => (playground = new Playground()).start());
  after(() => playground.stop());
  beforeEach(async () => {
    visit = await playground.visitor();
    faults = [];
    visit.page.on('pageerror', ({ message }) => faults.push(message));
    visit.page.context().on('request', (request) => {
      if (!request.url().startsWith(playground.url)) {
        faults.push(`It asked for ${request.url()}`);
      }
    });
  });
  afterEach(async () => {
    await visit.page.context().close();
    assert.deepEqual(faults, []);
  });

  it('shows a typed ring, steps its collector on 5.6, and shares it', async () => {
    const { page } = visit;
    await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await visit.open(playground.url);
    await visit.selectAll();
    await page.keyboard.type(ring);
    await visit.settled();
    assert.match((await visit.hints()).join('\n'), /\$a &rc 2.*cycle.*\n.*leaked/);
    assert.match((await visit.findings()).join(), /^warning cycle-leak line 4 \$a → \[1\] → \$a/);
    assert.equal((await page.locator('.cm-lintRange-warning').allTextContents()).join(''), 'unset($a);');
    await drawn('.node.ring', ['array(2) | refcount 1 | garbage', 'reference | refcount 1 · is_ref | garbage']);

    // CodeMirror drops a hover if anything is redrawn while it waits.
    const hover = await eventually(async () => {
      await page.mouse.move(0, 0);
      await page.locator('.cm-line').nth(2).locator('.tok-variableName').first().hover();
      return page.locator('.hover').innerText({ timeout: 5000 });
    });
    assert.match(hover, /IS_ARRAY[^]*refcount=2, is_ref=1[^]*Held by[^]*PHP 8\.5/);

    await page.getByLabel('PHP version').selectOption('5.6');
    await drawn('.node.ring', ['array(2) | refcount 1 | garbage']);
    for (const [step, caption] of Object.entries({
      Roots: 'refcount 1 | root',
      Trial: 'refcount 1 → 0 | on trial',
      Restore: 'refcount 1 → 0 | garbage',
      Free: 'refcount 1 → 0 | freed',
    })) {
      await visit.press(step);
      await drawn('.node.ring', [`array(2) | ${caption}`]);
    }

    await page.getByLabel('Compare versions').check();
    await visit.press('Share');
    await told(/link is copied/);
    const friend = await playground.visitor();
    await friend.open(await page.evaluate(() => navigator.clipboard.readText()));
    assert.equal(await friend.code(), ring);
    assert.equal(await friend.page.getByLabel('PHP version').inputValue(), '5.6');
    assert.deepEqual(await friend.hints(), await visit.hints());
    await eventually(async () =>
      assert.match((await texts(friend.page.locator('figure h2'))).join(), /^PHP 5\.6,PHP 8\.\d,PHP 5\.2$/),
    );
    await friend.page.context().close();
  });

  it("gives the command line's hints, findings and dumps for every example", async () => {
    const program = path.join(playground.scratch, 'zvalens.exe');
    run('go', ['build', '-o', program, '.']);
    await visit.open(playground.url);
    for (const { id, title, code } of gallery()) {
      const cwd = fs.mkdtempSync(path.join(playground.scratch, id));
      fs.writeFileSync(path.join(cwd, 'playground.php'), code);
      await visit.choose(title);
      assert.equal(await visit.code(), code);
      assert.match(await visit.page.locator('#lesson-text').innerText(), /\. [^]*Try it: /);
      await visit.page.locator('.node').first().waitFor();
      for (const [php, opcache] of [
        ['8.5', false],
        ['8.5', true],
        ['5.6', false],
      ] as const) {
        await visit.page.getByLabel('PHP version').selectOption(php);
        await visit.page.getByLabel('OPcache').setChecked(opcache);
        await visit.settled();
        const engine = ['playground.php', `--php=${php}`, `--opcache=${String(opcache)}`];
        const print = (command: string) => execFileSync(program, [command, ...engine], { cwd, encoding: 'utf8' });
        const checked = spawnSync(program, ['check', '--format=json', ...engine], { cwd, encoding: 'utf8' });
        const findings = JSON.parse(checked.stdout) as Record<'severity' | 'code' | 'line' | 'message', string>[];
        const lines = await visit.lines();
        assert.deepEqual(
          {
            where: [id, ...engine],
            hints: lines.slice(0, -1).map(({ hints }) => hints.join('; ')),
            findings: await visit.findings(),
            dumps: await visit.page.locator('#output samp').allTextContents(),
          },
          {
            where: [id, ...engine],
            hints: [...print('annotate').matchAll(/^ *\d+ \| ?(.*)/gm)].map(([, line = ''], index) =>
              line.slice(lines[index]?.code.length).trim(),
            ),
            findings: findings.map((one) => `${one.severity} ${one.code} line ${one.line} ${one.message}`),
            dumps: print('dump').split('\n').slice(0, -1),
          },
        );
      }
    }
  });

  it('is under 6 MB compressed', (test) => {
    const bytes = playground.files.reduce((sum, file) => sum + gzipSync(fs.readFileSync(file)).length, 0);
    test.diagnostic(`${bytes} bytes`);
    assert.ok(bytes < 6_000_000, `${bytes} bytes`);
  });

  it('offers hovers and quick fixes to the keyboard, after characters of any width', async () => {
    const { keyboard } = visit.page;
    const code = "<?php // é€😀\nclass A { function f() { $this->g = fn () => '😀'; } }\n$list = range(1, 60);";
    await visit.open(`${linkTo(code)}&at=${code.indexOf('list')}`);
    await visit.page.getByLabel('PHP code').focus();
    await keyboard.press('ControlOrMeta+i');
    await visit.page.locator('.hover').getByRole('button', { name: 'Show the whole dump' }).press('Enter');
    assert.match(await visit.page.locator('#dump').innerText(), /59 =>/);
    await keyboard.press('Escape');

    await visit.page.getByLabel('PHP code').focus();
    await keyboard.press('ControlOrMeta+.');
    await keyboard.press('Enter');
    await holds(code.replace('fn ()', 'static fn ()'));
    await visit.settled();
    assert.deepEqual(await visit.findings(), []);
    await keyboard.press('Tab');
    assert.equal(await visit.page.locator('.cm-content:focus').count(), 0);
  });

  it('gives the fix of the closure at the cursor, and always leads the keyboard back', async () => {
    const { page } = visit;
    const code =
      '<?php class A { function f() {\n$this->a = fn () => 1; $this->b = function () {\nreturn 2; }; } }\n$list = [1];';
    const typesAgain = () => page.locator('.cm-content:focus').waitFor();
    const askForFix = async () => {
      await page.keyboard.press('ControlOrMeta+.');
      await page.locator('#findings button:focus').waitFor();
    };
    await visit.open(`${linkTo(code)}&at=${code.indexOf('2;')}`);
    await page.getByLabel('PHP code').focus();
    await askForFix();
    await page.keyboard.press('Escape');
    await typesAgain();
    await askForFix();
    await page.keyboard.press('4');
    await askForFix();
    await page.keyboard.press('Enter');
    await holds(code.replace('2;', '42;').replace('function ()', 'static function ()'));

    await page.keyboard.press('ControlOrMeta+End');
    await page.keyboard.press('Home');
    await visit.settled();
    for (const leave of ['Escape', 'Enter']) {
      await page.keyboard.press('ControlOrMeta+i');
      await page.locator('.hover').getByRole('button', { name: 'Show the heap' }).press(leave);
      await typesAgain();
      await page.locator('.hover').waitFor({ state: 'detached' });
    }
  });

  it('names the cause of a missing tag, a second tag and a missing semicolon', async () => {
    await visit.open(playground.url);
    for (const [code, cause] of [
      ['<?php\n<?php\n$a = [1];', /line 2 .*needs no second <\?php$/],
      ['<?php\n$a = [1]\n$b = $a;', /line 2 .*a semicolon is missing after "]"$/],
      ['$a = [1];\n$b = $a;', /does not start with <\?php/],
    ] as const) {
      await visit.paste(code);
      assert.match((await visit.findings()).join('\n'), cause);
    }
    await visit.press('Add <?php');
    await visit.settled();
    assert.deepEqual(await visit.findings(), []);
    assert.match((await visit.hints()).join(), /\$a \$b rc/);
  });

  it('keeps a warning through every key of a statement, and cuts the ring of an array', async () => {
    const code = '<?php\n$a = [1];\n\n$a[] = &$a; unset($a);';
    await visit.open(`${linkTo(code)}&at=${code.indexOf('\n\n') + 1}`);
    await visit.page.getByLabel('PHP code').focus();
    for (const key of '$n = 1;') {
      await visit.page.keyboard.type(key);
      await visit.page.locator('.cm-activeLine', { hasText: key }).waitFor();
      await visit.settled();
      assert.match((await visit.findings()).join(), /warning cycle-leak line 4/, `after ${key}`);
    }
    await visit.press('Set $a to null');
    await visit.settled();
    assert.match(await visit.code(), /&\$a; \$a = null; unset\(\$a\);$/);
    assert.deepEqual(await visit.findings(), []);
  });

  it('makes a plain draft of what is pasted over an example, and keeps the lesson through a smaller edit', async () => {
    const chosen = () => visit.page.locator('#sheets option:checked').innerText();
    await visit.open(`${playground.url}#example=closure`);
    await visit.paste(ring);
    assert.match(await chosen(), /^Draft: \$a = array/);
    assert.ok(await visit.page.locator('#lesson').isHidden());
    await visit.page.keyboard.press('ControlOrMeta+z');
    await visit.page.keyboard.press('ControlOrMeta+End');
    await visit.page.keyboard.press('Enter');
    await visit.reload();
    assert.match(await chosen(), /^Draft: A closure that holds/);
    assert.ok(await visit.page.locator('#lesson').isVisible());
  });

  it('hides a finding with a comment, and switches a kind of hint', async () => {
    await visit.open(linkTo(ring));
    await visit.press(/^Ignore/);
    await visit.settled();
    assert.deepEqual(await visit.findings(), []);
    await visit.page.getByText('Hints', { exact: true }).click();
    await visit.page.getByLabel('counts', { exact: true }).uncheck();
    await visit.reload();
    assert.deepEqual(await visit.hints(), ['cycle', 'leaked']);
  });

  it('takes every step that is asked for, and keeps the drawing while an edge is visited', async () => {
    const shows = (line: number) => visit.page.locator('#statement', { hasText: `line ${line}` }).waitFor();
    await visit.open(`${linkTo(ring)}&at=6`);
    await shows(2);
    await visit.page.getByRole('button', { name: 'Next' }).dblclick();
    await shows(4);
    await visit.page.locator('.edge.ring .edge-text', { hasText: '[1]' }).click();
    await visit.page.locator('.cm-activeLine', { hasText: '&$a' }).waitFor();
    await visit.press('Previous');
    await shows(3);
  });

  it('keeps a draft through a reload, an example, a link and its deletion', async () => {
    await visit.open(playground.url);
    await visit.paste(ring);
    await visit.page.getByLabel('PHP version').selectOption('7.4');
    await visit.reload();
    await holds(ring);
    assert.equal(await visit.page.getByLabel('PHP version').inputValue(), '7.4');

    await visit.choose('The cycle collector');
    await visit.press('Go back to it');
    await holds(ring);

    await visit.open(linkTo('<?php // theirs'));
    await holds('<?php // theirs');
    await visit.paste('<?php // changed');
    await visit.reload();
    await holds('<?php // changed');
    await visit.page.goBack();
    await holds(ring);

    await visit.press('Delete draft');
    assert.equal(await visit.page.locator('option[value^="draft"]').count(), 1);
    await visit.press('Undo');
    await holds(ring);
  });

  it('keeps both versions of a draft that two tabs change', async () => {
    await visit.open(playground.url);
    await visit.paste('<?php // first');
    const other = new Visit(await visit.page.context().newPage());
    await other.open(playground.url);
    assert.equal(await other.code(), '<?php // first');
    await other.paste('<?php // theirs');
    await eventually(async () => assert.match(await visit.page.evaluate(() => JSON.stringify(localStorage)), /theirs/));
    await visit.paste('<?php // mine');
    await Promise.all([visit.reload(), other.reload()]);
    assert.deepEqual([await visit.code(), await other.code()], ['<?php // mine', '<?php // theirs']);
  });

  it('does not delete the newer text of a draft from a stale tab', async () => {
    await visit.open(playground.url);
    await visit.paste('<?php // first');
    const other = new Visit(await visit.page.context().newPage());
    await other.open(playground.url);
    await other.paste('<?php // newer');
    await visit.page.locator('option', { hasText: 'newer' }).waitFor({ state: 'attached' });
    await visit.press('Delete draft');
    await told(/changed in another tab/);
    await holds('<?php // newer');
    await other.reload();
    assert.equal(await other.code(), '<?php // newer');
  });

  it('keeps edits through Share and a reload when the storage is full', async () => {
    await visit.open(playground.url);
    await visit.paste('<?php // stored');
    await visit.page.evaluate(() => {
      for (let size = 1 << 23, key = 0; size >= 1;) {
        try {
          localStorage.setItem(String(key++), 'x'.repeat(size));
        } catch {
          size >>= 1;
        }
      }
    });
    await visit.paste('<?php // too long to be stored, and shared');
    await visit.press('Share');
    await told(/The link is/);
    await visit.reload();
    await holds('<?php // too long to be stored, and shared');
    await visit.paste('<?php // too long to be stored, and changed since');
    await visit.reload();
    await holds('<?php // too long to be stored, and changed since');
    await told(/will not store the draft/);
  });

  it('says when the browser will not store a draft, and keeps it for the visit', async () => {
    await visit.open(playground.url);
    await visit.page.evaluate('Storage.prototype.setItem = () => { throw new Error("full"); }; 0');
    await visit.paste(ring);
    await told(/will not store the draft/);
    await visit.choose('The cycle collector');
    await visit.press('Go back to it');
    await holds(ring);
  });

  it('refuses a damaged link and an oversized paste, and keeps the draft', async () => {
    await visit.open(playground.url);
    await visit.paste(ring);
    for (const [link, message] of [
      [linkTo(ring).slice(0, -5), /link is damaged/],
      [`${playground.url}#code=%%%`, /link is damaged/],
      [`${playground.url}#example=none`, /names no example/],
      [linkTo('x'.repeat(5_000_000)), /too long.*100,000 characters/],
      [`${linkTo(ring)}&php=4.0`, /no PHP 4\.0/],
    ] as const) {
      await visit.open(link);
      await told(message);
      await holds(ring);
      await visit.press('Dismiss');
    }
    await visit.paste('x'.repeat(100_001));
    await told(/100,001 characters.*up to 100,000/);
    await holds(ring);
  });

  it('keeps code from a link as text', async () => {
    const markup = '<img src=x><b>[x](heap:)</b>```';
    const code = `<?php\n$a = ['${markup}' => '${markup}'];\n$a['${markup}'] = &$a;\nxdebug_debug_zval('a');\nunset($a);`;
    await visit.open(`${linkTo(code)}&at=7`);
    await visit.page.getByLabel('PHP code').press('ControlOrMeta+i');
    for (const part of ['.hover', '#findings', '#output', '.figures']) {
      await visit.page.locator(part, { hasText: '<img src=x>' }).waitFor();
    }
    assert.equal(await visit.page.locator('main').locator('img:not(.cm-widgetBuffer), b, a').count(), 0);
    assert.ok(!(await texts(visit.page.locator('.hover button'))).includes('x'));
  });

  it('starts the analysis again when it stops, and says so', async () => {
    await visit.open(playground.url);
    const worker = visit.page.workers().find((one) => one.url().includes('/worker-'));
    await worker?.evaluate('globalThis.zvalensAnswer = () => { throw new Error("out of memory"); }; 0');
    await visit.paste(ring);
    await told(/stopped \(out of memory\), and has been started again/);
    assert.match((await visit.hints()).join(), /leaked/);
  });

  it('says when code stops the analysis twice, and carries on after an edit', async () => {
    await visit.open(playground.url);
    await visit.paste(`<?php $a = $x${'.$x'.repeat(9000)};`);
    await told(/stopped twice on this code \(the code or its values nest too deep/);
    await visit.paste(ring);
    assert.match((await visit.hints()).join(), /leaked/);
    assert.equal(await visit.notices.innerText(), '');
  });

  it('shows progress and takes typing while it loads, and says when it cannot load', async () => {
    let asked: Route | undefined;
    await visit.page.route(/\.bin$/, (route) => (asked = route), { times: 1 });
    await visit.page.goto(playground.url);
    const download = await eventually(() => asked ?? assert.fail('The analysis was not asked for.'));
    await visit.page.getByRole('progressbar').waitFor();
    await visit.selectAll();
    await visit.page.keyboard.type(ring);
    await download.fulfill({ status: 404 });
    await told(/could not be loaded: the server answered 404/);
    await visit.press('Reload');
    await visit.settled();
    assert.match((await visit.hints()).join(), /leaked/);
  });

  it('draws the chosen version first, and no text under 10 pixels on a phone', async () => {
    const { page } = visit;
    await page.setViewportSize({ width: 360, height: 640 });
    await visit.open(playground.url);
    const wide = `<?php\n$all = [${'new stdClass, '.repeat(8)}];\n$all[] = &$all;`;
    const links = [...gallery().map(({ id }) => `${playground.url}#example=${id}`), linkTo(wide)];
    for (const link of links) {
      for (const [settings, engines] of [
        ['php=8.2', 'PHP 8.2'],
        ['php=7.4&compare=1', 'PHP 7.4,PHP 5.6,PHP 5.2'],
      ]) {
        await visit.open(`${link}&${settings}`);
        await eventually(async () => assert.equal((await texts(page.locator('figure h2'))).join(), engines));
        const smallest = await smallestText(page.locator('.canvas'));
        assert.ok(smallest >= 10 && smallest < 20, `${smallest} pixels in ${link}&${settings}`);
      }
    }
  });

  it('fits a phone, and follows light and dark', async () => {
    const { page } = visit;
    await page.setViewportSize({ width: 340, height: 700 });
    await visit.open(`${playground.url}#example=closure&compare=1`);
    await page.locator('figure').nth(2).waitFor();
    const overflowing = await page
      .locator('html, .cm-scroller, .canvas, #reports')
      .evaluateAll((all) =>
        all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.getAttribute('class')),
      );
    assert.deepEqual(overflowing, []);
    for (const [colorScheme, colour] of [
      ['light', 'rgb(31, 35, 40)'],
      ['dark', 'rgb(221, 225, 230)'],
    ] as const) {
      await page.emulateMedia({ colorScheme });
      assert.equal(
        await page
          .locator('.ring .label-text')
          .first()
          .evaluate((text) => getComputedStyle(text).fill),
        colour,
      );
    }
  });
});
