import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import which from 'which';
import { root } from '../../scripts/project';
import { captions, eventually, texts } from './browser';
import { Editor } from './editor';
import { needsEditor } from './tools';

describe('measuring a real worker in VS Code', needsEditor('php'), () => {
  const editor = new Editor();
  const inFolder = (name: string) => path.join(editor.folder, name);
  const code = async () => (await editor.lines()).join('\n');
  const hint = /subscribers\[\] = \$subscriber; ?\+\d+ B\/job measured/;
  const hintShows = () => eventually(async () => assert.match(await code(), hint));
  const hintGoes = () => eventually(async () => assert.doesNotMatch(await code(), /measured/));
  const openReport = async (name: string) => {
    await editor.clearMessages();
    await editor.command('zvalens: Open Measurement Report');
    await editor.page.locator('.quick-input-list', { hasText: 'Quote.php' }).waitFor();
    await editor.page.locator('.quick-input-box input').fill(inFolder(name));
    await editor.page.keyboard.press('Enter');
  };
  // The shell's own $0 is the script that holds the line, beside the report. VS Code would expand the other one.
  const line = () => `echo "$0" '\${workspaceFolder}' > seen && ${which.sync('php')} worker.php`;

  before(async () => {
    await editor.start({ workspace: path.join(root, 'scripts', 'scenes', 'app') });
    await editor.open('src/RateBus.php');
  });
  after(() => editor.stop());

  it('runs the line as it was typed, marks the adding line, and leaves no file behind', async () => {
    await editor.measure(line());
    await editor.told(/for each of 2,400 jobs.*What grows: RateBus::\$subscribers/);
    await hintShows();
    const [script = '', word] = fs.readFileSync(inFolder('seen'), 'utf8').trim().split(' ');
    assert.equal(word, '${workspaceFolder}');
    assert.match(script, /zvalens-report-/);
    await eventually(() => assert.ok(!fs.existsSync(path.dirname(script))));
  });

  it('draws the path and the plot', async () => {
    await editor.told(/What grows/, 'Show What Grows');
    const figure = editor.heap.locator('figure', { has: editor.heap.locator('.plot') });
    await figure.waitFor();
    assert.deepEqual(await captions(figure.locator('.node')), [
      '+1 closure for each job',
      'Container',
      'Container::$instance',
      'RateBus',
    ]);
    assert.match((await texts(figure.locator('.plot text'))).join('|'), /^1\.\d MB\|0\|2,\d{3} jobs$/);
  });

  it('gives the result in the hover and in Problems', async () => {
    await editor.open('src/RateBus.php');
    assert.match(await editor.hover(4, 22, /Measured/), /kept by Container::\$instance/);
    await editor.command('Problems: Focus on Problems View');
    await eventually(async () =>
      assert.match((await editor.problems()).join('\n'), /measured run: \+1 closure for each job/),
    );
  });

  it('drops the result when its function is edited, and has it again after Undo', async () => {
    await editor.open('src/RateBus.php');
    await editor.goTo(8, 44);
    await editor.heap.locator('#statement', { hasText: 'RateBus.php:8' }).waitFor();
    assert.equal(await editor.heap.locator('.plot').count(), 1);
    await editor.page.keyboard.type(';');
    await hintGoes();
    await editor.heap.locator('.plot').waitFor({ state: 'detached' });
    await editor.page.keyboard.press('ControlOrMeta+z');
    await hintShows();
  });

  it('refuses a file that is no report, and clears the results', async () => {
    await openReport('src/Quote.php');
    await editor.told(/Cannot open .*Quote\.php: it is not a JSON report of zvalens measure/);
    await hintShows();
    await editor.command('zvalens: Clear Measurements');
    await hintGoes();
  });

  it('remembers the line, and reports at Ctrl-C', async () => {
    await editor.command('zvalens: Measure a Command');
    assert.equal(await editor.page.getByPlaceholder('php artisan').inputValue(), line());
    fs.writeFileSync(inFolder('endless.php'), "<?php\nrequire 'worker.php';\ntouch('done');\nsleep(600);\n");
    await editor.measure(`${which.sync('php')} endless.php`);
    await eventually(() => assert.ok(fs.existsSync(inFolder('done'))));
    await editor.page.locator('.terminal-wrapper.active .xterm').click();
    await editor.page.keyboard.press('Control+c');
    await editor.told(/What grows: RateBus/);
    await hintShows();
  });

  it('says so when the command starts no PHP', async () => {
    await editor.measure('true');
    await editor.told(/could not be measured/);
  });
});
