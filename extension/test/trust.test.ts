import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import { eventually } from './browser';
import { Editor } from './editor';
import { needsEditor } from './tools';

describe('a workspace that names its own server', needsEditor(), () => {
  const editor = new Editor();
  let workspace = '';
  const inWorkspace = (name: string) => path.join(workspace, name);
  const hintsShow = () => eventually(async () => assert.match((await editor.lines()).join('\n'), /\$a \$b rc 2/));
  const settingsFor = (server: string) => JSON.stringify({ 'zvalens.server.path': server });
  const nameServer = (server: string) =>
    fs.writeFileSync(path.join(editor.folder, '.vscode', 'settings.json'), settingsFor(server));

  before(async () => {
    workspace = fs.mkdtempSync(path.join(os.tmpdir(), 'zvalens-trust-'));
    fs.mkdirSync(inWorkspace('.vscode'));
    fs.writeFileSync(inWorkspace('.vscode/settings.json'), settingsFor(inWorkspace('server')));
    fs.writeFileSync(inWorkspace('server'), '#!/bin/sh\n: > "$0.ran"\necho out of order >&2\nexit 3\n', {
      mode: 0o755,
    });
    fs.writeFileSync(inWorkspace('index.php'), '<?php\n$a = new stdClass;\n$b = $a;\nxdebug_debug_zval("a");\n');
    await editor.start({ workspace, trusted: false, settings: { 'zvalens.verify.phpBinary': 'no-php' } });
    await editor.open('index.php');
  });
  after(async () => {
    await editor.stop();
    fs.rmSync(workspace, { recursive: true });
  });

  it('gets the bundled server while it is untrusted', async () => {
    await hintsShow();
    assert.ok(!fs.existsSync(inWorkspace('server.ran')));
  });

  it('is not offered Verify or Measure while it is untrusted', async () => {
    await editor.search('>zvalens: ');
    await editor.row('zvalens: Toggle Hints').waitFor();
    for (const title of ['Verify This File on Real PHP', 'Measure a Command', 'Open Measurement Report']) {
      assert.equal(await editor.row(`zvalens: ${title}`).count(), 0);
    }
    await editor.page.keyboard.press('Escape');
  });

  it('gets its own server once trusted, and is told why that cannot start', async () => {
    await editor.page.locator('.statusbar-item', { hasText: 'Restricted Mode' }).click();
    await editor.page
      .getByRole('button', { name: /^Trust\b/ })
      .first()
      .click();
    await editor.told(/cannot start:.*server failed with exit code 3, saying "out of order"/);
    assert.ok(fs.existsSync(inWorkspace('server.ran')));
  });

  it('is told when the server is missing or not executable, and recovers when the setting is cleared', async () => {
    nameServer(inWorkspace('absent'));
    await editor.told(/absent was not found.*zvalens\.server\.path/);
    nameServer(inWorkspace('index.php'));
    await editor.told(/index\.php is not executable/);
    await editor.open('index.php');
    await editor.status.filter({ hasText: 'stopped' }).waitFor();

    nameServer('');
    await editor.status.filter({ hasText: 'PHP 8.5' }).waitFor();
    await hintsShow();
  });

  it('gets one message that names the setting, whatever is tried with a wrong server or no PHP', async () => {
    const messagesAre = (expected: RegExp) =>
      eventually(async () => {
        const shown = await editor.messages();
        assert.equal(shown.length, 1, shown.join('\n'));
        assert.match(shown.join(), expected);
      });
    await editor.clearMessages();
    await editor.command('zvalens: Verify This File on Real PHP');
    await messagesAre(/cannot find no-php: .*name a PHP with the setting zvalens\.verify\.phpBinary$/);

    await editor.clearMessages();
    nameServer('nowhere');
    const advice = /^zvalens cannot start: nowhere was not found\. .* zvalens\.server\.path\.$/;
    await messagesAre(advice);
    for (const command of ['Verify This File on Real PHP', 'Show Full Dump', 'Select PHP Version and OPcache']) {
      await editor.open('index.php');
      await editor.command(`zvalens: ${command}`);
      await messagesAre(advice);
      await editor.clearMessages();
    }
  });
});
