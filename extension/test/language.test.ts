import assert from 'node:assert/strict';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import which from 'which';
import { eventually, texts } from './browser';
import { Editor } from './editor';
import { needsEditor, needsXdebug } from './tools';

describe('hints, hovers and warnings in VS Code', needsEditor(), () => {
  const editor = new Editor();
  const lineMatches = (line: number, expected: RegExp) =>
    eventually(async () => assert.match((await editor.lines())[line - 1] ?? '', expected));
  const problemsAbout = async (subject: RegExp) => (await editor.problems()).filter((row) => subject.test(row));

  before(async () => {
    await editor.start({
      workspace: path.join(__dirname, 'testdata', 'project'),
      settings: {
        'zvalens.verify.phpBinary': which.sync('php', { nothrow: true }) ?? '',
        'zvalens.findings.openFilesOnly': true,
      },
    });
    await editor.command('Problems: Focus on Problems View');
  });
  after(() => editor.stop());

  it('shows a hint, a hover and a warning for typed code, and drops the warning with its line', async () => {
    await editor.open('typed.php');
    await editor.page.keyboard.type("<?php\n$a = array('hello');\n$a[] = &$a;\nunset($a);\n");
    await lineMatches(3, /\$a &rc 2.*cycle/);
    await lineMatches(4, /leaked/);

    const hover = await editor.hover(3, 2, /IS_ARRAY/);
    assert.match(hover, /refcount=2, is_ref=1/);
    assert.match(hover, /PHP 8\.5/);

    const leaks = () => problemsAbout(/cycle-leak/);
    await eventually(async () => assert.match((await leaks()).join('\n'), /\$a → \[1\] → \$a.*\[Ln 4,/));
    await editor.goTo(4);
    await editor.command('Delete Line');
    await eventually(async () => assert.deepEqual(await leaks(), []));
  });

  it('reports a ring across two files, until the other file stops closing it', async () => {
    const rings = () => problemsAbout(/Worker.*→.*Heartbeat/);
    await editor.open('src/Worker.php');
    await eventually(async () => assert.match((await rings()).join('\n'), /\[Ln 9,/));
    await editor.page.locator('.markers-panel .related-info-resource', { hasText: 'Heartbeat.php' }).first().waitFor();

    await editor.open('src/Heartbeat.php');
    await editor.goTo(9);
    await editor.command('Delete Line');
    await eventually(async () => assert.deepEqual(await rings(), []));
  });

  it('keeps a warning while code is half typed, until its fix is whole', async () => {
    // Each piece moves the warning down a line, which only an answer from the server does in Problems.
    const standsAt = (subject: RegExp, line: number) =>
      eventually(async () => assert.match((await problemsAbout(subject)).join(), new RegExp(`\\[Ln ${line},`)));
    const { keyboard } = editor.page;
    await editor.open('src/Prices.php');
    await standsAt(/Prices.*→/, 9);
    await editor.goTo(8, 6);
    await keyboard.insertText('\necho strlen(');
    await standsAt(/Prices.*→/, 10);
    await keyboard.insertText('\n"a');
    await standsAt(/Prices.*→/, 11);
    await editor.command('File: Revert File');
    await standsAt(/Prices.*→/, 9);

    await editor.open('growing.php');
    await standsAt(/\$seen gains/, 4);
    await editor.goTo(3, 31);
    await keyboard.insertText('\n$seen = [');
    await standsAt(/\$seen gains/, 5);
    await keyboard.insertText('];');
    await eventually(async () => assert.deepEqual(await problemsAbout(/\$seen gains/), []));
  });

  it('removes a ring with a quick fix', async () => {
    const rings = () => problemsAbout(/Prices.*→/);
    await editor.open('src/Prices.php');
    await eventually(async () => assert.equal((await rings()).length, 1));
    await editor.quickFix(9, 26, /static/);
    await lineMatches(9, /= static fn \(int \$cents\)/);
    await eventually(async () => assert.deepEqual(await rings(), []));
  });

  it('switches the version and OPcache from the status bar', async () => {
    await editor.open('sharing.php');
    await lineMatches(3, /\$a \$b rc 3$/);

    await editor.chooseEngine('Turn OPcache on');
    await editor.status.filter({ hasText: 'PHP 8.5 + OPcache' }).waitFor();
    await lineMatches(3, /^\$b = \$a;$/);
    await editor.chooseEngine('Turn OPcache off');
    await lineMatches(3, /\$a \$b rc 3$/);

    await editor.chooseEngine('PHP 5.6');
    await editor.status.filter({ hasText: 'PHP 5.6' }).waitFor();
    await lineMatches(3, /\$a \$b rc 2$/);
    await lineMatches(5, /\$n rc 1$/);

    await editor.chooseEngine('Follow the project');
    await editor.status.filter({ hasText: /PHP 8\.5\s*$/ }).waitFor();
    await lineMatches(5, /^\$n = 7;$/);
  });

  it('toggles hints, and serves them after a restart', async () => {
    await editor.open('sharing.php');
    await lineMatches(4, /copy/);
    await editor.command('zvalens: Toggle Hints');
    await lineMatches(4, /^\$b\[\] = 'x';$/);
    await editor.command('zvalens: Restart Server');
    await editor.command('zvalens: Toggle Hints');
    await lineMatches(4, /copy/);
  });

  it("keeps the user's strings as text in a hover", async () => {
    await editor.open('markup.php');
    for (const [line, text] of [
      [2, '</script><img src=x>'],
      [3, '``` **b** `c`'],
      [4, '[x](command:zvalens.showHeap)'],
    ] as const) {
      const hover = await editor.hover(line, 2, /IS_STRING/);
      assert.ok(hover.includes(text), hover);
      assert.equal(await editor.hoverCard.locator('img').count(), 0);
      assert.ok(!(await texts(editor.hoverCard.locator('a'))).includes('x'));
    }
  });

  it('opens the full dump from a shortened hover', async () => {
    await editor.open('sharing.php');
    assert.doesNotMatch(await editor.hover(6, 2, /IS_ARRAY/), /19 =>/);
    await editor.hoverCard.locator('a[data-href^="command:zvalens.showDump"]').click();
    const dump = editor.page.locator('.monaco-editor[data-uri^="zvalens-dump:"] .view-lines');
    await eventually(async () => assert.match((await texts(dump)).join(), /19 => \(refcount=0, is_ref=0\)=20/));
    await editor.command('View: Close Editor');
  });

  it('verifies a file on real PHP', needsXdebug(), async () => {
    await editor.open('sharing.php');
    await editor.command('zvalens: Verify This File on Real PHP');
    await editor.told(/no difference from real PHP/);
    const output = editor.page.locator('.output-view .view-lines');
    await eventually(async () => assert.match((await texts(output)).join(), /refcount=2, is_ref=0/));
  });
});
